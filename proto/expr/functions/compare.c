/* Comparisons, which never fail: NaN, and text that does not hold what it is compared with, are
 * unordered, which in a filter gives NULL. proto/value/scalar.h has the order of all else. */
#include <math.h>

#include "proto/expr/number.h"
#include "proto/value/time_text.h"
#include "proto/value/value_text.h"

/* An operator's variant is the set of orders that it accepts. */
enum { LESS = 1, EQUAL = 2, GREATER = 4, UNORDERED = 8 };

#define ORDER(left, right) (1 << (1 + ((left) > (right)) - ((left) < (right))))

static int order_reals(double left, double right)
{
    return isunordered(left, right) ? UNORDERED : ORDER(left, right);
}

static int order_bytes(tl_span left, tl_span right)
{
    size_t size = left.size < right.size ? left.size : right.size;
    int apart = size ? memcmp(left.data, right.data, size) : 0;
    return apart ? ORDER(apart, 0) : ORDER(left.size, right.size);
}

static int mirrored(int orders)
{
    return (orders & (EQUAL | UNORDERED)) | (orders & LESS ? GREATER : 0) |
           (orders & GREATER ? LESS : 0);
}

static tl_span text_of(const tl_expr_node *node, const tl_value *value,
                       char room[TL_VALUE_TEXT_MAX])
{
    if (node->type == TL_TEXT)
        return value->text;
    return (tl_span){room, tl_value_format(node->type, node->scale, value, room)};
}

/* 0 if it is finite; else an infinity, or NaN for what is no number. */
static double read_number(tl_span text, tl_numeral *numeral)
{
    tl_value value;
    if (tl_numeral_read(text, numeral))
        return 0;
    return tl_value_parse(TL_DOUBLE, 0, text, &value) == 0 ? value.real : NAN;
}

static int order_number_texts(tl_span left, tl_span right)
{
    tl_numeral numerals[2];
    double left_kind = read_number(left, &numerals[0]);
    double right_kind = read_number(right, &numerals[1]);
    if (left_kind != 0 || right_kind != 0)
        return order_reals(left_kind, right_kind);
    return 1 << (1 + tl_numeral_compare(&numerals[0], &numerals[1]));
}

/* Reads a side that is text as the `type` of the other. Numbers take another way, since text may
 * have more digits than any type. */
static bool read_side(tl_scalar *side, tl_type type)
{
    tl_span text = side->value.text;
    tl_moment moment;
    side->type = type;
    side->scale = 0;
    if (!tl_type_is_temporal(type))
        return (type == TL_BOOL && tl_truth_read(text, &side->value.boolean)) ||
               tl_value_parse(type, 0, text, &side->value) == 0;
    if (tl_moment_parse(text, &moment) < 0 || moment.has_date != (type != TL_TIME))
        return false;
    /* The finest unit that reaches so far. */
    side->type = type == TL_TIME ? TL_TIME : TL_TIMESTAMPTZ;
    for (side->scale = TL_MOMENT_SCALE; side->scale >= 0; side->scale--)
        if (tl_moment_store(&moment, side->type, side->scale, &side->value))
            return true;
    return false;
}

static bool is_nan(const tl_scalar *side)
{
    return tl_type_is_real(side->type) &&
           isnan(side->type == TL_FLOAT ? side->value.single : side->value.real);
}

static int order_sides(const tl_expr_call *call, tl_type type)
{
    tl_expr_node *const *nodes = call->node->arguments;
    char room[2][TL_VALUE_TEXT_MAX];
    if (type == TL_DECIMAL && (nodes[0]->type == TL_TEXT || nodes[1]->type == TL_TEXT))
        return order_number_texts(text_of(nodes[0], &call->arguments[0], room[0]),
                                  text_of(nodes[1], &call->arguments[1], room[1]));
    tl_scalar sides[2];
    for (size_t i = 0; i < 2; i++) {
        sides[i] = (tl_scalar){nodes[i]->type, nodes[i]->scale, call->arguments[i]};
        if (is_nan(&sides[i]) ||
            (sides[i].type == TL_TEXT && type != TL_TEXT && !read_side(&sides[i], type)))
            return UNORDERED;
    }
    return 1 << (1 + tl_scalar_compare(&sides[0], &sides[1]));
}

/* Text is read as the type of the other side. */
static tl_type compared_type(const tl_expr_node *node)
{
    const tl_expr_node *left = node->arguments[0], *right = node->arguments[1];
    if (tl_expr_node_is_number(left) || tl_expr_node_is_number(right))
        return TL_DECIMAL;
    return left->type == TL_TEXT ? right->type : left->type;
}

static const char *compare_row(tl_expr_call *call)
{
    int order = order_sides(call, compared_type(call->node));
    if (order == UNORDERED && call->node->three_valued)
        return tl_gives_null;
    call->result.boolean = order & call->node->function->variant;
    return NULL;
}

/* A column against one value, which is what nearly every filter asks for. */
typedef struct {
    tl_column column;
    tl_value value;
    tl_span text; /* of the value */
    int accepted;
} filter;

typedef int row_order(const filter *self, size_t row);

/* Inlined, so that each `order` gets a loop of its own. */
__attribute__((always_inline)) static inline bool scan(tl_expr_call *call, filter self,
                                                       row_order *order)
{
    const uint8_t *live = call->live;
    uint8_t *out = (uint8_t *)call->node->values.data;
    for (size_t byte = 0, size = tl_bitmap_size(call->pass->rows); byte < size; byte++) {
        unsigned found = 0;
        for (unsigned rest = live[byte]; rest; rest &= rest - 1) {
            size_t row = byte * 8 + (size_t)__builtin_ctz(rest);
            found |= (unsigned)((order(&self, row) & self.accepted) != 0) << (row % 8);
        }
        out[byte] = (uint8_t)found;
    }
    return true;
}

static inline int text_equality(const filter *self, size_t row)
{
    tl_span text = tl_column_text(&self->column, row), wanted = self->text;
    /* The size and the two ends settle most rows, in one branch that is seldom taken. */
    bool alike = text.size && (text.size == wanted.size) & (*text.data == *wanted.data) &
                                  (text.data[text.size - 1] == wanted.data[wanted.size - 1]);
    return alike && memcmp(text.data, wanted.data, text.size) == 0 ? EQUAL : UNORDERED;
}

static inline int text_order(const filter *self, size_t row)
{
    return order_bytes(tl_column_text(&self->column, row), self->text);
}

/* Rounding to the nearest double keeps order, so doubles that differ settle the matter. */
static inline int number_text_order(const filter *self, size_t row)
{
    tl_span text = tl_column_text(&self->column, row);
    int64_t units;
    int scale;
    bool in_a_word = text.size - 1 < 8 && self->column.offsets[row + 1] >= 8;
    if ((in_a_word && tl_eight_digits_read(text, '.', &units, &scale)) ||
        tl_short_number_read(text, '.', &units, &scale)) {
        double real = (double)units / (double)(int64_t)tl_powers_of_ten[scale];
        if (islessgreater(real, self->value.real))
            return LESS << 2 * (real > self->value.real);
    }
    return order_number_texts(text, self->text);
}

static inline int integer_order(const filter *self, size_t row)
{
    return ORDER(((const int64_t *)self->column.values)[row], self->value.integer);
}

static inline int days_order(const filter *self, size_t row)
{
    return ORDER(((const int32_t *)self->column.values)[row], self->value.days);
}

static inline int decimal_order(const filter *self, size_t row)
{
    return ORDER(((const tl_int128 *)self->column.values)[row], self->value.decimal);
}

static inline int double_order(const filter *self, size_t row)
{
    return order_reals(((const double *)self->column.values)[row], self->value.real);
}

static bool filter_text(tl_expr_call *call, filter self, tl_type compared)
{
    if (compared == TL_DECIMAL && !call->node->three_valued) {
        if (tl_value_parse(TL_DOUBLE, 0, self.text, &self.value) < 0)
            self.value.real = NAN;
        return scan(call, self, number_text_order);
    }
    if (compared != TL_TEXT)
        return false;
    if (self.text.size && self.accepted == mirrored(self.accepted))
        return scan(call, self, text_equality);
    return scan(call, self, text_order);
}

/* Works if the column's type holds the value exactly. */
static bool filter_typed(tl_expr_call *call, filter self, const tl_expr_node *column)
{
    if (tl_value_parse(column->type, column->scale, self.text, &self.value) < 0)
        return false;
    char room[TL_VALUE_TEXT_MAX];
    switch (column->type) {
    case TL_INT:
    case TL_TIME:
    case TL_TIMESTAMP:
        return scan(call, self, integer_order);
    case TL_DATE:
        return scan(call, self, days_order);
    case TL_DECIMAL:
        return scan(call, self, decimal_order);
    case TL_DOUBLE:
        for (size_t row = 0; call->node->three_valued && row < call->pass->rows; row++)
            if (isnan(((const double *)self.column.values)[row]))
                return false;
        return order_number_texts(text_of(column, &self.value, room), self.text) == EQUAL &&
               scan(call, self, double_order);
    default:
        return false;
    }
}

static bool compare_column(tl_expr_call *call)
{
    tl_expr_node *const *sides = call->node->arguments;
    size_t fixed = !sides[0]->uniform;
    if (!sides[fixed]->uniform || sides[fixed]->type == TL_BYTES)
        return false;
    const tl_expr_node *column = sides[!fixed];
    int accepted = call->node->function->variant;
    char room[TL_VALUE_TEXT_MAX];
    filter self = {column->result, .text = text_of(sides[fixed], &call->arguments[fixed], room),
                   .accepted = fixed ? accepted : mirrored(accepted)};
    return column->type == TL_TEXT ? filter_text(call, self, compared_type(call->node))
                                   : filter_typed(call, self, column);
}

/* A date that was mistyped must not quietly match nothing. */
static bool check_literal(tl_tree *tree, const tl_expr_node *text, const tl_expr_node *other)
{
    if (text->kind != TL_NODE_LITERAL || text->literal.null || other->type == TL_TEXT ||
        tl_type_is_number(other->type))
        return true;
    tl_moment moment;
    tl_value value;
    bool temporal = tl_type_is_temporal(other->type);
    if (temporal ? tl_moment_parse(text->literal.text, &moment) == 0 &&
                       moment.has_date == (other->type != TL_TIME)
                 : tl_value_parse(other->type, 0, text->literal.text, &value) == 0)
        return true;
    return tl_tree_fail(tree, text->source.data, "%.*s%s is not a %s%s", TL_EXCERPT(text->source),
                        tl_type_name(other->type),
                        !temporal                ? ""
                        : other->type == TL_TIME ? "; write it as '23:59:00'"
                                                 : "; write it as '2020-12-31 23:59:00'");
}

/* Types of one family can be compared. */
static tl_type family_of(const tl_expr_node *node)
{
    if (tl_expr_node_is_number(node))
        return TL_DECIMAL;
    return tl_type_is_temporal(node->type) && node->type != TL_TIME ? TL_DATE : node->type;
}

static bool bind_compare(tl_tree *tree, tl_expr_node *node)
{
    tl_expr_node **sides = node->arguments;
    for (size_t i = 0; i < 2; i++) {
        if (family_of(sides[i]) != TL_TEXT)
            continue;
        if (sides[!i]->type == TL_BYTES)
            return tl_tree_convert(tree, &sides[!i], TL_TEXT, 0);
        return check_literal(tree, sides[i], sides[!i]);
    }
    return family_of(sides[0]) == family_of(sides[1]) ||
           tl_tree_fail(tree, node->source.data,
                        "cannot compare %s with %s; cast one side, or put the value in quotes",
                        tl_type_name(sides[0]->type), tl_type_name(sides[1]->type));
}

#define COMPARISON(name, orders)                                                                   \
    {                                                                                              \
        name, "**", TL_BOOL, compare_row, bind_compare, compare_column, .variant = (orders)        \
    }

const tl_function tl_compare_functions[] = {
    COMPARISON("==", EQUAL),
    COMPARISON("!=", LESS | GREATER | UNORDERED),
    COMPARISON("<", LESS),
    COMPARISON("<=", LESS | EQUAL),
    COMPARISON(">", GREATER),
    COMPARISON(">=", GREATER | EQUAL),
    {0},
};
