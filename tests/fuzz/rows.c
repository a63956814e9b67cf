#include "proto/rows/builder.h"
#include "proto/value/value_text.h"
#include "tests/fuzz/fuzz.h"

enum { ROWS = 9 }; /* more than a byte of a bitmap */

static const tl_field fields[] = {
    {"a", TL_INT},     {"b", TL_INT},           {"n", TL_TEXT},           {"s", TL_TEXT},
    {"y", TL_BYTES},   {"ok", TL_BOOL},         {"u", TL_UINT},           {"f", TL_FLOAT},
    {"r", TL_DOUBLE},  {"p", TL_DECIMAL, 2},    {"q", TL_DECIMAL, 38},    {"d", TL_DATE},
    {"t", TL_TIME, 7}, {"at", TL_TIMESTAMP, 9}, {"z", TL_TIMESTAMPTZ, 0}, {"g", TL_GUID},
};

const tl_schema fuzz_schema = {fields, TL_COUNT(fields)};

/* A column to a line. Those left out are NULL. */
static const char *const cells[TL_COUNT(fields)][ROWS] = {
    {"1", "7", "-1", "0", "100", NULL, "9223372036854775807", "-9223372036854775808", "3"},
    {"2", "3", "0", NULL, "-4", "9", "1", "-1", "9007199254740993"},
    {"9", "12.50", "-.5", " 2 ", "1e2", "", "99999999999999999999999999999999999999", NULL, "n/a"},
    {"Oslo", "a rather long name, \"Zz\"", "tromsø", "", NULL, "é\xc3", "Ⱥı", "2020-01-31", "true"},
    {"\x01\xff", "", "abc"},
    {"true", "false", NULL, "true", "true", "false", "false", "true", "true"},
    {"1", "2", "0", "9", NULL, "100", "18446744073709551615", "9223372036854775808", "3"},
    {"0.1", "1", "-2.5", "0", "3.4e38", "NaN", "1e-45", "inf"},
    {"0.1", "2.5", "-0", "1e300", "NaN", "-inf", "5e-324", NULL, "9007199254740992"},
    {"1.25", "9", "-0.5", "0", NULL, "100", "1e36", "-1e36", "0.01"},
    {"0.5", "1", "1e-38", "0", "-1.7"},
    {"2020-01-31", "2020-02-29", "1969-12-31", "0001-01-01", "9999-12-31", "+5881580-07-11"},
    {"12:00:00", "00:00:00", "23:59:59.9999999"},
    {"2020-01-31", "2020-02-29 12:00", "1969-12-31 23:59:59.999999999", NULL, "2262-04-11"},
    {"2020-01-31 12:00:00+01:00", "0001-01-01 00:00:00+14:00", "9999-12-31 23:59:59-12:00"},
    {"00112233-4455-6677-8899-aabbccddeeff", "ffffffff-ffff-ffff-ffff-ffffffffffff"},
};

const tl_batch *fuzz_rows(void)
{
    static tl_builder builder;
    static tl_batch batch;
    if (batch.rows)
        return &batch;
    fuzz_expect(tl_builder_reset(&builder, &fuzz_schema) == 0);
    for (size_t i = 0; i < fuzz_schema.width; i++) {
        tl_type type = fields[i].type == TL_BYTES ? TL_TEXT : fields[i].type;
        for (size_t row = 0; row < ROWS; row++) {
            const char *text = cells[i][row];
            tl_value value = {.null = true};
            fuzz_expect(!text ||
                        tl_value_parse(type, fields[i].scale, tl_span_of(text), &value) == 0);
            tl_column_builder_add(&builder.columns[i], &value);
        }
    }
    fuzz_expect(tl_builder_view(&builder, &batch) == 0);
    return &batch;
}

void fuzz_print_cell(const tl_column *column, size_t row, tl_buffer *out)
{
    tl_value value = tl_column_value(column, row);
    if (!value.null)
        tl_value_print(column->type, column->scale, &value, out);
    tl_buffer_add_byte(out, value.null ? '?' : '|');
}

void fuzz_print_batch(const tl_batch *batch, tl_buffer *out)
{
    for (size_t row = 0; row < batch->rows; row++)
        for (size_t i = 0; i < batch->width; i++)
            fuzz_print_cell(&batch->columns[i], row, out);
}
