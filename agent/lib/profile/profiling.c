#include "agent/lib/profile/profiling.h"

#include <stdlib.h>
#include <sys/param.h>

#include "agent/lib/profile/example_rows.h"
#include "agent/lib/recorder/config.h"
#include "agent/lib/spool/examples.h"
#include "agent/lib/tap/masks.h"
#include "agent/lib/tap/projection.h"
#include "proto/profile/sample.h"

#define SHORTEST_INTERVAL TL_SECOND
#define LONGEST_INTERVAL  (60 * TL_SECOND)

enum {
    FIRST_CHECKPOINT_ROWS = 10,
    TIME_SHARE = 500, /* later checkpoints, of all paths together, take one part in this many */

    /* Once a process's samples take this much, each is cut down, and a loop's is not kept. */
    POOL_BYTES = 64 << 20,
    CROWDED_SAMPLE_BYTES = 64 << 10,
    COLUMN_BYTES = 512, /* about what a column takes with no rows */
};

struct tl_profiling_pool {
    tl_hash_table by_name; /* for each path that was ever opened, its tl_profiling or NULL */
    size_t bytes;
    int64_t next_clock; /* before which no path may have a later checkpoint */
    uint32_t forks;     /* the recorder's, when these were opened */
};

static uint64_t rows_of(const tl_profiling *self)
{
    return self->sample.offered + self->sample.missed;
}

/* ---- Spooling a profile ---- */

/* The sample as it may be recorded. Its fields and masks lie in the shape's arena. */
static int show_sample(tl_profiling *self, tl_shape *shape, tl_projection_scratch *scratch,
                       tl_batch *batch)
{
    size_t width = shape->schema.width;
    tl_field *fields = tl_arena_array(shape->arena, width, sizeof *fields);
    bool *masked = tl_arena_array(shape->arena, width, sizeof *masked);
    if (!fields || !masked || self->masks.failed ||
        tl_even_sample_view(&self->sample, shape->arena, batch) < 0)
        return -ENOMEM;
    for (size_t i = 0; i < width; i++)
        masked[i] = tl_masks_cover(&self->masks, shape->schema.fields[i].name);
    shape->masked = masked;

    tl_projection projection;
    tl_slice rows = {*batch, 0, batch->rows};
    if (tl_projection_bind(&projection, shape, NULL, 0, NULL) < 0 ||
        tl_projection_show(&projection, &self->recorder->secrets, &rows, scratch) < 0)
        return -ENOMEM;
    *batch = (tl_batch){rows.batch.columns, width, rows.count};
    for (size_t i = 0; i < width; i++) {
        const char *name = shape->schema.fields[i].name;
        fields[i] = (tl_field){tl_recorder_clean_name(self->recorder, name, shape->arena),
                               batch->columns[i].type, batch->columns[i].scale};
        masked[i] = projection.columns[i].masked;
        if (!fields[i].name)
            return -ENOMEM;
    }
    shape->schema.fields = fields;
    return 0;
}

/* They are a help and no part of the record, so a run does without them if they cannot be kept. */
static void spool_examples(tl_profiling *self, const tl_sampled_rows *shown,
                           const tl_examples *examples, tl_arena *arena)
{
    const char *folder = self->recorder->folder.text;
    Tapline__Examples *message = self->with_examples && examples->count && !self->recorder->off
                                     ? tl_example_rows(&self->sample, shown, examples, arena)
                                     : NULL;
    if (message)
        message->path = self->path;
    else if (self->has_examples)
        tl_examples_file_remove(folder, self->path);
    self->has_examples = message && tl_examples_file_write(folder, message) == 0;
}

static tl_profile *make_profile(tl_profiling *self, tl_arena *arena)
{
    tl_shape shape = {self->recorder, .schema = tl_even_sample_schema(&self->sample),
                      .arena = arena};
    tl_projection_scratch scratch = {0};
    tl_sampled_rows rows = {&shape.schema, .separator = self->separator, .rows = rows_of(self)};
    tl_examples examples = {0};
    tl_profile *profile = NULL;
    if (show_sample(self, &shape, &scratch, &rows.batch) == 0) {
        rows.masked = shape.masked;
        profile = tl_profile_of_sample(&rows, arena, &examples);
    }
    spool_examples(self, &rows, profile ? &examples : &(tl_examples){0}, arena);
    tl_projection_scratch_free(&scratch);
    return profile;
}

static bool is_up_to_date(const tl_profiling *self)
{
    return self->packed.size && self->rows == rows_of(self) && !self->outdated;
}

static void spool_profile(tl_profiling *self, bool last)
{
    tl_arena arena = {0};
    tl_profile *profile =
        is_up_to_date(self)
            ? tl_wire_unpack(&tapline__profile__descriptor, tl_buffer_span(&self->packed), &arena)
            : make_profile(self, &arena);
    tl_buffer_clear(&self->packed);
    self->rows = rows_of(self);
    self->outdated = false;
    if (profile) {
        profile->path = self->path;
        profile->last = last;
        (void)tl_recorder_write(self->recorder, TL_PRIORITY_EVENT, 0,
                                &TL_RECORD(PROFILE, profile, profile));
        if (!last)
            tl_wire_pack(&profile->base, &self->packed);
    } else {
        tl_recorder_note_loss(self->recorder, -ENOMEM, 1);
    }
    tl_arena_free(&arena);
}

static void count_bytes(tl_profiling *self)
{
    struct tl_profiling_pool *pool = self->recorder->profiling_pool;
    pool->bytes -= self->bytes;
    self->bytes = tl_even_sample_bytes(&self->sample) +
                  tl_even_sample_schema(&self->sample).width * COLUMN_BYTES;
    pool->bytes += self->bytes;
    if (pool->bytes > POOL_BYTES)
        self->sample.most_bytes = CROWDED_SAMPLE_BYTES;
}

void tl_profiling_checkpoint(tl_profiling *self)
{
    count_bytes(self);
    struct tl_profiling_pool *pool = self->recorder->profiling_pool;
    int64_t clock = tl_recorder_clock(self->recorder);
    bool first = !self->rows && !self->streaming && rows_of(self) >= FIRST_CHECKPOINT_ROWS;
    if (!first && clock < MAX(self->next_clock, pool->next_clock))
        return;
    spool_profile(self, false);
    if (!first)
        pool->next_clock = clock + TIME_SHARE * (tl_clock() - clock);
    self->next_clock =
        clock + MIN(MAX(clock - self->first_clock, SHORTEST_INTERVAL), LONGEST_INTERVAL);
}

/* ---- Masks ---- */

static void apply_new_masks(tl_profiling *self)
{
    if (self->unmaskable)
        tl_even_sample_clear(&self->sample);
    self->unmaskable = false;
    self->outdated = true;
    if (self->rows)
        spool_profile(self, false);
}

void tl_profiling_mask(tl_profiling *self, const tl_buffer *masks)
{
    if (tl_masks_add_all(&self->masks, masks))
        apply_new_masks(self);
}

/* ---- Opening and closing ---- */

static void discard(tl_profiling *self)
{
    self->recorder->profiling_pool->bytes -= self->bytes;
    tl_even_sample_clear(&self->sample);
    tl_buffer_free(&self->masks);
    tl_buffer_free(&self->packed);
    free(self);
}

void tl_profiling_finish_all(tl_recorder *recorder)
{
    struct tl_profiling_pool *pool = recorder->profiling_pool;
    if (!pool)
        return;
    /* A tap that cannot be read could have a mask. */
    bool spool = pool->forks == recorder->forks && tl_recorder_load_taps(recorder) == 0;
    for (size_t i = 0; i < pool->by_name.count; i++) {
        tl_profiling *self = ((tl_profiling **)pool->by_name.values.data)[i];
        if (!self)
            continue;
        if (spool && tl_masks_add_of_taps(&self->masks, recorder))
            apply_new_masks(self);
        if (spool)
            spool_profile(self, true);
        discard(self);
    }
    tl_hash_table_free(&pool->by_name);
    free(pool);
    recorder->profiling_pool = NULL;
}

static struct tl_profiling_pool *pool_of(tl_recorder *recorder)
{
    if (recorder->profiling_pool && recorder->profiling_pool->forks != recorder->forks)
        tl_profiling_finish_all(recorder);
    if (!recorder->profiling_pool &&
        (recorder->profiling_pool = malloc(sizeof *recorder->profiling_pool)))
        *recorder->profiling_pool =
            (struct tl_profiling_pool){{sizeof(tl_profiling *)}, .forks = recorder->forks};
    return recorder->profiling_pool;
}

tl_profiling *tl_profiling_open(tl_recorder *recorder, uint64_t name, uint64_t path)
{
    if (recorder->off || recorder->control->no_profiles || tl_config_environment_has_no_profiles())
        return NULL;
    struct tl_profiling_pool *pool = pool_of(recorder);
    size_t known = pool ? pool->by_name.count : 0;
    tl_profiling **place =
        pool ? tl_hash_table_put(&pool->by_name, (tl_span){(char *)&name, sizeof name}) : NULL;
    if (place && !*place && (*place = malloc(sizeof **place))) {
        int64_t clock = tl_recorder_clock(recorder);
        **place = (tl_profiling){{TL_SAMPLE_BYTES},
                                 .recorder = recorder,
                                 .name = name,
                                 .path = path,
                                 .in_loop = pool->by_name.count == known,
                                 .first_clock = clock,
                                 .next_clock = clock + SHORTEST_INTERVAL};
    }
    if (!place || !*place) {
        tl_recorder_note_loss(recorder, -ENOMEM, 1);
        return NULL;
    }
    (*place)->openings++;
    return *place;
}

void tl_profiling_close(tl_profiling *self)
{
    struct tl_profiling_pool *pool = self->recorder->profiling_pool;
    count_bytes(self);
    if (--self->openings || (self->in_loop && pool->bytes <= POOL_BYTES))
        return;
    spool_profile(self, true);
    tl_profiling **place =
        tl_hash_table_get(&pool->by_name, (tl_span){(char *)&self->name, sizeof self->name});
    *place = NULL;
    discard(self);
}
