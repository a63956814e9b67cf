#include "collector/answers/diff/comparison.h"

#include <math.h>
#include <stdlib.h>

static bool explains(const tl_finding *earlier, const tl_finding *later)
{
    if (later->vague)
        return !earlier->harmless;
    return strcmp(earlier->kind, later->kind) == 0 && earlier->column && later->column &&
           strcmp(earlier->column, later->column) == 0 &&
           fabs(later->size - earlier->size) <= fabs(earlier->size) / 2;
}

/* Marks the paths that lead to one, and returns the number of the first. */
static size_t mark_upstream(const tl_comparison *self, const tl_flow_path *path)
{
    const tl_flow_path *paths = self->flows[TL_AFTER].paths;
    size_t first = (size_t)(path - paths);
    for (size_t i = first + 1; i-- > first;) {
        const tl_flow_path *each = &paths[i];
        if (each != path && self->steps[i].upstream_of != path)
            continue;
        for (size_t k = 0; k < each->input_count; k++) {
            self->steps[each->inputs[k]].upstream_of = path;
            first = each->inputs[k] < first ? each->inputs[k] : first;
        }
    }
    return first;
}

static const tl_flow_path *find_cause(const tl_comparison *self, const tl_finding *finding)
{
    const tl_flow_path *path = self->pair->sides[TL_AFTER];
    if (!path || (!finding->vague && !finding->column))
        return NULL;
    const tl_finding *all = (const tl_finding *)self->findings.data;
    const tl_path_step *end = &self->steps[path - self->flows[TL_AFTER].paths];
    for (const tl_path_step *step = &self->steps[mark_upstream(self, path)]; step < end; step++)
        for (size_t i = step->first_finding; step->upstream_of == path && i < step->end_finding;
             i++)
            if (explains(&all[i], finding))
                return all[i].follows ?: all[i].path;
    return NULL;
}

void tl_comparison_find(tl_comparison *self, tl_finding finding, const char *format, ...)
{
    tl_buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    tl_buffer_vprintf(&text, format, arguments);
    va_end(arguments);
    finding.message = tl_arena_text(&self->arena, tl_buffer_text(&text));
    self->findings.failed |= text.failed || !finding.message;
    tl_buffer_free(&text);

    finding.number = tl_comparison_count(self);
    if (self->pair) {
        finding.path = self->pair->sides[TL_AFTER] ?: self->pair->sides[TL_BEFORE];
        finding.follows = finding.follows ?: find_cause(self, &finding);
        self->pair->differs |= !finding.harmless;
    }
    if (finding.column)
        self->findings.failed |= !(finding.column = tl_arena_text(&self->arena, finding.column));
    if (finding.follows)
        finding.weight /= TL_WEIGHT_FOLLOWER;
    self->summary[TL_DIFF_DIFFERS].boolean |= !finding.harmless;
    tl_buffer_add(&self->findings, &finding, sizeof finding);
}

const tl_finding *tl_comparison_found(const tl_comparison *self, const tl_flow_path *path,
                                      const char *kind)
{
    const tl_finding *all = (const tl_finding *)self->findings.data;
    const tl_path_step *step = &self->steps[path - self->flows[TL_AFTER].paths];
    for (size_t i = step->first_finding; i < step->end_finding; i++)
        if (strcmp(all[i].kind, kind) == 0)
            return &all[i];
    return NULL;
}

static int by_weight(const void *left, const void *right)
{
    const tl_finding *one = left, *other = right;
    if (one->weight != other->weight)
        return one->weight > other->weight ? -1 : 1;
    return one->number < other->number ? -1 : 1;
}

void tl_comparison_rank(tl_comparison *self)
{
    tl_table *table = &self->diff->sections[TL_DIFF_FINDINGS];
    tl_finding *all = (tl_finding *)self->findings.data;
    table->cells.failed |= self->findings.failed;
    if (!all)
        return;
    qsort(all, tl_comparison_count(self), sizeof *all, by_weight);
    for (const tl_finding *each = all; each < all + tl_comparison_count(self); each++) {
        const tl_flow_path *path = each->path ?: &(const tl_flow_path){0};
        tl_table_add(table, (tl_value[TL_FINDING_FIELDS]){
                                tl_text_value(each->kind),
                                tl_text_value(path->name.package_path),
                                tl_text_value(path->name.id_string),
                                tl_text_value(path->label),
                                tl_text_value(each->column),
                                tl_text_value(each->message),
                                tl_text_value(each->follows ? each->follows->label : NULL),
                                {.boolean = !each->harmless},
                                {.integer = lround(each->weight)},
                            });
    }
}

const char *tl_comparison_contrast(tl_comparison *self, tl_value before, tl_value after)
{
    tl_buffer text = {0}, scratch = {0};
    tl_value how = tl_contrast_explain(&before, &after, &scratch);
    tl_contrast_quote(&before, &after, false, &text);
    tl_contrast_append(&how, &text);
    const char *copy = tl_arena_text(&self->arena, tl_buffer_text(&text));
    self->findings.failed |= text.failed || scratch.failed || !copy;
    tl_buffer_free(&text);
    tl_buffer_free(&scratch);
    return copy ?: "";
}

const char *tl_comparison_side(tl_comparison *self, int side)
{
    if (tl_comparison_is_of_step(self))
        return self->pair->sides[side]->label;
    return tl_arena_printf(&self->arena, "run %lld", (long long)self->request->runs[side]) ?: "";
}
