#include "report/escape.h"

#include <string.h>

#include "base/text.h"

#define PIECE 256

/* Works in pieces that end between characters, and so needs no allocation. */
static void put_escaped(FILE *out, const char *text, const char *special, char escape)
{
    char piece[PIECE + 1], printable[4 * PIECE + 1];

    for (size_t size; (size = strnlen(text, PIECE)); text += size) {
        while (size > PIECE - 3 && (text[size] & 0xc0) == 0x80)
            size--;
        memcpy(piece, text, size);
        piece[size] = '\0';
        gp_copy_printable(printable, sizeof printable, piece);
        for (const char *at = printable; *at; at++) {
            if (strchr(special, *at))
                fputc(escape, out);
            fputc(*at, out);
        }
    }
}

void gp_put_csv_text(FILE *out, const char *text)
{
    const char first = text[strspn(text, " ")];
    const bool quoted = strpbrk(text, ",;\"") != NULL;

    fputs(quoted ? "\"" : "", out);
    /* Quotes do not stop a spreadsheet from running a formula; an apostrophe does. */
    if (first && strchr("=+-@", first))
        fputc('\'', out);
    put_escaped(out, text, "\"", '"');
    fputs(quoted ? "\"" : "", out);
}

void gp_put_markdown_text(FILE *out, const char *text)
{
    put_escaped(out, text, "\\`*_[]<>|&~$@", '\\');
}

void gp_put_prometheus_text(FILE *out, const char *text)
{
    put_escaped(out, text, "\\\"", '\\');
}

void gp_put_csv_value(FILE *out, const gpuprobe_record *record, enum gp_key key)
{
    if (key == GP_KEY_COUNT || !gp_known(record, key))
        return;
    if (gp_keys[key].type < GPUPROBE_TYPE_TEXT || gp_keys[key].type == GPUPROBE_TYPE_SERIES)
        gp_put_value(out, record, key, false);
    else
        gp_put_csv_text(out, gp_string(record, key, ""));
}
