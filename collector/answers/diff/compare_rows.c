/* Findings about the rows that two taps kept, and notes on how far those can be compared. */
#include "collector/answers/diff/comparison.h"
#include "collector/answers/diff/sides.h"
#include "collector/answers/notes.h"
#include "collector/rows/row_source.h"

static tl_table *notes_of(tl_comparison *self)
{
    return &self->diff->sections[TL_DIFF_NOTES];
}

/* Notes name no path, so that a tap on every path makes one. The list of paths says which. */
static void note_taps(tl_comparison *self, const tl_tap_pair *taps)
{
    tl_buffer text = {0};
    for (int side = 0; side < TL_SIDES; side++) {
        text.size = 0;
        tl_kept_describe(&taps->kept[side], &text);
        if (text.size > 0)
            tl_remark(notes_of(self), "only some rows of %s are compared: tap %lld is %s",
                      tl_comparison_side(self, side), (long long)taps->kept[side].source.tap,
                      tl_buffer_text(&text));
    }
    if (!taps->alike)
        tl_remark(notes_of(self), "%s",
                  self->request->key_count
                      ? "the taps did not choose the same rows, so those added and removed may be "
                        "their doing, and are not counted as differences"
                  : self->request->show_rows
                      ? "the taps did not choose the same rows, so rows that stand side by side "
                        "may be unrelated"
                      : "taps that did not choose the same rows can only show a large change in "
                        "nulls; a sample such as --sample 5%:KEY chooses the same ones each time");
    const tl_shared_columns *columns = &taps->columns;
    for (size_t i = 0; i < columns->count; i++)
        if (columns->masked[i]) {
            self->some_columns = true;
            tl_remark(notes_of(self), "%s is masked: only whether it is NULL is compared",
                      columns->fields[TL_AFTER][i].name);
        }
    text.size = 0;
    for (int side = 0; side < TL_SIDES; side++)
        tl_row_source_note_secrets(&taps->kept[side].source, self->store, TL_ALL_COLUMNS, &text);
    tl_shared_columns_note(columns, &text);
    tl_remark_lines(notes_of(self), &text);
    tl_buffer_free(&text);
}

static int read_side(void *context, int side, tl_store *store, tl_error *error)
{
    const tl_shared_columns *shared = context;
    tl_reading reading;
    int result = 0;
    for (size_t i = 0; i < shared->count && result == 0; i++)
        if (!shared->masked[i])
            result = tl_rowset_reading(&shared->kept[side]->rowset, store, shared->columns[side][i],
                                       &reading, error);
    return result;
}

static int share_columns(tl_comparison *self, tl_tap_pair *taps, tl_error *error)
{
    tl_kept *before = &taps->kept[TL_BEFORE], *after = &taps->kept[TL_AFTER];
    tl_rowset_override(&before->rowset, &self->request->overrides);
    tl_rowset_override(&after->rowset, &self->request->overrides);
    /* A rowset remembers its readings, so both sides can work them out at once beforehand. */
    return tl_shared_columns_find(&taps->columns, before, after, &self->arena, error)
        ?: tl_on_both_sides(self->store, before->rowset.rows + after->rowset.rows, read_side, &taps->columns, error)
        ?: tl_shared_columns_read_all(&taps->columns, self->store, error);
}

/* Text that changed must be told even if its values did not, since whatever reads it may care. */
static void find_spellings(tl_comparison *self, const tl_tap_pair *taps)
{
    const tl_shared_columns *shared = &taps->columns;
    for (size_t i = 0; i < shared->count; i++) {
        const char *name = shared->fields[TL_AFTER][i].name;
        if (tl_shared_reading_is_respelled(&shared->readings[i]))
            tl_comparison_find(
                self, (tl_finding){"spelling", name, TL_WEIGHT_VALUES, .harmless = true},
                "%s has the same values, written another way; --as '%s=text' compares the text",
                name, name);
    }
}

static int compare_taps(tl_comparison *self, tl_tap_pair *taps, tl_error *error)
{
    const tl_kept *before = &taps->kept[TL_BEFORE], *after = &taps->kept[TL_AFTER];
    int result = share_columns(self, taps, error);
    if (result < 0)
        return result;
    taps->alike = tl_kept_are_alike(before, after, !tl_comparison_is_of_step(self));
    self->pair->compared_by = !taps->alike              ? "profiles"
                              : tl_kept_is_whole(after) ? "rows"
                                                        : "samples";
    self->pair->tapped = true;
    self->some_columns |= before->narrowed || after->narrowed;
    note_taps(self, taps);
    for (int side = 0; side < TL_SIDES; side++)
        if (taps->kept[side].narrowed)
            tl_remark(notes_of(self), "only the columns that tap %lld chose are compared",
                      (long long)taps->kept[side].source.tap);
    const tl_diff_request *asked = self->request;
    if (asked->key_count)
        result = tl_compare_by_key(self, taps, error);
    else if (!asked->show_rows)
        result = tl_compare_profiles(self, taps, error);
    if (result == 0)
        find_spellings(self, taps);
    if (result == 0 && asked->show_rows)
        result = asked->show_rows(asked->cells, &taps->columns, error);
    return result;
}

int tl_compare_rows(tl_comparison *self, tl_error *error)
{
    tl_tap_pair taps = {0};
    int result = 0;
    for (int side = 0; side < TL_SIDES && result == 0; side++) {
        const tl_flow_path *path = self->pair->sides[side];
        int64_t run = self->request->runs[side];
        result = tl_kept_open(&taps.kept[side], self->store, run, &path->name, 0, error);
        if (result == 0 && taps.kept[side].pruned && tl_diff_needs_rows(self->request))
            result = tl_fail(error, -ENOENT,
                             "the rows of run %lld on %s were pruned, so there are none to match; "
                             "leave out --key",
                             (long long)run, path->name.id_string);
        else if (taps.kept[side].pruned)
            tl_remark(notes_of(self), "tapped rows of run %lld were pruned", (long long)run);
        if (result == 0 && tl_diff_needs_rows(self->request) && !taps.kept[side].source.tap)
            result = tl_fail(error, -ENOENT,
                             "run %lld has no tap on %s, so there are no rows to match; leave out "
                             "--key, or run it again with --tap '%s'",
                             (long long)run, path->name.id_string, path->name.id_string);
    }
    if (result == 0 && taps.kept[TL_BEFORE].source.tap && taps.kept[TL_AFTER].source.tap)
        result = compare_taps(self, &taps, error);
    else if (result == 0)
        result = tl_compare_stored_profiles(self, error);
    tl_kept_close(&taps.kept[TL_BEFORE]);
    tl_kept_close(&taps.kept[TL_AFTER]);
    return result;
}
