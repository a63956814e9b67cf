/* The flat file destination: rows as delimited text, exactly as they are. While the flow's thread
 * formats one chunk, a second thread writes the ones before it. */
#include "agent/runtime/component.h"
#include "agent/runtime/flat_file.h"
#include "agent/runtime/handoff.h"
#include "proto/csv/writer.h"
#include "proto/file.h"

enum { PATH, SEPARATOR, HEADER, NULL_TEXT };

static const tl_key keys[] = {
    [PATH] = {"file", TL_KEY_FILE, true},
    [SEPARATOR] = {"separator"},
    [HEADER] = {"header", TL_KEY_BOOL},
    [NULL_TEXT] = {"null_text"},
    {0},
};

typedef struct {
    tl_csv_style style;
    tl_output output;
    tl_handoff handoff;
    tl_buffer chunks[TL_HANDOFF_SLOTS];

    /* The writing thread's, until it closes the handoff. */
    int result;
    tl_error error;
} destination;

static void *write_chunks(void *state)
{
    destination *self = state;
    size_t slot;
    while (self->result == 0 && tl_handoff_await_full(&self->handoff, &slot)) {
        const tl_buffer *chunk = &self->chunks[slot];
        self->result = chunk->failed
                           ? tl_fail_memory(&self->error)
                           : tl_output_write(&self->output, chunk->data, chunk->size, &self->error);
        tl_handoff_emptied(&self->handoff);
    }
    tl_handoff_close(&self->handoff);
    return NULL;
}

static int finish_writing(tl_step *step, tl_error *error)
{
    destination *self = step->state;
    tl_handoff_join(&self->handoff);
    return self->result < 0 ? tl_fail(error, self->result, "%s", self->error.text) : 0;
}

/* With no batch, it sends the header. */
static int send_chunk(tl_step *step, const tl_batch *batch, tl_error *error)
{
    destination *self = step->state;
    size_t slot;
    if (!tl_handoff_await_empty(&self->handoff, &slot))
        return finish_writing(step, error);
    tl_schema columns = tl_step_input(step, 0);
    tl_buffer_clear(&self->chunks[slot]);
    if (batch)
        tl_csv_write_rows(&self->style, batch, &self->chunks[slot]);
    else
        tl_csv_write_header(&self->style, &columns, &self->chunks[slot]);
    tl_handoff_filled(&self->handoff);
    return 0;
}

static int open_output(tl_step *step, tl_error *error)
{
    destination *self = step->state;
    const tl_setting *path = &step->settings[PATH];
    self->style = (tl_csv_style){.null = step->settings[NULL_TEXT].text, .exact = true};
    int result = tl_flat_file_separator(&step->settings[SEPARATOR], &self->style.separator, error);
    if (result < 0 || (tl_step_is_checking(step) && tl_flat_file_is_stream(path->text)))
        return result;
    return tl_at(path->node->place, tl_output_open(&self->output, path->text, 0666, error), error);
}

static int open_destination(tl_step *step, tl_error *error)
{
    destination *self = step->state;
    if (tl_step_is_checking(step))
        return 0;
    int result = open_output(step, error);
    if (result == 0)
        result = tl_handoff_start(&self->handoff, write_chunks, self, error);
    if (result == 0 && tl_setting_is_on(&step->settings[HEADER], true))
        result = send_chunk(step, NULL, error);
    return result;
}

/* Whether the file can be written does not depend on the columns, so it is tried here. */
static int foresee(tl_step *step, tl_error *error)
{
    const tl_setting *path = &step->settings[PATH];
    if (!path->text)
        return TL_NOT_YET;
    int result = step->context->lenient ? 0 : open_output(step, error);
    if (result < 0 || tl_flat_file_is_stream(path->text))
        return result;
    bool header = step->opened && tl_setting_is_on(&step->settings[HEADER], true);
    tl_schema columns = header ? tl_step_input(step, 0) : (tl_schema){0};
    return tl_at(path->node->place, tl_flat_file_plan(step->context, path->text, columns, error),
                 error);
}

static int take(tl_step *step, size_t input, const tl_batch *batch, tl_error *error)
{
    (void)input;
    return send_chunk(step, batch, error);
}

static int commit(tl_step *step, tl_error *error)
{
    destination *self = step->state;
    int result = tl_output_keep(&self->output, error);
    if (result == 0)
        tl_step_announce_written(step);
    return result;
}

static void close_destination(tl_step *step)
{
    destination *self = step->state;
    tl_handoff_join(&self->handoff);
    tl_output_close(&self->output);
    for (size_t i = 0; i < TL_HANDOFF_SLOTS; i++)
        tl_buffer_free(&self->chunks[i]);
}

const tl_component_kind tl_flat_file_destination = {
    .name = "flat file destination",
    .keys = keys,
    .inputs = 1,
    .outputs = (const char *const[]){NULL},
    .state_size = sizeof(destination),
    .open = open_destination,
    .foresee = foresee,
    .take = take,
    .drain = finish_writing,
    .commit = commit,
    .close = close_destination,
};
