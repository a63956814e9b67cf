#include "proto/csv/header.h"

int tl_csv_check_header(tl_span header, tl_error *error)
{
    if (!header.size || !memchr(header.data, '\0', header.size))
        return 0;
    return tl_fail(error, -EINVAL,
                   "the header holds NUL bytes, so this is not UTF-8 text; if it is UTF-16, set "
                   "`encoding` to UTF-16LE or UTF-16BE, and if it is a workbook, save it as CSV");
}

bool tl_csv_is_padded(tl_span header, tl_span separator)
{
    bool padded = false;
    for (const char *at; (at = memmem(header.data, header.size, separator.data, separator.size));) {
        header = tl_span_after(header, (size_t)(at - header.data) + separator.size);
        if (header.size && *header.data != ' ')
            return false;
        padded |= header.size && *separator.data != ' ';
    }
    return padded;
}

int tl_csv_header_schema(const tl_column *cells, size_t width, tl_arena *arena, tl_schema *schema)
{
    tl_field *fields = tl_arena_array(arena, width + 1, sizeof *fields);
    if (!fields)
        return -ENOMEM;
    for (size_t i = 0; cells && i < width; i++) {
        tl_span name = tl_trim_blanks(tl_column_text(cells, i));
        if (name.size && *name.data &&
            !(fields[i].name = tl_arena_copy(arena, name.data, name.size)))
            return -ENOMEM;
    }
    *schema = (tl_schema){fields, width};
    return tl_fields_make_distinct(fields, width, arena);
}
