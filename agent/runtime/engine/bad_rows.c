#include <inttypes.h>

#include "agent/lib/api/hiding.h"
#include "agent/lib/secrets/secrets.h"
#include "agent/runtime/engine/bad_rows.h"

static size_t error_output(const tl_step *step)
{
    return step->component->output_count - 1;
}

static int read_disposition(const tl_node *node, tl_disposition *disposition, tl_error *error)
{
    static const char *const words[] = {"fail", "redirect", "ignore", NULL};
    int choice = node ? tl_node_choose(node, node->text, words, error) : (int)*disposition;
    if (choice < 0)
        return choice;
    *disposition = (tl_disposition)choice;
    return 0;
}

int tl_dispositions_read(const tl_step *step, const tl_node *on_error, const tl_node *on_truncation,
                         tl_dispositions *self, tl_error *error)
{
    *self = step->dispositions;
    return read_disposition(on_error, &self->on_error, error)
               ?: read_disposition(on_truncation, &self->on_truncation, error);
}

int tl_bad_rows_configure(tl_step *step, tl_error *error)
{
    if (step->component->kind->error_output && step->outputs[error_output(step)].path)
        step->dispositions = (tl_dispositions){TL_REDIRECT, TL_REDIRECT};
    return tl_dispositions_read(step, tl_step_setting(step, "on_error")->node,
                                tl_step_setting(step, "on_truncation")->node, &step->dispositions,
                                error);
}

int tl_bad_rows_open(tl_step *step, tl_schema columns, tl_error *error)
{
    size_t width = columns.width + 2;
    tl_field *fields = tl_arena_array(step->context->arena, width, sizeof *fields);
    step->bad.columns = tl_arena_array(step->context->arena, width, sizeof(tl_column));
    if (!fields || !step->bad.columns)
        return tl_fail_memory(error);
    memcpy(fields, columns.fields, columns.width * sizeof *fields);

    /* A row that was redirected before keeps that cause too, under the name of this step's input.
     */
    static const char *const names[] = {"ErrorCode", "ErrorColumn"};
    for (size_t i = 0; i < TL_COUNT(names); i++) {
        int older = tl_schema_find(&columns, names[i], NULL);
        if (older >= 0 &&
            !(fields[older].name = tl_arena_printf(step->context->arena, "%s before %s", names[i],
                                                   step->component->element.name)))
            return tl_fail_memory(error);
        fields[columns.width + i] = (tl_field){names[i], TL_INT};
    }
    step->outputs[error_output(step)].columns = (tl_schema){fields, width};
    return 0;
}

void tl_bad_rows_begin(tl_step *step, size_t rows)
{
    step->bad.rows = step->bad.limit = rows;
    step->bad.redirected = 0;
}

static void redirect(tl_bad_rows *self, size_t row, tl_fault fault)
{
    if (!self->redirected) {
        self->faults.size = 0;
        if (!tl_buffer_extend(&self->faults, self->rows * sizeof fault))
            return;
        memset(self->faults.data, 0, self->faults.size);
    }
    ((tl_fault *)self->faults.data)[row] = fault;
    self->redirected++;
}

tl_error *tl_bad_rows_note(tl_step *step, size_t row, tl_fault fault)
{
    tl_bad_rows *self = &step->bad;
    if (row >= self->limit)
        return NULL;
    if (fault.disposition == TL_FAIL) {
        self->limit = row;
        return &self->failure;
    }
    if (tl_bad_rows_has(self, row))
        return NULL;
    bool first = self->total_redirected + self->total_ignored == 0 ||
                 (!self->first_located && row < self->first_row);
    if (fault.disposition == TL_REDIRECT)
        redirect(self, row, fault);
    self->total_redirected += fault.disposition == TL_REDIRECT;
    self->total_ignored += fault.disposition == TL_IGNORE;
    if (first)
        self->first_row = row;
    return first ? &self->first : NULL;
}

/* A database quotes a row's values only after a quote mark, a bracket or a line break. If the row
 * has a hidden column, the message is cut there. */
void tl_bad_rows_explain_refusal(const tl_step *step, const char *who, const tl_error *reason,
                                 tl_error *why)
{
    bool covered = tl_hiding_covers(step->context->recording, tl_step_input(step, 0));
    size_t size = strcspn(reason->text, covered ? "'\"(\n" : "");
    tl_error_set(why, "%s refused the row: %.*s%s", who, (int)size, reason->text,
                 reason->text[size] ? TL_HIDDEN : "");
}

/* The rows before the limit that are bad, or those that are not. NULL for lack of memory. */
static const uint32_t *list_rows(tl_step *step, bool bad, size_t *count)
{
    const tl_bad_rows *self = &step->bad;
    uint32_t *rows = tl_step_row_list(step, self->rows);
    *count = 0;
    for (size_t row = 0; rows && row < self->limit; row++) {
        rows[*count] = (uint32_t)row;
        *count += tl_bad_rows_has(self, row) == bad;
    }
    return rows;
}

int tl_bad_rows_emit_good(tl_step *step, size_t output, const tl_batch *batch, tl_error *error)
{
    if (step->bad.faults.failed)
        return tl_fail_memory(error);
    if (!step->bad.redirected)
        return tl_step_emit(step, output,
                            &(tl_batch){batch->columns, batch->width, step->bad.limit}, error);
    size_t count;
    const uint32_t *rows = list_rows(step, false, &count);
    return rows ? tl_step_emit_rows(step, output, batch, rows, count, error)
                : tl_fail_memory(error);
}

static int emit_redirected(tl_step *step, const tl_batch *batch, tl_error *error)
{
    tl_bad_rows *self = &step->bad;
    size_t count;
    const uint32_t *rows = list_rows(step, true, &count);
    int64_t *codes = (int64_t *)tl_buffer_room(&self->numbers, 2 * self->rows * sizeof *codes);
    if (!rows || !codes)
        return tl_fail_memory(error);
    int64_t *positions = codes + self->rows;
    const tl_fault *faults = (const tl_fault *)self->faults.data;
    for (size_t row = 0; row < self->rows; row++) {
        codes[row] = (int32_t)faults[row].code;
        positions[row] = (int64_t)faults[row].column;
    }
    memcpy(self->columns, batch->columns, batch->width * sizeof *self->columns);
    self->columns[batch->width] = (tl_column){TL_INT, .values = codes};
    self->columns[batch->width + 1] = (tl_column){TL_INT, .values = positions};
    tl_batch all = {self->columns, batch->width + 2, batch->rows};
    return tl_step_emit_rows(step, error_output(step), &all, rows, count, error);
}

static void locate(tl_step *step, size_t row, tl_error *error)
{
    if (step->component->input_count)
        tl_step_locate_input(step, row, error);
    else if (step->component->kind->locate)
        step->component->kind->locate(step, row, error);
}

int tl_bad_rows_end(tl_step *step, const tl_batch *batch, tl_error *error)
{
    tl_bad_rows *self = &step->bad;
    if (self->faults.failed)
        return tl_fail_memory(error);
    if (!self->first_located && self->total_redirected + self->total_ignored) {
        step->context->tolerating = true;
        locate(step, self->first_row, &self->first);
        step->context->tolerating = false;
        self->first_located = true;
    }
    int result = self->redirected ? emit_redirected(step, batch, error) : 0;
    if (result < 0 || self->limit == self->rows)
        return result;
    *error = self->failure;
    locate(step, self->limit, error);
    return -EDOM;
}

void tl_bad_rows_announce(const tl_step *step)
{
    const tl_bad_rows *self = &step->bad;
    if (!self->first_located)
        return;

    tl_error text;
    tl_error_set(&text, "\"%s\"", step->component->element.name);
    if (self->total_redirected)
        tl_error_append(&text, " redirected %" PRIu64 " row(s)%s", self->total_redirected,
                        self->total_ignored ? " and" : "");
    if (self->total_ignored)
        tl_error_append(&text, " ignored %" PRIu64 " fault(s)", self->total_ignored);
    tl_error_append(&text, ". The first: %s", self->first.text);
    tl_step_announce(step, TAPLINE_WARNING, text.text);
}

void tl_bad_rows_free(tl_bad_rows *self)
{
    tl_buffer_free(&self->faults);
    tl_buffer_free(&self->numbers);
}
