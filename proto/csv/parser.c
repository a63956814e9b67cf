/* The scan lists where fields end, a window at a time. A run of plain records, which have the right
 * number of fields and no stray quote, is then copied out a column at a time while it is in the
 * cache. Every other record goes to libcsv. */
#include "proto/csv/parser.h"

#include "proto/base/simd.h"
#include "proto/csv/header.h"
#include "proto/csv/scan.h"
#include "proto/csv/syntax.h"

enum {
    PIECE = 4096,
    RUN_MAX = 256,
    WINDOW_STOPS = 2048,
    WINDOW_ROWS = 16,
    SPARE_ROOM_MAX = 1 << 20
};

typedef struct {
    tl_csv_parser *parser;
    tl_span text;
    tl_builder *rows;
    size_t next;         /* the first byte that is not yet parsed */
    const char *bad_end; /* see tl_csv_take_confined_record */
    bool quoted_tsv;     /* tabs separate the fields, and the text has a quote */

    tl_csv_scanner scanner;
    size_t scanned;
    uint32_t *stops;
    size_t first_stop, stop_count, stops_wanted; /* those before the first are used up */

    size_t
        fields; /* in a plain record: the columns, and as many NULLs after them as were last seen */
    size_t run; /* how many plain records wait to be copied; their stops come before the first */
    uint32_t starts[RUN_MAX];
} parse;

/* Copies a field that starts with a quote and ends with one. Returns the end of the copy. */
static inline char *unquote(char *to, const char *from, const char *end)
{
    for (from++; from < end;) {
        tl_simd_bytes bytes = tl_simd_load(from);
        memcpy(to, &bytes, sizeof bytes);
        unsigned quotes = tl_simd_bits(bytes == '"');
        size_t step = quotes ? (size_t)__builtin_ctz(quotes) + 1 : TL_SIMD_WIDTH;
        to += step;
        from += step + (quotes != 0);
    }
    return to - 1;
}

/* Copies any field, and reads nothing after it. */
static char *copy_exactly(char *to, const char *from, const char *end)
{
    if (*from != '"')
        return mempcpy(to, from, (size_t)(end - from));
    for (const char *quote; ++from < end; from = quote + 1) {
        quote = rawmemchr(from, '"');
        to = mempcpy(to, from, (size_t)(quote - from) + 1);
    }
    return to - 1;
}

/* Marks the run's rows as having values, except those with a bit in `nulls`, which has a word to
 * spare. */
static void add_validity(tl_column_builder *column, const uint64_t *nulls, size_t count)
{
    uint64_t any = 0;
    for (size_t i = 0; i < RUN_MAX / 64; i++)
        any |= nulls[i];
    if (!any && column->validity.size == 0)
        return;
    const uint8_t *bytes = (const uint8_t *)nulls;
    uint8_t *bits = tl_bitmap_extend(&column->validity, column->rows, count);
    if (!bits)
        return;
    size_t shift = column->rows % 8;
    bits += column->rows / 8;
    for (size_t i = 0, before = 0; i < tl_bitmap_size(shift + count); before = bytes[i++])
        bits[i] &= (uint8_t) ~(bytes[i] << shift | before >> (8 - shift));
}

static void copy_column(const parse *self, size_t index)
{
    const size_t width = self->fields, count = self->run, size = self->text.size;
    const uint32_t *ends = self->stops + self->first_stop - count * width + index;
    const char *text = self->text.data;
    tl_column_builder *column = &self->rows->columns[index];

    /* A field starts after the stop before it, but empty lines may lie before a record. */
    const uint32_t *starts = index ? ends - 1 : self->starts;
    const size_t stride = index ? width : 1, gap = index != 0;
    size_t bytes = self->next - self->starts[0];
    /* Room for the whole run in every column saves measuring, where that is little memory. */
    if (bytes * width > SPARE_ROOM_MAX) {
        bytes = 0;
        for (size_t row = 0; row < count; row++)
            bytes += ends[row * width] - starts[row * stride];
    }
    int32_t *offsets = tl_column_builder_add_offsets(column, count, bytes);
    char *to = tl_buffer_room(&column->values, bytes + TL_SIMD_SLACK);
    if (!offsets || !to)
        return;

    const char *values = column->values.data;
    uint64_t nulls[RUN_MAX / 64 + 1] = {0};
    for (size_t first = 0; first < count; first += 64) {
        uint64_t empty = 0;
        for (size_t row = first; row < count && row < first + 64; row++) {
            const char *from = text + starts[row * stride] + gap, *end = text + ends[row * width];
            empty |= (uint64_t)(from == end) << (row % 64);
            if (__builtin_expect(ends[row * width] + TL_SIMD_SLACK > size, 0)) {
                to = copy_exactly(to, from, end);
            } else if (*from == '"') {
                to = unquote(to, from, end);
            } else {
                tl_simd_copy(to, from, (size_t)(end - from));
                to += end - from;
            }
            offsets[row] = (int32_t)(to - values);
        }
        nulls[first / 64] = empty;
    }
    add_validity(column, nulls, count);
    column->values.size = (size_t)(to - values);
    column->rows += count;
}

static void show_run(const parse *self)
{
    const uint32_t *ends = self->stops + self->first_stop - (self->run - 1) * self->fields - 1;
    tl_csv_row row = {.spare = self->fields - self->rows->width};
    for (size_t i = 0; i < self->run; i++) {
        uint32_t start = self->starts[i];
        row.record = (tl_span){self->text.data + start, ends[i * self->fields] - start};
        self->parser->on_row(self->parser->context, &row);
    }
}

static void copy_run(parse *self)
{
    if (self->run == 0)
        return;
    if (self->parser->on_row)
        show_run(self);
    for (size_t i = 0; i < self->rows->width; i++)
        copy_column(self, i);
    if (self->parser->starts)
        tl_buffer_add(self->parser->starts, self->starts, self->run * sizeof *self->starts);
    self->run = 0;
}

/* Drops the stops that are used up, and lists more. */
static void scan_window(parse *self)
{
    while (self->first_stop < self->stop_count && self->stops[self->first_stop] < self->next)
        self->first_stop++;
    if (self->stop_count - self->first_stop >= self->fields)
        return;
    self->stop_count -= self->first_stop;
    memmove(self->stops, self->stops + self->first_stop, self->stop_count * sizeof *self->stops);
    self->first_stop = 0;
    if (self->scanned < self->next) {
        self->scanned = self->next;
        self->scanner.state = TL_CSV_BETWEEN_RECORDS;
    }
    while (self->stop_count < self->stops_wanted && self->scanned < self->text.size) {
        tl_span piece = tl_span_first(tl_span_after(self->text, self->scanned), PIECE);
        self->stop_count += tl_csv_scan_stops(&self->scanner, piece, (uint32_t)self->scanned,
                                              self->stops + self->stop_count);
        self->scanned += piece.size;
        if (self->bad_end && piece.data < self->bad_end)
            break; /* another bad quote would have it run on to there */
    }
}

static bool is_lone_null(tl_span record)
{
    return record.size == strlen(TL_CSV_LONE_NULL) &&
           memcmp(record.data, TL_CSV_LONE_NULL, record.size) == 0;
}

/* Takes plain records for as long as there are some in the window. */
static inline void take_plain_records(parse *self, bool may_run_over)
{
    const size_t width = self->fields, spare = width - self->rows->width;
    const char *text = self->text.data, separator = self->parser->separator;
    while (self->run < RUN_MAX && self->stop_count - self->first_stop >= width) {
        const uint32_t *stops = self->stops + self->first_stop;
        size_t start = self->next, end = stops[width - 1], fields = 1;
        while (fields < width && text[stops[fields - 1]] == separator)
            fields++;
        if (fields < width || !tl_csv_is_break(text[end]) ||
            end - stops[width - 1 - spare] != spare)
            return;
        while (tl_csv_is_break(text[start]))
            start++;
        tl_span record = {text + start, end - start};
        if (width == 1 ? is_lone_null(record)
                       : record.size < width && !self->parser->keep_empty_rows)
            return;
        if (may_run_over && tl_tsv_runs_over_rows(record, self->rows->width))
            return;
        self->starts[self->run++] = (uint32_t)start;
        self->first_stop += width;
        self->next = end + 1;
    }
}

/* A quote can run over other rows only where tabs are inside it, so a run with no spare tab is not
 * looked at a record at a time. */
static void find_run(parse *self)
{
    size_t start = self->next, first_stop = self->first_stop;
    take_plain_records(self, false);
    tl_span run = {self->text.data + start, self->next - start};
    if (!self->quoted_tsv || tl_csv_count_byte(run, '\t') == self->run * (self->fields - 1))
        return;
    self->next = start;
    self->first_stop = first_stop;
    self->run = 0;
    take_plain_records(self, true);
}

/* Whether it is only separators, or spaces or a closing fence where several fields should be. */
static bool is_empty_row(const parse *self, tl_span record)
{
    size_t separators = 0, spaces = 0;
    while (separators < record.size && record.data[separators] == self->parser->separator)
        separators++;
    while (spaces < record.size && record.data[spaces] != self->parser->separator &&
           (record.data[spaces] == ' ' || record.data[spaces] == '\t'))
        spaces++;
    bool blank = spaces == record.size || (record.size == 3 && tl_csv_is_fence(record));
    return separators == record.size || (blank && self->rows->width > 1);
}

/* Fields past the last column are let through if they are NULL, since nothing is lost. */
static int check_width(parse *self, tl_span record, const tl_column *fields, size_t count)
{
    tl_csv_parser *parser = self->parser;
    size_t extra = self->rows->width;
    while (extra < count && tl_column_is_null(fields, extra))
        extra++;
    if (extra == count)
        return 0;
    parser->fault = extra < count
                        ? tl_csv_fault_at(TL_CSV_TOO_MANY_FIELDS, parser->separator, record, extra)
                        : tl_csv_fault_at(TL_CSV_TOO_FEW_FIELDS, parser->separator, record, count);
    return -EINVAL;
}

/* Those after a bad quote were listed as if it were still open. */
static void forget_stops(parse *self)
{
    self->first_stop = self->stop_count = 0;
    self->scanned = self->next;
    self->scanner.state = TL_CSV_BETWEEN_RECORDS;
}

/* Whether a record with a bad quote is a row if its quotes are text. One that has no line break
 * after it was more likely cut short. */
static bool is_unquoted_row(const parse *self, tl_span record)
{
    tl_span rest = record;
    bool ended = record.data + record.size < self->text.data + self->text.size;
    return self->quoted_tsv && self->parser->tsv_quotes_as_text &&
           (ended || self->parser->fault.kind == TL_CSV_STRAY_QUOTE) &&
           tl_csv_take_line(&rest).size == record.size &&
           tl_csv_count_byte(record, '\t') + 1 == self->rows->width;
}

static int split(parse *self, tl_span record, bool *quotes_are_text)
{
    tl_csv_parser *parser = self->parser;
    int result = tl_csv_record_split(parser->separator, record, &parser->fields, &parser->fault);
    if (result != -EINVAL)
        return result;
    if (parser->confine_quotes || self->quoted_tsv)
        forget_stops(self);
    if (!is_unquoted_row(self, record))
        return result;
    *quotes_are_text = true;
    tl_csv_record_cut(parser->separator, record, &parser->fields);
    return tl_column_builder_failed(&parser->fields) ? -ENOMEM : 0;
}

/* Returns 0 if the parse is to go on after the latest fault. */
static int report_fault(tl_csv_parser *parser)
{
    return parser->on_fault && parser->on_fault(parser->context, &parser->fault) ? 0 : -EINVAL;
}

static int add_record(parse *self, tl_span record)
{
    tl_csv_parser *parser = self->parser;
    if (!parser->keep_empty_rows && is_empty_row(self, record)) {
        parser->empty_rows += !tl_csv_is_fence(record);
        return 0;
    }
    tl_csv_row row = {record};
    int result = split(self, record, &row.quotes_are_text);
    tl_column fields = tl_column_builder_view(&parser->fields);
    if (result == 0)
        result = check_width(self, record, &fields, parser->fields.rows);
    if (result == -EINVAL)
        return report_fault(parser);
    if (result < 0)
        return result;
    row.spare = parser->fields.rows - self->rows->width;
    if (parser->on_row)
        parser->on_row(parser->context, &row);
    if (parser->fields.rows <= self->stops_wanted)
        self->fields = parser->fields.rows;
    for (size_t i = 0; i < self->rows->width; i++) {
        tl_value value = tl_column_value(&fields, i);
        value.null |= is_lone_null(record);
        tl_column_builder_add(&self->rows->columns[i], &value);
    }
    if (parser->starts)
        tl_buffer_add(parser->starts, &(uint32_t){record.data - self->text.data}, sizeof(uint32_t));
    return 0;
}

/* Adds a record of a TSV whose quote has run over other rows. */
static int add_lines(parse *self, tl_span record)
{
    tl_csv_parser *parser = self->parser;
    if (!parser->tsv_quotes_as_text) {
        parser->fault = (tl_csv_fault){TL_CSV_UNCLOSED_QUOTE, record};
        return report_fault(parser);
    }
    if (!parser->run_over.size)
        parser->run_over = record;
    int result = 0;
    while (result == 0 && record.size)
        result = add_record(self, tl_csv_take_line(&record));
    return result;
}

static int parse_one(parse *self)
{
    const tl_csv_parser *parser = self->parser;
    tl_span rest = tl_span_after(self->text, self->next);
    if (parser->only_libcsv)
        self->bad_end = NULL;
    bool confine = parser->confine_quotes || (self->quoted_tsv && parser->tsv_quotes_as_text);
    tl_span record = confine ? tl_csv_take_confined_record(parser->separator, &rest, &self->bad_end)
                             : tl_csv_take_record(parser->separator, &rest);
    self->next = self->text.size - rest.size + (rest.size != 0);
    if (self->quoted_tsv && tl_tsv_runs_over_rows(record, self->rows->width))
        return add_lines(self, record);
    return record.size ? add_record(self, record) : 0;
}

int tl_csv_parse(tl_csv_parser *self, tl_span text, tl_builder *rows)
{
    parse job = {.parser = self, .text = text, .rows = rows, .scanner = {self->separator}};
    job.quoted_tsv = self->separator == '\t' && text.size && memchr(text.data, '"', text.size);
    job.fields = rows->width;
    job.stops_wanted = WINDOW_STOPS + WINDOW_ROWS * rows->width;
    size_t capacity = job.stops_wanted + PIECE + TL_CSV_STOPS_SLACK;
    tl_buffer_clear(&self->stops);
    job.stops = tl_buffer_extend(&self->stops, capacity * sizeof *job.stops);
    int result = job.stops ? 0 : -ENOMEM;
    while (result == 0 && job.next < text.size) {
        if (!self->only_libcsv && rows->width) {
            scan_window(&job);
            find_run(&job);
        }
        if (job.run)
            copy_run(&job);
        else
            result = parse_one(&job);
    }
    for (size_t i = 0; i < rows->width; i++)
        if (tl_column_builder_failed(&rows->columns[i]))
            return -ENOMEM;
    return self->starts && self->starts->failed ? -ENOMEM : result;
}

int tl_csv_trim_values(tl_builder *rows)
{
    for (tl_column_builder *each = rows->columns; each < rows->columns + rows->width; each++) {
        tl_column cells = tl_column_builder_view(each);
        tl_column_builder trimmed = {0};
        tl_column_builder_reset(&trimmed, TL_TEXT, 0);
        for (size_t row = 0; row < each->rows; row++) {
            tl_value value = tl_column_value(&cells, row);
            if (!value.null && value.text.size)
                value.null = (value.text = tl_trim_blanks(value.text)).size == 0;
            tl_column_builder_add(&trimmed, &value);
        }
        tl_column_builder_free(each);
        *each = trimmed;
        if (tl_column_builder_failed(each))
            return -ENOMEM;
    }
    return 0;
}

void tl_csv_parser_free(tl_csv_parser *self)
{
    tl_buffer_free(&self->stops);
    tl_column_builder_free(&self->fields);
}
