#include "proto/expr/expr.h"

#include <stdlib.h>

#include "proto/expr/cast.h"
#include "proto/expr/number.h"
#include "proto/rows/quote.h"
#include "proto/value/value_text.h"

enum { COLUMNS_SHOWN = 4 }; /* in the message about a row */

struct tl_expr {
    tl_tree tree;
    tl_expr_node *spread; /* holds a uniform result once for each row */
    tl_buffer all_rows, failures, validity;
    size_t failed_row;
};

static int tree_result(const tl_tree *tree, tl_error *error)
{
    return tree->status
               ? tl_fail(error, tree->undecided ? -EAGAIN : tree->status, "%s", tree->error.text)
               : 0;
}

int tl_expr_check(const char *text, tl_error *error)
{
    tl_tree tree = {0};
    tl_tree_parse(&tree, text);
    tl_tree_free(&tree);
    return tree_result(&tree, error);
}

static int compile(const char *text, const tl_expr_scope *scope, bool condition, tl_expr **expr,
                   tl_error *error)
{
    tl_expr *self = calloc(1, sizeof *self);
    if (!self)
        return tl_fail_memory(error);
    tl_tree *tree = &self->tree;
    if (tl_tree_parse(tree, text) == 0 && tl_tree_bind(tree, scope) == 0) {
        if (condition && tree->root->type != TL_BOOL)
            tl_tree_refuse(tree, tree->root,
                           "a condition must be true or false; compare it with something");
        self->spread = tl_tree_node(tree, TL_NODE_LITERAL, tree->root->source);
    }
    int result = tree_result(tree, error);
    if (result < 0)
        tl_expr_free(self);
    else
        *expr = self;
    return result;
}

int tl_expr_compile(const char *text, const tl_expr_scope *scope, tl_expr **expr, tl_error *error)
{
    return compile(text, scope, false, expr, error);
}

int tl_expr_compile_condition(const char *text, const tl_expr_scope *scope, tl_expr **expr,
                              tl_error *error)
{
    return compile(text, scope, true, expr, error);
}

tl_field tl_expr_type(const tl_expr *self)
{
    return (tl_field){.type = self->tree.root->type, .scale = self->tree.root->scale};
}

bool tl_expr_reads(const tl_expr *self, size_t column)
{
    for (const tl_expr_node *node = self->tree.newest; node; node = node->older)
        if (node->kind == TL_NODE_COLUMN && node->column == column)
            return true;
    return false;
}

const tl_reading *tl_expr_reading(const tl_expr *self, size_t column)
{
    const tl_reading *reading = NULL;
    for (const tl_expr_node *node = self->tree.newest; node; node = node->older) {
        if (node->kind != TL_NODE_COLUMN || node->column != column)
            continue;
        if (!tl_expr_node_is_read(node) || (reading && reading->type != node->reading.type))
            return NULL;
        reading = &node->reading;
    }
    return reading;
}

bool tl_expr_measures(const tl_expr *self, size_t column)
{
    for (const tl_expr_node *node = self->tree.newest; node; node = node->older)
        if (node->measured && node->column == column)
            return true;
    return false;
}

bool tl_expr_met_strays(const tl_expr *self)
{
    for (const tl_expr_node *node = self->tree.newest; node; node = node->older)
        if (node->typed.strays)
            return true;
    return false;
}

bool tl_expr_reads_variable(const tl_expr *self, const tl_variable *variable)
{
    for (const tl_expr_node *node = self->tree.newest; node; node = node->older)
        if (node->kind == TL_NODE_VARIABLE && node->variable == &variable->value)
            return true;
    return false;
}

typedef struct {
    const tl_expr_node *nodes[COLUMNS_SHOWN];
    size_t count;
} inputs;

static void find_inputs(const tl_expr_node *node, inputs *found)
{
    for (size_t i = 0; node->kind == TL_NODE_CALL && i < node->count; i++)
        find_inputs(node->arguments[i], found);
    if (node->kind != TL_NODE_COLUMN && node->kind != TL_NODE_VARIABLE)
        return;
    for (size_t i = 0; i < found->count; i++)
        if (found->nodes[i]->kind == node->kind && strcmp(found->nodes[i]->name, node->name) == 0)
            return;
    if (found->count < COLUMNS_SHOWN)
        found->nodes[found->count++] = node;
}

static void explain_input(const tl_expr_node *node, const tl_batch *batch, size_t row,
                          tl_error *error)
{
    bool is_column = node->kind == TL_NODE_COLUMN;
    tl_value value =
        is_column ? tl_column_value(&batch->columns[node->column], row) : *node->variable;
    tl_error_append(error, "%s '%s' is ", is_column ? "column" : "variable", node->name);
    if (value.null) {
        tl_error_append(error, "NULL");
        return;
    }
    tl_buffer buffer = {0};
    const tl_column *recorded = is_column ? &batch->columns[node->column] : NULL;
    tl_value_print(recorded ? recorded->type : node->type, recorded ? recorded->scale : node->scale,
                   &value, &buffer);
    tl_quote_cell(node->name, tl_buffer_span(&buffer), error);
    tl_buffer_free(&buffer);
}

static void explain(tl_failure failure, const tl_batch *batch, size_t row, tl_error *error)
{
    tl_error_set(error, "cannot compute %.*s%s", TL_EXCERPT(failure.node->source));
    inputs found = {0};
    find_inputs(failure.node, &found);
    for (size_t i = 0; i < found.count; i++) {
        tl_error_append(error, i ? " and " : " where ");
        explain_input(found.nodes[i], batch, row, error);
    }
    tl_error_append(error, ": %s", failure.reason);
}

static int finish(tl_expr *self, const tl_evaluation *pass, tl_error *error)
{
    if (pass->status != -EDOM)
        return pass->status ? tl_fail_memory(error) : 0;
    self->failed_row = pass->rows;
    explain(pass->failure, pass->batch, pass->rows, error);
    return -EDOM;
}

static void run(tl_expr *self, tl_evaluation *pass, const uint8_t *wanted)
{
    size_t size = tl_bitmap_size(pass->rows);
    uint8_t *all = wanted ? NULL : tl_evaluation_zeros(pass, &self->all_rows, size);
    if (all)
        wanted = memset(all, 0xff, size);
    tl_evaluation_evaluate(pass, self->tree.root, wanted);
}

/* Gives each row its own copy of a uniform result. */
static const tl_expr_node *spread(tl_expr *self, tl_evaluation *pass)
{
    const tl_expr_node *root = self->tree.root;
    tl_expr_node *node = self->spread;
    node->type = root->type;
    node->scale = root->scale;
    size_t size = tl_bitmap_size(pass->rows);
    uint8_t *validity = tl_evaluation_zeros(pass, &node->validity, size);
    if (validity)
        tl_evaluation_merge(pass, node, memset(validity, tl_expr_node_known(root, 0), size), root,
                            root);
    return node;
}

static bool has_nulls(const tl_column *column, size_t rows)
{
    uint8_t all = 0xff;
    for (size_t byte = 0; column->validity && byte * 8 < rows; byte++)
        all &= column->validity[byte] | (byte == rows / 8 ? 0xff << (rows % 8) : 0);
    return all != 0xff;
}

static void compute(tl_expr *self, tl_evaluation *pass, const uint8_t *wanted, tl_column *result)
{
    static const int32_t no_offsets[1];
    const tl_expr_node *node = self->tree.root;
    if (!pass->rows) {
        *result = (tl_column){node->type, node->scale, NULL, no_offsets, ""};
        return;
    }
    run(self, pass, wanted);
    if (node->uniform && !pass->status)
        node = spread(self, pass);
    if (pass->status)
        return;
    *result = node->result;
    if (!has_nulls(result, pass->rows))
        result->validity = NULL;
}

int tl_expr_evaluate(tl_expr *self, const tl_batch *batch, tl_column *result, tl_error *error)
{
    tl_evaluation pass = {batch, batch->rows};
    compute(self, &pass, NULL, result);
    return finish(self, &pass, error);
}

int tl_expr_try(tl_expr *self, const tl_batch *batch, const uint8_t *wanted, tl_column *result)
{
    tl_evaluation pass = {batch, batch->rows, .failures = &self->failures};
    tl_buffer_clear(&self->failures);
    compute(self, &pass, wanted, result);
    if (pass.status || !self->failures.size)
        return pass.status;

    /* ISNULL and its like have made an answer of a failure. */
    uint8_t *validity = tl_evaluation_zeros(&pass, &self->validity, tl_bitmap_size(batch->rows));
    for (size_t row = 0; row < pass.rows; row++)
        if (!tl_expr_reason(self, row) && !tl_column_is_null(result, row))
            validity[row / 8] |= (uint8_t)(1U << (row % 8));
    result->validity = validity;
    return pass.status ? pass.status : 1;
}

/* The names are those of Microsoft's list, after DTS_E_EXPREVALSTATIC_. */
#define DIVBYZERO             0xC0049030
#define BINARYOPOVERFLOW      0xC0049033
#define BINARYOPERATIONFAILED 0xC0049038
#define UNARYOPOVERFLOW       0xC004904D
#define CASTFAILED            0xC0049064
#define FUNCTIONCOMPUTEFAILED 0xC0049067

uint32_t tl_expr_error_code(const tl_expr *self, size_t row)
{
    tl_failure failure = ((const tl_failure *)self->failures.data)[row];
    const tl_function *function = failure.node->function;
    if (function == &tl_cast_function)
        return CASTFAILED;
    if (*function->name >= 'A' && *function->name <= 'Z')
        return FUNCTIONCOMPUTEFAILED;
    if (failure.reason == tl_overflows)
        return failure.node->count == 1 ? UNARYOPOVERFLOW : BINARYOPOVERFLOW;
    return failure.reason == tl_divides_by_zero ? DIVBYZERO : BINARYOPERATIONFAILED;
}

const char *tl_expr_reason(const tl_expr *self, size_t row)
{
    return self->failures.size ? ((const tl_failure *)self->failures.data)[row].reason : NULL;
}

void tl_expr_explain(const tl_expr *self, const tl_batch *batch, size_t row, tl_error *error)
{
    tl_failure null = {self->tree.root, "the result is NULL"};
    explain(tl_expr_reason(self, row) ? ((const tl_failure *)self->failures.data)[row] : null,
            batch, row, error);
}

size_t tl_expr_failed_row(const tl_expr *self)
{
    return self->failed_row;
}

int tl_expr_select(tl_expr *self, const tl_batch *batch, uint32_t *rows, size_t *count,
                   tl_error *error)
{
    tl_evaluation pass = {batch, batch->rows};
    run(self, &pass, NULL);
    if (pass.status)
        return finish(self, &pass, error);
    size_t found = 0;
    for (size_t first = 0; first < batch->rows; first += 8) {
        unsigned bits = tl_expr_node_true(self->tree.root, first / 8);
        if (batch->rows - first < 8)
            bits &= (1U << (batch->rows - first)) - 1;
        for (; bits; bits &= bits - 1)
            rows[found++] = (uint32_t)first + (uint32_t)__builtin_ctz(bits);
    }
    *count = found;
    return 0;
}

void tl_expr_free(tl_expr *self)
{
    if (!self)
        return;
    tl_tree_free(&self->tree);
    tl_buffer_free(&self->all_rows);
    tl_buffer_free(&self->failures);
    tl_buffer_free(&self->validity);
    free(self);
}

/* ---- The comparisons of a column with a constant that a condition depends on ---- */

static bool is_call(const tl_expr_node *node, const char *name)
{
    return node->kind == TL_NODE_CALL && strcmp(node->function->name, name) == 0;
}

/* Only text and numbers, as they were written. */
static bool read_constant(tl_tree *tree, const tl_expr_node *node, tl_bound *bound)
{
    bool negated = is_call(node, "-x");
    if (negated)
        node = node->arguments[0];
    bound->numeric = tl_expr_node_is_number(node);
    if (node->kind != TL_NODE_LITERAL || node->literal.null ||
        (!bound->numeric && (negated || node->type != TL_TEXT)))
        return false;
    tl_buffer text = {0};
    tl_buffer_add_text(&text, negated ? "-" : "");
    tl_value_print(node->type, node->scale, &node->literal, &text);
    const char *copy =
        text.failed ? NULL : tl_arena_copy(&tree->arena, tl_buffer_span(&text).data, text.size);
    bound->text = (tl_span){copy, text.size};
    tl_buffer_free(&text);
    return copy != NULL;
}

static bool read_bound(tl_tree *tree, const tl_expr_node *node, tl_bound *bound)
{
    bool less = is_call(node, "<") || is_call(node, "<=");
    bool greater = is_call(node, ">") || is_call(node, ">=");
    if (!less && !greater && !is_call(node, "=="))
        return false;
    bool mirrored = node->arguments[0]->kind != TL_NODE_COLUMN;
    const tl_expr_node *column = node->arguments[mirrored];
    if (column->kind != TL_NODE_COLUMN)
        return false;
    bound->column = column->column;
    bound->below = mirrored ? greater : less;
    bound->above = mirrored ? less : greater;
    /* A block knows the range of its text, and of that text as numbers with a decimal point. */
    return read_constant(tree, node->arguments[!mirrored], bound) &&
           (!tl_expr_node_is_read(column) || (bound->numeric && !column->reading.decimal_comma));
}

static size_t find_bounds(tl_tree *self, const tl_expr_node *node, tl_bound *bounds, size_t most)
{
    if (!is_call(node, "&&"))
        return most && read_bound(self, node, bounds);
    size_t found = find_bounds(self, node->arguments[0], bounds, most);
    return found + find_bounds(self, node->arguments[1], bounds + found, most - found);
}

size_t tl_expr_bounds(tl_expr *self, tl_bound *bounds, size_t most)
{
    return find_bounds(&self->tree, self->tree.root, bounds, most);
}
