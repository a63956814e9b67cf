#include <stdio.h>

#include "proto/expr/expr.h"
#include "proto/rows/builder.h"
#include "proto/value/value_text.h"
#include "tests/unit/unit.h"

enum { ROWS = 37, CHOICES = 12 }; /* rows that fill no whole number of bytes */

static const struct {
    tl_field field;
    const char *choices[CHOICES]; /* NULL stands for itself */
} sources[] = {
    {{"a", TL_INT},
     {"0", "1", "-1", "2", "3", "7", "9", "-12", "100", "9223372036854775807",
      "-9223372036854775808"}},
    {{"b", TL_INT}, {"0", "1", "-1", "2", "3", "4", "5", "6", "9", "9007199254740993", "-4"}},
    {{"number"},
     {"9", "9.0", "-1", "0.1", " 2 ", "1e2", "", ".", "-.5", "9007199254740993", "Infinity"}},
    {{"word"},
     {"Oslo", "Orso", "", "tromsø", "a rather long name, Zz@[`{", "é\xc3", "\xa9x", "Ⱥı", "9", "O",
      "2020-01-31"}},
    {{"price", TL_DECIMAL, 2},
     {"0", "0.1", "9", "-0.5", "100", "2", "1.25", "-1", "3", "1e36", "-1e36"}},
    {{"real", TL_DOUBLE},
     {"0", "-0", "0.1", "9", "NaN", "-inf", "9007199254740992", "1e300", "-1", "2.5", "5e-324"}},
    {{"size", TL_UINT},
     {"0", "1", "2", "9", "100", "3", "4", "5", "6", "7", "18446744073709551615"}},
    {{"day", TL_DATE},
     {"2020-01-31", "1969-12-31", "2020-02-29", "0001-01-01", "9999-12-31", "+5881580-07-11"}},
    {{"at", TL_TIMESTAMP, 9},
     {"2020-01-31", "1969-12-31 23:59:59.999999999", "2262-04-11", "2020-02-29 12:00"}},
};

enum { WIDTH = TL_COUNT(sources) };

/* Each column also has a variable of its name, to hold one of its rows. */
typedef struct {
    uint64_t seed;
    tl_builder builder;
    tl_batch batch;
    tl_field fields[WIDTH];
    tl_variable variables[WIDTH];
    const tl_variable *pointers[WIDTH];
    tl_expr_scope scope;
} world;

static void shuffle(world *self)
{
    for (size_t i = 0; i < WIDTH; i++) {
        self->variables[i].field = self->fields[i] = sources[i].field;
        self->pointers[i] = &self->variables[i];
    }
    self->scope = (tl_expr_scope){{self->fields, WIDTH}, self->pointers, WIDTH};
    unit_expect(tl_builder_reset(&self->builder, &self->scope.schema) == 0, "no memory");
    for (size_t i = 0; i < WIDTH; i++) {
        size_t variety = 1 + unit_below(&self->seed, CHOICES + CHOICES / 2);
        for (size_t row = 0; row < ROWS; row++) {
            const char *text = sources[i].choices[unit_below(&self->seed, variety) % CHOICES];
            tl_value value = {.null = true};
            unit_expect(!text || tl_value_parse(self->fields[i].type, self->fields[i].scale,
                                                tl_span_of(text), &value) == 0,
                        "%s", text);
            tl_column_builder_add(&self->builder.columns[i], &value);
        }
    }
    unit_expect(tl_builder_view(&self->builder, &self->batch) == 0, "no memory");
}

/* The oracle: integers and Booleans, a row at a time, made along with the expression's text. */
typedef struct {
    enum { KNOWN, UNKNOWN, FAILED } state;
    int64_t value;
} cell;

typedef struct {
    cell rows[ROWS];
} cells;

static cell calculate(char operation, cell left, cell right)
{
    if (left.state || right.state)
        return (cell){left.state > right.state ? left.state : right.state};
    tl_int128 a = left.value, b = right.value;
    if (b == 0 && strchr("/%", operation))
        return (cell){FAILED};
    tl_int128 value = operation == '+'   ? a + b
                      : operation == '-' ? a - b
                      : operation == '*' ? a * b
                      : operation == '<' ? a < b
                      : operation == '=' ? a == b
                      : b == 0           ? 0
                      : operation == '/' ? a / b
                                         : a % b;
    return (cell){value == (int64_t)value ? KNOWN : FAILED, (int64_t)value};
}

static cell join(bool decisive, cell left, cell right)
{
    if (left.state == FAILED || (left.state == KNOWN && left.value == decisive))
        return left;
    return left.state == KNOWN || right.state != KNOWN || right.value == decisive ? right : left;
}

static cells invent_leaf(world *self, tl_buffer *text)
{
    cells result;
    size_t choice = unit_below(&self->seed, 3);
    int64_t constant = (int64_t)unit_below(&self->seed, 9);
    if (choice < 2)
        tl_buffer_add_text(text, sources[choice].field.name);
    else
        tl_buffer_printf(text, "%d", (int)constant);
    for (size_t row = 0; row < ROWS; row++) {
        tl_value value = choice < 2 ? tl_column_value(&self->batch.columns[choice], row)
                                    : (tl_value){.integer = constant};
        result.rows[row] = (cell){value.null ? UNKNOWN : KNOWN, value.integer};
    }
    return result;
}

static cells invent(world *self, bool boolean, int depth, tl_buffer *text)
{
    if (!boolean && (depth <= 0 || unit_below(&self->seed, 4) == 0))
        return invent_leaf(self, text);
    const char *operations = !boolean ? "+-*/%??" : depth > 0 ? "<=&&||?" : "<=";
    char operation = operations[unit_below(&self->seed, strlen(operations))];
    bool junction = operation == '&' || operation == '|', choice = operation == '?';

    tl_buffer_add_byte(text, '(');
    cells first = invent(self, junction || choice, depth - 1, text), third = first;
    tl_buffer_printf(text, " %c%c ", operation, junction ? operation : ' ');
    cells second = invent(self, junction || (choice && boolean), depth - 1, text);
    if (choice) {
        tl_buffer_add_text(text, " : ");
        third = invent(self, boolean, depth - 1, text);
    }
    tl_buffer_add_byte(text, ')');

    for (size_t row = 0; row < ROWS; row++) {
        cell *left = &first.rows[row];
        if (junction)
            *left = join(operation == '|', *left, second.rows[row]);
        else if (!choice)
            *left = calculate(operation, *left, second.rows[row]);
        else if (left->state == KNOWN)
            *left = left->value ? second.rows[row] : third.rows[row];
    }
    return first;
}

static void check_against(const cells *wanted, world *self, const char *text)
{
    tl_expr *expr;
    tl_error error;
    tl_column column;
    unit_expect(tl_expr_compile(text, &self->scope, &expr, &error) == 0, "%s", error.text);
    tl_batch batch = self->batch;
    for (batch.rows = 0; batch.rows < ROWS && wanted->rows[batch.rows].state != FAILED;)
        batch.rows++;
    unit_expect(batch.rows == ROWS ||
                    (tl_expr_evaluate(expr, &self->batch, &column, &error) == -EDOM &&
                     tl_expr_failed_row(expr) == batch.rows),
                "%s must fail first in row %zu", text, batch.rows);
    unit_expect(tl_expr_evaluate(expr, &batch, &column, &error) == 0, "%s", error.text);
    for (size_t row = 0; row < batch.rows; row++) {
        tl_value value = tl_column_value(&column, row);
        int64_t found = column.type == TL_BOOL ? value.boolean : value.integer;
        unit_expect(value.null == (wanted->rows[row].state == UNKNOWN) &&
                        (value.null || found == wanted->rows[row].value),
                    "%s in row %zu", text, row);
    }
    tl_expr_free(expr);
}

UNIT_TEST(logic_and_integers_agree_with_an_oracle_down_to_the_row_that_fails)
{
    world self = {.seed = 1};
    tl_buffer text = {0};
    for (int i = 0; i < 4000; i++) {
        shuffle(&self);
        tl_buffer_clear(&text);
        cells wanted = invent(&self, i % 2, 1 + i % 5, &text);
        check_against(&wanted, &self, tl_buffer_text(&text));
    }
    tl_buffer_free(&text);
    tl_builder_free(&self.builder);
}

/* An expression of any types, which need not compile. A '`' stands before each column's name. */
static void invent_any(world *self, int depth, tl_buffer *text)
{
    static const char *const leaves[] = {
        "9", "0.1", "2", "1e0", "9007199254740993", "'Oslo'", "''", "'9'", "'2020-01-31'", "0.1F",
    };
    static const char *const forms[] = {
        "(_ = _)",
        "(_ <> _)",
        "(_ < _)",
        "(_ >= _)",
        "(_ + _)",
        "(_ - _)",
        "(_ * _)",
        "(_ / _)",
        "(_ % _)",
        "(_ ^ _)",
        "-_",
        "(_ > _ ? _ : _)",
        "REPLACENULL(_, _)",
        "ISNULL(_)",
        "UPPER(_)",
        "LOWER(_)",
        "REVERSE(_)",
        "RIGHT(_, _)",
        "SUBSTRING(_, _, _)",
        "TOKEN(_, _, _)",
        "REPLACE(_, _, _)",
        "FINDSTRING(_, _, _)",
        "ROUND(_, _)",
        "FLOOR(_)",
        "ABS(_)",
        "(DT_I2)_",
        "(DT_UI8)_",
        "(DT_R4)_",
        "(DT_NUMERIC,38,30)_",
        "(DT_WSTR,4)_",
        "(DT_BOOL)_",
        "(DT_DBTIME)_",
        "DATEADD('m', _, _)",
        "DATEDIFF('ms', _, _)",
        "DATEPART('wk', _)",
    };
    if (depth == 0 && unit_below(&self->seed, 3) == 0) {
        tl_buffer_add_text(text, leaves[unit_below(&self->seed, TL_COUNT(leaves))]);
    } else if (depth == 0) {
        tl_buffer_printf(text, "`%s", sources[unit_below(&self->seed, WIDTH)].field.name);
    } else {
        for (const char *at = forms[unit_below(&self->seed, TL_COUNT(forms))]; *at; at++)
            if (*at == '_' && (at[1] < 'A' || at[1] > 'Z'))
                invent_any(self, (int)unit_below(&self->seed, (uint64_t)depth), text);
            else
                tl_buffer_add_byte(text, *at);
    }
}

static tl_expr *compile_with(world *self, const char *text, char mark)
{
    char marked[4096];
    snprintf(marked, sizeof marked, "%s", text);
    for (char *at = marked; (at = strchr(at, '`'));)
        *at = mark;
    tl_expr *expr = NULL;
    tl_expr_compile(marked, &self->scope, &expr, NULL);
    return expr;
}

static void print_cell(const tl_column *column, size_t row, tl_buffer *out)
{
    tl_value value = tl_column_value(column, row);
    if (!value.null)
        tl_value_print(column->type, column->scale, &value, out);
    tl_buffer_add_byte(out, value.null ? '?' : '|');
}

/* With variables for columns, every part is a constant, and takes no short cut for columns. */
static size_t print_row_by_row(world *self, const char *text, tl_buffer *out)
{
    tl_expr *expr = compile_with(self, text, '@');
    size_t row = 0;
    for (tl_column column; row < ROWS; row++) {
        for (size_t i = 0; i < WIDTH; i++)
            self->variables[i].value = tl_column_value(&self->batch.columns[i], row);
        if (tl_expr_evaluate(expr, &(tl_batch){.rows = 1}, &column, NULL) < 0)
            break;
        print_cell(&column, 0, out);
    }
    tl_expr_free(expr);
    return row;
}

UNIT_TEST(a_column_at_a_time_gives_what_a_row_at_a_time_does)
{
    world self = {.seed = 2};
    size_t compared = 0;
    for (int i = 0; i < 20000; i++) {
        tl_buffer text = {0}, wanted = {0}, found = {0};
        shuffle(&self);
        invent_any(&self, 1 + i % 3, &text);
        tl_expr *expr = compile_with(&self, tl_buffer_text(&text), ' ');
        if (expr) {
            tl_batch good = {self.batch.columns, WIDTH,
                             print_row_by_row(&self, text.data, &wanted)};
            tl_column column;
            unit_expect(good.rows == ROWS ||
                            (tl_expr_evaluate(expr, &self.batch, &column, NULL) == -EDOM &&
                             tl_expr_failed_row(expr) == good.rows),
                        "%s must fail first in row %zu", text.data, good.rows);
            unit_expect(tl_expr_evaluate(expr, &good, &column, NULL) == 0, "%s", text.data);
            for (size_t row = 0; row < good.rows; row++)
                print_cell(&column, row, &found);
            unit_expect(strcmp(tl_buffer_text(&found), tl_buffer_text(&wanted)) == 0,
                        "%s gave %.300s, not %.300s", text.data, found.data, wanted.data);
            compared += good.rows;
        }
        tl_expr_free(expr);
        tl_buffer_free(&text);
        tl_buffer_free(&wanted);
        tl_buffer_free(&found);
    }
    ck_assert_uint_gt(compared, 200000);
    tl_builder_free(&self.builder);
}

UNIT_TEST(a_filter_on_short_texts_agrees_with_their_exact_order)
{
    static const char letters[] = "0000112345678999..-/: \xb9";
    uint64_t seed = 4;
    tl_column_builder texts = {TL_TEXT};
    static uint32_t rows[20000];
    for (size_t row = 0; row < TL_COUNT(rows); row++) {
        char text[10];
        for (size_t i = 0; i < sizeof text; i++)
            text[i] = letters[unit_below(&seed, row % 2 ? 17 : sizeof letters - 1)];
        tl_column_builder_add_text(&texts, text, unit_below(&seed, sizeof text + 1));
    }
    tl_column column = tl_column_builder_view(&texts);
    tl_expr_scope scope = {{&(tl_field){"x"}, 1}};
    static const char *const filters[] = {"x >= 0", "x >= .19", "x >= 9", "x >= 1234.5",
                                          "x >= 5e7"};
    for (size_t i = 0; i < TL_COUNT(filters); i++) {
        tl_expr *expr;
        size_t count, seen = 0;
        tl_batch batch = {&column, 1, TL_COUNT(rows)};
        ck_assert_int_eq(tl_expr_compile_condition(filters[i], &scope, &expr, NULL), 0);
        ck_assert_int_eq(tl_expr_select(expr, &batch, rows, &count, NULL), 0);
        tl_span bound = tl_span_of(strchr(filters[i], '=') + 1);
        for (size_t row = 0; row < batch.rows; row++) {
            tl_span text = tl_column_text(&column, row);
            if (tl_text_is_number(text) && tl_number_text_compare(text, bound) >= 0)
                unit_expect(rows[seen++] == row, "%s at %.*s", filters[i], (int)text.size,
                            text.data);
        }
        ck_assert(count > 0 && count == seen);
        tl_expr_free(expr);
    }
    tl_column_builder_free(&texts);
}

UNIT_TEST(any_jumble_of_tokens_is_compiled_or_refused_with_a_place)
{
    static const char *const pieces[] = {
        "(",   "(", ")", ")",    "a",    "[b]",  "[",     "]",   "'",    "\"", "\\",
        "\\x", "@", "#", "{",    "}",    ".",    ",",     "1",   "e",    "0x", "-",
        "?",   ":", " ", " IS ", "NOT ", "NULL", "DT_I4", "LEN", "\xc3",
    };
    world self = {.seed = 3};
    shuffle(&self);
    for (int i = 0; i < 30000; i++) {
        tl_buffer text = {0};
        for (int count = 1 + i % 8; count; count--)
            tl_buffer_add_text(&text, pieces[unit_below(&self.seed, TL_COUNT(pieces))]);
        tl_expr *expr = NULL;
        tl_error error;
        int result = tl_expr_compile(tl_buffer_text(&text), &self.scope, &expr, &error);
        unit_expect(result == 0 || (result == -EINVAL && strstr(error.text, "at character")), "%s",
                    text.data);
        tl_expr_free(expr);
        tl_buffer_free(&text);
    }
    tl_builder_free(&self.builder);
}
