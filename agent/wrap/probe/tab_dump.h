/* tab_dump.h - tab-separated dumps, as PostgreSQL's COPY, MySQL's batch mode and ClickHouse write
 * them.
 *
 * A dump has no quotes. It spells NULL as `\N` or `NULL`, and a tab or a line break in a value as
 * an escape. Nothing at its start shows that, so a TSV becomes a dump when its first NULL comes. */
#ifndef TL_PROBE_TAB_DUMP_H
#define TL_PROBE_TAB_DUMP_H

#include "agent/wrap/probe/row_buffer.h"

typedef enum { TL_ESCAPES_UNKNOWN, TL_ESCAPES_USED, TL_ESCAPES_UNUSED } tl_escapes;

/* All zeros has seen nothing. */
typedef struct {
    bool quoted; /* the TSV is quoted as CSV is, and so it is no dump */
    bool found;
    bool has_mark; /* it has `\N`, and so the word NULL is text */
    tl_escapes escapes;
    tl_buffer text;
} tl_tab_dump;

/* Looks at whole lines before they are parsed. It sets `found` if they are a dump's. */
void tl_tab_dump_observe(tl_tab_dump *self, tl_span lines, const tl_row_buffer *buffer);

/* For the end of the input. It warns of what could be escapes, if no NULL has come to settle it. */
void tl_tab_dump_end(const tl_tab_dump *self, const tl_row_buffer *buffer);

void tl_tab_dump_add_row(tl_tab_dump *self, tl_span line, tl_row_buffer *buffer);

#endif
