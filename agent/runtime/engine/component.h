/* component.h - what a kind of component is, and what one is given. The kinds are
 * defined in components/.
 *
 * A flow pushes: a source emits a batch, and the call returns when every step below it has dealt
 * with that batch. A step that needs rows for longer copies them. */
#ifndef TL_RUNTIME_ENGINE_COMPONENT_H
#define TL_RUNTIME_ENGINE_COMPONENT_H

#include "agent/runtime/engine/backlog.h"
#include "agent/runtime/engine/task.h"

typedef struct tl_step tl_step;

typedef enum { TL_FAIL, TL_REDIRECT, TL_IGNORE } tl_disposition;

typedef struct {
    tl_disposition on_error, on_truncation;
} tl_dispositions;

typedef struct {
    tl_disposition disposition;
    uint32_t code; /* SSIS's HRESULT, for ErrorCode */
    size_t column; /* for ErrorColumn: from 1, or 0 for none */
} tl_fault;

/* A step's account of its bad rows, which bad_rows.c keeps. */
typedef struct {
    size_t rows;       /* of the batch */
    size_t limit;      /* the row that fails the flow, or `rows` */
    size_t redirected; /* in the batch */
    tl_buffer faults;  /* a tl_fault for each row, once any is redirected */
    tl_buffer numbers;
    tl_column *columns; /* of the error output */
    tl_error failure;

    uint64_t total_redirected, total_ignored;
    size_t first_row; /* of the first fault that was let pass, while its batch lasts */
    bool first_located;
    tl_error first;
} tl_bad_rows;

/* A path of a flow that is being checked or run. */
typedef struct {
    tl_step *from, *to;
    const tl_edge *link;
    tapline_path *recording;
    tapline_column *views; /* a batch's columns, as tapline.h takes them */
    uint64_t rows;         /* that came before the batch that is passing */
    tl_backlog backlog;    /* rows that came before the step was ready for them */
    bool late;             /* its rows go through the backlog, so their source cannot locate them */
} tl_step_path;

typedef struct {
    tl_schema columns;  /* none until the step is open */
    tl_step_path *path; /* NULL if the rows go nowhere */
} tl_step_output;

/* A component of a flow that is being checked or run. */
struct tl_step {
    const tl_component *component;
    tl_context *context;
    tl_setting settings[TL_KEYS_MAX];
    tl_step_path **inputs;
    tl_step_output *outputs;
    void *state;                  /* the kind's own, all zeros at first */
    tl_dispositions dispositions; /* from 'on_error' and 'on_truncation', before `open` */
    bool opened;

    /* The flow's own. */
    bool drained;
    size_t taking;          /* the input whose batch is passing */
    const uint32_t *picked; /* while it emits some rows of a batch: which they are */
    tl_builder gathered;
    tl_buffer row_list;
    tl_bad_rows bad;
};

/* Any function but `open` may be NULL. */
typedef struct tl_component_kind {
    const char *name;
    const tl_key *keys;
    size_t inputs, optional_inputs;
    bool second_input_first;    /* the rows of the first wait until the second has ended */
    const char *const *outputs; /* SSIS's names, the main one first, ending with NULL */
    const char *error_output;   /* if it has one: see bad_rows.h */
    const char *copies;         /* if it has an output for each path: their name, less a number */
    size_t state_size;

    /* Adds the outputs that its settings name, which come first. */
    int (*name_outputs)(tl_component *component, tl_arena *arena, tl_error *error);

    /* Checks the settings against the inputs, and sets the outputs' columns, which must last as
     * long as the context's arena. In a check it changes nothing, and may return TL_NOT_YET. */
    int (*open)(tl_step *self, tl_error *error);

    /* In a check, notes what running would change for the tasks that follow. It is called even if
     * the step could not be opened yet. */
    int (*plan)(tl_step *self, tl_error *error);

    /* Handles a batch of the input `taking`. */
    int (*take)(tl_step *self, const tl_batch *batch, tl_error *error);

    /* Every input has ended, and this is the time to emit what is left. A source does all here. */
    int (*drain)(tl_step *self, tl_error *error);

    /* The whole flow has succeeded: only now may anything outside it change. */
    int (*commit)(tl_step *self, tl_error *error);

    /* Is called however far the step got. */
    void (*close)(tl_step *self);

    /* Puts in front of a message where a row of the batch that it is emitting came from. */
    void (*locate)(tl_step *self, size_t row, tl_error *error);
} tl_component_kind;

extern const tl_component_kind tl_aggregate, tl_merge_join, tl_data_reader_destination,
    tl_data_conversion, tl_conditional_split, tl_lookup, tl_multicast, tl_union_all, tl_merge,
    tl_unpivot, tl_recordset_destination;
extern const tl_component_kind tl_flat_file_source, tl_derived_column, tl_row_count, tl_sort,
    tl_flat_file_destination;

extern const tl_component_kind tl_database_source, tl_database_destination, tl_database_command,
    tl_changing_dimension;

static inline bool tl_step_is_checking(const tl_step *self)
{
    return !self->context->execution;
}

static inline tl_schema tl_step_input(const tl_step *self, size_t input)
{
    const tl_step_path *path = self->inputs[input];
    return path->from->outputs[path->link->output].columns;
}

/* Finds a setting that several kinds share. It is all zeros if the kind has no such key. */
const tl_setting *tl_step_setting(const tl_step *self, const char *key);

/* Returns room to list rows of a batch in, until the next call. NULL is for lack of memory. */
static inline uint32_t *tl_step_row_list(tl_step *self, size_t rows)
{
    return (uint32_t *)tl_buffer_room(&self->row_list, rows * sizeof(uint32_t));
}

/* Records a batch on an output's path, and hands it to the next step. */
int tl_step_emit(tl_step *self, size_t output, const tl_batch *batch, tl_error *error);

/* Emits the rows of a builder on the first output. */
int tl_step_emit_built(tl_step *self, tl_builder *rows, tl_error *error);

/* Emits the rows listed, which are in order. `locate` is told their place in `batch`. */
int tl_step_emit_rows(tl_step *self, size_t output, const tl_batch *batch, const uint32_t *rows,
                      size_t count, tl_error *error);

/* Says where a row of the batch that it is taking came from, and records it as the bad one. It
 * serves as `locate` for a kind that passes on the rows of that batch. */
void tl_step_locate_input(tl_step *self, size_t row, tl_error *error);

/* Raises an event with the component as its subcomponent. */
void tl_step_announce(const tl_step *step, tapline_event_type type, const char *text);

/* Says how far a long job has got, each time that it passes another tenth. */
void tl_step_progress(const tl_step *self, const char *doing, uint64_t rows, double before,
                      double now);

/* Raises SSIS's message for a destination that is done. It cannot fail, and can be a `commit`. */
int tl_step_announce_written(tl_step *self, tl_error *error);

/* ---- For loaders ---- */

#define TL_OUTPUTS_MAX 1000

/* Gives a component the outputs of its kind, in the order of docs/data-flows.md. A loader calls it
 * once the settings are in place. A multicast has none, and is given one for each of its paths. */
int tl_component_name_outputs(tl_component *self, tl_arena *arena, tl_error *error);

/* Both return the output's index. The second takes any part of a name that only one has. */
int tl_component_add_output(tl_component *self, const char *name, tl_arena *arena, tl_error *error);
int tl_component_find_output(const tl_component *self, const char *name, tl_error *error);

/* Counts each component's inputs, and refuses paths that do not fit. A loader calls it last. */
int tl_flow_check_paths(tl_task *task, tl_error *error);

/* ---- For the flow itself ---- */

#define TL_PIPELINE "SSIS.Pipeline" /* the subcomponent of its messages */

/* Returns `result`. A failure goes back through every step above the one that it began in, so this
 * records only the first step as the one that failed. */
int tl_step_blame(const tl_step *step, int result);

/* Some steps make the rows of their first input wait until the second has ended. Catching up
 * delivers the rows that waited. */
bool tl_step_has_second_first(const tl_step *step);
int tl_step_catch_up(tl_step *step, tl_error *error);

#endif
