#include "base/text.h"

#include <errno.h>
#include <fnmatch.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* glibc and musl keep the C locale in static memory: asking for it cannot fail or leak. */
static locale_t c_locale(void)
{
    return newlocale(LC_ALL_MASK, "C", (locale_t)0);
}

/* Not open_memstream: when memory runs out, glibc's drops text and flags no error. */
static ssize_t append(void *cookie, const char *bytes, size_t size)
{
    struct gp_text *text = cookie;

    if (text->size + size >= text->capacity) {
        char *larger = realloc(text->data, 2 * (text->size + size) + 1);

        if (!larger)
            return 0;
        text->data = larger;
        text->capacity = 2 * (text->size + size) + 1;
    }
    memcpy(text->data + text->size, bytes, size);
    text->size += size;
    text->data[text->size] = '\0';
    return (ssize_t)size;
}

int gp_text_begin(struct gp_text *text)
{
    *text = (struct gp_text){0};
    text->out = fopencookie(text, "w", (cookie_io_functions_t){.write = append});
    if (!text->out)
        return gp_fail_memory();
    text->previous = uselocale(c_locale());
    return GPUPROBE_OK;
}

int gp_text_end(struct gp_text *text, int status, char **result)
{
    bool failed = ferror(text->out) != 0;

    failed |= fclose(text->out) != 0;
    uselocale(text->previous);
    append(text, "", 0);
    if (status == GPUPROBE_OK && (failed || !text->data))
        status = gp_fail_memory();
    if (status != GPUPROBE_OK) {
        free(text->data);
        text->data = NULL;
    }
    *result = text->data;
    return status;
}

void gpuprobe_free(char *text)
{
    free(text);
}

void gp_vformat(char *buffer, size_t size, const char *format, va_list arguments)
{
    locale_t previous = uselocale(c_locale());

    vsnprintf(buffer, size, format, arguments);
    uselocale(previous);
}

void gp_format(char *buffer, size_t size, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    gp_vformat(buffer, size, format, arguments);
    va_end(arguments);
}

double gp_strtod(const char *text, const char **end)
{
    char *stop;
    double value = strtod_l(text, &stop, c_locale());

    *end = stop;
    return value;
}

bool gp_same_word(const char *left, const char *right)
{
    return strcasecmp_l(left, right, c_locale()) == 0;
}

bool gp_starts_with_word(const char *text, const char *word)
{
    return strncasecmp_l(text, word, strlen(word), c_locale()) == 0;
}

bool gp_glob(const char *pattern, const char *text)
{
    locale_t previous = uselocale(c_locale());
    bool matches = fnmatch(pattern, text, FNM_CASEFOLD) == 0;

    uselocale(previous);
    return matches;
}

int gp_word_position(const char *const *words, const char *word)
{
    for (int i = 0; words[i]; i++) {
        if (gp_same_word(words[i], word))
            return i;
    }
    return -1;
}

/* Jansson is the judge, since it has to accept the text later. Out of memory, it says no. */
static bool is_utf8(const char *text)
{
    const char *ascii_end = text;
    json_t *string;

    while (*ascii_end && (unsigned char)*ascii_end < 0x80)
        ascii_end++;
    if (!*ascii_end)
        return true;
    string = json_string(text);
    json_decref(string);
    return string != NULL;
}

char *gp_duplicate_utf8(const char *text)
{
    char *copy, *end;

    errno = 0;
    if (is_utf8(text))
        return strdup(text);
    copy = end = errno == ENOMEM ? NULL : malloc(strlen(text) * 4 + 1);
    if (!copy)
        return NULL;
    for (const unsigned char *byte = (const unsigned char *)text; *byte; byte++)
        end += sprintf(end, *byte < 0x80 ? "%c" : "\\x%02x", *byte);
    return copy;
}

/* How many bytes from here on a terminal would obey rather than show. */
static unsigned unsafe_bytes(const unsigned char *at, bool utf8)
{
    if (at[0] < 0x20 || at[0] == 0x7f || (at[0] > 0x7f && !utf8))
        return 1;
    if (at[0] == 0xc2 && at[1] < 0xa0)
        return 2;
    /* Line separators, and the marks that reverse the direction of text. */
    if (at[0] == 0xe2 && ((at[1] == 0x80 && at[2] >= 0xa8 && at[2] <= 0xae) ||
                          (at[1] == 0x81 && at[2] >= 0xa6 && at[2] <= 0xa9)))
        return 3;
    return 0;
}

struct printer {
    const unsigned char *at;
    bool utf8;
    unsigned escaping;
};

static bool next_printable(struct printer *printer, char piece[5])
{
    if (!*printer->at)
        return false;
    if (!printer->escaping)
        printer->escaping = unsafe_bytes(printer->at, printer->utf8);
    if (printer->escaping) {
        snprintf(piece, 5, "\\x%02x", *printer->at);
        printer->escaping--;
    } else {
        piece[0] = (char)*printer->at;
        piece[1] = '\0';
    }
    printer->at++;
    return true;
}

static void copy_printable(char *buffer, size_t size, const char *text, bool utf8)
{
    struct printer printer = {(const unsigned char *)text, utf8, 0};
    char piece[5];
    char *end = buffer;

    *end = '\0';
    while (next_printable(&printer, piece) && (size_t)(end - buffer) + strlen(piece) < size)
        end = stpcpy(end, piece);
}

void gp_copy_printable(char *buffer, size_t size, const char *text)
{
    copy_printable(buffer, size, text, true);
}

void gp_copy_raw_printable(char *buffer, size_t size, const char *text)
{
    copy_printable(buffer, size, text, is_utf8(text));
}

void gp_put_printable(FILE *out, const char *text)
{
    struct printer printer = {(const unsigned char *)text, true, 0};
    char piece[5];

    while (next_printable(&printer, piece))
        fputs(piece, out);
}

const char *gp_skip_bom(const char *text, size_t size)
{
    return size >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0 ? text + 3 : text;
}
