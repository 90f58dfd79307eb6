/* Reading files. These return zero or an errno value, and leave the message alone. */
#ifndef GP_BASE_FILE_H
#define GP_BASE_FILE_H

#include <stddef.h>

/* To the end, with a NUL added. More than `limit` bytes is EFBIG. The caller frees *text. */
int gp_read_all(int descriptor, size_t limit, char **text, size_t *size);

/*
 * The start of the file at `root` + `path`, as a string without a byte-order mark or white space
 * at its end. On failure the buffer is empty.
 */
int gp_read_start(const char *root, const char *path, char *buffer, size_t size);

/* strerror, safe on any thread. The text lasts until the end of the enclosing block. */
#define gp_error_text(code) gp_error_text_in(code, (char[96]){0}, 96)
const char *gp_error_text_in(int code, char *buffer, size_t size);

#endif
