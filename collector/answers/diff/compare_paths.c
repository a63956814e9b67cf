/* Findings about a pair of paths that need no tap: their row counts and their columns. */
#include <math.h>

#include "collector/answers/diff/comparison.h"
#include "collector/answers/runs/paths.h"

/* The rows that went into a step, through one input or through all. */
typedef struct {
    double before, after;
    const tl_flow_path *path;
} intake;

/* A step that passes on fewer than this share of its rows, such as an aggregate, is not expected to
 * keep in proportion. */
#define PROPORTIONAL 0.5

static bool accounts_for(intake in, double before, double after)
{
    if (in.before == in.after)
        return false;
    if (after - before == in.after - in.before || in.before == 0)
        return true;
    double expected = before * in.after / in.before;
    if (before == in.before)
        return false;
    double chance = 3 * sqrt(fmin(expected, fabs(in.after - expected))) + expected / 100;
    if (before < PROPORTIONAL * in.before)
        return after >= fmin(before, expected) - chance &&
               after <= fmax(before, expected) + chance && (after > 0 || expected < 1);
    return fabs(after - expected) <= chance;
}

static double distance(double one, double other)
{
    return fabs(log((one + 1) / (other + 1)));
}

/* Returns the input whose change accounts for the path's. If none does, `nearest` gets the one that
 * the path's count used to be nearest to. */
static const tl_flow_path *examine_inputs(const tl_comparison *self, intake *nearest)
{
    const tl_flow_path *path = self->pair->sides[TL_AFTER];
    double before = (double)self->pair->sides[TL_BEFORE]->rows, after = (double)path->rows;
    intake all = {0};
    for (size_t i = path->input_count; i-- > 0;) {
        const tl_flow_path *input = &self->flows[TL_AFTER].paths[path->inputs[i]];
        const tl_flow_path *was = self->steps[path->inputs[i]].earlier;
        intake one = {was ? (double)was->rows : 0, (double)input->rows, input};
        if (one.before < 0 || one.after < 0)
            continue;
        all = (intake){all.before + one.before, all.after + one.after,
                       one.before != one.after ? input : all.path};
        if (!nearest->path || distance(one.before, before) < distance(nearest->before, before))
            *nearest = one;
    }
    if (nearest->path && accounts_for(*nearest, before, after))
        return nearest->path;
    return all.before == before && all.after == after ? all.path : NULL;
}

static void describe_change(double expected, double rows, tl_buffer *text)
{
    if (rows == 0 || expected == 0)
        tl_buffer_add_text(text, rows == 0 ? "no rows" : "rows where there were none");
    else if (rows >= 2 * expected)
        tl_buffer_printf(text, "%.10g times the rows", round(rows / expected * 10) / 10);
    else
        tl_buffer_printf(text, "%s %s rows", tl_share_words(fabs(rows / expected - 1)).text,
                         rows < expected ? "fewer" : "more");
}

static double weigh(bool of_source, double expected, double rows)
{
    double degree = expected > 0 ? fmin(fabs(rows / expected - 1), 1) : 1;
    if (of_source)
        return TL_WEIGHT_SOURCE_ROWS + 2 * TL_WEIGHT_DEGREE * degree;
    return degree < 0.01 ? TL_WEIGHT_FEW : TL_WEIGHT_STEP_ROWS + TL_WEIGHT_DEGREE * degree;
}

void tl_compare_counts(tl_comparison *self)
{
    const tl_flow_path *const *sides = self->pair->sides;
    double before = (double)sides[TL_BEFORE]->rows, after = (double)sides[TL_AFTER]->rows;
    if (before < 0 || after < 0) /* unknown */
        return;
    bool of_step = tl_comparison_is_of_step(self);
    intake in = {0};
    const tl_flow_path *cause = of_step ? NULL : examine_inputs(self, &in);
    bool scaled = !cause && in.before != in.after && in.before > 0 && in.after > 0;
    /* A step that used to pass on every row has changed if it stays put while its input grows. */
    if (before == after && !(scaled && before == in.before))
        return;

    double expected = scaled ? before * in.after / in.before : before;
    tl_buffer text = {0};
    describe_change(expected, after, &text);
    tl_buffer_printf(&text, "%s: %s → %s", scaled ? " for its input" : "",
                     tl_count_words(sides[TL_BEFORE]->rows).text,
                     tl_count_words(sides[TL_AFTER]->rows).text);
    if (in.path && !cause && in.before == in.after)
        tl_buffer_printf(&text, ", while %s still gave %s", in.path->label,
                         tl_count_words(in.path->rows).text);
    else if (in.path && !cause)
        tl_buffer_printf(&text, ", while %s went %s → %s", in.path->label,
                         tl_count_words((uint64_t)in.before).text,
                         tl_count_words(in.path->rows).text);
    const tl_finding *earlier = cause ? tl_comparison_found(self, cause, "rows") : NULL;
    tl_finding finding = {"rows", .weight = weigh(!in.path && !of_step, expected, after),
                          .follows = earlier && earlier->follows ? earlier->follows : cause};
    tl_comparison_find(self, finding, "%s", tl_buffer_text(&text));
    self->findings.failed |= text.failed;
    tl_buffer_free(&text);
}

static bool is_json(const tl_field *field)
{
    return field->type == TL_TEXT && field->scale >= TL_JSON_STRINGS_SCALE;
}

/* Text that did not come as JSON, or came before JSON's types were kept, may have been either. */
static bool changed_type(const tl_field *before, const tl_field *after)
{
    if (before->type == TL_TEXT && after->type == TL_TEXT && is_json(before) != is_json(after))
        return false;
    return !tl_fields_share_type(before, after);
}

static const char *type_of(tl_comparison *self, const tl_field *field)
{
    if (is_json(field))
        return field->scale == TL_JSON_STRINGS_SCALE ? "JSON strings" : "JSON values";
    const char *name = tl_type_name(field->type);
    return field->scale ? tl_arena_printf(&self->arena, "%s(%d)", name, field->scale) ?: name
                        : name;
}

static void compare_fields(tl_comparison *self, const tl_field *before, const tl_field *after)
{
    if (!before)
        tl_comparison_find(self, (tl_finding){"column_added", after->name, TL_WEIGHT_NEW_COLUMN},
                           "%s is a new column, of type %s", after->name, type_of(self, after));
    if (before && changed_type(before, after))
        tl_comparison_find(self, (tl_finding){"column_type", after->name, TL_WEIGHT_SCHEMA},
                           "%s changed type: %s → %s", after->name, type_of(self, before),
                           type_of(self, after));
    if (before && strcmp(before->name, after->name) != 0)
        tl_comparison_find(
            self, (tl_finding){"column_name", after->name, TL_WEIGHT_NEW_COLUMN},
            "a column is spelt differently: %s",
            tl_comparison_contrast(self, tl_text_value(before->name), tl_text_value(after->name)));
}

int tl_compare_schemas(tl_comparison *self, tl_error *error)
{
    tl_schema schemas[TL_SIDES];
    for (int side = 0; side < TL_SIDES; side++) {
        int result =
            tl_path_columns(self->store, self->request->runs[side], &self->pair->sides[side]->name,
                            &self->arena, &schemas[side], error);
        if (result < 0 || schemas[side].width == 0)
            return result;
    }
    const tl_schema *before = &schemas[TL_BEFORE], *after = &schemas[TL_AFTER];
    const int *origins = tl_schema_pair(after, before, false, &self->arena);
    const int *fates = tl_schema_pair(before, after, false, &self->arena);
    if (!origins || !fates)
        return tl_fail_memory(error);
    for (size_t i = 0; i < before->width; i++)
        if (fates[i] < 0)
            tl_comparison_find(
                self, (tl_finding){"column_removed", before->fields[i].name, TL_WEIGHT_SCHEMA},
                "the column %s is gone", before->fields[i].name);
    const tl_field *moved = NULL;
    int latest = -1;
    for (size_t i = 0; i < after->width; i++) {
        compare_fields(self, origins[i] < 0 ? NULL : &before->fields[origins[i]],
                       &after->fields[i]);
        if (origins[i] >= 0 && origins[i] < latest && !moved)
            moved = &after->fields[i];
        latest = origins[i] < 0 ? latest : origins[i];
    }
    if (moved)
        tl_comparison_find(self, (tl_finding){"column_order", moved->name, TL_WEIGHT_NEW_COLUMN},
                           "the columns are in another order: %s now comes after %s", moved->name,
                           moved[-1].name);
    return 0;
}
