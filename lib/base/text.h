/* Text that is the same in every locale, and safe to show. */
#ifndef GP_BASE_TEXT_H
#define GP_BASE_TEXT_H

#include <locale.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/message.h"

#define GP_DIGITS "0123456789"
#define GP_SPACES " \t\r\n\v\f"

/* A growing text. Between begin and end the calling thread is in the C locale. */
struct gp_text {
    FILE *out;
    char *data;
    size_t size;
    size_t capacity;
    locale_t previous;
};

int gp_text_begin(struct gp_text *text);
/* Follows every successful begin. Hands over the text if `status` and all writes were good. */
int gp_text_end(struct gp_text *text, int status, char **result);

/* snprintf, strtod, strcasecmp and fnmatch, in the C locale. */
void gp_format(char *buffer, size_t size, const char *format, ...) GP_PRINTF(3);
void gp_vformat(char *buffer, size_t size, const char *format, va_list arguments)
    __attribute__((format(printf, 3, 0)));
double gp_strtod(const char *text, const char **end);
bool gp_same_word(const char *left, const char *right);
bool gp_starts_with_word(const char *text, const char *word);
/* Ignores case. */
bool gp_glob(const char *pattern, const char *text);

/* The position of `word` in a list that ends with NULL, or -1. Ignores case. */
int gp_word_position(const char *const *words, const char *word);

/* A copy that is valid UTF-8: in text that is not, bytes above 127 become \xNN. */
char *gp_duplicate_utf8(const char *text);

/* For valid UTF-8, as records and findings hold. Control characters become \xNN. */
void gp_copy_printable(char *buffer, size_t size, const char *text);
void gp_put_printable(FILE *out, const char *text);

/* The same for text that may be anything. */
void gp_copy_raw_printable(char *buffer, size_t size, const char *text);

/* Steps over a UTF-8 byte-order mark. */
const char *gp_skip_bom(const char *text, size_t size);

#endif
