#include "collector/answers/flow/flow.h"

#include <stdlib.h>

#include "collector/answers/runs/paths.h"

/* Paths are looked up by one of their names and their task. */
typedef struct tl_flow_key {
    const char *name, *task;
    size_t path;
} key;

typedef struct {
    const key *first, *end;
} keys;

static int compare_names(const key *one, const key *other)
{
    return strcmp(one->name, other->name) ?: strcmp(one->task, other->task);
}

static int compare_keys(const void *left, const void *right)
{
    const key *one = left, *other = right;
    return compare_names(one, other) ?: (one->path > other->path) - (one->path < other->path);
}

static const char *id_of(const tl_flow_path *path)
{
    return path->name.id_string;
}

static const char *source_of(const tl_flow_path *path)
{
    return path->name.source;
}

static const char *destination_of(const tl_flow_path *path)
{
    return path->destination;
}

/* Of the paths that have such a name. Its `first` is NULL if memory ran out. */
static keys sort_paths(tl_flow *self, const tl_flow_path *paths,
                       const char *(*name_of)(const tl_flow_path *))
{
    key *list = tl_arena_array(&self->arena, self->listed.rows + 1, sizeof *list);
    if (!list)
        return (keys){0};
    size_t count = 0;
    for (size_t i = 0; i < self->listed.rows; i++)
        if (name_of(&paths[i]))
            list[count++] = (key){name_of(&paths[i]), paths[i].name.package_path, i};
    qsort(list, count, sizeof *list, compare_keys);
    return (keys){list, list + count};
}

static const key *first_not_before(keys list, key wanted)
{
    while (list.first < list.end) {
        const key *middle = list.first + (list.end - list.first) / 2;
        if (compare_keys(middle, &wanted) < 0)
            list.first = middle + 1;
        else
            list.end = middle;
    }
    return list.first;
}

/* Those that have the path's source for their name, in its task, and are numbered under `end`. */
static keys at_source(keys list, const tl_flow_path *path, size_t end)
{
    const tl_path_name *name = &path->name;
    return (keys){first_not_before(list, (key){name->source, name->package_path, 0}),
                  first_not_before(list, (key){name->source, name->package_path, end})};
}

static int compare_edges(const void *left, const void *right)
{
    const tl_edge *one = left, *other = right;
    return (one->to > other->to) - (one->to < other->to)
               ?: (one->from > other->from) - (one->from < other->from);
}

typedef struct {
    tl_edge *first, *end;
} edges;

static edges sort_edges(edges all)
{
    qsort(all.first, (size_t)(all.end - all.first), sizeof(tl_edge), compare_edges);
    return all;
}

static edges edges_into(edges all, size_t path)
{
    for (tl_edge *end = all.end; all.first < end;) {
        tl_edge *middle = all.first + (end - all.first) / 2;
        if (middle->to < path)
            all.first = middle + 1;
        else
            end = middle;
    }
    edges found = {all.first, all.first};
    while (found.end < all.end && found.end->to == path)
        found.end++;
    return found;
}

typedef struct {
    tl_flow *flow;
    const tl_flow_path *opened;
    keys by_destination;
    edges known;
    bool *reached;
    size_t *places; /* in the flow, of the paths as they were opened */
} placing;

/* Adds a path after those that feed it. One that is reached again, round a loop, is passed over. */
static void place(const placing *self, size_t index)
{
    if (self->reached[index])
        return;
    self->reached[index] = true;
    keys inputs = at_source(self->by_destination, &self->opened[index], SIZE_MAX);
    for (const key *input = inputs.first; input < inputs.end; input++)
        place(self, input->path);
    for (edges known = edges_into(self->known, index); known.first < known.end; known.first++)
        place(self, known.first->from);
    self->places[index] = self->flow->count;
    self->flow->paths[self->flow->count++] = self->opened[index];
}

/* Renumbers the edges to match. This and the next three return false if memory runs out. */
static bool put_in_order(tl_flow *self, edges known)
{
    size_t count = self->listed.rows;
    tl_flow_path *opened = tl_arena_array(&self->arena, count + 1, sizeof *opened);
    bool *reached = tl_arena_array(&self->arena, count + 1, sizeof *reached);
    self->paths = tl_arena_array(&self->arena, count + 1, sizeof *self->paths);
    size_t *places = tl_arena_array(&self->arena, count + 1, sizeof *places);
    if (!opened || !reached || !places || !self->paths)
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
    keys by_destination = sort_paths(self, opened, destination_of);
    if (!by_destination.first)
        return false;
    placing state = {self, opened, by_destination, sort_edges(known), reached, places};
    for (size_t i = 0; i < count; i++)
        place(&state, i);
    for (tl_edge *edge = known.first; edge < known.end; edge++)
        *edge = (tl_edge){places[edge->from], places[edge->to]};
    return (self->by_id = sort_paths(self, self->paths, id_of).first);
}

/* Merges edges into a path's inputs. One that would close a circle is left out. */
static bool add_inputs(tl_flow *self, tl_flow_path *path, edges known)
{
    const size_t *routed = path->inputs, *end = routed + path->input_count;
    size_t most = path->input_count + (size_t)(known.end - known.first), count = 0;
    size_t *merged = tl_arena_array(&self->arena, most, sizeof *merged);
    if (!merged)
        return false;
    while (routed < end || known.first < known.end) {
        bool is_routed = known.first == known.end || (routed < end && *routed < known.first->from);
        size_t input = is_routed ? *routed++ : known.first++->from;
        if (&self->paths[input] < path && (count == 0 || merged[count - 1] != input))
            merged[count++] = input;
    }
    path->inputs = merged;
    path->input_count = count;
    return true;
}

/* The outputs of one component share their list of inputs. */
static bool link_paths(tl_flow *self, edges known)
{
    keys all = sort_paths(self, self->paths, destination_of);
    size_t *linked = tl_arena_array(&self->arena, self->count + 1, sizeof *linked);
    if (!all.first || !linked)
        return false;
    for (const key *each = all.first; each < all.end; each++)
        linked[each - all.first] = each->path;
    sort_edges(known);
    for (size_t i = 0; i < self->count; i++) {
        tl_flow_path *path = &self->paths[i];
        keys inputs = at_source(all, path, i);
        path->inputs = linked + (inputs.first - all.first);
        path->input_count = (size_t)(inputs.end - inputs.first);
        edges more = edges_into(known, i);
        if (more.first < more.end && !add_inputs(self, path, more))
            return false;
    }
    return true;
}

static bool label_paths(tl_flow *self)
{
    keys all = sort_paths(self, self->paths, source_of);
    for (size_t i = 0; all.first && i < self->count; i++) {
        tl_flow_path *path = &self->paths[i];
        keys own = at_source(all, path, SIZE_MAX);
        const char *source = path->name.source, *task = strrchr(path->name.package_path, '\\');
        bool has_namesakes = (own.first > all.first && strcmp(own.first[-1].name, source) == 0) ||
                             (own.end < all.end && strcmp(own.end->name, source) == 0);
        const key *next = at_source(all, path, i + 1).end;
        path->first_output = &self->paths[own.first->path];
        path->next_output = next < own.end ? &self->paths[next->path] : NULL;
        path->label = own.end - own.first > 1 ? path->name.id_string : source;
        if (has_namesakes && task &&
            !(path->label = tl_arena_printf(&self->arena, "%s in %s", path->label, task + 1)))
            return false;
    }
    return all.first;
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
    tl_buffer list = {0};
    tl_edges_read(store, run, &self->listed, &list);
    tl_edge *first = list.size ? (tl_edge *)list.data : &(tl_edge){0};
    edges known = {first, first + list.size / sizeof *first};
    bool whole =
        !list.failed && put_in_order(self, known) && link_paths(self, known) && label_paths(self);
    tl_buffer_free(&list);
    return tl_store_check(store, error) ?: whole ? 0 : tl_fail_memory(error);
}

const tl_flow_path *tl_flow_find(const tl_flow *self, const tl_path_name *name)
{
    keys all = {self->by_id, self->by_id + self->count};
    key wanted = {name->id_string, name->package_path};
    const key *found = first_not_before(all, wanted);
    return found < all.end && compare_names(found, &wanted) == 0 ? &self->paths[found->path] : NULL;
}

void tl_flow_free(tl_flow *self)
{
    tl_table_free(&self->listed);
    tl_arena_free(&self->arena);
}

int tl_flows_check_overrides(const tl_flow *flows, size_t count, const tl_overrides *overrides,
                             tl_error *error)
{
    if (overrides->count == 0)
        return 0;
    tl_buffer fields = {0};
    for (const tl_flow *flow = flows; flow < flows + count; flow++)
        for (size_t i = 0; i < flow->listed.rows; i++)
            for (tl_span list = tl_table_row(&flow->listed, i)[TL_PATH_COLUMNS].text, name;
                 tl_list_next(&list, &name);)
                tl_buffer_add(&fields, &(tl_field){name.data}, sizeof(tl_field));
    tl_schema all = {(const tl_field *)fields.data, fields.size / sizeof(tl_field)};
    int result =
        fields.failed ? tl_fail_memory(error) : tl_overrides_check(overrides, &all, 1, error);
    tl_buffer_free(&fields);
    return result;
}
