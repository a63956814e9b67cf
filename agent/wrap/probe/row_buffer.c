#include "agent/wrap/probe/row_buffer.h"

#include "agent/lib/api/routing.h"

#include <inttypes.h>

#include "agent/lib/api/picking.h"
#include "agent/lib/api/task.h"
#include "agent/lib/recorder/config.h"
#include "proto/base/names.h"
#include "proto/csv/header.h"
#include "proto/csv/parser.h"
#include "proto/csv/syntax.h"

enum { CELLS_MAX = 1 << 18 }; /* short records in a wide table are mostly NULLs, which take room */

void tl_row_buffer_log(const tl_row_buffer *self, tapline_event_type type, const char *format, ...)
{
    if (self->draft || self->sink)
        return;
    tl_buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    bool implicit = self->options->implicit;
    tl_buffer_printf(&text, "%s%s: ", implicit ? "" : "probe ", self->options->path.name);
    tl_buffer_vprintf(&text, format, arguments);
    va_end(arguments);
    /* A job that has only printed a table must not get a warning each night for that. */
    if (implicit && strstr(tl_buffer_text(&text), " --")) {
        tl_buffer_add_text(&text, " (given to a `tapline probe` at the end of the job)");
        type = TAPLINE_INFORMATION;
    }
    tapline_fire(self->task, &(tapline_event){type, tl_buffer_text(&text)});
    tl_buffer_free(&text);
}

static void add_option(tl_buffer *text, tl_span setting)
{
    tl_buffer_add_text(text, "--");
    for (size_t i = 0; i < setting.size; i++)
        tl_buffer_add_byte(text, setting.data[i] == '_' ? '-' : setting.data[i]);
    if (tl_word_is_among(setting, "header", strncmp))
        tl_buffer_add_text(text, " or --no-header");
}

void tl_row_buffer_warn(const tl_row_buffer *self, const char *lines)
{
    tl_buffer text = {0};
    for (const char *at = lines; *at; at++) {
        const char *end = *at == '`' ? strchr(at + 1, '`') : NULL;
        if (end) {
            add_option(&text, (tl_span){at + 1, (size_t)(end - at - 1)});
            at = end;
        } else if (*at != '\n') {
            tl_buffer_add_byte(&text, *at);
        } else {
            tl_row_buffer_log(self, TAPLINE_WARNING, "%s", tl_buffer_text(&text));
            tl_buffer_clear(&text);
        }
    }
    tl_buffer_free(&text);
}

static void pad(tl_column_builder *column, size_t rows)
{
    for (size_t row = column->rows; row < rows; row++)
        tl_column_builder_add_null(column);
}

const char *tl_row_buffer_add_column(tl_row_buffer *self, tl_span name)
{
    size_t rows = tl_row_buffer_rows(self);
    tapline_field field = {tl_arena_copy(&self->arena, name.data, name.size)};
    /* One field more, for the raw text. */
    if (!field.name || !tl_buffer_room(&self->fields, 2 * sizeof field) ||
        !tl_buffer_room(&self->columns, sizeof(tl_column_builder))) {
        self->count_only = true; /* cells would go under the wrong names, and so past their masks */
        tl_recorder_note_loss(self->task->recorder, -ENOMEM, 1);
        return NULL;
    }
    tl_buffer_add(&self->fields, &field, sizeof field);
    tl_buffer_add(&self->columns, &(tl_column_builder){0}, sizeof(tl_column_builder));
    self->table.columns = (tl_column_builder *)self->columns.data;
    pad(&self->table.columns[self->table.width++], rows);
    self->secret |= tl_probing_is_secret(self->path, field.name);
    return field.name;
}

void tl_row_buffer_adopt(tl_row_buffer *self, const tl_csv_dialect *dialect)
{
    for (size_t i = 0; i < dialect->schema.width; i++)
        tl_row_buffer_add_column(self, tl_span_of(dialect->schema.fields[i].name));
    self->fixed = true;
    self->padded = dialect->padded;
    if (!dialect->has_header)
        self->names = TL_NAMES_MADE_UP;
    else if (dialect->unsure_names)
        self->names = TL_NAMES_UNSURE;
    if (dialect->title_records)
        tl_row_buffer_log(self, TAPLINE_INFORMATION, TL_CSV_TITLE_NOTE, dialect->title_records);
    tl_error lines = {0};
    tl_csv_dialect_warn(dialect, "", &lines);
    tl_row_buffer_warn(self, lines.text);
}

/* ---- Masks ---- */

static const tapline_field *fields_of(const tl_row_buffer *self)
{
    return (const tapline_field *)self->fields.data;
}

static bool has_masked_column(const tl_row_buffer *self)
{
    for (size_t i = 0; i < self->table.width; i++)
        if (tl_probing_is_masked(self->path, fields_of(self)[i].name))
            return true;
    return false;
}

static bool has_column(const tl_row_buffer *self, const char *name)
{
    for (size_t i = 0; i < self->table.width; i++)
        if (tl_name_equal(fields_of(self)[i].name, name))
            return true;
    return false;
}

/* A run's mask rightly finds nothing on many paths, but one given to this probe must be misspelt.
 */
static const char *unmatched_mask(const tl_row_buffer *self)
{
    const tl_probing_options *options = &self->options->path;
    for (size_t i = 0; self->fixed && i < options->mask_count; i++)
        if (!has_column(self, options->masks[i]) && strcmp(options->masks[i], TL_EVERY_COLUMN) != 0)
            return options->masks[i];
    return NULL;
}

/* A mask on every column finds any name, and so does not show that the first line is a header. */
static void replace_names(tl_row_buffer *self)
{
    tl_schema made_up = {0};
    self->count_only |= tl_csv_header_schema(NULL, self->table.width, &self->arena, &made_up) < 0;
    for (size_t i = 0; !self->count_only && i < made_up.width; i++)
        ((tapline_field *)self->fields.data)[i].name = made_up.fields[i].name;
    self->names = TL_NAMES_MADE_UP;
    self->announced = 0;
    self->habits.form.header.len = 0;
    self->habits.changed = true;
    tl_row_buffer_log(
        self, TAPLINE_WARNING,
        "the first line is not kept as the columns' names: every column is masked, and it "
        "could be a row; say which it is with --header or --no-header");
}

static void review_masks(tl_row_buffer *self)
{
    const char *unmatched = unmatched_mask(self);
    if (self->names == TL_NAMES_UNSURE && tl_probing_is_masked(self->path, TL_EVERY_COLUMN))
        replace_names(self);
    if (self->names == TL_NAMES_NONE)
        tl_row_buffer_log(
            self, TAPLINE_WARNING,
            "rows are only counted: the path is masked, and plain lines have no columns "
            "to mask");
    else if (self->names != TL_NAMES_SURE && !has_masked_column(self))
        tl_row_buffer_log(
            self, TAPLINE_WARNING,
            "rows are only counted: the mask names none of the columns, and the input may "
            "have no header; give --header if it has, or else --no-header and a mask such "
            "as 'Column 0'");
    else if (unmatched)
        tl_row_buffer_log(self, TAPLINE_WARNING,
                          "rows are only counted: there is no column '%s' to mask; check --mask",
                          unmatched);
    else
        return;
    self->count_only = true;
}

size_t tl_row_buffer_wanted(tl_row_buffer *self)
{
    if (self->sink)
        return SIZE_MAX;
    size_t wanted = tl_picking_wanted(self->path), masks = tl_probing_masks(self->path);
    if (masks != self->masks && !self->count_only)
        review_masks(self);
    self->masks = masks;
    self->habits.tapped = wanted == SIZE_MAX;
    return self->count_only ? 0 : wanted;
}

bool tl_row_buffer_mentions_secret(tl_row_buffer *self, tl_span text)
{
    tl_buffer_clear(&self->text);
    for (size_t i = 0; i < text.size; i++)
        if (text.data[i]) /* UTF-16 with no mark has one after each letter */
            tl_buffer_add_byte(&self->text, text.data[i]);
    return tl_probing_is_secret(self->path, tl_buffer_text(&self->text)) || self->text.failed;
}

/* ---- Rows ---- */

static void announce(tl_row_buffer *self, size_t width)
{
    tapline_field *fields = (tapline_field *)tl_buffer_room(&self->fields, sizeof *fields);
    const char *name = "_raw";
    while (name && has_column(self, name))
        name = tl_arena_printf(&self->arena, "_%s", name);
    if (fields)
        *fields = (tapline_field){name};
    self->announced = width;
    if (self->sink) {
        self->sink->set_columns(self->sink, fields ? fields_of(self) : NULL, width);
        return;
    }
    (void)tapline_path_columns(self->path, fields ? fields_of(self) : NULL, width);
    tl_path_note_separator(self->path, self->separator);
}

static void count_only(tl_row_buffer *self, uint64_t rows)
{
    if (!self->sink)
        tapline_rows_skip(self->path, rows);
}

static void advance(tl_row_buffer *self, uint64_t rows)
{
    if (self->picks.size)
        self->picks_done += rows;
    else
        self->habits.position = self->position += rows;
}

/* The number in the input, from 1, of the row that is added next. */
static uint64_t next_row_number(const tl_row_buffer *self)
{
    size_t row = tl_row_buffer_rows(self), pick = self->picks_done + row;
    if (pick < self->picks.size / sizeof(uint64_t))
        return self->picks_start + ((const uint64_t *)self->picks.data)[pick] + 1;
    return self->position + row + 1;
}

void tl_row_buffer_flush(tl_row_buffer *self)
{
    size_t rows = tl_row_buffer_rows(self), width = self->table.width + self->has_raw;
    if (!self->count_only && tl_habits_tell(&self->habits, self->path) && self->sink)
        self->announced = 0; /* a sink takes the form with the columns */
    if (width != self->announced && !self->count_only)
        announce(self, width);
    if (rows == 0)
        return;
    bool unmaskable = self->raw.rows || self->nested || self->names != TL_NAMES_SURE;
    tl_buffer_clear(&self->batch);
    if (self->padded)
        self->batch.failed |= tl_csv_trim_values(&self->table) < 0;
    for (size_t i = 0; i < width; i++) {
        tl_column_builder *column = i < self->table.width ? &self->table.columns[i] : &self->raw;
        pad(column, rows);
        tl_column view = tl_column_builder_view(column);
        tapline_column cells = {view.values, view.offsets, view.validity};
        tl_buffer_add(&self->batch, &cells, sizeof cells);
        self->batch.failed |= tl_column_builder_failed(column);
    }
    if (self->batch.failed || self->count_only)
        count_only(self, rows);
    else if (self->sink)
        self->sink->add(self->sink, (tapline_column *)self->batch.data, rows, self->position);
    else
        tl_probing_rows(self->path, (tapline_column *)self->batch.data, rows,
                        unmaskable ? self->masks : SIZE_MAX);
    tl_builder_clear(&self->table);
    tl_column_builder_reset(&self->raw, TL_TEXT, 0);
    self->nested = false;
    advance(self, rows);
}

void tl_row_buffer_skip(tl_row_buffer *self, uint64_t rows)
{
    if (rows == 0)
        return;
    self->habits.skipped = true;
    tl_row_buffer_flush(self);
    count_only(self, rows);
    advance(self, rows);
}

size_t tl_row_buffer_pick(tl_row_buffer *self, uint64_t rows)
{
    if (rows == 0)
        return 0;
    tl_row_buffer_flush(self);
    self->habits.skipped = true;
    tl_picking_skip(self->path, rows, self->count_only ? NULL : &self->picks);
    self->picks_start = self->position;
    self->picks_done = 0;
    self->habits.position = self->position += rows;
    self->habits.paused = self->picks.size > 0;
    if (self->picks.size)
        tl_picking_set(self->path, true);
    return self->picks.size / sizeof(uint64_t);
}

void tl_row_buffer_end_picks(tl_row_buffer *self)
{
    tl_row_buffer_flush(self);
    tl_picking_set(self->path, false);
    tl_buffer_clear(&self->picks);
    self->habits.paused = false;
}

void tl_row_buffer_end_row(tl_row_buffer *self, size_t row)
{
    for (size_t i = 0; i < self->table.width; i++)
        pad(&self->table.columns[i], row + 1);
    if (row * self->table.width >= CELLS_MAX)
        tl_row_buffer_flush(self);
}

void tl_row_buffer_add_raw(tl_row_buffer *self, tl_span record, const char *fault)
{
    size_t row = tl_row_buffer_rows(self);
    bool withhold = self->masks || self->secret || self->count_only ||
                    self->table.width == TL_COLUMNS_MAX ||
                    (self->freeform && tl_row_buffer_mentions_secret(self, record));
    if (self->unparsed++ == 0)
        tl_row_buffer_log(self, TAPLINE_WARNING,
                          "row %" PRIu64 " could not be parsed, since it %s; %s",
                          next_row_number(self), fault,
                          withhold ? "it is only counted, as it may hold a masked value"
                                   : "it is kept as raw text, in the column _raw");
    tl_habits_see_line(&self->habits, record);
    if (withhold) {
        self->withheld++;
        tl_row_buffer_skip(self, 1);
        return;
    }
    self->has_raw = true;
    pad(&self->raw, row);
    tl_column_builder_add_text(&self->raw, record.data, record.size);
    tl_row_buffer_end_row(self, row);
}

/* Earlier rows may have such a character unescaped, so they go on under the form that they had. */
void tl_row_buffer_see_escapes(tl_row_buffer *self, tl_span written, tl_span text)
{
    unsigned escaped = tl_habits_find_escapes(&self->habits, written, text);
    if (escaped == self->habits.form.escaped)
        return;
    tl_row_buffer_flush(self);
    self->habits.form.escaped = escaped;
    self->habits.changed = true;
}

void tl_row_buffer_drop_overlong(tl_row_buffer *self, int limit)
{
    if (self->overlong++ == 0)
        tl_row_buffer_log(self, TAPLINE_WARNING,
                          "row %" PRIu64 " is over %d MiB, and is only counted",
                          next_row_number(self), limit >> 20);
    self->unparsed++;
    self->withheld++;
    tl_row_buffer_skip(self, 1);
}

void tl_row_buffer_free(tl_row_buffer *self)
{
    for (size_t i = 0; i < self->table.width; i++)
        tl_column_builder_free(&self->table.columns[i]);
    tl_habits_free(&self->habits);
    tl_column_builder_free(&self->raw);
    tl_buffer_free(&self->columns);
    tl_buffer_free(&self->fields);
    tl_buffer_free(&self->picks);
    tl_buffer_free(&self->batch);
    tl_buffer_free(&self->text);
    tl_arena_free(&self->arena);
}
