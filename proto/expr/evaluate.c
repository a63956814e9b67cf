#include "proto/expr/evaluate.h"

const char tl_gives_null[] = "";
const char tl_too_much_text[] = "the text is past the limit of 64 MiB a value or 1 GiB a batch";

static void fail_memory(tl_evaluation *self)
{
    self->status = -ENOMEM;
    self->rows = 0;
}

static void fail_row(tl_evaluation *self, size_t row, tl_failure failure)
{
    if (!self->failures) {
        self->status = -EDOM;
        self->rows = row;
        self->failure = failure;
    } else if (self->failures->size ||
               tl_evaluation_zeros(self, self->failures, self->rows * sizeof failure)) {
        tl_failure *first = (tl_failure *)self->failures->data + row;
        if (!first->node)
            *first = failure;
    }
}

void *tl_evaluation_zeros(tl_evaluation *self, tl_buffer *buffer, size_t size)
{
    tl_buffer_clear(buffer);
    void *memory = tl_buffer_extend(buffer, size);
    if (!memory)
        fail_memory(self);
    return memory ? memset(memory, 0, size) : NULL;
}

/* Gives the node a result of zeros or empty text, with its validity buffer as that stands. */
static bool begin_result(tl_evaluation *self, tl_expr_node *node)
{
    size_t rows = self->rows;
    size_t size = node->type == TL_BOOL ? tl_bitmap_size(rows) : rows * tl_type_width(node->type);
    node->result = (tl_column){node->type, node->scale, (const uint8_t *)node->validity.data};
    node->result.values = tl_evaluation_zeros(self, &node->values, size);
    if (tl_type_is_variable(node->type))
        node->result.offsets =
            tl_evaluation_zeros(self, &node->offsets, (rows + 1) * sizeof(int32_t));
    return self->rows;
}

/* Both copy with sizes that the compiler knows, which tl_column_value does not. */
static inline void copy_value(void *to, const void *from, size_t width)
{
    if (width == 8)
        memcpy(to, from, 8);
    else if (width == 16)
        memcpy(to, from, 16);
    else
        memcpy(to, from, 4);
}

static inline void load(const tl_column *column, size_t row, tl_value *value)
{
    size_t width = tl_type_width(column->type);
    if (width)
        copy_value(value, (const char *)column->values + row * width, width);
    else if (column->type == TL_BOOL)
        value->boolean = tl_bit(column->values, row);
    else
        value->text = tl_column_text(column, row);
}

static inline void store(tl_expr_node *node, size_t row, const tl_value *value)
{
    size_t width = tl_type_width(node->type);
    if (width)
        copy_value(node->values.data + row * width, value, width);
    else if (node->type == TL_BOOL)
        node->values.data[row / 8] |= (char)(value->boolean << (row % 8));
}

typedef const char *row_step(tl_expr_call *call, size_t row, const void *context);

/* Fills the node's result in the rows set in its validity. Inlined, so that `step` is too. */
__attribute__((always_inline)) static inline void fill(tl_expr_call *call, row_step *step,
                                                       const void *context)
{
    tl_evaluation *pass = call->pass;
    tl_expr_node *node = call->node;
    uint8_t *live = (uint8_t *)node->validity.data;
    int32_t *offsets = tl_type_is_variable(node->type) ? (int32_t *)node->offsets.data : NULL;
    for (size_t row = 0; row < pass->rows; row++) {
        if (tl_bit(live, row)) {
            call->text_start = node->values.size;
            const char *reason = step(call, row, context);
            if (offsets && pass->text_size + node->values.size > TL_EXPR_TEXT_MAX)
                reason = tl_too_much_text;
            if (!reason) {
                store(node, row, &call->result);
            } else {
                live[row / 8] &= (uint8_t) ~(1U << (row % 8));
                node->values.size = call->text_start;
                if (reason != tl_gives_null)
                    fail_row(pass, row, (tl_failure){node, reason});
            }
        } else if (!offsets && !live[row / 8]) {
            row |= 7;
        }
        if (offsets)
            offsets[row + 1] = (int32_t)node->values.size;
    }
}

static void end_result(tl_evaluation *self, tl_expr_node *node)
{
    node->result.values = node->values.data;
    if (tl_type_is_variable(node->type))
        self->text_size += node->values.size;
    if (node->values.failed)
        fail_memory(self);
}

static inline const char *give(tl_expr_call *call)
{
    if (tl_type_is_variable(call->node->type))
        tl_buffer_add(&call->node->values, call->result.text.data, call->result.text.size);
    return NULL;
}

typedef struct {
    const uint8_t *mask;
    const tl_expr_node *first, *second;
} merger;

static inline const char *merge_step(tl_expr_call *call, size_t row, const void *context)
{
    const merger *from = context;
    const tl_expr_node *chosen = tl_bit(from->mask, row) ? from->first : from->second;
    load(&chosen->result, chosen->uniform ? 0 : row, &call->result);
    return give(call);
}

void tl_evaluation_merge(tl_evaluation *self, tl_expr_node *node, const uint8_t *mask,
                         const tl_expr_node *first, const tl_expr_node *second)
{
    if (!begin_result(self, node))
        return;
    fill(&(tl_expr_call){self, node}, merge_step, &(merger){mask, first, second});
    end_result(self, node);
}

static inline const char *call_step(tl_expr_call *call, size_t row, const void *context)
{
    const tl_expr_node *node = context;
    for (size_t i = 0; i < node->count; i++)
        if (!node->arguments[i]->uniform)
            load(&node->arguments[i]->result, row, &call->arguments[i]);
    return node->function->row(call);
}

static void evaluate_call(tl_evaluation *self, tl_expr_node *node, const uint8_t *active)
{
    for (size_t i = 0; i < node->count; i++)
        tl_evaluation_evaluate(self, node->arguments[i], active);
    size_t size = tl_bitmap_size(self->rows);
    uint8_t *live = tl_evaluation_zeros(self, &node->validity, size);
    if (!live || !begin_result(self, node))
        return;
    memcpy(live, active, size);
    live[size - 1] &= 0xff >> (size * 8 - self->rows);

    tl_expr_call call = {self, node, live};
    for (size_t i = 0; i < node->count; i++) {
        const tl_expr_node *argument = node->arguments[i];
        for (size_t byte = 0; argument->result.validity && byte < size; byte++)
            live[byte] &= tl_expr_node_known(argument, byte);
        if (argument->uniform)
            call.arguments[i] = tl_column_value(&argument->result, 0);
    }
    bool worth_it = !node->uniform && tl_next_row(live, 0, self->rows) < self->rows;
    if (!worth_it || !node->function->column || !node->function->column(&call))
        fill(&call, call_step, node);
    end_result(self, node);
}

/* Shows a value as a column of one row, without copying it. */
static void show_value(tl_evaluation *self, tl_expr_node *node, const tl_value *value)
{
    static const uint8_t no_rows = 0;
    static const tl_value nothing;
    node->result = (tl_column){node->type, node->scale, value->null ? &no_rows : NULL};
    node->result.values = value->null ? &nothing : value;
    if (!tl_type_is_variable(node->type))
        return;
    int32_t *offsets = tl_evaluation_zeros(self, &node->offsets, 2 * sizeof *offsets);
    node->result.offsets = offsets;
    if (!offsets || value->null || !value->text.size)
        return;
    if (value->text.size > TL_EXPR_TEXT_MAX)
        fail_row(self, 0, (tl_failure){node, tl_too_much_text});
    offsets[1] = (int32_t)value->text.size;
    node->result.values = value->text.data;
}

/* Computes it once, if any row wants it. A failure is then that of the first such row. */
static void evaluate_uniform(tl_evaluation *self, tl_expr_node *node, const uint8_t *active)
{
    size_t first = tl_next_row(active, 0, self->rows);
    tl_evaluation once = {self->batch, .rows = 1, .text_size = self->text_size, .uniform = true};
    if (first < self->rows)
        tl_evaluation_evaluate(&once, node, &(uint8_t){1});
    self->text_size = once.text_size;
    if (once.status == -ENOMEM)
        fail_memory(self);
    for (size_t row = first; once.status && row < self->rows;
         row = tl_next_row(active, row + 1, self->rows))
        fail_row(self, row, once.failure);
    if (once.status || first >= self->rows)
        show_value(self, node, &(tl_value){.null = true});
}

static void evaluate_column(tl_evaluation *self, tl_expr_node *node)
{
    node->result = self->batch->columns[node->column];
    if (!tl_expr_node_is_read(node))
        return;
    if (tl_typed_column_read(&node->typed, &node->result, self->rows, &node->reading) < 0)
        fail_memory(self);
    node->result = node->typed.column;
}

void tl_evaluation_evaluate(tl_evaluation *self, tl_expr_node *node, const uint8_t *active)
{
    if (!self->rows)
        return;
    if (node->uniform && !self->uniform)
        evaluate_uniform(self, node, active);
    else if (node->kind == TL_NODE_COLUMN)
        evaluate_column(self, node);
    else if (node->kind != TL_NODE_CALL)
        show_value(self, node, node->kind == TL_NODE_LITERAL ? &node->literal : node->variable);
    else if (node->function->evaluate)
        node->function->evaluate(self, node, active);
    else
        evaluate_call(self, node, active);
}
