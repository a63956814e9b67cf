#include "agent/wrap/exec/watch.h"

#include <sys/param.h>

#include "proto/base/clock.h"

#define PERIOD         (100 * TL_MILLISECOND)
#define FIRST_PERIOD   (10 * TL_MILLISECOND)  /* of a pipeline, whose first stages may be brief */
#define NOTE_DELAY     (200 * TL_MILLISECOND) /* a stage may begin before bash's note is read */
#define FULL_ALLOWANCE (15 * TL_MILLISECOND)

enum {
    TIME_SHARE = 333
}; /* the allowance grows by one part in this many of the time that passes */

void tl_watch_start(tl_watch *self, tapline_task *task, pid_t job)
{
    tl_tree_open(&self->tree, task, job);
    self->looked = self->tree.now;
    self->next_look = self->looked + PERIOD;
    self->allowance = FULL_ALLOWANCE;
}

static void look(tl_watch *self)
{
    tl_tree *tree = &self->tree;
    int64_t cpu_time = tl_read_clock(CLOCK_THREAD_CPUTIME_ID);
    tl_tree_look(tree);
    int64_t elapsed = tree->now - self->looked;
    if (self->stage_count)
        tl_pipes_find_stages(tree, self->stages, self->stage_count, self->stages_began - NOTE_DELAY,
                             &self->stage_texts);
    tl_pipes_weigh(tree, elapsed);
    tl_tree_record(tree);
    tl_stall_update(&self->stall, tree);

    int64_t cost = tl_read_clock(CLOCK_THREAD_CPUTIME_ID) - cpu_time;
    self->allowance = MIN(self->allowance + elapsed / TIME_SHARE, FULL_ALLOWANCE) - cost;
    self->looked = tree->now;
    self->next_look = tree->now + MIN(PERIOD, MAX(FIRST_PERIOD, tree->now - self->stages_began));
}

void tl_watch_take_exits(tl_watch *self)
{
    if (self->tree.root)
        tl_tree_take_exits(&self->tree);
}

int tl_watch_step(tl_watch *self)
{
    if (!self->tree.root)
        return -1;
    tl_tree_take_exits(&self->tree);
    if (self->tree.now >= MAX(self->next_look, self->looked - self->allowance * TIME_SHARE))
        look(self);
    int64_t due = MAX(self->next_look, self->looked - self->allowance * TIME_SHARE);
    return (int)(MAX(0, due - self->tree.now) / TL_MILLISECOND) + 1;
}

void tl_watch_begin_stages(tl_watch *self, tl_stage_slot *slots, size_t count)
{
    self->stages = slots;
    self->stage_count = count;
    self->stages_began = tl_clock();
    self->next_look = MIN(self->next_look, self->stages_began + FIRST_PERIOD);
}

void tl_watch_end_stages(tl_watch *self)
{
    tl_watch_take_exits(self);
    for (size_t i = 0; i < self->stage_count; i++) {
        tl_stage_slot *slot = &self->stages[i];
        if (slot->process) {
            slot->ended = slot->process->ended;
            tl_tree_remove(&self->tree, slot->process);
        }
        /* Readers know the stages of one pipeline by their all having run at once. */
        slot->ended = slot->ended ? MAX(slot->ended, self->stages_began + TL_MILLISECOND) : 0;
    }
    self->stage_count = 0;
    tl_arena_free(&self->stage_texts);
}

void tl_watch_close(tl_watch *self, int job_status)
{
    if (!self->tree.task)
        return;
    tl_stall_close(&self->stall, &self->tree, job_status, self->looked);
    tl_tree_close(&self->tree);
}
