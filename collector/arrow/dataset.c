#include "collector/arrow/dataset.h"

#include <sched.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "proto/base/escape.h"
#include "proto/base/thread.h"

enum { WORKERS_MAX = 4, BATCHES_AHEAD = 4 };

void tl_arrow_batch_free(tl_arrow_batch *self)
{
    for (size_t i = 0; self->columns && i < self->width; i++)
        tl_arrow_column_free(&self->columns[i]);
    free(self->columns);
    *self = (tl_arrow_batch){0};
}

void *tl_dataset_new(size_t size)
{
    tl_dataset *self = calloc(1, size);
    if (self)
        self->references = 1;
    return self;
}

void tl_dataset_release(tl_dataset *self)
{
    if (!self || --self->references > 0)
        return;
    tl_arena_free(&self->arena);
    free(self);
}

int tl_dataset_set_fields(tl_dataset *self, tl_field *fields, size_t width, tl_error *error)
{
    for (size_t i = 0; i < width; i++) {
        tl_buffer name = {0};
        tl_escape(tl_span_of(fields[i].name), TL_ESCAPE_INVALID, &name);
        fields[i].name = tl_arena_text(&self->arena, tl_buffer_text(&name));
        tl_buffer_free(&name);
    }
    self->schema = (tl_schema){fields, width};
    return tl_fields_make_distinct(fields, width, &self->arena) < 0 ? tl_fail_memory(error) : 0;
}

static size_t count_workers(size_t jobs)
{
    cpu_set_t cores;
    int count = sched_getaffinity(0, sizeof cores, &cores) < 0 ? 1 : CPU_COUNT(&cores);
    return MIN((size_t)MIN(count, WORKERS_MAX), jobs);
}

void tl_share_work(void *(*work)(void *), void *argument, size_t jobs)
{
    pthread_t helpers[WORKERS_MAX];
    size_t started = 0, wanted = count_workers(jobs);
    while (started + 1 < wanted && tl_thread_start(&helpers[started], work, argument) == 0)
        started++;
    work(argument);
    while (started > 0)
        pthread_join(helpers[--started], NULL);
}

typedef struct {
    bool ready;
    int result;
    tl_arrow_batch rows;
    tl_error error;
} prepared_batch;

struct tl_dataset_scan {
    tl_dataset *dataset;
    bool views;
    pid_t owner; /* the process that has its threads */
    pthread_t workers[WORKERS_MAX];
    size_t worker_count;

    pthread_mutex_t lock; /* of the rest */
    pthread_cond_t changed;
    size_t begun, given;
    bool closing;
    prepared_batch ahead[BATCHES_AHEAD]; /* each at its number modulo their count */
};

static int prepare(const tl_dataset *dataset, size_t batch, tl_dataset_worker *worker,
                   tl_arrow_batch *out, tl_error *error)
{
    size_t width = dataset->schema.width;
    *out = (tl_arrow_batch){calloc(width + 1, sizeof *out->columns), width};
    return out->columns ? dataset->read(dataset, batch, worker, out, error) : tl_fail_memory(error);
}

static void *work(void *argument)
{
    tl_dataset_scan *self = argument;
    tl_dataset_worker worker = {.writer.views = self->views};
    pthread_mutex_lock(&self->lock);
    while (!self->closing && self->begun < self->dataset->batch_count) {
        if (self->begun == self->given + BATCHES_AHEAD) {
            pthread_cond_wait(&self->changed, &self->lock);
            continue;
        }
        size_t batch = self->begun++;
        prepared_batch *own = &self->ahead[batch % BATCHES_AHEAD];
        pthread_mutex_unlock(&self->lock);
        own->result = prepare(self->dataset, batch, &worker, &own->rows, &own->error);
        pthread_mutex_lock(&self->lock);
        own->ready = true;
        pthread_cond_broadcast(&self->changed);
    }
    pthread_mutex_unlock(&self->lock);
    tl_arena_free(&worker.arena);
    tl_arrow_writer_free(&worker.writer);
    return NULL;
}

tl_dataset_scan *tl_dataset_scan_open(tl_dataset *dataset, bool views)
{
    tl_dataset_scan *self = malloc(sizeof *self);
    if (!self)
        return NULL;
    dataset->references++;
    *self = (tl_dataset_scan){dataset, views, .lock = PTHREAD_MUTEX_INITIALIZER,
                              .changed = PTHREAD_COND_INITIALIZER};
    return self;
}

static int start_workers(tl_dataset_scan *self, tl_error *error)
{
    size_t wanted = count_workers(self->dataset->batch_count);
    int result = 0;
    self->owner = getpid();
    while (self->worker_count < wanted &&
           (result = tl_thread_start(&self->workers[self->worker_count], work, self)) == 0)
        self->worker_count++;
    if (result == 0 || self->worker_count)
        return 0;
    return tl_fail(error, result, "cannot start a thread: %s", strerror(-result));
}

int tl_dataset_scan_next(tl_dataset_scan *self, tl_arrow_batch *out, tl_error *error)
{
    *out = (tl_arrow_batch){0};
    int result = self->worker_count ? 0 : start_workers(self, error);
    if (self->owner != getpid())
        return tl_fail(error, -ECHILD, "this stream was begun before a fork; ask for a new one");
    pthread_mutex_lock(&self->lock);
    while (result == 0 && !out->rows && self->given < self->dataset->batch_count) {
        prepared_batch *next = &self->ahead[self->given % BATCHES_AHEAD];
        while (!next->ready)
            pthread_cond_wait(&self->changed, &self->lock);
        if (next->result < 0) {
            result = tl_fail(error, next->result, "%s", next->error.text);
            break;
        }
        tl_arrow_batch_free(out);
        *out = next->rows;
        next->rows = (tl_arrow_batch){0};
        next->ready = false;
        self->given++;
        pthread_cond_broadcast(&self->changed);
    }
    pthread_mutex_unlock(&self->lock);
    return result;
}

void tl_dataset_scan_close(tl_dataset_scan *self)
{
    /* After a fork the threads are gone, and what they were changing cannot be trusted. */
    if (!self || (self->worker_count && self->owner != getpid()))
        return;
    pthread_mutex_lock(&self->lock);
    self->closing = true;
    pthread_cond_broadcast(&self->changed);
    pthread_mutex_unlock(&self->lock);
    while (self->worker_count > 0)
        pthread_join(self->workers[--self->worker_count], NULL);
    for (size_t i = 0; i < BATCHES_AHEAD; i++)
        tl_arrow_batch_free(&self->ahead[i].rows);
    tl_dataset_release(self->dataset);
    free(self);
}
