/* evaluate.h - one pass of a tree over a batch.
 *
 * Each node computes a whole column, but only for its active rows: a bitmap that `&&`, `||` and
 * `? :` narrow, so that a branch not taken can neither fail nor cost. When a row fails, the pass
 * goes on with only the rows before it, and so ends with the first failure of all. */
#ifndef TL_EXPR_EVALUATE_H
#define TL_EXPR_EVALUATE_H

#include "proto/expr/tree.h"

#define TL_EXPR_VALUE_MAX (64 << 20) /* bytes in one text that a function makes */
#define TL_EXPR_TEXT_MAX  (1 << 30)  /* and in all that one pass makes */

typedef struct {
    const tl_expr_node *node; /* NULL if the row has not failed */
    const char *reason;
} tl_failure;

typedef struct {
    const tl_batch *batch;
    size_t rows; /* that still matter: after a failure, the number of its row */
    size_t text_size;
    bool uniform; /* inside a part that reads no column, where one row stands for all */
    int status;
    tl_failure failure;

    /* If set, a row that fails is NULL from there up, and the pass goes on. The buffer is empty
     * until one does, and then has a tl_failure for every row. */
    tl_buffer *failures;
} tl_evaluation;

/* One call of a function: its arguments and result in the current row. */
typedef struct {
    tl_evaluation *pass;
    tl_expr_node *node;
    const uint8_t *live; /* the active rows in which no argument is NULL */
    tl_value arguments[TL_ARGUMENTS_MAX];
    tl_value result; /* but text is added to the node's values, with tl_expr_call_add */
    size_t text_start;
} tl_expr_call;

/* A function or an operator. To add one, write what it does to one row, and give it a line in the
 * table that ends its family's file in functions/. evaluate.c deals with whole columns, NULLs,
 * constants and the wording of errors. */
struct tl_function {
    const char *name;

    /* A letter for each argument, which is converted if need be:
     *   t  text        i  integer        n  any number, or text
     *   b  Boolean     r  double         d  any date or time, or text        *  anything */
    const char *parameters;
    tl_type type;

    /* Answers for one row, in which no argument is NULL. Returns NULL, or why it cannot. */
    const char *(*row)(tl_expr_call *call);

    /* Optional. Checks the arguments further, and may set another type. */
    bool (*bind)(tl_tree *tree, tl_expr_node *node);

    /* Optional. Answers for all the live rows faster, or returns false to leave them to `row`. */
    bool (*column)(tl_expr_call *call);

    /* In place of `row`, for those that look at NULLs or choose which arguments to evaluate. */
    void (*evaluate)(tl_evaluation *pass, tl_expr_node *node, const uint8_t *active);

    long variant; /* tells apart those that share code */
};

/* Each table ends with an entry that has no name. */
extern const tl_function tl_logic_functions[], tl_compare_functions[], tl_arithmetic_functions[],
    tl_math_functions[], tl_text_functions[], tl_date_functions[];

/* Reasons that a row function can return. The first is no failure: it makes the result NULL. */
extern const char tl_gives_null[], tl_too_much_text[];

/* Sets the node's result. What it holds in rows that are not active means nothing. */
void tl_evaluation_evaluate(tl_evaluation *self, tl_expr_node *node, const uint8_t *active);

/* Makes a buffer `size` zeros, or ends the pass for lack of memory and returns NULL. */
void *tl_evaluation_zeros(tl_evaluation *self, tl_buffer *buffer, size_t size);

/* Fills a node's result with one of two others' in each row: `first` where `mask` is set. Only
 * the rows set in the node's validity are filled. */
void tl_evaluation_merge(tl_evaluation *self, tl_expr_node *node, const uint8_t *mask,
                         const tl_expr_node *first, const tl_expr_node *second);

/* The first set bit from `row` on, or `rows`. */
static inline size_t tl_next_row(const uint8_t *bitmap, size_t row, size_t rows)
{
    for (; row < rows; row = (row | 7) + 1) {
        unsigned rest = bitmap[row / 8] >> (row % 8);
        if (rest) {
            row += (size_t)__builtin_ctz(rest);
            break;
        }
    }
    return row < rows ? row : rows;
}

/* Eight rows of one of a node's bitmaps. */
static inline uint8_t tl_expr_node_bits(const tl_expr_node *self, const uint8_t *bitmap,
                                        size_t byte)
{
    return self->uniform ? (uint8_t) - (*bitmap & 1) : bitmap[byte];
}

/* Which of eight rows are not NULL, and which are true. */
static inline uint8_t tl_expr_node_known(const tl_expr_node *self, size_t byte)
{
    return self->result.validity ? tl_expr_node_bits(self, self->result.validity, byte) : 0xff;
}

static inline uint8_t tl_expr_node_true(const tl_expr_node *self, size_t byte)
{
    return tl_expr_node_known(self, byte) & tl_expr_node_bits(self, self->result.values, byte);
}

static inline tl_type tl_expr_call_type(const tl_expr_call *self, size_t argument)
{
    return self->node->arguments[argument]->type;
}

/* Whether the row's text may grow by this much. */
static inline bool tl_expr_call_fits(const tl_expr_call *self, size_t size)
{
    return size <= TL_EXPR_VALUE_MAX &&
           self->node->values.size - self->text_start + size <= TL_EXPR_VALUE_MAX;
}

/* Adds to the row's text. Returns NULL, or the reason if it is too long. */
static inline const char *tl_expr_call_add(tl_expr_call *self, tl_span text)
{
    if (!tl_expr_call_fits(self, text.size))
        return tl_too_much_text;
    tl_buffer_add(&self->node->values, text.data, text.size);
    return NULL;
}

#endif
