#include "proto/csv/record.h"

#include <csv.h>

#include "proto/csv/scan.h"
#include "proto/csv/syntax.h"
#include "proto/rows/quote.h"

enum { PIECE = 64, LONG_RECORD = 4096 };

static int no_byte_is_space(unsigned char byte)
{
    (void)byte;
    return 0;
}

static void keep_field(void *data, size_t size, void *context)
{
    tl_column_builder *fields = context;
    if (fields->rows <= TL_COLUMNS_MAX)
        tl_column_builder_add(fields, &(tl_value){.text = {data, size}, .null = !data});
}

/* Strict libcsv stops at each stray quote. One in an unquoted field, as in `5" disk`, can only be
 * text, so that byte is read leniently. Returns whether the end was reached. */
static bool feed(struct csv_parser *parser, tl_span rest, tl_column_builder *fields)
{
    for (;;) {
        csv_set_opts(parser, CSV_EMPTY_IS_NULL | CSV_STRICT | CSV_STRICT_FINI);
        size_t size = csv_parse(parser, rest.data, rest.size, keep_field, NULL, fields);
        if (size == rest.size)
            return true;
        if (csv_error(parser) != CSV_EPARSE || parser->quoted)
            return false;
        csv_set_opts(parser, CSV_EMPTY_IS_NULL);
        size += csv_parse(parser, rest.data + size, 1, keep_field, NULL, fields);
        rest = tl_span_after(rest, size);
    }
}

void tl_csv_record_cut(char separator, tl_span record, tl_column_builder *fields)
{
    tl_span rest = record;
    tl_column_builder_reset(fields, TL_TEXT, 0);
    for (const char *end = rest.data; end;) {
        end = memchr(rest.data, separator, rest.size);
        size_t size = end ? (size_t)(end - rest.data) : rest.size;
        keep_field(size ? (char *)rest.data : NULL, size, fields);
        rest = tl_span_after(rest, size + (end != NULL));
    }
}

int tl_csv_record_split(char separator, tl_span record, tl_column_builder *fields,
                        tl_csv_fault *fault)
{
    struct csv_parser parser;
    csv_init(&parser, 0);
    csv_set_delim(&parser, (unsigned char)separator);
    csv_set_space_func(&parser, no_byte_is_space);
    csv_set_blk_size(&parser, record.size + 1);
    tl_column_builder_reset(fields, TL_TEXT, 0);

    /* libcsv takes a byte at a time, which tells on a long record. */
    bool plain = record.size >= LONG_RECORD && !memchr(record.data, '"', record.size);
    if (plain)
        tl_csv_record_cut(separator, record, fields);
    bool fed = plain || feed(&parser, record, fields);
    bool exhausted = !fed && csv_error(&parser) != CSV_EPARSE;
    bool closed = fed && csv_fini(&parser, keep_field, NULL, fields) == 0;
    csv_free(&parser);
    if (exhausted || tl_column_builder_failed(fields))
        return -ENOMEM;
    if (fields->rows > TL_COLUMNS_MAX)
        *fault = tl_csv_fault_at(TL_CSV_TOO_MANY_FIELDS, separator, record, TL_COLUMNS_MAX);
    else if (!closed)
        *fault = tl_csv_fault_at(fed ? TL_CSV_UNCLOSED_QUOTE : TL_CSV_STRAY_QUOTE, separator,
                                 record, fields->rows);
    else
        return 0;
    return -EINVAL;
}

static size_t field_offset(char separator, tl_span record, size_t field)
{
    tl_csv_scanner scanner = {separator};
    if (field == 0)
        return 0;
    for (size_t at = 0; at < record.size; at += PIECE) {
        uint32_t stops[PIECE + TL_CSV_STOPS_SLACK];
        tl_span piece = tl_span_first(tl_span_after(record, at), PIECE);
        size_t count = tl_csv_scan_stops(&scanner, piece, 0, stops);
        for (size_t i = 0; i < count; i++)
            if (piece.data[stops[i]] == separator && --field == 0)
                return at + stops[i] + 1;
    }
    return record.size;
}

/* Where the first record ends, or else where the first field with a bad quote starts. */
static size_t find_end_or_bad_field(char separator, tl_span text, const char **bad_end)
{
    tl_csv_scanner scanner = {separator};
    size_t field = 0;
    for (size_t at = 0; at < text.size; at += PIECE) {
        uint32_t stops[PIECE + TL_CSV_STOPS_SLACK];
        tl_span piece = tl_span_first(tl_span_after(text, at), PIECE);
        size_t count = tl_csv_scan_stops(&scanner, piece, 0, stops);
        for (size_t i = 0; i < count; i++) {
            if (tl_csv_is_break(piece.data[stops[i]]))
                return at + stops[i];
            if (piece.data[stops[i]] != separator) {
                *bad_end = piece.data + stops[i];
                return field;
            }
            field = at + stops[i] + 1;
        }
    }
    if (scanner.state != TL_CSV_IN_QUOTES)
        return text.size;
    *bad_end = text.data + text.size;
    return field;
}

static size_t end_of_line(tl_span text, size_t from)
{
    while (from < text.size && !tl_csv_is_break(text.data[from]))
        from++;
    return from;
}

tl_span tl_csv_take_confined_record(char separator, tl_span *text, const char **bad_end)
{
    while (text->size && tl_csv_is_break(*text->data))
        *text = tl_span_after(*text, 1);
    /* A quote that is open where an earlier bad one was open too will fare as that one did. */
    bool is_one_line = *bad_end && text->data + end_of_line(*text, 0) < *bad_end;
    size_t start = is_one_line ? 0 : find_end_or_bad_field(separator, *text, bad_end);
    tl_span record = {text->data, end_of_line(*text, start)};
    *text = tl_span_after(*text, record.size);
    return record;
}

tl_span tl_csv_take_line(tl_span *text)
{
    while (text->size && tl_csv_is_break(*text->data))
        *text = tl_span_after(*text, 1);
    tl_span line = {text->data, end_of_line(*text, 0)};
    *text = tl_span_after(*text, line.size);
    return line;
}

bool tl_tsv_runs_over_rows(tl_span record, size_t width)
{
    if (width < 2 ||
        !(memchr(record.data, '\n', record.size) || memchr(record.data, '\r', record.size)))
        return false;
    size_t rows = 0;
    while (record.size && rows < 2)
        rows += tl_csv_count_byte(tl_csv_take_line(&record), '\t') == width - 1;
    return rows == 2;
}

tl_csv_fault tl_csv_fault_at(tl_csv_fault_kind kind, char separator, tl_span record, size_t field)
{
    return (tl_csv_fault){kind, record, field, field_offset(separator, record, field)};
}

void tl_csv_fault_explain(const tl_csv_fault *self, const tl_schema *schema, tl_error *error)
{
    if (self->field < schema->width)
        tl_error_set(error, "column '%s'", schema->fields[self->field].name);
    else
        tl_error_set(error, "column %zu", self->field + 1);
    tl_span value = tl_span_after(self->record, self->offset);
    switch (self->kind) {
    case TL_CSV_TOO_FEW_FIELDS:
        tl_error_append(error, " is missing: there are %zu of %zu fields in ", self->field,
                        schema->width);
        tl_quote(*schema, self->record, error);
        tl_error_append(error, "; add the rest, or quote a value that holds a line break");
        break;
    case TL_CSV_TOO_MANY_FIELDS:
        tl_error_append(error, " holds ");
        tl_quote(*schema, value, error);
        if (self->field >= TL_COLUMNS_MAX)
            tl_error_append(error, ", past the limit of %d columns", TL_COLUMNS_MAX);
        else
            tl_error_append(error,
                            ", but the table has only %zu; quote a value that holds the separator",
                            schema->width);
        break;
    case TL_CSV_STRAY_QUOTE:
        tl_error_append(error, " has text after a closing quote in ");
        tl_quote(*schema, value, error);
        tl_error_append(error, "; close the field, and double each quote inside it");
        break;
    case TL_CSV_UNCLOSED_QUOTE:
        tl_error_append(error, " has a quote that is never closed in ");
        tl_quote(*schema, value, error);
        tl_error_append(error, "; close it, or check that the file is whole");
        break;
    }
}
