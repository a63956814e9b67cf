/* dialect.h - detects a file's separator, header and first row from its first records. */
#ifndef TL_CSV_DIALECT_H
#define TL_CSV_DIALECT_H

#include "proto/base/arena.h"
#include "proto/csv/header.h"
#include "proto/rows/builder.h"

/* All zeros reads a UTF-8 file and finds its separator and whether it has a header. */
typedef struct {
    char separator;
    const char *encoding;  /* as iconv names it; a byte order mark overrides it */
    size_t skip_lines;     /* above the header */
    bool header;           /* the first row is the header, whatever it holds */
    bool no_header;        /* the columns are then `Column 0`, `Column 1` and so on */
    bool keep_empty_rows;  /* a row of nothing but separators is a row of NULLs, and not skipped */
    bool keep_bad_records; /* one that is malformed is a row of NULLs, and does not end the file */
    const struct tl_layout *layout; /* of a file that is not CSV */

    /* If set, says whether the caller knows of a column by this name. A first row that has such a
     * name is the header. */
    bool (*is_known_name)(void *context, tl_span name);
    void *context;
} tl_csv_options;

typedef struct {
    char separator;
    tl_schema schema;
    size_t size;       /* of all that comes before the first row; it ends between records */
    size_t title_size; /* of the part of that which comes before the header */

    bool has_header;
    bool unsure_names; /* nothing shows that the header is not a row, so masks must not trust it */
    tl_first_row first_row; /* a guess only if the options left it open */
    bool prose;             /* the first row is a sentence that happens to hold the separator */
    size_t title_records;
    size_t second_table; /* the line on which other columns seem to start, or 0 */
    bool padded;         /* the header shows that the spaces round a value are no part of it */
} tl_csv_dialect;

/* Text past this much is looked at only if the header or the first row is longer. */
#define TL_CSV_SAMPLE_SIZE (256 << 10)

/* `head` is the start of the text, decoded, and `whole` says that nothing follows. The schema lives
 * in `arena`. Returns 0, -ENOMEM, -EAGAIN if it takes more text to tell, or -EINVAL with the cause
 * and the setting that settles it. A plain header and one row are enough. */
int tl_csv_dialect_find(tl_span head, bool whole, const tl_csv_options *options, tl_arena *arena,
                        tl_csv_dialect *dialect, tl_error *error);

/* Says what the first row is, by the options or else by `cells`, which has whole rows of
 * `width` from the first on. It is for a table that was split in some other way. */
void tl_csv_dialect_judge(tl_csv_dialect *self, const tl_csv_options *options,
                          const tl_column_builder *cells, size_t width);

/* A format, for `title_records`. */
#define TL_CSV_TITLE_NOTE "lines above the header are taken as a title, and are not rows: %zu"

/* Adds a line for each guess that the user should check. It names `settings`, and quotes no cell.
 */
void tl_csv_dialect_warn(const tl_csv_dialect *self, const char *prefix, tl_error *lines);

#endif
