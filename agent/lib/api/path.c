#include "agent/lib/api/path.h"

#include <stdlib.h>

#include "agent/lib/api/routing.h"
#include "agent/lib/recorder/config.h"
#include "agent/lib/tap/masks.h"

enum {
    DEFAULT_LAST_ROWS = 20,
    OPEN_PATHS_MAX = 10000, /* each is a mapping, and the job has only about 65,000 of those */
};

static uint32_t wanted_last_rows(const tl_recorder *recorder)
{
    int setting = recorder->own_last_rows ?: recorder->control->last_rows ?: DEFAULT_LAST_ROWS;
    if (recorder->off || setting < 0 || recorder->control->last_rows < 0)
        return 0;
    return setting < TL_MOST_LAST_ROWS ? (uint32_t)setting : TL_MOST_LAST_ROWS;
}

static void add_masks(tapline_path *self, const char *list)
{
    while (list && *list) {
        size_t size = strcspn(list, ",");
        tl_buffer_add(&self->masks, list, size);
        tl_buffer_add_byte(&self->masks, '\0');
        list += size + (list[size] == ',');
    }
}

static void write_counts(tapline_path *self)
{
    tl_tail_counts counts;
    tl_tail_count(&self->tail, &counts);
    (void)tl_recorder_write(self->shape.recorder, TL_PRIORITY_STRUCTURE, 0,
                            &TL_RECORD(COUNT, count, &counts.count));
}

static void release_captures(tapline_path *self)
{
    for (size_t i = 0; i < self->capture_count; i++)
        tl_capture_release(&self->captures[i]);
    self->capture_count = 0;
}

/* Each opening of a path has a key and a count of its own. */
static int begin_opening(tapline_path *self)
{
    tl_recorder *recorder = self->shape.recorder;
    release_captures(self);
    tl_tail_close(&self->tail);
    self->profiling = NULL;
    self->shape.path = self->route.key = tl_recorder_new_key(recorder);
    (void)tl_recorder_write(recorder, TL_PRIORITY_STRUCTURE, self->task->key,
                            &TL_RECORD(PATH, path, &self->route));

    tl_tail_header start = {.path = self->shape.path,
                            .stream = recorder->stream.name.key,
                            .wanted_rows = wanted_last_rows(recorder)};
    int file_fault = 0;
    self->tail = tl_tail_pool_take_spare(&recorder->tail_pool);
    int result = tl_tail_create(&self->tail, recorder->off ? NULL : recorder->folder.text, &start,
                                &self->name, &file_fault);
    /* With no file, a kill would take the counts with it. With no folder, the run has ended. */
    if (file_fault < 0 && file_fault != -ENOENT)
        tl_recorder_note_loss(recorder, file_fault, 1);
    if (result < 0)
        return result;
    self->opened_at_forks = recorder->forks;
    self->profiling = tl_profiling_open(recorder, tl_tail_name(&self->tail), self->shape.path);
    return 0;
}

static tl_capture *find_capture(tapline_path *self, uint64_t key)
{
    for (size_t i = 0; i < TL_TAPS_PER_PATH; i++)
        if (self->captures[i].key == key)
            return &self->captures[i];
    return NULL;
}

static void detach_withdrawn(tapline_path *self)
{
    for (size_t i = 0; i < self->capture_count; i++) {
        tl_capture *capture = &self->captures[i];
        capture->file = tl_tap_file_find(self->shape.recorder->taps, capture->key);
        if (!capture->key || capture->file)
            continue;
        write_counts(self);
        tl_tap_counts *counts = &self->tail.header->tap_counts[i];
        counts->tap = 0;
        tl_count_set(&counts->seen, 0);
        tl_count_set(&counts->matched, 0);
        tl_count_set(&counts->dropped, 0);
        tl_capture_release(capture);
    }
}

static void attach(tapline_path *self, const tl_tap_file *file)
{
    const Tapline__Tap *tap = file->order->tap;
    tl_capture *capture = find_capture(self, 0);
    if (!capture) {
        tl_capture_fail(&(tl_capture){tap->key}, &self->shape, "the path already has 32 taps");
        return;
    }
    size_t place = (size_t)(capture - self->captures);
    *capture = (tl_capture){tap->key, file};
    self->tail.header->tap_counts[place].tap = tap->key;
    if (place >= self->capture_count)
        self->capture_count = place + 1;
    self->stale = true;
}

static int bind_projections(tapline_path *self)
{
    tl_shape *shape = &self->shape;
    self->sample_places = NULL;
    if (self->profiling)
        tl_profiling_mask(self->profiling, &self->masks);
    if (shape->schema.width == 0)
        return 0; /* a tap that names columns must not fail before they are known */
    tl_arena_clear(shape->arena);
    bool *masked = tl_arena_array(shape->arena, shape->schema.width, sizeof *masked);
    if (!masked || self->masks.failed)
        return -ENOMEM;
    for (size_t i = 0; i < shape->schema.width; i++)
        masked[i] = tl_masks_cover(&self->masks, shape->schema.fields[i].name);
    shape->masked = masked;

    int result = tl_projection_bind(&self->last_rows, shape, NULL, 0, NULL);
    if (result < 0)
        return result;
    /* With nothing masked, the path's own schema serves its last rows too. */
    (void)tl_projection_announce(&self->last_rows, shape, false);
    if (self->last_rows.any_masked) {
        self->last_rows.schema = 0;
        (void)tl_projection_announce(&self->last_rows, shape, true);
    }
    for (size_t i = 0; !self->draft && i < self->capture_count; i++)
        if (self->captures[i].key)
            tl_capture_bind(&self->captures[i], shape);
    return 0;
}

bool tl_path_bind_sample(tapline_path *self)
{
    tl_profiling *profiling = self->profiling;
    if (self->sample_places && self->sample_clearings == profiling->sample.clearings)
        return true;
    tl_schema columns = self->draft ? (tl_schema){0} : self->shape.schema;
    size_t before = profiling->sample.fields.size;
    self->sample_places = tl_even_sample_bind(&profiling->sample, &columns, self->shape.arena);
    self->sample_clearings = profiling->sample.clearings;
    profiling->streaming = self->route.destination != NULL; /* as in a package's data flow */
    profiling->separator = columns.separator;
    profiling->with_examples = self->tail.header->wanted_rows > 0;
    profiling->outdated |= profiling->sample.fields.size != before;
    return self->sample_places;
}

int tl_path_refresh(tapline_path *self)
{
    tl_recorder *recorder = self->shape.recorder;
    if (!self->tail.header || self->opened_at_forks != recorder->forks) {
        self->stale = true;
        if (begin_opening(self) < 0)
            return -ENOMEM;
    }
    int result = tl_recorder_load_taps(recorder);
    if (result < 0) {
        self->stale = true;
        return result;
    }
    self->generation = recorder->taps_generation;
    detach_withdrawn(self);
    if (tl_masks_add_of_taps(&self->masks, recorder) || self->masks.failed) {
        tl_tail_wipe(&self->tail);
        self->stale = true;
    }
    for (const tl_tap_file *file = recorder->taps; file; file = file->next) {
        const Tapline__Tap *tap = file->order->tap;
        if (!find_capture(self, tap->key) && tl_path_matches(&self->name, tap->path, tap->task))
            attach(self, file);
    }
    if (self->stale && bind_projections(self) < 0)
        return -ENOMEM;
    self->stale = false;
    self->tail.header->described_clock = tl_clock();
    return 0;
}

static int set_fields(tapline_path *self, const tapline_field *fields, size_t width)
{
    if (width > TL_COLUMNS_MAX || (width && !fields))
        return -EINVAL;
    tl_arena arena = {0};
    tl_field *copies = tl_arena_array(&arena, width, sizeof *copies);
    tl_column *columns = tl_arena_array(&arena, width, sizeof *columns);
    void *row_offsets = tl_arena_array(&arena, width, sizeof *self->row_offsets);
    int result = copies && columns && row_offsets ? 0 : -ENOMEM;
    for (size_t i = 0; result == 0 && i < width; i++) {
        const tapline_field *field = &fields[i];
        copies[i] = (tl_field){tl_arena_text(&arena, field->name ?: ""), (tl_type)field->type,
                               field->scale};
        columns[i] = (tl_column){copies[i].type, copies[i].scale};
        if (!copies[i].name)
            result = -ENOMEM;
        else if (!tl_type_is_valid(field->type, field->scale))
            result = -EINVAL;
    }
    if (result < 0) {
        tl_arena_free(&arena);
        return result;
    }
    tl_arena_free(&self->field_arena);
    self->field_arena = arena;
    self->shape.schema = (tl_schema){copies, width};
    self->columns = columns;
    self->row_offsets = row_offsets;
    self->stale = true;
    return 0;
}

static int set_name(tapline_path *self, const tapline_route *route)
{
    const tl_recorder *recorder = self->shape.recorder;
    tl_arena *arena = &self->name_arena;
    Tapline__Path *names = &self->route;
    names->source = tl_recorder_clean_name(recorder, route->source ?: "", arena);
    names->output = tl_recorder_clean_name(recorder, route->output ?: "Output", arena);
    names->destination = tl_recorder_clean_name(recorder, route->destination, arena);
    names->secondary = route->secondary;
    if (!names->source || !names->output)
        return -ENOMEM;
    self->name = (tl_path_name){
        self->task->package_path,
        self->task->guid,
        tl_arena_printf(arena, TL_ID_STRING_FORMAT, names->source, names->output),
        names->source,
        route->secondary,
    };
    return self->name.id_string ? 0 : -ENOMEM;
}

static void free_path(tapline_path *self)
{
    release_captures(self);
    tl_capture_scratch_free(&self->scratch);
    tl_tail_close(&self->tail);
    tl_buffer_free(&self->masks);
    tl_buffer_free(&self->form);
    tl_arena_free(&self->name_arena);
    tl_arena_free(&self->field_arena);
    tl_arena_free(&self->projection_arena);
    free(self);
}

static int open_path(tapline_path *self, const tapline_route *route, const tapline_field *fields,
                     size_t width)
{
    tl_recorder *recorder = self->task->recorder;
    self->shape = (tl_shape){recorder, .arena = &self->projection_arena};
    add_masks(self, recorder->control->mask);
    add_masks(self, recorder->own_mask);
    add_masks(self, secure_getenv(TL_MASK_VARIABLE));
    int result = set_fields(self, fields, width);
    if (result == 0)
        result = set_name(self, route);
    if (result < 0)
        return result;
    result = tl_path_refresh(self);
    return self->tail.header ? 0 : result; /* the rest is tried again with each batch */
}

tapline_path *tl_path_open(tapline_task *task, const tapline_route *route, bool waiting,
                           const tapline_field *fields, size_t width)
{
    if (!task || !route)
        return NULL;
    tapline_path *self = calloc(1, sizeof *self);
    if (!self) {
        tl_recorder_note_loss(task->recorder, -ENOMEM, 1);
        return NULL;
    }
    self->task = task;
    self->masks_allowed = SIZE_MAX;
    tapline__path__init(&self->route);
    self->route.waiting = waiting;
    tl_recorder_lock(task->recorder);
    int result = task->recorder->open_paths < OPEN_PATHS_MAX ? open_path(self, route, fields, width)
                                                             : -ETOOMANYREFS;
    if (result == 0) {
        task->recorder->open_paths++;
        LIST_INSERT_HEAD(&task->paths, self, siblings);
    } else {
        tl_recorder_note_loss(task->recorder, result, 1);
        free_path(self);
        self = NULL;
    }
    tl_recorder_unlock(task->recorder);
    if (result == -EINVAL)
        tapline_warning(task,
                        "The path '%s' is not recorded: it has over %d columns, or one with "
                        "no valid type and scale.",
                        route->source ?: "", TL_COLUMNS_MAX);
    return self;
}

tapline_path *tapline_route_open(tapline_task *task, const tapline_route *route,
                                 const tapline_field *fields, size_t width)
{
    TL_KEEP_ERRNO;
    return tl_path_open(task, route, false, fields, width);
}

tapline_path *tapline_path_open(tapline_task *task, const char *source, const tapline_field *fields,
                                size_t width)
{
    return tapline_route_open(task, &(tapline_route){source}, fields, width);
}

static bool has_fields(const tapline_path *self, const tapline_field *fields, size_t width)
{
    if (width != self->shape.schema.width || (width && !fields))
        return false;
    for (size_t i = 0; i < width; i++) {
        const tl_field *own = &self->shape.schema.fields[i];
        if ((int)own->type != (int)fields[i].type || own->scale != fields[i].scale ||
            strcmp(own->name, fields[i].name ?: "") != 0)
            return false;
    }
    return true;
}

int tl_path_set_columns(tapline_path *self, const tapline_field *fields, size_t width)
{
    if (has_fields(self, fields, width))
        return 0;
    int result = set_fields(self, fields, width);
    if (result < 0) {
        /* The rows that follow would be read with the wrong types, so they are only counted. */
        tl_recorder_note_loss(self->shape.recorder, result, 1);
        self->shape.schema.width = 0;
        self->stale = true;
    }
    (void)tl_path_ready(self);
    return result;
}

int tapline_path_columns(tapline_path *path, const tapline_field *fields, size_t width)
{
    TL_KEEP_ERRNO;
    if (!path)
        return 0;
    TL_HOLD_LOCK(path->shape.recorder);
    return tl_path_set_columns(path, fields, width);
}

/* A path that could not be made ready may have missed a mask, and so gets no profile. */
static void close_profiling(tapline_path *self, int fault)
{
    tl_even_sample *sample = &self->profiling->sample;
    sample->failed |= fault < 0;
    if (fault == 0 && tl_even_sample_rows(sample) == 0)
        (void)tl_path_bind_sample(self); /* it has its columns even with no rows */
    tl_recorder *recorder = self->shape.recorder;
    tl_profiling_close(self->profiling);
    if (fault < 0) /* the loss of the profile is counted, but not under its true cause */
        tl_recorder_note_loss(recorder, fault, 0);
}

static void close_path(tapline_path *self)
{
    tl_recorder *recorder = self->shape.recorder;
    if (self->tail.header && self->opened_at_forks == recorder->forks) {
        /* A tap that came after the last row did match, and its masks hold. */
        int fault = tl_path_ready(self);
        write_counts(self);
        if (self->profiling)
            close_profiling(self, fault);
        atomic_store(&self->tail.header->closed, 1);
        /* After a failure the shipper stores the rows of every pass, and removes their files. */
        if (self->tail.file && !atomic_load(&recorder->control->keep_last_rows))
            tl_tail_pool_put(&recorder->tail_pool, &self->tail);
    }
    LIST_REMOVE(self, siblings);
    recorder->open_paths--;
    free_path(self);
}

void tapline_path_close(tapline_path *path)
{
    TL_KEEP_ERRNO;
    if (!path)
        return;
    tl_recorder *recorder = path->shape.recorder;
    TL_HOLD_LOCK(recorder);
    close_path(path);
}

void tl_path_close_all(tapline_task *task)
{
    for (tapline_path *path = LIST_FIRST(&task->paths), *next; path; path = next) {
        next = LIST_NEXT(path, siblings);
        close_path(path);
    }
}

void tl_path_note_gap(tapline_path *self, const char *reason)
{
    if (!self)
        return;
    TL_HOLD_LOCK(self->shape.recorder);
    (void)tl_path_ready(self);
    for (size_t i = 0; i < self->capture_count; i++)
        if (self->captures[i].key) /* a copy fails, so that the tap goes on with later rows */
            tl_capture_fail(&(tl_capture){self->captures[i].key}, &self->shape, reason);
}

void tl_path_note_done(tapline_path *self, tl_path_end end)
{
    if (!self)
        return;
    tl_recorder *recorder = self->shape.recorder;
    TL_HOLD_LOCK(recorder);
    Tapline__Path route = self->route;
    route.source_done = end == TL_AT_SOURCE;
    route.destination_done = end == TL_AT_DESTINATION;
    (void)tl_recorder_write(recorder, TL_PRIORITY_STRUCTURE, self->task->key,
                            &TL_RECORD(PATH, path, &route));
}

void tl_path_note_separator(tapline_path *self, char separator)
{
    if (!self || self->shape.schema.separator == separator)
        return;
    TL_HOLD_LOCK(self->shape.recorder);
    self->shape.schema.separator = separator;
    self->stale = true;
}
