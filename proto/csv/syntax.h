/* syntax.h - the parts of CSV that the reader and the writer share. */
#ifndef TL_CSV_SYNTAX_H
#define TL_CSV_SYNTAX_H

#include <stdbool.h>

/* The separators that are found without being named. */
#define TL_CSV_SEPARATORS ",;\t|"

/* NULL in a file of one column, where an empty field would be an empty line. */
#define TL_CSV_LONE_NULL "\\N"

#define TL_CSV_BYTE_ORDER_MARK "\xef\xbb\xbf"

/* The longest record that is read. It is what ends the search for a quote that never closes. */
#define TL_CSV_RECORD_MAX (64 << 20)

static inline bool tl_csv_is_break(char byte)
{
    return byte == '\n' || byte == '\r';
}

#endif
