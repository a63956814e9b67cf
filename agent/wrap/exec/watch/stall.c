#include "agent/wrap/exec/watch/stall.h"

#include <stdio.h>
#include <sys/param.h>
#include <unistd.h>

#include "agent/wrap/exec/watch/peer.h"
#include "proto/base/clock.h"
#include "proto/wire/wire.h"

#define SHORTEST_WAIT (500 * TL_MILLISECOND)
#define LAST_MOMENTS  TL_SECOND /* a job takes a little while to end once its wait is broken */

enum { SENTENCES_MAX = 3, NAME_SIZE = 70, TIMED_OUT = 124 };

/* ---- Words ---- */

typedef struct {
    const tl_tree *tree;
    tl_buffer *out;
    tl_arena arena;
    bool lacks_peer;
} writer;

static const char *name(writer *self, int64_t pid)
{
    return tl_tree_name(self->tree, (pid_t)pid, NAME_SIZE, &self->arena);
}

static void add_peer(writer *self, const char *lead, pid_t pid)
{
    if (pid == getpid())
        tl_buffer_printf(self->out, "%s whatever reads the job's output", lead);
    else if (pid)
        tl_buffer_printf(self->out, "%s `%s` (pid %d)", lead, name(self, pid), pid);
}

static void add_target(writer *self, const tl_wait_target *target, const tl_peer *peer)
{
    const char *link = target->link.text;
    const char *verb = !*link ? "for" : target->writing ? "to write to" : "to read from";
    if (target->kind == TL_WAIT_LOCK) {
        tl_buffer_printf(self->out, "for a lock%s%s", *link ? " on " : "", link);
        add_peer(self, ", held by", peer->pid);
    } else if (target->kind == TL_WAIT_SOCKET) {
        tl_buffer_printf(self->out, "%s a socket", peer->listening ? "for a connection to" : verb);
        if (*peer->address)
            tl_buffer_printf(self->out, " %s %s", peer->listening ? "at" : "to", peer->address);
        add_peer(self, ", whose other end is", peer->pid);
    } else if (target->kind == TL_WAIT_PIPE) {
        bool is_named = *link && !tl_link_inode(link, "pipe");
        tl_buffer_printf(self->out, "%s %s%s", verb, is_named ? "the named pipe " : "a pipe",
                         is_named ? link : "");
        add_peer(self, ", whose other end is", peer->pid);
    } else {
        tl_buffer_printf(self->out, "%s the terminal", verb);
    }
}

/* An event loop also waits on pipes and sockets of its own, by which it wakes itself. Returns false
 * if there is nothing else. */
static bool describe_target(writer *self, const tl_watched *process)
{
    const tl_wait *wait = &process->wait;
    pid_t pid = (pid_t)process->status.pid;
    for (tl_wait_kind kind = wait->kind; kind >= TL_WAIT_TERMINAL; kind--)
        for (size_t i = wait->count ?: 1; i-- > 0;) {
            tl_wait_target target = wait->count ? wait->targets[i] : (tl_wait_target){wait->kind};
            tl_peer peer = target.kind == kind ? tl_peer_find(pid, &target) : (tl_peer){0};
            bool is_loop =
                kind == TL_WAIT_SOCKET ||
                (kind == TL_WAIT_PIPE && (wait->count > 1 || process->status.threads > 1));
            if (target.kind != kind || (peer.pid == pid && is_loop))
                continue;
            tl_buffer_printf(self->out, "`%s` waits ", name(self, pid));
            add_target(self, &target, &peer);
            self->lacks_peer |= !peer.pid;
            tl_buffer_add_text(self->out, wait->count > 1 ? ", among other things" : "");
            return true;
        }
    return false;
}

static void describe(writer *self, const tl_watched *process)
{
    if (describe_target(self, process))
        return;
    const tl_watched *parent = process->parent;
    bool is_awaited = parent && parent->wait.kind == TL_WAIT_CHILD;
    if (is_awaited)
        tl_buffer_printf(self->out, "`%s` waits for its child ", name(self, parent->status.pid));
    tl_wait_kind kind = process->wait.kind;
    tl_buffer_printf(self->out, "`%s`%s is %s", name(self, process->status.pid),
                     is_awaited ? ", which" : "",
                     kind == TL_WAIT_SLEEP       ? "sleeping"
                     : kind == TL_WAIT_SUSPENDED ? "suspended"
                     : kind == TL_WAIT_DEVICE    ? "blocked in the kernel, as on a disk"
                                                 : "idle");
}

/* ---- Choosing ---- */

/* Since when the job can be said to have waited for this process; now if it has not. While data
 * moves anywhere in the job, a wait for a pipe or a timer is a normal part of its work. */
static int64_t waiting_since(const tl_tree *tree, const tl_watched *process)
{
    for (const tl_watched *each = process; each; each = each->parent)
        if (each->ended)
            return tree->now;
    tl_wait_kind kind = process->wait.kind;
    if (kind <= TL_WAIT_CHILD || (kind == TL_WAIT_UNKNOWN && process->children) ||
        process->relays_wait)
        return tree->now;
    return MAX(MAX(process->quiet_since, tree->last_work),
               kind < TL_WAIT_SOCKET ? tree->last_move : 0);
}

static size_t choose(const tl_tree *tree, const tl_watched *chosen[SENTENCES_MAX])
{
    size_t count = 0;
    for (tl_wait_kind kind = TL_WAIT_LOCK; kind > TL_WAIT_CHILD; kind--)
        for (const tl_watched *each = tree->root; each; each = tl_tree_next(tree->root, each))
            if (each->wait.kind == kind && count < SENTENCES_MAX &&
                tree->now - waiting_since(tree, each) >= SHORTEST_WAIT)
                chosen[count++] = each;
    return count;
}

/* ---- Recording ---- */

static void record(tl_stall *self, const tl_tree *tree, bool is_waiting)
{
    char since[24];
    snprintf(since, sizeof since, "%lld", (long long)self->since);
    if (is_waiting || self->is_recorded) {
        tapline_detail(tree->task, TL_WAIT_DETAIL, is_waiting ? tl_buffer_text(&self->text) : NULL);
        tapline_detail(tree->task, TL_WAIT_CLOCK_DETAIL, is_waiting ? since : NULL);
    }
    self->is_recorded = is_waiting;
}

void tl_stall_update(tl_stall *self, const tl_tree *tree)
{
    const tl_watched *chosen[SENTENCES_MAX];
    size_t count = choose(tree, chosen);
    if (count == 0)
        return record(self, tree, false);
    int64_t since = waiting_since(tree, chosen[0]);
    bool is_same = self->is_recorded && since == self->since;
    self->seen = tree->now;
    /* A lock may change hands, so a wait is described again each time that its age has doubled. */
    if (is_same && tree->now - since < 2 * (self->described - since))
        return;
    tl_buffer text = {0};
    writer words = {tree, &text};
    for (size_t i = 0; i < count; i++) {
        tl_buffer_add(&text, "\n", i > 0);
        describe(&words, chosen[i]);
    }
    tl_arena_free(&words.arena);
    self->described = tree->now;
    /* A peer that can no longer be found may have just been killed along with the job. */
    if (is_same &&
        (words.lacks_peer || tl_span_equal(tl_buffer_span(&text), tl_buffer_span(&self->text))))
        return tl_buffer_free(&text);
    tl_buffer_free(&self->text);
    self->text = text;
    self->kind = chosen[0]->wait.kind;
    self->since = since;
    record(self, tree, true);
}

void tl_stall_close(tl_stall *self, const tl_tree *tree, int status, int64_t looked)
{
    /* A client gives up on a lock or a server by itself. Other waits are broken from outside. */
    bool was_broken = status >= TIMED_OUT || (status && self->kind >= TL_WAIT_SOCKET);
    record(self, tree, self->seen && was_broken && looked - self->seen <= LAST_MOMENTS);
    tl_buffer_free(&self->text);
}
