#include "agent/wrap/exec/watch/pipes.h"

/* The stage that reads what this one writes or, going upstream, that writes what it reads. */
static tl_watched *neighbour(const tl_watched *stage, bool downstream)
{
    uint64_t pipe = downstream ? stage->out : stage->in;
    for (tl_watched *each = stage->parent->children; pipe && each; each = each->next)
        if (each != stage && !each->ended && (downstream ? each->in : each->out) == pipe)
            return each;
    return NULL;
}

/* ---- Which stage holds the others up ---- */

/* A stage may be a script, one of whose commands does the reading or writing. */
static bool waits_for(const tl_watched *stage, uint64_t pipe)
{
    for (const tl_watched *each = stage; each; each = tl_tree_next(stage, each))
        if (!each->ended && !each->running && tl_wait_is_for_pipe(&each->wait, pipe))
            return true;
    return false;
}

static void weigh(tl_watched *stage, int64_t elapsed)
{
    const tl_watched *before = neighbour(stage, false), *after = neighbour(stage, true);
    stage->piped |= before || after || stage->is_stage;
    if (!stage->piped)
        return;
    bool starved = before && waits_for(stage, stage->in);
    bool blocked = after && waits_for(stage, stage->out);
    stage->relays_wait =
        (starved && waits_for(before, before->in)) || (blocked && waits_for(after, after->out));
    bool is_awaited = (before && waits_for(before, stage->in)) ||
                      (after && waits_for(after, stage->out)) || (!before && !after);
    if (is_awaited && !starved && !blocked)
        stage->held_up += elapsed;
}

void tl_pipes_weigh(tl_tree *tree, int64_t elapsed)
{
    for (tl_watched *each = tree->root; (each = tl_tree_next(tree->root, each));) {
        int64_t age = tree->now - each->began;
        if (!each->ended)
            weigh(each, elapsed < age ? elapsed : age);
    }
}

/* ---- Which process is which stage ---- */

/* How many of a process's arguments are words of a stage. A subshell has no arguments of its own,
 * and is like any compound command. */
static size_t likeness(const tl_watched *process, const tl_stage *stage, tl_arena *arena)
{
    if (process->status.forked)
        return stage->compound;
    size_t count = 0;
    const char *stop = stage->text.data + stage->text.size;
    for (const char *at = stage->text.data, *end; at < stop; at = end + (end == at)) {
        end = tl_script_word_end(at);
        const char *word = tl_script_unquote((tl_span){at, (size_t)(end - at)}, arena);
        tl_span rest = tl_buffer_span(&process->words);
        while (word && rest.size && strcmp(basename(rest.data), basename(word)) != 0)
            rest = tl_span_after(rest, strlen(rest.data) + 1);
        count += word && *word && *word != '-' && rest.size;
    }
    return count;
}

/* Returns the index of the process's stage, or `count` if that is in doubt. */
static size_t place_of(const tl_watched *process, const tl_stage_slot *slots, size_t count)
{
    size_t before = 0, after = 0;
    for (const tl_watched *each = process; before < count && (each = neighbour(each, false));)
        before++;
    for (const tl_watched *each = process; after < count && (each = neighbour(each, true));)
        after++;
    if (before + 1 + after == count)
        return before;
    tl_arena arena = {0};
    size_t place = count, best = 0;
    for (size_t i = before; i + after < count; i++) {
        size_t score = slots[i].process ? 0 : likeness(process, slots[i].stage, &arena);
        place = score > best ? i : score == best ? count : place;
        best = score > best ? score : best;
    }
    tl_arena_free(&arena);
    return place;
}

/* The stages beside it follow from the pipes. */
static void settle(tl_watched *process, tl_stage_slot *slots, size_t count, size_t place,
                   tl_arena *arena)
{
    if (!process || process->task || place >= count || slots[place].process)
        return;
    tl_span text = slots[place].stage->text;
    slots[place].process = process;
    process->task = slots[place].task;
    process->is_stage = true;
    process->stage_text = tl_arena_copy(arena, text.data, text.size);
    settle(neighbour(process, false), slots, count, place - 1, arena);
    settle(neighbour(process, true), slots, count, place + 1, arena);
}

static bool is_unplaced(const tl_watched *process, int64_t since)
{
    return !process->is_stage && !process->ended && process->began >= since &&
           (process->in || process->out);
}

void tl_pipes_find_stages(tl_tree *tree, tl_stage_slot *slots, size_t count, int64_t since,
                          tl_arena *arena)
{
    tl_watched *shell = tree->root;
    /* Until the shell waits and its children are at rest, a stage may be yet to come, or to take
     * up its pipes and its program. */
    bool all_found = !shell->running && shell->wait.kind == TL_WAIT_CHILD;
    for (tl_watched *each = shell->children; all_found && each; each = each->next)
        if (is_unplaced(each, since) &&
            !(each->status.forked && each->running && !each->status.cpu_ticks))
            settle(each, slots, count, place_of(each, slots, count), arena);
    bool any_found = false;
    for (const tl_watched *each = shell->children; each; each = each->next) {
        any_found |= each->is_stage;
        all_found &= each->is_stage || each->ended;
    }
    for (size_t i = 0; all_found && any_found && i < count; i++)
        if (!slots[i].process && !slots[i].ended)
            slots[i].ended = tree->now;
}
