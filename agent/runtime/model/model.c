#include "agent/runtime/model/model.h"

#include "proto/base/names.h"
#include <stdlib.h>

const char *const tl_handler_names[TL_HANDLER_COUNT] = {
    "OnError", "OnWarning", "OnInformation", "OnTaskFailed", "OnPreExecute", "OnPostExecute",
};

void tl_package_free(tl_package *self)
{
    if (!self)
        return;
    for (tl_package *child = self->children, *next; child; child = next) {
        next = child->sibling;
        tl_package_free(child);
    }
    tl_project_close(&self->project);
    tl_arena_free(&self->arena);
    free(self);
}

void tl_package_adopt(const tl_package *self, tl_package *child)
{
    child->sibling = self->children;
    ((tl_package *)self)->children = child;
}

const char *tl_redirection_find(tl_redirections all, const char *name, bool or_any)
{
    const char *named = NULL, *any = NULL;
    for (const tl_redirection *each = all.items; each && each < all.items + all.count; each++) {
        if (tl_name_equal(each->from, name))
            named = each->to;
        else if (or_any && strcmp(each->from, "*") == 0)
            any = each->to;
    }
    return named ?: any;
}

char *tl_arena_keep(tl_arena *arena, tl_buffer *text)
{
    char *copy = tl_arena_text(arena, tl_buffer_text(text));
    bool failed = text->failed;
    tl_buffer_free(text);
    return failed ? NULL : copy;
}

int tl_schema_keep(tl_schema *self, tl_arena *arena)
{
    tl_field *fields = tl_arena_array(arena, self->width, sizeof *fields);
    for (size_t i = 0; fields && i < self->width; i++) {
        fields[i] = self->fields[i];
        if (!(fields[i].name = tl_arena_text(arena, fields[i].name)))
            return -ENOMEM;
    }
    *self = (tl_schema){fields, self->width, self->separator};
    return fields ? 0 : -ENOMEM;
}

int tl_package_paths_append(tl_package_paths *self, tl_path_name name, tl_schema columns,
                            tl_arena *arena, tl_error *error)
{
    self->names = tl_arena_grow(arena, self->names, self->count, sizeof name);
    self->columns = tl_arena_grow(arena, self->columns, self->count, sizeof columns);
    if (!self->names || !self->columns || tl_schema_keep(&columns, arena) < 0)
        return tl_fail_memory(error);
    const char **texts[] = {&name.package_path, &name.task_guid, &name.id_string, &name.source};
    for (size_t i = 0; i < TL_COUNT(texts); i++)
        if (*texts[i] && !(*texts[i] = tl_arena_text(arena, *texts[i])))
            return tl_fail_memory(error);
    self->names[self->count] = name;
    self->columns[self->count++] = columns;
    return 0;
}

/* ---- What keeps an SSIS package from running ---- */

static bool stands(const tl_diagnostic *diagnostic, const tl_arguments *arguments)
{
    return !diagnostic->script ||
           (arguments &&
            !tl_redirection_find(arguments->scripts, diagnostic->script, !diagnostic->named));
}

int tl_package_vet(const tl_package *self, const tl_arguments *arguments, tl_buffer *report,
                   tl_error *error)
{
    const tl_diagnostic *first = NULL;
    size_t count = 0;
    for (size_t i = 0; i < self->diagnostic_count; i++) {
        const tl_diagnostic *each = &self->diagnostics[i];
        if (!stands(each, arguments))
            continue;
        if (report)
            tl_buffer_printf(report, "%s%s\n", each->minor ? "warning: " : "", each->text);
        if (!each->minor && count++ == 0)
            first = each;
    }
    if (!first)
        return 0;
    if (report)
        return tl_fail(error, -ENOTSUP,
                       "%s cannot run, for the %zu reason(s) above, and nothing was done; `tapline "
                       "paths` still lists its paths",
                       self->name, count);
    return tl_fail(error, -ENOTSUP, "%s cannot run, for %zu reason(s); the first is %s", self->name,
                   count, first->text);
}

/* ---- Putting tasks or components in order ---- */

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
