#include "compare/documents.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "model/json.h"

#define READ_SIZE 65536U
#define LOOKAHEAD 32U

static void read_more(struct gp_documents *stream)
{
    const size_t held = stream->size - stream->start;
    ssize_t count;

    if (held > GP_MOST_SNAPSHOT_BYTES + LOOKAHEAD) {
        stream->error = EFBIG;
        return;
    }
    if (stream->start > 0)
        memmove(stream->data, stream->data + stream->start, held);
    stream->start = 0;
    stream->size = held;
    if (held + READ_SIZE >= stream->capacity) {
        char *larger = realloc(stream->data, 2 * (held + READ_SIZE));

        if (!larger) {
            stream->error = ENOMEM;
            return;
        }
        stream->data = larger;
        stream->capacity = 2 * (held + READ_SIZE);
    }
    count = read(stream->descriptor, stream->data + held, READ_SIZE);
    if (count < 0 && errno != EINTR)
        stream->error = errno;
    stream->ended = count == 0;
    stream->size += count > 0 ? (size_t)count : 0;
    stream->data[stream->size] = '\0';
}

/* The text at this offset, with some bytes after it or else a NUL. NULL at the end. */
static inline const char *at(struct gp_documents *stream, size_t offset)
{
    while (stream->start + offset + LOOKAHEAD > stream->size && !stream->ended && !stream->error)
        read_more(stream);
    return stream->start + offset < stream->size && !stream->error
               ? stream->data + stream->start + offset
               : NULL;
}

/* Joined files bring their byte-order marks along, and "jq --slurp" makes one array of them. */
static void skip_separators(struct gp_documents *stream)
{
    for (const char *text; (text = at(stream, 0));) {
        size_t length = (size_t)(gp_skip_bom(text, stream->size - stream->start) - text);

        if (!length && !(*text && strchr(GP_SPACES "[,]", *text)))
            break;
        stream->lines += *text == '\n';
        stream->start += length ? length : 1;
    }
}

/* Whether this line begins a document, although the one before ends in `last` and is not whole. */
static bool begins_document(const char *line, char last)
{
    line = gp_skip_bom(line, strnlen(line, 3));
    if (*line != '{')
        return false;
    /* JSON without indentation has inner objects at the margin too. */
    return (last != '[' && last != ',' && last != ':') ||
           strncmp(line + 1 + strspn(line + 1, GP_SPACES), "\"schema\"", strlen("\"schema\"")) == 0;
}

static size_t measure(struct gp_documents *stream, bool damaged)
{
    bool in_string = false, escaped = false;
    size_t size = 0, depth = 0;
    char last = '\0';

    for (const char *text; (text = at(stream, size));) {
        size++;
        if (*text == '\n') {
            stream->lines++;
            damaged |= in_string;
            if (begins_document(text + 1, damaged ? '\0' : last))
                break;
        } else if (in_string) {
            in_string = escaped || *text != '"';
            escaped = !escaped && *text == '\\';
        } else if (*text > ' ') {
            last = *text;
            in_string = last == '"';
            depth += last == '{';
            if (last == '}' && !damaged && --depth == 0)
                break;
        }
    }
    return size;
}

bool gp_documents_next(struct gp_documents *stream, struct gp_document *document)
{
    const char *text;

    skip_separators(stream);
    text = at(stream, 0);
    if (!text)
        return false;
    document->line = stream->lines + 1;
    document->size = measure(stream, *text != '{');
    document->text = stream->data + stream->start;
    stream->start += document->size;
    return !stream->error;
}
