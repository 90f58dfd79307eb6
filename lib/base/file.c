#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"

/* Reads until the buffer is full or the file ends. */
static int fill(int descriptor, char *buffer, size_t size, size_t *used)
{
    while (*used < size) {
        ssize_t count = read(descriptor, buffer + *used, size - *used);

        if (count == 0)
            break;
        if (count > 0)
            *used += (size_t)count;
        else if (errno != EINTR)
            return errno;
    }
    return 0;
}

int gp_read_all(int descriptor, size_t limit, char **text, size_t *size)
{
    char *data = NULL;
    size_t used = 0, capacity = 0;
    int error = 0;

    while (!error && used == capacity) {
        char *larger;

        capacity = capacity ? capacity * 2 : 65536;
        if (capacity > limit)
            capacity = limit + 1;
        larger = realloc(data, capacity + 1);
        if (!larger) {
            error = ENOMEM;
            break;
        }
        data = larger;
        error = fill(descriptor, data, capacity, &used);
        if (used > limit)
            error = EFBIG;
    }
    if (error) {
        free(data);
        return error;
    }
    data[used] = '\0';
    *text = data;
    *size = used;
    return 0;
}

int gp_read_start(const char *root, const char *path, char *buffer, size_t size)
{
    char full[PATH_MAX];
    const char *start;
    size_t used = 0;
    int descriptor, error;

    buffer[0] = '\0';
    if (snprintf(full, sizeof full, "%s%s", root, path) >= (int)sizeof full)
        return ENAMETOOLONG;
    /* A FIFO in a file's place must not hang the caller. */
    descriptor = open(full, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return errno;
    error = fill(descriptor, buffer, size - 1, &used);
    close(descriptor);
    if (error)
        used = 0;
    while (used && strchr(GP_SPACES, buffer[used - 1]))
        used--;
    buffer[used] = '\0';
    start = gp_skip_bom(buffer, used);
    memmove(buffer, start, used - (size_t)(start - buffer) + 1);
    return error;
}

const char *gp_error_text_in(int code, char *buffer, size_t size)
{
    return strerror_r(code, buffer, size);
}
