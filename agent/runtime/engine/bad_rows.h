/* bad_rows.h - what a step does with the rows that it cannot handle.
 *
 * For each batch: begin, note each fault, emit the good rows, end. The rows before one that fails
 * the flow are still passed on, so that a tap has all that was good. */
#ifndef TL_RUNTIME_ENGINE_BAD_ROWS_H
#define TL_RUNTIME_ENGINE_BAD_ROWS_H

#include "agent/runtime/engine/component.h"

/* Reads the dispositions of one column or case. Where a node is NULL, the step's own holds. */
int tl_dispositions_read(const tl_step *step, const tl_node *on_error, const tl_node *on_truncation,
                         tl_dispositions *self, tl_error *error);

/* Gives the error output these columns, then ErrorCode and ErrorColumn. */
int tl_bad_rows_open(tl_step *step, tl_schema columns, tl_error *error);

void tl_bad_rows_begin(tl_step *step, size_t rows);

/* Returns where to say what is wrong with the row, or NULL if that would not be shown. */
tl_error *tl_bad_rows_note(tl_step *step, size_t row, tl_fault fault);

/* Says that `who` refused a row, for a reason that may quote any of its values. */
void tl_bad_rows_explain_refusal(const tl_step *step, const char *who, const tl_error *reason,
                                 tl_error *why);

/* Whether a row was redirected, or is not before the one that fails the flow. */
static inline bool tl_bad_rows_has(const tl_bad_rows *self, size_t row)
{
    return row >= self->limit ||
           (self->redirected && ((const tl_fault *)self->faults.data)[row].code);
}

/* Emits the rows that are not bad. */
int tl_bad_rows_emit_good(tl_step *step, size_t output, const tl_batch *batch, tl_error *error);

/* Emits the redirected rows of `batch`, which has the columns given on opening. Then fails if a
 * row asked for that. */
int tl_bad_rows_end(tl_step *step, const tl_batch *batch, tl_error *error);

/* ---- For the flow itself ---- */

/* Sets the step's dispositions. By default it redirects if its error output has a path, and else
 * it fails. */
int tl_bad_rows_configure(tl_step *step, tl_error *error);

/* Warns of the faults that were redirected or ignored. */
void tl_bad_rows_announce(const tl_step *step);
void tl_bad_rows_free(tl_bad_rows *self);

#endif
