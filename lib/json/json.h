/* Snapshots as JSON. docs/scripting.md describes the format. */
#ifndef GP_JSON_JSON_H
#define GP_JSON_JSON_H

#include <jansson.h>

#include "model/snapshot.h"

#define GP_SCHEMA 1
#define GP_MOST_SNAPSHOT_BYTES (16U << 20)

/* The caller releases *document, which is NULL after a failure. */
int gp_parse_json(const char *text, size_t size, json_t **document);

/* `name` says where the text came from, and begins the message of a failure. */
int gp_snapshot_parse(const char *text, size_t size, const char *name, gpuprobe_snapshot **result);

/* The file of a snapshot, with a zero after it. */
struct gp_saved_text {
    char *data;
    size_t size;
};

/* "-" is standard input. The data is to be freed. */
int gp_saved_text_read(const char *path, struct gp_saved_text *saved);
int gp_saved_text_parse(struct gp_saved_text saved, const char *path, gpuprobe_snapshot **result);

/* These return NULL when out of memory. A value that is not known is JSON's null. */
json_t *gp_value_to_json(const gpuprobe_record *record, enum gp_key key);
json_t *gp_list_to_json(const char *text);
json_t *gp_snapshot_to_json(const gpuprobe_snapshot *snapshot);

/* Writes the document and a line end, and releases it. NULL counts as out of memory. */
int gp_put_json(struct gp_text *out, json_t *document, bool one_line);

#endif
