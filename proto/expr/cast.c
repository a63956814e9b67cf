#include "proto/expr/cast.h"

#include <math.h>

#include "proto/base/characters.h"
#include "proto/base/names.h"
#include "proto/expr/number.h"
#include "proto/value/calendar.h"
#include "proto/value/ssis_text.h"

struct tl_cast_type {
    const char *name;
    tl_type type;
    const char *numbers; /* that follow the name: length, code page, precision, scale */
    int scale;
    int bits; /* of an integer */
};

static const tl_cast_type types[] = {
    {"DT_WSTR", TL_TEXT, "l"},
    {"DT_STR", TL_TEXT, "lc"},
    {"DT_NTEXT", TL_TEXT, ""},
    {"DT_TEXT", TL_TEXT, "c"},
    {"DT_BYTES", TL_BYTES, "l"},
    {"DT_IMAGE", TL_BYTES, ""},
    {"DT_BOOL", TL_BOOL, ""},
    {"DT_I4", TL_INT, "", .bits = 32},
    {"DT_I1", TL_INT, "", .bits = 8},
    {"DT_I2", TL_INT, "", .bits = 16},
    {"DT_I8", TL_INT, "", .bits = 64},
    {"DT_UI1", TL_UINT, "", .bits = 8},
    {"DT_UI2", TL_UINT, "", .bits = 16},
    {"DT_UI4", TL_UINT, "", .bits = 32},
    {"DT_UI8", TL_UINT, "", .bits = 64},
    {"DT_R4", TL_FLOAT, ""},
    {"DT_R8", TL_DOUBLE, ""},
    {"DT_CY", TL_DECIMAL, "", 4},
    {"DT_DECIMAL", TL_DECIMAL, "s"},
    {"DT_NUMERIC", TL_DECIMAL, "ps"},
    {"DT_DBDATE", TL_DATE, ""},
    {"DT_DBTIME", TL_TIME, ""},
    {"DT_DBTIME2", TL_TIME, "s"},
    {"DT_DATE", TL_TIMESTAMP, "", 7},
    {"DT_FILETIME", TL_TIMESTAMP, "", 7},
    {"DT_DBTIMESTAMP", TL_TIMESTAMP, "", 3},
    {"DT_DBTIMESTAMP2", TL_TIMESTAMP, "s"},
    {"DT_DBTIMESTAMPOFFSET", TL_TIMESTAMPTZ, "s"},
    {"DT_GUID", TL_GUID, ""},
};

static const tl_cast_type *find_type(const char *name)
{
    for (size_t i = 0; i < TL_COUNT(types); i++)
        if (tl_name_equal(types[i].name, name))
            return &types[i];
    return NULL;
}

bool tl_cast_type_exists(const char *name)
{
    return find_type(name);
}

static bool refuse_name(const char *name, tl_tree *tree, const char *at)
{
    tl_nearest nearest = {.wanted = name};
    for (size_t i = 0; i < TL_COUNT(types); i++)
        tl_nearest_offer(&nearest, types[i].name);
    tl_error error;
    tl_nearest_explain(&nearest, "type", &error);
    return tl_tree_fail(tree, at, "%s", error.text);
}

static const char *number_name(char letter)
{
    return letter == 'l'   ? "length"
           : letter == 'c' ? "code page"
           : letter == 'p' ? "precision"
                           : "scale";
}

static bool refuse_numbers(const tl_cast_type *target, tl_tree *tree, const char *at)
{
    tl_error form = {""};
    for (const char *letter = target->numbers; *letter; letter++)
        tl_error_append(&form, ", %s", number_name(*letter));
    return tl_tree_fail(tree, at, "write this type as (%s%s)", target->name, form.text);
}

bool tl_cast_resolve(tl_cast *self, tl_tree *tree, const char *at)
{
    const tl_cast_type *target = self->target = find_type(self->name);
    if (!target)
        return refuse_name(self->name, tree, at);
    if (self->count != strlen(target->numbers))
        return refuse_numbers(target, tree, at);
    self->type = target->type;
    self->scale = target->scale;
    for (size_t i = 0; i < self->count; i++) {
        char letter = target->numbers[i];
        int64_t least = letter == 'l' || letter == 'p';
        int64_t most = letter == 'l' || letter == 'c' ? INT32_MAX
                       : self->type != TL_DECIMAL     ? TL_MOMENT_SCALE
                       : self->size                   ? self->size
                                                      : TL_DECIMAL_DIGITS;
        if (self->numbers[i] < least || self->numbers[i] > most)
            return tl_tree_fail(tree, at, "the %s must be from %d to %d", number_name(letter),
                                (int)least, (int)most);
        if (letter == 's')
            self->scale = (int)self->numbers[i];
        else if (letter != 'c')
            self->size = self->numbers[i];
    }
    return true;
}

int tl_integer_width(const tl_expr_node *node)
{
    if (node->kind == TL_NODE_LITERAL) {
        bool is_long = memchr(node->source.data, 'l', node->source.size) ||
                       memchr(node->source.data, 'L', node->source.size);
        return is_long || node->literal.unsigned_integer > UINT32_MAX ? 64 : 32;
    }
    if (node->kind != TL_NODE_CALL)
        return 64;
    if (node->function == &tl_cast_function)
        return node->cast ? node->cast->bits : 64;
    int widest = 0;
    for (size_t i = 0; i < node->count; i++) {
        const tl_expr_node *argument = node->arguments[i];
        int width = tl_type_is_integer(argument->type) ? tl_integer_width(argument) : 0;
        widest = width > widest ? width : widest;
    }
    return widest ?: 32;
}

/* The argument, which is not BYTES, as text. */
static tl_span argument_text(const tl_expr_call *call, char room[TL_VALUE_TEXT_MAX])
{
    const tl_expr_node *from = call->node->arguments[0];
    if (from->type == TL_TEXT)
        return call->arguments[0].text;
    return (tl_span){room, tl_value_format(from->type, from->scale, call->arguments, room)};
}

/* SSIS keeps these two in types that have no fixed number of places. */
static bool drops_last_zeros(const tl_expr_node *node)
{
    return node->kind == TL_NODE_CALL && node->cast && node->type == TL_DECIMAL && node->scale &&
           !strchr(node->cast->numbers, 'p');
}

static bool has_decimal_comma(const tl_expr_node *node)
{
    return node->locale && node->locale->decimal == ',';
}

static const char *to_text(tl_expr_call *call)
{
    tl_expr_node *node = call->node;
    const tl_expr_node *from = node->arguments[0];
    tl_spelling spelling = {0};
    if (node->cast)
        spelling = (tl_spelling){true, drops_last_zeros(from),
                                 has_decimal_comma(node) && tl_expr_node_is_number(from)};
    tl_value_spell(from->type, from->scale, call->arguments, spelling, &node->values);
    if (!node->cast || node->values.failed)
        return NULL;
    char *text = node->values.data + call->text_start;
    size_t size = node->values.size - call->text_start;
    size_t kept =
        node->detail ? tl_characters_first((tl_span){text, size}, node->detail).size : size;
    node->values.size = call->text_start + kept;
    if (kept < size && from->type == TL_GUID)
        return "a GUID takes 38 characters, with its braces";
    return kept < size && tl_expr_node_is_number(from) ? "the number is longer than the cast allows"
                                                       : NULL;
}

static const char *to_bytes(tl_expr_call *call)
{
    tl_span bytes = call->arguments[0].text;
    if (call->node->detail && bytes.size > (size_t)call->node->detail)
        bytes.size = (size_t)call->node->detail;
    return tl_expr_call_add(call, bytes);
}

static const char *to_bool(tl_expr_call *call)
{
    char room[TL_VALUE_TEXT_MAX];
    tl_span text = argument_text(call, room);
    tl_numeral numeral;
    if (tl_numeral_read(text, &numeral))
        call->result.boolean = numeral.count != 0;
    else if (tl_value_parse(TL_BOOL, 0, text, &call->result) < 0)
        return "the value is neither true nor false";
    return NULL;
}

static const char *to_real(tl_expr_call *call)
{
    tl_type from = tl_expr_call_type(call, 0);
    if (from == TL_BOOL)
        return tl_expr_call_give_real(call, call->arguments[0].boolean ? -1 : 0);
    if (tl_type_is_real(from))
        return tl_expr_call_give_real(call, tl_expr_call_real(call, 0));
    if (from == TL_INT && call->node->type == TL_DOUBLE)
        return tl_expr_call_give_real(call, (double)call->arguments[0].integer);
    char room[TL_VALUE_TEXT_MAX];
    int result = tl_value_parse(call->node->type, 0, argument_text(call, room), &call->result);
    return result == 0 ? NULL : result == -ERANGE ? tl_overflows : tl_not_a_number;
}

/* The argument at the node's scale. `whole` says that nothing was rounded off. */
static const char *read_exact(const tl_expr_call *call, tl_exact *exact, bool *whole)
{
    const tl_expr_node *node = call->node;
    tl_type from = tl_expr_call_type(call, 0);
    bool real = tl_type_is_real(from);
    if (from == TL_BOOL) { /* true has every bit set */
        int bits = node->type != TL_UINT ? 0 : node->cast ? node->cast->bits : 64;
        *exact = (tl_exact){!call->arguments[0].boolean ? 0
                            : bits                      ? ((tl_int128)1 << bits) - 1
                                                        : -1};
    } else if (real && fabs(tl_expr_call_real(call, 0)) < 0x1p64 &&
               tl_type_is_integer(node->type)) {
        double nearest = round(tl_expr_call_real(call, 0));
        *whole = nearest == tl_expr_call_real(call, 0);
        *exact = (tl_exact){(tl_int128)nearest};
    } else if (real || tl_expr_call_exact(call, 0, exact) || exact->scale > node->scale) {
        char room[TL_VALUE_TEXT_MAX];
        tl_numeral numeral;
        if (!tl_numeral_read(argument_text(call, room), &numeral))
            return real ? tl_overflows : tl_not_a_number;
        *whole = tl_numeral_is_exact_at(&numeral, node->scale);
        exact->scale = node->scale;
        return tl_numeral_round(&numeral, node->scale, &exact->units) ? NULL : tl_overflows;
    }
    return tl_exact_rescale(exact, node->scale) ? NULL : tl_overflows;
}

static const char *to_exact(tl_expr_call *call)
{
    const tl_expr_node *node = call->node;
    tl_exact exact;
    bool whole = true;
    const char *reason = read_exact(call, &exact, &whole);
    if (reason)
        return reason;
    if (!node->cast && !whole)
        return "the number has too many places; round it or cast it";
    if (node->cast && node->cast->bits) {
        tl_int128 count = (tl_int128)1 << node->cast->bits;
        tl_int128 least = node->type == TL_INT ? -count / 2 : 0;
        if (exact.units < least || exact.units >= least + count)
            return tl_overflows;
    }
    if (node->detail && tl_magnitude(exact.units) >= (tl_uint128)tl_power_of_ten((int)node->detail))
        return tl_overflows;
    return tl_expr_call_give_exact(call, exact);
}

const char *tl_expr_call_moment(const tl_expr_call *self, size_t index, tl_moment *moment)
{
    const tl_expr_node *from = self->node->arguments[index];
    const tl_value *value = &self->arguments[index];
    if (from->type != TL_TEXT)
        *moment = tl_moment_of(from->type, from->scale, value);
    else if (tl_moment_parse(value->text, moment) == -EINVAL)
        return self->node->cast || tl_span_trimmed(value->text).size
                   ? "the text is not a date or time written as 2020-12-31 23:59:00"
                   : tl_gives_null;
    return NULL;
}

/* OLE counts days from 30 December 1899. The fraction is the time of day, whatever the sign. */
static const char *read_day_number(const tl_expr_call *call, tl_moment *moment)
{
    enum { DAYS_TO_1970 = 25569, YEAR_100 = -657434, YEAR_10000 = 2958466, MILLISECOND = 1000000 };
    const int64_t day = TL_DAY_SECONDS * INT64_C(1000);
    char room[TL_VALUE_TEXT_MAX];
    tl_value number;
    if (tl_value_parse(TL_DOUBLE, 0, argument_text(call, room), &number) < 0 ||
        !(number.real > YEAR_100 - 1 && number.real < YEAR_10000))
        return "a number stands for days since 1899-12-30, up to the year 9999";
    double days, fraction = fabs(modf(number.real, &days));
    tl_int128 milliseconds = ((int64_t)days - DAYS_TO_1970) * day + llround(fraction * (double)day);
    *moment = (tl_moment){milliseconds * MILLISECOND, .has_date = true};
    return NULL;
}

/* A type without a zone gets the time on the value's own clock. */
static const char *to_temporal(tl_expr_call *call)
{
    const int64_t day = TL_DAY_SECONDS * (int64_t)tl_power_of_ten(TL_MOMENT_SCALE);
    tl_moment moment;
    const char *reason = tl_type_is_number(tl_expr_call_type(call, 0))
                             ? read_day_number(call, &moment)
                             : tl_expr_call_moment(call, 0, &moment);
    if (reason)
        return reason;
    if (call->node->type != TL_TIME && !moment.has_date)
        return "the time has no date";
    if (call->node->type == TL_TIME && moment.has_date)
        moment.nanoseconds -= tl_floor_divide(moment.nanoseconds, day) * day;
    return tl_moment_store(&moment, call->node->type, call->node->scale, &call->result)
               ? NULL
               : tl_overflows;
}

static const char *to_guid(tl_expr_call *call)
{
    call->result = call->arguments[0];
    bool parsed = tl_expr_call_type(call, 0) == TL_GUID ||
                  tl_value_parse(TL_GUID, 0, call->arguments[0].text, &call->result) == 0;
    return parsed ? NULL : "the text is not a GUID";
}

/* Puts the plain spelling in place of text that is written in the cast's locale. */
static const char *respell_argument(tl_expr_call *call)
{
    tl_expr_node *node = call->node;
    tl_span text = tl_span_trimmed(call->arguments[0].text);
    bool temporal = tl_type_is_temporal(node->type);
    tl_moment moment;
    if (!text.size ||
        (temporal ? tl_moment_parse(text, &moment) != -EINVAL
                  : !memchr(text.data, ',', text.size) &&
                        !(has_decimal_comma(node) && memchr(text.data, '.', text.size))))
        return NULL;
    tl_buffer_clear(&node->branch);
    const char *reason = temporal ? tl_locale_respell_moment(node->locale, text, &node->branch)
                                  : tl_locale_respell_number(node->locale, text, &node->branch);
    node->values.failed |= node->branch.failed;
    call->arguments[0].text = tl_buffer_span(&node->branch);
    return reason;
}

static const char *cast_row(tl_expr_call *call)
{
    static const char *(*const conversions[TL_TYPE_COUNT])(tl_expr_call *) = {
        [TL_TEXT] = to_text,
        [TL_BYTES] = to_bytes,
        [TL_BOOL] = to_bool,
        [TL_INT] = to_exact,
        [TL_UINT] = to_exact,
        [TL_FLOAT] = to_real,
        [TL_DOUBLE] = to_real,
        [TL_DECIMAL] = to_exact,
        [TL_DATE] = to_temporal,
        [TL_TIME] = to_temporal,
        [TL_TIMESTAMP] = to_temporal,
        [TL_GUID] = to_guid,
        [TL_TIMESTAMPTZ] = to_temporal,
    };
    if (!call->node->cast && tl_expr_call_type(call, 0) == TL_TEXT &&
        !tl_type_is_variable(call->node->type) && !tl_span_trimmed(call->arguments[0].text).size)
        return tl_gives_null;
    const tl_expr_node *node = call->node, *from = node->arguments[0];
    bool localized = node->locale && from->type == TL_TEXT && !from->numeric &&
                     (tl_type_is_number(node->type) || tl_type_is_temporal(node->type));
    const char *reason = localized ? respell_argument(call) : NULL;
    return reason ?: conversions[node->type](call);
}

/* Short numbers in text, as long as none needs rounding or comes near the limit of its type. */
static bool cast_column(tl_expr_call *call)
{
    enum { SHORT_SCALE_MAX = 18 };
    const tl_expr_node *node = call->node;
    const tl_column *texts = &node->arguments[0]->result;
    if (texts->type != TL_TEXT || (node->type != TL_INT && node->type != TL_DECIMAL) ||
        node->scale > SHORT_SCALE_MAX || has_decimal_comma(node))
        return false;
    int bits = node->cast && node->cast->bits ? node->cast->bits : 64;
    tl_int128 limit = node->type == TL_INT
                          ? (tl_int128)1 << (bits - 1)
                          : tl_power_of_ten(node->detail ? (int)node->detail : TL_DECIMAL_DIGITS);
    for (size_t row = 0, rows = call->pass->rows; row < rows; row++) {
        int64_t units;
        int scale;
        if (!tl_bit(call->live, row))
            continue;
        if (!tl_short_number_read(tl_column_text(texts, row), '.', &units, &scale) ||
            scale > node->scale)
            return false;
        tl_int128 value = (tl_int128)units * (int64_t)tl_power_of_ten(node->scale - scale);
        if (value >= limit || value <= -limit)
            return false;
        if (node->type == TL_INT)
            ((int64_t *)node->values.data)[row] = units;
        else
            ((tl_int128 *)node->values.data)[row] = value;
    }
    return true;
}

static bool counts(tl_type type)
{
    return type == TL_BOOL || tl_type_is_number(type);
}

static bool bind_cast(tl_tree *tree, tl_expr_node *node)
{
    tl_type from = node->arguments[0]->type, to = node->type;
    return from == to || from == TL_TEXT || to == TL_TEXT || (counts(from) && counts(to)) ||
           (node->cast && tl_type_is_number(from) && tl_type_is_temporal(to)) ||
           (tl_type_is_temporal(from) && from != TL_TIME && tl_type_is_temporal(to)) ||
           tl_tree_fail(tree, node->source.data, "%s cannot be converted to %s", tl_type_name(from),
                        tl_type_name(to));
}

const tl_function tl_cast_function = {"cast", "*", TL_TEXT, cast_row, bind_cast, cast_column};
