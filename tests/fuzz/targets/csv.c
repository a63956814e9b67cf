/* The input is three bytes of settings and then a file. The scan and the parser's short cut must
 * agree with libcsv, and what the reader makes of the file must come back once it is written out.
 */
#include <csv.h>
#include <stdio.h>
#include <stdlib.h>

#include "proto/csv/layout.h"
#include "proto/csv/reader.h"
#include "proto/csv/scan.h"
#include "proto/csv/writer.h"
#include "tests/fuzz/fuzz.h"

enum { COLUMNS_MAX = 4 };

typedef struct {
    uint8_t flags, shape, layout;
} settings;

static char path[PATH_MAX];

static void prepare(const char *folder)
{
    snprintf(path, sizeof path, "%s/input.csv", folder);
}

static int nothing_is_space(unsigned char byte)
{
    return byte & 0;
}

static void count_record(int terminator, void *count)
{
    (void)terminator;
    ++*(size_t *)count;
}

static void check_scan(tl_span text, tl_csv_scanner scanner, size_t piece_size)
{
    struct csv_parser oracle;
    csv_init(&oracle, 0);
    csv_set_space_func(&oracle, nothing_is_space);
    csv_set_delim(&oracle, (unsigned char)scanner.separator);
    while (text.size) {
        tl_span piece = tl_span_first(text, piece_size);
        size_t records = 0;
        csv_parse(&oracle, piece.data, piece.size, NULL, count_record, &records);
        tl_csv_extent found = tl_csv_scan(&scanner, piece);
        fuzz_expect(found.records == records && found.size <= piece.size);
        fuzz_expect((oracle.pstate == 0) == (scanner.state == TL_CSV_BETWEEN_RECORDS));
        text = tl_span_after(text, piece.size);
    }
    csv_free(&oracle);
}

static bool note_fault(void *out, const tl_csv_fault *fault)
{
    tl_buffer_printf(out, "%d %zu %zu", fault->kind, fault->field, fault->offset);
    tl_buffer_add(out, fault->record.data, fault->record.size);
    return true;
}

static void print_parse(tl_csv_parser parser, tl_span text, size_t width, tl_buffer *out)
{
    tl_builder rows = {0};
    tl_buffer starts = {0};
    tl_batch batch;
    parser.on_fault = note_fault;
    parser.context = out;
    parser.starts = &starts;
    fuzz_expect(tl_builder_resize(&rows, width) == 0 && tl_csv_parse(&parser, text, &rows) == 0);
    fuzz_expect(tl_builder_view(&rows, &batch) == 0);
    fuzz_print_batch(&batch, out);
    tl_buffer_add(out, starts.data, starts.size);
    tl_buffer_add(out, &parser.empty_rows, sizeof parser.empty_rows);
    tl_csv_parser_free(&parser);
    tl_builder_free(&rows);
    tl_buffer_free(&starts);
}

static void check_short_cut(tl_span text, tl_csv_parser parser, size_t width)
{
    tl_buffer fast = {0}, slow = {0};
    print_parse(parser, text, width, &fast);
    parser.only_libcsv = true;
    print_parse(parser, text, width, &slow);
    fuzz_expect(fuzz_same(tl_buffer_span(&fast), tl_buffer_span(&slow)));
    tl_buffer_free(&fast);
    tl_buffer_free(&slow);
}

static void check_round_trip(const tl_batch *batch)
{
    tl_buffer text = {0}, wanted = {0}, found = {0};
    tl_csv_parser parser = {',', .keep_empty_rows = true};
    tl_builder rows = {0};
    tl_batch again;
    tl_csv_write_rows(&(tl_csv_style){.exact = true}, batch, &text);
    fuzz_expect(tl_builder_resize(&rows, batch->width) == 0);
    fuzz_expect(tl_csv_parse(&parser, tl_buffer_span(&text), &rows) == 0);
    fuzz_expect(tl_builder_view(&rows, &again) == 0);
    fuzz_print_batch(batch, &wanted);
    fuzz_print_batch(&again, &found);
    fuzz_expect(fuzz_same(tl_buffer_span(&wanted), tl_buffer_span(&found)));
    tl_csv_write_rows(&(tl_csv_style){.excel = true}, batch, &text);
    tl_csv_parser_free(&parser);
    tl_builder_free(&rows);
    tl_buffer_free(&text);
    tl_buffer_free(&wanted);
    tl_buffer_free(&found);
}

static void check_batch(tl_csv_reader *reader, const tl_batch *batch)
{
    tl_schema schema = tl_csv_reader_schema(reader);
    fuzz_expect(batch->width == schema.width);
    size_t last = batch->rows - 1, count;
    fuzz_expect(tl_csv_reader_line(reader, 0) <= tl_csv_reader_line(reader, last));
    free(fuzz_copy(tl_csv_reader_record(reader, last)));
    const tl_csv_bad_record *bad = tl_csv_reader_bad_records(reader, &count);
    for (size_t i = 0; i < count; i++) {
        fuzz_expect(bad[i].row < batch->rows);
        tl_csv_fault_explain(&bad[i].fault, &schema, &(tl_error){0});
    }
    check_round_trip(batch);
}

static void check_reader(tl_span text, const tl_csv_options *options)
{
    tl_csv_reader *reader = NULL;
    tl_error error;
    tl_batch batch;
    fuzz_write_file(path, text);
    int result = tl_csv_reader_open(path, options, &reader, &error);
    while (result == 0 && (result = tl_csv_reader_next(reader, &batch, &error)) == 0 && batch.rows)
        check_batch(reader, &batch);
    fuzz_expect(result == 0 || (result == -EINVAL && strstr(error.text, path)));
    tl_csv_reader_close(reader);
}

/* A small file is read whole, so this takes it as the start of one that goes on. */
static void check_start(tl_span text, const tl_csv_options *options)
{
    tl_arena arena = {0};
    tl_layout_reader layout = {0};
    tl_csv_dialect dialect;
    tl_error error;
    int result = options->layout
                     ? tl_layout_find(&layout, text, false, options, &arena, &dialect, &error)
                     : tl_csv_dialect_find(text, false, options, &arena, &dialect, &error);
    fuzz_expect(result == 0 ? dialect.size <= text.size : result == -EAGAIN || result == -EINVAL);
    if (result == 0 && options->layout) {
        tl_span rows = tl_span_after(text, dialect.size);
        fuzz_expect(tl_layout_measure(&layout, rows) <= rows.size);
    }
    tl_arena_free(&arena);
}

static tl_layout layout_of(settings given, tl_layout_column *columns)
{
    static const tl_field fields[COLUMNS_MAX] = {{"a"}, {"b"}, {"c"}, {"d"}};
    static const char *const row_ends[] = {"", "\r\n", "\n", "||"};
    tl_layout_format format = (given.layout - 1) % 4;
    for (size_t i = 0; i < COLUMNS_MAX; i++)
        columns[i] = (tl_layout_column){tl_span_of(i == 1 && given.layout & 4 ? "::" : ""),
                                        format == TL_DELIMITED ? 0 : i + 2, i != 2};
    return (tl_layout){.format = format,
                       .schema = {fields, 1 + given.shape % COLUMNS_MAX},
                       .columns = columns,
                       .separator = tl_span_of(given.layout & 8 ? "|~" : ","),
                       .qualifier = tl_span_of(given.layout & 16 ? "" : "'"),
                       .row_delimiter = tl_span_of(row_ends[given.layout / 32 % 4]),
                       .by_position = given.layout & 128};
}

static void take(tl_span input)
{
    static const char *const encodings[] = {NULL, NULL, "CP1252", "UTF-16LE"};
    settings given;
    given.flags = fuzz_take_byte(&input);
    given.shape = fuzz_take_byte(&input);
    given.layout = fuzz_take_byte(&input);
    char separator = ",;\t|"[given.shape / 4 % 4];
    tl_csv_options options = {.separator = given.flags & 1 ? separator : 0,
                              .no_header = given.flags & 2,
                              .keep_empty_rows = given.flags & 4,
                              .keep_bad_records = given.flags & 8,
                              .encoding = encodings[given.flags / 16 % 4],
                              .skip_lines = given.flags / 64};
    tl_layout_column columns[COLUMNS_MAX];
    tl_layout layout = layout_of(given, columns);
    options.layout = given.layout % 4 ? &layout : NULL;

    check_scan(input, (tl_csv_scanner){separator, given.flags & 1}, 1 + given.shape / 16 * 21);
    check_short_cut(input,
                    (tl_csv_parser){separator, options.keep_empty_rows,
                                    .confine_quotes = options.keep_bad_records,
                                    .tsv_quotes_as_text = given.layout & 4},
                    layout.schema.width);
    check_start(input, &options);
    check_reader(input, &options);
}

const fuzz_target fuzz_chosen = {"csv", prepare, take};
