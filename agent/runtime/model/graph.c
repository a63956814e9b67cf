/* Putting the tasks of a container, or the components of a flow, in order. */
#include "agent/runtime/model/model.h"

#define ORDERED SIZE_MAX

/* A link that keeps `to` waiting. Whatever could not be ordered has one. */
static const tl_edge *blocking_link(const tl_graph *self, const size_t *waits, size_t to)
{
    const tl_edge *link = self->links;
    while (link->to != to || waits[link->from] == ORDERED)
        link++;
    return link;
}

static int refuse_cycle(const tl_graph *self, const tl_element *const *elements,
                        const size_t *waits, tl_error *error)
{
    /* Going back as many times as there are elements ends on the cycle, from wherever it starts. */
    size_t start = 0;
    while (waits[start] == ORDERED)
        start++;
    for (size_t i = 0; i < self->count; i++)
        start = blocking_link(self, waits, start)->from;

    tl_error_set(error, "there is a cycle: '%s'", elements[start]->name);
    size_t at = start;
    do {
        const char *joint = at == start ? "" : ", which";
        at = blocking_link(self, waits, at)->from;
        tl_error_append(error, "%s comes after '%s'", joint, elements[at]->name);
    } while (at != start);
    return tl_at(blocking_link(self, waits, start)->place, -EINVAL, error);
}

int tl_graph_order(tl_graph *self, const tl_element *const *elements, tl_arena *arena,
                   tl_error *error)
{
    size_t *waits = tl_arena_array(arena, self->count, sizeof *waits);
    self->order = tl_arena_array(arena, self->count, sizeof *self->order);
    if (!waits || !self->order)
        return tl_fail_memory(error);
    for (size_t i = 0; i < self->link_count; i++)
        waits[self->links[i].to]++;

    for (size_t done = 0; done < self->count; done++) {
        size_t next = 0;
        while (next < self->count && waits[next])
            next++;
        if (next == self->count)
            return refuse_cycle(self, elements, waits, error);
        self->order[done] = next;
        waits[next] = ORDERED;
        for (size_t i = 0; i < self->link_count; i++)
            waits[self->links[i].to] -= self->links[i].from == next;
    }
    return 0;
}
