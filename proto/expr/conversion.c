#include "proto/expr/conversion.h"

#include <stdio.h>
#include <stdlib.h>

#include "proto/base/characters.h"
#include "proto/base/names.h"
#include "proto/expr/cast.h"
#include "proto/expr/expr.h"
#include "proto/expr/number.h"
#include "proto/rows/builder.h"
#include "proto/rows/quote.h"

/* ---- Types ---- */

enum { TIME_SCALE = 7 };

/* The cast for each of our types, less its numbers. */
static const char *const casts[TL_TYPE_COUNT] = {
    [TL_TEXT] = "DT_NTEXT",
    [TL_BYTES] = "DT_IMAGE",
    [TL_BOOL] = "DT_BOOL",
    [TL_INT] = "DT_I8",
    [TL_UINT] = "DT_UI8",
    [TL_FLOAT] = "DT_R4",
    [TL_DOUBLE] = "DT_R8",
    [TL_DECIMAL] = "DT_DECIMAL",
    [TL_DATE] = "DT_DBDATE",
    [TL_TIME] = "DT_DBTIME2",
    [TL_TIMESTAMP] = "DT_DBTIMESTAMP2",
    [TL_TIMESTAMPTZ] = "DT_DBTIMESTAMPOFFSET",
    [TL_GUID] = "DT_GUID",
};

static bool has_scale(tl_type type)
{
    return type == TL_DECIMAL || (tl_type_is_temporal(type) && type != TL_DATE);
}

tl_column_type tl_column_type_of(tl_field field)
{
    tl_column_type self = {field.type, field.scale};
    snprintf(self.cast, sizeof self.cast, has_scale(field.type) ? "%s,%d" : "%s", casts[field.type],
             field.scale);
    return self;
}

/* A name and up to two numbers, with any brackets, commas and spaces round them. */
static bool split_type(const char *text, char name[32], tl_cast *cast)
{
    static const char marks[] = "(), ";
    text += strspn(text, marks);
    size_t size = strcspn(text, marks);
    snprintf(name, 32, "%.*s", (int)size, text);
    cast->name = name;
    for (text += size; *(text += strspn(text, marks));) {
        char *end;
        if (cast->count == TL_COUNT(cast->numbers) || !tl_is_digit(*text))
            return false;
        cast->numbers[cast->count++] = strtoll(text, &end, 10);
        text = end;
    }
    return true;
}

/* Puts a cast's name in place of one of ours. */
static int translate_type(tl_cast *cast, tl_error *error)
{
    tl_nearest nearest = {.wanted = cast->name};
    tl_type type = 0;
    for (; type < TL_TYPE_COUNT && !tl_name_equal(tl_type_name(type), cast->name); type++)
        tl_nearest_offer(&nearest, tl_type_name(type));
    if (type == TL_TYPE_COUNT)
        return tl_name_contains(cast->name, "DT_") ? 0 : tl_nearest_fail(&nearest, "type", error);
    if (type == TL_DECIMAL && cast->count != 2)
        return tl_fail(error, -EINVAL, "give a decimal its digits and places, as in decimal(12,2)");
    cast->name = type == TL_DECIMAL                ? "DT_NUMERIC"
                 : type == TL_TEXT && cast->count  ? "DT_WSTR"
                 : type == TL_BYTES && cast->count ? "DT_BYTES"
                                                   : casts[type];
    if (has_scale(type) && !cast->count)
        cast->numbers[cast->count++] = TIME_SCALE;
    return 0;
}

int tl_column_type_parse(const char *text, tl_column_type *self, tl_error *error)
{
    char name[32];
    tl_cast cast = {0};
    if (!split_type(text, name, &cast))
        return tl_fail(error, -EINVAL, "'%s' is not a type, such as int, text(50) or DT_I4", text);
    int result = translate_type(&cast, error);
    if (result < 0)
        return result;
    tl_tree tree = {.text = text};
    if (!tl_cast_resolve(&cast, &tree, text))
        return tl_fail(error, -EINVAL, "%s", tree.error.text);
    *self = (tl_column_type){cast.type, cast.scale,
                             tl_type_is_variable(cast.type) ? (size_t)cast.size : 0};
    int size = snprintf(self->cast, sizeof self->cast, "%s", cast.name);
    for (size_t i = 0; i < cast.count; i++)
        size += snprintf(self->cast + size, sizeof self->cast - (size_t)size, ",%d",
                         (int)cast.numbers[i]);
    return 0;
}

bool tl_common_type(tl_field left, tl_field right, tl_field *common)
{
    tl_type low = left.type < right.type ? left.type : right.type;
    tl_type high = left.type < right.type ? right.type : left.type;
    int scale = left.scale > right.scale ? left.scale : right.scale;
    tl_type type = high;
    if (low == TL_TEXT)
        type = TL_TEXT;
    else if (low != high && tl_type_is_number(low) && tl_type_is_number(high))
        type = tl_type_is_real(low) || tl_type_is_real(high) ? TL_DOUBLE : TL_DECIMAL;
    else if (low != high && !(tl_type_is_temporal(low) && tl_type_is_temporal(high) &&
                              low != TL_TIME && high != TL_TIME))
        return false;
    *common = (tl_field){left.name, type, has_scale(type) ? scale : 0};
    return true;
}

/* ---- Converting ---- */

struct tl_conversion {
    tl_field from;
    tl_column_type to;
    const tl_locale *locale;
    tl_expr *cast; /* NULL from text to text */

    tl_column column; /* the latest */
    tl_column_builder respelled, cut;
    tl_buffer spelling, reasons, failures;
};

int tl_conversion_new(tl_field from, const tl_column_type *to, const tl_locale *locale,
                      tl_conversion **conversion, tl_error *error)
{
    static const tl_locale none;
    tl_conversion *self = calloc(1, sizeof *self);
    if (!self)
        return tl_fail_memory(error);
    *self = (tl_conversion){from, *to, locale ? locale : &none};
    char text[2 * sizeof to->cast], loose[24] = "";
    if (to->drops_zeros && from.type == TL_DECIMAL)
        snprintf(loose, sizeof loose, "(DT_DECIMAL,%d)", from.scale);
    snprintf(text, sizeof text, "(%s)%sx",
             tl_type_is_variable(to->type) ? casts[to->type] : to->cast, loose);
    tl_expr_scope scope = {{&(tl_field){"x", from.type, from.scale}, 1}};
    int result = 0;
    if (tl_type_is_number(from.type) && tl_type_is_temporal(to->type))
        result = -EINVAL; /* only a cast that someone wrote takes a number for a count of days */
    else if (from.type != to->type || !tl_type_is_variable(to->type))
        result = tl_expr_compile(text, &scope, &self->cast, error);
    if (result == -EINVAL)
        tl_error_set(error, "column '%s' is %s, which cannot be converted to %s", from.name,
                     tl_type_name(from.type), tl_type_name(to->type));
    if (result < 0)
        free(self);
    else
        *conversion = self;
    return result;
}

static void add_failure(tl_conversion *self, tl_conversion_failure failure)
{
    tl_buffer_add(&self->failures, &failure, sizeof failure);
}

static bool has_byte(const tl_column *column, size_t rows, char byte)
{
    return memchr((const char *)column->values + column->offsets[0], byte,
                  (size_t)(column->offsets[rows] - column->offsets[0]));
}

/* Whether every text that the cast takes as it stands means what the cast takes it for. */
static bool is_plain(const tl_conversion *self, size_t rows)
{
    const tl_column *column = &self->column;
    if (tl_type_is_integer(self->to.type))
        return !has_byte(column, rows, '.') && !has_byte(column, rows, 'e') &&
               !has_byte(column, rows, 'E');
    return !tl_type_is_number(self->to.type) || self->locale->decimal != ',' ||
           !has_byte(column, rows, '.');
}

static const char *respell_text(tl_conversion *self, tl_span text)
{
    tl_type type = self->to.type;
    tl_buffer *out = &self->spelling;
    tl_value value;
    bool word = tl_type_is_real(type) && !memchr(text.data, '.', text.size) &&
                tl_value_parse(type, 0, text, &value) == 0; /* such as NaN */
    if (tl_type_is_temporal(type))
        return tl_locale_respell_moment(self->locale, text, out);
    if (!tl_type_is_number(type) || word) {
        tl_buffer_add(out, text.data, text.size);
        return NULL;
    }
    const char *reason = tl_locale_respell_number(self->locale, text, out);
    tl_numeral numeral;
    if (!reason && tl_type_is_integer(type) && tl_numeral_read(tl_buffer_span(out), &numeral) &&
        !tl_numeral_is_exact_at(&numeral, 0))
        return "the number is not whole";
    return reason;
}

/* Gives the reason for each row that has no plain spelling, or NULL for lack of memory. */
static const char **respell(tl_conversion *self, size_t rows)
{
    const char **reasons = (const char **)tl_buffer_room(&self->reasons, rows * sizeof *reasons);
    tl_column_builder_reset(&self->respelled, TL_TEXT, 0);
    for (size_t row = 0; reasons && row < rows; row++) {
        tl_span text = tl_trim_blanks(tl_column_text(&self->column, row));
        bool blank = tl_column_is_null(&self->column, row) || !text.size;
        self->spelling.size = 0;
        reasons[row] = blank ? NULL : respell_text(self, text);
        tl_column_builder_add(&self->respelled, &(tl_value){.text = tl_buffer_span(&self->spelling),
                                                            .null = blank || reasons[row]});
    }
    return self->spelling.failed || tl_column_builder_failed(&self->respelled) ? NULL : reasons;
}

static int cast(tl_conversion *self, size_t rows, tl_column *result)
{
    bool reads = self->from.type == TL_TEXT && !tl_type_is_variable(self->to.type);
    int failures = 1;
    if (!reads || is_plain(self, rows))
        failures = tl_expr_try(self->cast, &(tl_batch){&self->column, 1, rows}, NULL, result);
    if (failures <= 0)
        return failures;
    const char **reasons = NULL;
    if (reads) {
        if (!(reasons = respell(self, rows)))
            return -ENOMEM;
        tl_column plain = tl_column_builder_view(&self->respelled);
        if (tl_expr_try(self->cast, &(tl_batch){&plain, 1, rows}, NULL, result) < 0)
            return -ENOMEM;
    }
    for (size_t row = 0; row < rows; row++) {
        const char *reason =
            reasons && reasons[row] ? reasons[row] : tl_expr_reason(self->cast, row);
        if (reason)
            add_failure(self, (tl_conversion_failure){row, false, reason});
    }
    return 0;
}

static int cut(tl_conversion *self, size_t rows, tl_column *column)
{
    size_t length = self->to.length, copied = 0;
    tl_column_builder_reset(&self->cut, column->type, 0);
    for (size_t row = 0; row < rows; row++) {
        tl_span text = tl_column_text(column, row);
        if (text.size <= length || tl_column_is_null(column, row))
            continue;
        tl_span start = column->type == TL_TEXT ? tl_characters_first(text, (int64_t)length)
                                                : tl_span_first(text, length);
        if (start.size == text.size)
            continue;
        add_failure(self, (tl_conversion_failure){row, true, "the value is too long"});
        tl_column_builder_append(&self->cut, column, copied, row - copied);
        tl_column_builder_add_text(&self->cut, start.data, start.size);
        copied = row + 1;
    }
    if (copied) {
        tl_column_builder_append(&self->cut, column, copied, rows - copied);
        *column = tl_column_builder_view(&self->cut);
    }
    return tl_column_builder_failed(&self->cut) ? -ENOMEM : 0;
}

int tl_conversion_run(tl_conversion *self, const tl_column *column, size_t rows,
                      tl_converted *result)
{
    result->column = self->column = *column;
    tl_buffer_clear(&self->failures);
    if ((self->cast && cast(self, rows, &result->column) < 0) ||
        (self->to.length && cut(self, rows, &result->column) < 0) || self->failures.failed)
        return -ENOMEM;
    result->failures = (const tl_conversion_failure *)self->failures.data;
    result->failure_count = self->failures.size / sizeof(tl_conversion_failure);
    return 0;
}

void tl_conversion_explain(const tl_conversion *self, const tl_conversion_failure *failure,
                           tl_error *error)
{
    tl_buffer buffer = {0};
    tl_value value = tl_column_value(&self->column, failure->row);
    tl_value_print(self->from.type, self->from.scale, &value, &buffer);
    tl_error_set(error, "column '%s' is ", self->from.name);
    tl_quote_cell(self->from.name, tl_buffer_span(&buffer), error);
    tl_error_append(error, ", which ");
    if (failure->truncated)
        tl_error_append(error, "is longer than %zu", self->to.length);
    else
        tl_error_append(error, "cannot be converted to %s (%s): %s", tl_type_name(self->to.type),
                        self->to.cast, failure->reason);
    tl_buffer_free(&buffer);
}

void tl_conversion_free(tl_conversion *self)
{
    if (!self)
        return;
    tl_expr_free(self->cast);
    tl_column_builder_free(&self->respelled);
    tl_column_builder_free(&self->cut);
    tl_buffer_free(&self->spelling);
    tl_buffer_free(&self->reasons);
    tl_buffer_free(&self->failures);
    free(self);
}
