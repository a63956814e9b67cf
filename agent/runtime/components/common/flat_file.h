/* flat_file.h - what the flat file source and destination share. */
#ifndef TL_RUNTIME_COMPONENTS_COMMON_FLAT_FILE_H
#define TL_RUNTIME_COMPONENTS_COMMON_FLAT_FILE_H

#include "agent/runtime/engine/component.h"
#include "proto/csv/layout.h"

/* The keys that both take come first. */
enum {
    TL_FLAT_PATH,
    TL_FLAT_COLUMNS,
    TL_FLAT_FORMAT,
    TL_FLAT_SEPARATOR,
    TL_FLAT_QUALIFIER,
    TL_FLAT_ROW_DELIMITER,
    TL_FLAT_HEADER,
    TL_FLAT_ENCODING,
    TL_FLAT_LOCALE,
    TL_FLAT_KEY_COUNT
};

#define TL_FLAT_KEYS                                                                               \
    {"file", TL_KEY_FILE, true}, {"columns", TL_KEY_COLUMNS}, {"format"}, {"separator"},           \
        {"qualifier"}, {"row_delimiter"}, {"header", TL_KEY_BOOL}, {"encoding"},                   \
    {                                                                                              \
        "locale"                                                                                   \
    }

typedef struct {
    tl_layout layout;
    bool is_csv;          /* no setting asks for more than proto/csv's own way */
    const char *encoding; /* as iconv names it; NULL for UTF-8 */
} tl_flat_format;

/* Reads the settings of the whole file. The layout gets room for `width` columns. */
int tl_flat_format_read(tl_flat_format *self, const tl_step *step, size_t width, tl_error *error);

/* Reads those of one column, any of which may be NULL. It leaves `qualified` alone if that is. */
int tl_flat_format_read_column(tl_flat_format *self, size_t index, const tl_node *entry,
                               const tl_node *width, const tl_node *delimiter,
                               const tl_node *qualified, tl_error *error);

/* Whether this is a pipe or a device, which a check must not open: that would use it up. */
bool tl_flat_file_is_stream(const char *path);

/* Notes that the current task will write a file. Refuses one that it writes already. */
int tl_flat_file_plan(tl_context *context, const char *path, tl_schema columns, tl_error *error);

/* What the latest of the tasks before this one will have left there, or NULL. */
const tl_planned_file *tl_flat_file_planned(const tl_context *context, const char *path);

#endif
