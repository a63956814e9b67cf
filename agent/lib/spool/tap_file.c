#include "agent/lib/spool/tap_file.h"

#include <dirent.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "agent/lib/spool/control.h"
#include "agent/lib/spool/tail.h"
#include "proto/base/clock.h"
#include "proto/base/file.h"
#include "proto/base/id.h"
#include "proto/base/names.h"
#include "proto/wire/wire.h"

#define LEASE     (4 * TL_SECOND)
#define WITHDRAWN ".withdrawn"
#define STANDING  ".standing"

bool tl_tap_is_watched(const tl_tap_state *state)
{
    /* A lease with longer to run than any is given is from before a reboot. */
    int64_t lease_clock = atomic_load(&state->lease_clock);
    int64_t left = lease_clock - tl_clock();
    return left > 0 && left <= LEASE;
}

/* With no run, it is the file of a tap that waits. */
static tl_file_name file_of(const tl_home *home, const char *run, uint64_t key)
{
    return run ? tl_home_file(home, "runs/%s/%016" PRIx64 ".tap", run, key)
               : tl_home_file(home, "next/%016" PRIx64 ".tap", key);
}

static const char *run_of(const Tapline__AddTap *order)
{
    return order->target_case == TAPLINE__ADD_TAP__TARGET_RUN ? order->run : NULL;
}

static tl_file_name file_of_order(const tl_home *home, const Tapline__AddTap *order)
{
    if (!run_of(order) && order->tap->keep)
        return tl_home_file(home, "next/%016" PRIx64 ".tap" STANDING, order->tap->key);
    return file_of(home, run_of(order), order->tap->key);
}

/* An order may come from another host, and its run becomes the name of a folder. */
static int check_order(const Tapline__AddTap *order, tl_error *error)
{
    tl_uuid uuid;
    if (!order->tap || (run_of(order) && !tl_uuid_parse(order->run, &uuid)))
        return tl_fail(error, -EINVAL, "the order names no tap, or a run that is no UUID");
    return 0;
}

/* A run that has no control block yet will look at its folder when it begins. */
static void tell_run(const tl_home *home, const char *run)
{
    tl_mapping mapping;
    if (tl_control_open(&mapping, home, run) < 0)
        return;
    atomic_fetch_add(&((tl_control *)mapping.data)->generation, 1);
    tl_mapping_close(&mapping);
}

/* A path's writer wipes its own rows when it meets the mask, but it may be idle or gone. */
static int wipe(tl_tail *tail, const char *file, void *context)
{
    (void)file, (void)context;
    tl_tail_wipe(tail);
    return 0;
}

static int write_tap(const char *path, const Tapline__AddTap *order, bool durable, tl_error *error)
{
    tl_buffer contents = {0};
    tl_tap_state state = {.lease_clock = tl_clock() + LEASE, .stepping = order->tap->pause};
    tl_buffer_add(&contents, &state, sizeof state);
    tl_wire_pack(&order->base, &contents);
    tl_output output = {0};
    int result =
        contents.failed ? tl_fail_memory(error) : tl_output_open(&output, path, 0600, error);
    if (result == 0)
        result = tl_output_write(&output, contents.data, contents.size, error);
    output.durable = durable;
    if (result == 0)
        result = tl_output_keep(&output, error);
    tl_output_close(&output);
    tl_buffer_free(&contents);
    return result;
}

int tl_tap_file_place(const tl_home *home, const Tapline__AddTap *order, bool durable,
                      tl_error *error)
{
    const char *run = run_of(order);
    int result = check_order(order, error);
    if (result == 0)
        result = tl_home_create(home, error);
    if (result < 0)
        return result;
    tl_file_name file = file_of_order(home, order);
    if (access(file.text, F_OK) == 0)
        return 0; /* a repeated order must not start the count of rows again */
    if (!run)
        return write_tap(file.text, order, durable, error);

    tl_file_name folder = tl_control_folder(home, run);
    (void)mkdir(folder.text, 0700);
    /* A run that has begun would not outlast a power cut either. */
    bool waits = durable && !tl_control_exists(home, run);
    result = write_tap(file.text, order, waits, error);
    if (result < 0)
        return result;
    if (waits)
        (void)tl_sync_name(folder.text);
    if (order->tap->n_mask) { /* in the order that a tail moves, so that none is missed */
        tl_tail_each(folder.text, wipe, NULL);
        tl_tail_each(tl_ended_folder(home, run).text, wipe, NULL);
    }
    tell_run(home, run);
    return 0;
}

int tl_tap_file_map(tl_mapping *mapping, const tl_home *home, const char *run, uint64_t key)
{
    return tl_mapping_open(mapping, file_of(home, run, key).text, sizeof(tl_tap_state));
}

int tl_tap_file_steer(const tl_home *home, const Tapline__Steer *steer, tl_error *error)
{
    tl_uuid run;
    tl_mapping file;
    if (!tl_uuid_parse(steer->run, &run) || tl_tap_file_map(&file, home, run.text, steer->tap) < 0)
        return tl_fail(error, -ENOENT, "the viewer is no longer attached");
    /* The release goes last, so that the job goes on in the new manner. */
    tl_tap_state *state = file.data;
    atomic_store(&state->lease_clock, tl_clock() + LEASE);
    atomic_store(&state->stepping, steer->stepping);
    if (steer->release > atomic_load(&state->released))
        atomic_store(&state->released, steer->release);
    tl_mapping_close(&file);
    return 0;
}

/* A file that is gone or damaged is no `fault`. */
static tl_tap_file *read_tap(const char *path, int *fault)
{
    tl_tap_file *self = calloc(1, sizeof *self);
    int result = self ? tl_mapping_open(&self->mapping, path, sizeof *self->state) : -ENOMEM;
    if (result == 0) {
        self->state = self->mapping.data;
        tl_span packed = {(const char *)(self->state + 1),
                          self->mapping.size - sizeof *self->state};
        errno = 0;
        self->order = tl_wire_unpack(&tapline__add_tap__descriptor, packed, &self->arena);
        if (self->order && self->order->tap && self->order->target_case)
            return self;
        result = -errno;
    }
    if (tl_is_shortage(result))
        *fault = result;
    tl_tap_file_free_list(self);
    return NULL;
}

static int keep_for_masks(const tl_file_name *file)
{
    tl_file_name kept;
    snprintf(kept.text, sizeof kept.text, "%s" WITHDRAWN, file->text);
    return rename(file->text, kept.text);
}

int tl_tap_file_withdraw(const tl_home *home, const Tapline__AddTap *order, tl_error *error)
{
    if (check_order(order, error) < 0)
        return -EINVAL;
    const char *run = run_of(order);
    tl_file_name file = file_of_order(home, order);
    int fault = 0;
    tl_tap_file *placed = read_tap(file.text, &fault);
    if (fault < 0)
        return tl_fail(error, fault, "cannot read %s: %s", file.text, tl_loss_reason(fault));
    if (placed)
        atomic_store(&placed->state->lease_clock, 0); /* lets a held job go */
    bool begun = run && tl_control_exists(home, run);
    bool masks = begun && placed && placed->order->tap->n_mask;
    tl_tap_file_free_list(placed);
    if ((masks ? keep_for_masks(&file) : unlink(file.text)) < 0 && errno != ENOENT)
        return tl_fail_errno(error, "cannot remove %s", file.text);
    /* Asked again: a run that began meanwhile may have read the file. */
    if (!run || !tl_control_exists(home, run))
        (void)tl_sync_name(file.text); /* or a power cut could bring it back */
    else
        tell_run(home, run);
    return 0;
}

static tl_tap_file *list_matching(const char *folder, const char *pattern, int *fault)
{
    DIR *entries = opendir(folder);
    if (!entries) {
        *fault = tl_is_shortage(-errno) ? -errno : *fault;
        return NULL;
    }
    tl_tap_file *first = NULL;
    for (struct dirent *entry; (entry = readdir(entries));) {
        if (fnmatch(pattern, entry->d_name, 0) != 0)
            continue;
        tl_file_name path;
        snprintf(path.text, sizeof path.text, "%s/%s", folder, entry->d_name);
        tl_tap_file *file = read_tap(path.text, fault);
        if (file) {
            file->next = first;
            first = file;
        }
    }
    closedir(entries);
    return first;
}

tl_tap_file *tl_tap_file_list(const char *folder, int *fault)
{
    return list_matching(folder, "*.tap", fault);
}

tl_tap_file *tl_tap_file_list_withdrawn(const char *folder, int *fault)
{
    return list_matching(folder, "*.tap" WITHDRAWN, fault);
}

static int claim(const tl_home *home, const Tapline__AddTap *order, const char *run)
{
    tl_file_name own = file_of(home, run, order->tap->key);
    if (order->tap->keep)
        return write_tap(own.text, order, false, NULL);
    return rename(file_of_order(home, order).text, own.text) < 0 && errno != ENOENT ? tl_errno()
                                                                                    : 0;
}

int tl_tap_file_claim(const tl_home *home, const char *package, const char *run)
{
    static const char *const patterns[] = {"*.tap", "*.tap" STANDING};
    int fault = 0;
    for (size_t i = 0; i < TL_COUNT(patterns); i++) {
        tl_tap_file *waiting = list_matching(tl_home_file(home, "next").text, patterns[i], &fault);
        for (const tl_tap_file *file = waiting; file; file = file->next)
            if (tl_name_equal(file->order->package, package))
                fault = claim(home, file->order, run) ?: fault;
        tl_tap_file_free_list(waiting);
    }
    return fault;
}

const tl_tap_file *tl_tap_file_find(const tl_tap_file *file, uint64_t key)
{
    while (file && file->order->tap->key != key)
        file = file->next;
    return file;
}

void tl_tap_file_free_list(tl_tap_file *first)
{
    while (first) {
        tl_tap_file *next = first->next;
        tl_mapping_close(&first->mapping);
        tl_arena_free(&first->arena);
        free(first);
        first = next;
    }
}
