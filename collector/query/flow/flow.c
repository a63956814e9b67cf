#include "collector/query/flow/flow.h"

#include "collector/query/paths.h"

static bool share_task(const tl_flow_path *one, const tl_flow_path *other)
{
    return strcmp(one->name.package_path, other->name.package_path) == 0;
}

bool tl_flow_are_siblings(const tl_flow_path *one, const tl_flow_path *other)
{
    return one != other && strcmp(one->name.source, other->name.source) == 0 &&
           share_task(one, other);
}

static bool feeds(const tl_flow_path *from, const tl_flow_path *to)
{
    return from->destination && strcmp(from->destination, to->name.source) == 0 &&
           share_task(from, to);
}

/* Adds a path after those that feed it. One that is reached again, round a loop, is passed over. */
static void place(tl_flow *self, const tl_flow_path *opened, bool *reached, size_t index)
{
    if (reached[index])
        return;
    reached[index] = true;
    for (size_t i = 0; i < self->listed.rows; i++)
        if (!reached[i] && feeds(&opened[i], &opened[index]))
            place(self, opened, reached, i);
    self->paths[self->count++] = opened[index];
}

static const char *label_of(tl_flow *self, const tl_flow_path *path)
{
    bool siblings = false, namesakes = false;
    for (const tl_flow_path *other = self->paths; other < self->paths + self->count; other++) {
        siblings |= tl_flow_are_siblings(path, other);
        namesakes |= strcmp(path->name.source, other->name.source) == 0 && !share_task(path, other);
    }
    const char *name = siblings ? path->name.id_string : path->name.source;
    const char *task = strrchr(path->name.package_path, '\\');
    return namesakes && task ? tl_arena_printf(&self->arena, "%s in %s", name, task + 1) : name;
}

/* `loose` lists the earlier paths that are outside any graph. Returns false if out of memory. */
static bool link_path(tl_flow *self, size_t index, size_t *loose, size_t *loose_count)
{
    tl_flow_path *path = &self->paths[index];
    size_t count = 0;
    for (size_t i = 0; i < index; i++)
        count += feeds(&self->paths[i], path);
    size_t *inputs = tl_arena_array(&self->arena, count + 1, sizeof *inputs);
    for (size_t i = 0; inputs && i < index; i++)
        if (feeds(&self->paths[i], path))
            inputs[path->input_count++] = i;
    path->inputs = inputs;
    if (count == 0 && !path->destination) {
        path->inputs = loose;
        path->input_count = *loose_count;
        loose[(*loose_count)++] = index;
    }
    path->label = label_of(self, path);
    return inputs && path->label;
}

static bool arrange(tl_flow *self)
{
    size_t count = self->listed.rows, loose_count = 0;
    tl_flow_path *opened = tl_arena_array(&self->arena, count + 1, sizeof *opened);
    bool *reached = tl_arena_array(&self->arena, count + 1, sizeof *reached);
    size_t *loose = tl_arena_array(&self->arena, count + 1, sizeof *loose);
    self->paths = tl_arena_array(&self->arena, count + 1, sizeof *self->paths);
    if (!opened || !reached || !loose || !self->paths)
        return false;
    for (size_t i = 0; i < count; i++) {
        const tl_value *row = tl_table_row(&self->listed, i);
        tl_span destination = row[TL_PATH_DESTINATION].text;
        opened[i] = (tl_flow_path){
            .name = tl_path_name_of(row),
            .destination = destination.size ? destination.data : NULL,
            .rows = row[TL_PATH_ROWS].integer,
            .last_rows = row[TL_PATH_LAST_ROWS].integer,
        };
    }
    for (size_t i = 0; i < count; i++)
        place(self, opened, reached, i);
    for (size_t i = 0; i < count; i++)
        if (!link_path(self, i, loose, &loose_count))
            return false;
    return true;
}

int tl_flow_read(tl_flow *self, tl_store *store, int64_t run, tl_error *error)
{
    *self = (tl_flow){.run = run, .listed = {&tl_path_schema}};
    tl_paths_read(store, run, TL_FLOW_PATHS_MAX + 1, &self->listed);
    int result = tl_table_check(&self->listed, store, error);
    if (result < 0)
        return result;
    if (self->listed.rows > TL_FLOW_PATHS_MAX)
        return tl_fail(error, -E2BIG,
                       "run %lld has more than %d paths, which is too many to follow; "
                       "`tapline sql` can query them",
                       (long long)run, TL_FLOW_PATHS_MAX);
    return arrange(self) ? 0 : tl_fail_memory(error);
}

const tl_flow_path *tl_flow_find(const tl_flow *self, const tl_path_name *name)
{
    for (const tl_flow_path *path = self->paths; path < self->paths + self->count; path++)
        if (strcmp(path->name.id_string, name->id_string) == 0 &&
            strcmp(path->name.package_path, name->package_path) == 0)
            return path;
    return NULL;
}

void tl_flow_free(tl_flow *self)
{
    tl_table_free(&self->listed);
    tl_arena_free(&self->arena);
}
