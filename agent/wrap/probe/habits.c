#include "agent/wrap/probe/habits.h"

#include "agent/lib/api/probing.h"
#include "agent/wrap/probe/line.h"
#include "proto/base/simd.h"
#include "proto/csv/header.h"
#include "proto/csv/scan.h"
#include "proto/csv/syntax.h"

enum {
    GAP_MAX = 64 << 10, /* which is also the most of a title */
    FENCE_MAX = 16,
    LEARNING_ROWS = 1000,
    EXCEPTIONS_MAX = 1000000,
    /* A batch with exceptions costs a Schema, which a run with no tap should not have many of. */
    UNTAPPED_BATCH_COST = EXCEPTIONS_MAX / 16,
};

typedef struct {
    tl_form_column form;
    unsigned known_classes;
    bool ordered, was_absent, knows_side;
    size_t narrowest;
} column;

static column *column_at(const tl_habits *self, size_t index)
{
    return (column *)self->form.columns[index];
}

void tl_habits_give_up(tl_habits *self)
{
    self->changed |= !self->form.inexact;
    self->form.inexact = true;
}

static ProtobufCBinaryData keep(tl_habits *self, tl_arena *arena, tl_span text)
{
    char *copy = tl_arena_copy(arena, text.data, text.size);
    if (!copy)
        tl_habits_give_up(self);
    return tl_wire_bytes(copy ? (tl_span){copy, text.size} : tl_span_of(""));
}

/* Returns whether the text is the habit, which the first text becomes. */
static bool agree(tl_habits *self, ProtobufCBinaryData *habit, bool *known, tl_span text)
{
    bool same = tl_span_equal(tl_wire_span(*habit), text);
    if (*known)
        return same;
    *known = true;
    if (!same)
        *habit = keep(self, &self->arena, text);
    self->changed |= !same;
    return true;
}

static tl_span between(const char *start, const char *end)
{
    return (tl_span){start, (size_t)(end - start)};
}

static const char *end_of(tl_span text)
{
    return text.data + text.size;
}

/* Gives the form as many columns as the rows have. Returns whether the row is to be seen. */
static bool prepare(tl_habits *self)
{
    if (!self->table)
        return false;
    while (self->form.n_columns < self->table->width) {
        column *added = tl_arena_take(&self->arena, sizeof *added);
        tl_buffer_add(&self->columns, &added, sizeof added);
        self->form.columns = (tl_form_column **)self->columns.data;
        if (!added || self->columns.failed)
            return false;
        *added = (column){TAPLINE__FORM__COLUMN__INIT, .narrowest = SIZE_MAX};
        if (self->form.syntax == TL_SYNTAX(DELIMITED))
            added->form.quoted = TL_CELL_WITH_QUOTE;
        self->form.n_columns++;
        self->changed = true;
    }
    return !self->paused;
}

/* ---- What lies between rows ---- */

void tl_habits_begin(tl_habits *self, const tl_builder *table, const tl_form *form, tl_span above,
                     size_t header)
{
    tl_span title = tl_span_first(above, header), names = tl_span_after(above, header);
    while (names.size && tl_csv_is_break(names.data[names.size - 1]))
        names.size--;
    self->table = table;
    self->form = *form;
    self->form.separator = keep(self, &self->arena, tl_wire_span(form->separator));
    self->form.header = keep(self, &self->arena, names);
    self->form.title_lines = (uint32_t)tl_csv_count_lines(title);
    if (title.size <= GAP_MAX)
        self->title = tl_wire_span(keep(self, &self->arena, title));
    tl_buffer_clear(&self->gap);
    tl_buffer_add(&self->gap, end_of(names), (size_t)(end_of(above) - end_of(names)));
    self->changed = true;
}

void tl_habits_enter(tl_habits *self, tl_span text)
{
    self->text = self->paused ? tl_span_of("") : text;
    self->has_quote =
        self->form.syntax == TL_SYNTAX(DELIMITED) && memchr(self->text.data, '"', self->text.size);
}

static void add_to_gap(tl_habits *self, tl_span text)
{
    if (self->gap.size + text.size <= GAP_MAX)
        tl_buffer_add(&self->gap, text.data, text.size);
    else if (!self->skipped)
        tl_habits_give_up(self);
}

void tl_habits_leave(tl_habits *self)
{
    add_to_gap(self, self->text);
    self->text = tl_span_of("");
}

/* The form is stored for every run, so it must not take in a line that could hold a value. */
static bool has_no_value(tl_span gap)
{
    while (gap.size) {
        tl_span line = tl_csv_take_line(&gap);
        bool is_mark = tl_is_row_count(line) || (tl_csv_is_fence(line) && line.size <= FENCE_MAX);
        for (size_t i = 0; !is_mark && i < line.size; i++)
            if (!line.data[i] || !strchr(" +-" TL_CSV_SEPARATORS, line.data[i]))
                return false;
    }
    return true;
}

/* Returns the gap that a row is to be written after, which is the usual one unless it had another.
 */
static tl_span take_gap(tl_habits *self, tl_span row, bool is_first)
{
    size_t offset = (uintptr_t)row.data - (uintptr_t)self->text.data;
    if (offset > self->text.size) { /* the row was put together from several lines */
        tl_habits_give_up(self);
        self->skipped = true;
        return tl_wire_span(self->form.gap);
    }
    tl_span gap = tl_span_first(self->text, offset);
    self->text = tl_span_after(self->text, offset + row.size);
    if (self->gap.size) {
        add_to_gap(self, gap);
        gap = tl_buffer_span(&self->gap);
        tl_buffer_clear(&self->gap);
    }
    bool skipped = self->skipped;
    self->skipped = false;
    if (skipped || (self->knows_gap && tl_span_equal(gap, tl_wire_span(self->form.gap))))
        return tl_wire_span(self->form.gap);
    if (gap.size > GAP_MAX || !has_no_value(gap))
        tl_habits_give_up(self);
    else if (is_first)
        agree(self, &self->form.first_gap, &(bool){false}, gap);
    else if (!agree(self, &self->form.gap, &self->knows_gap, gap))
        return gap;
    return tl_wire_span(self->form.gap);
}

static void add_exception(tl_habits *self, tl_span gap, tl_span suffix)
{
    tl_form_exception *exception =
        self->spent < EXCEPTIONS_MAX ? tl_arena_take(&self->batch_arena, sizeof *exception) : NULL;
    if (!exception || self->listed.failed) {
        tl_habits_give_up(self);
        return;
    }
    self->spent += self->exceptions.size || self->tapped ? 1 : UNTAPPED_BATCH_COST;
    ProtobufCBinaryData listed = keep(self, &self->batch_arena, tl_buffer_span(&self->listed));
    tapline__form__exception__init(exception);
    exception->position = self->position;
    exception->gap = keep(self, &self->batch_arena, gap);
    exception->suffix = keep(self, &self->batch_arena, suffix);
    exception->columns = (uint32_t *)listed.data;
    exception->n_columns = listed.len / sizeof(uint32_t);
    tl_buffer_add(&self->exceptions, &exception, sizeof exception);
    self->changed = true;
}

/* Lists the row as an exception, unless it is `usual` and so is the gap before it. */
static void see_row(tl_habits *self, tl_span row, tl_span suffix, bool usual)
{
    tl_span gap = take_gap(self, row, self->rows++ == 0);
    if (!usual || gap.data != (const char *)self->form.gap.data)
        add_exception(self, gap, suffix);
    tl_buffer_clear(&self->listed);
    self->position++;
}

void tl_habits_see_line(tl_habits *self, tl_span line)
{
    if (prepare(self))
        see_row(self, line, tl_wire_span(self->form.suffix), true);
}

static void list(tl_habits *self, size_t index)
{
    tl_buffer_add(&self->listed, &(uint32_t){(uint32_t)index}, sizeof(uint32_t));
}

/* ---- Quotes ---- */

/* Returns whether the column's habit is to write this text with quotes, or without. */
static bool see_quoting(tl_habits *self, column *own, tl_span text, bool quoted)
{
    if (self->settled && quoted && own->form.quoted == TL_CELL_ANY)
        return true;
    if (self->settled && !quoted && own->form.quoted == TL_CELL_WITH_QUOTE)
        return !memchr(text.data, '"', text.size);
    tl_cell_class class = tl_form_classify(&self->form, text);
    if (class == TL_CELL_NEEDS_QUOTES)
        return quoted;
    bool usual = quoted == ((own->form.quoted & class) != 0);
    if (self->settled || (own->known_classes & class))
        return usual;
    if (!usual) {
        /* Who quotes a word or a number is likely to quote everything. */
        unsigned alike =
            quoted && class <= TL_CELL_WORD ? TL_CELL_ANY & ~own->known_classes : class;
        own->form.quoted = quoted ? own->form.quoted | alike : own->form.quoted & ~alike;
        self->quotes_freely |= quoted;
        self->changed = true;
    }
    own->known_classes |= class;
    return true;
}

/* Takes a field and its separator off a well-formed record, and gives what is inside any quotes. */
static tl_span take_field(tl_span *rest, char separator, bool quoted)
{
    const char *start = rest->data + quoted, *at = start, *end = end_of(*rest);
    while (quoted && at < end && (*at != '"' || (at + 1 < end && at[1] == '"')))
        at += 1 + (*at == '"');
    while (!quoted && at < end && *at != separator)
        at++;
    *rest = between(end - at > quoted ? at + quoted + 1 : end, end);
    return between(start, at);
}

/* Takes off the fields before the next that has a quote, and returns how many those are. If none
 * has, it returns the number of columns. */
static size_t skip_to_quote(const tl_habits *self, tl_span *rest)
{
    const char *quote = self->has_quote ? memchr(rest->data, '"', rest->size) : NULL;
    if (!quote)
        return self->form.n_columns;
    char separator = (char)*self->form.separator.data;
    while (quote > rest->data && quote[-1] != separator)
        quote--;
    size_t count = tl_csv_count_byte(between(rest->data, quote), separator);
    *rest = between(quote, end_of(*rest));
    return count;
}

static bool see_fields(tl_habits *self, const tl_csv_row *row, tl_span rest)
{
    bool only_quotes_matter =
        self->settled && !self->quotes_freely && self->form.separator.len == 1;
    bool usual = true;
    for (size_t i = 0; i < self->form.n_columns; i++) {
        if (only_quotes_matter && (i += skip_to_quote(self, &rest)) >= self->form.n_columns)
            break;
        bool quoted = rest.size && *rest.data == '"' && !row->quotes_are_text;
        tl_span text = take_field(&rest, (char)*self->form.separator.data, quoted);
        if (self->form.separator.len > 1) {
            size_t margin = i > 0 && !quoted, size = text.size;
            bool spaced = !margin || (size && *text.data == ' ');
            text = tl_trim_blanks(text);
            if (!spaced || text.size + margin != size)
                tl_habits_give_up(self);
        }
        if (quoted)
            list(self, i);
        if (quoted || text.size)
            usual &= see_quoting(self, column_at(self, i), text, quoted);
    }
    return usual;
}

void tl_habits_see_delimited(tl_habits *self, const tl_csv_row *row)
{
    if (!prepare(self))
        return;
    tl_span fields = tl_span_first(row->record, row->record.size - row->spare);
    tl_span suffix = tl_span_after(row->record, fields.size);
    bool usual = agree(self, &self->form.suffix, &self->knows_suffix, suffix);
    bool is_null =
        self->form.n_columns == 1 && tl_span_equal(fields, tl_wire_span(self->form.null));
    if (!is_null)
        usual &= see_fields(self, row, fields);
    see_row(self, row->record, suffix, usual);
}

/* ---- Backslashes ---- */

bool tl_habits_may_escape(const tl_habits *self, tl_span written)
{
    unsigned escaped = self->form.escaped, found = escaped >= TL_ESCAPED_APOSTROPHE;
    uint8_t most = escaped & (TL_ESCAPED_NON_ASCII | TL_ESCAPED_SEPARATOR) ? 0x7f : 0xff;
    size_t at = 0;
    for (; !found && at + TL_SIMD_WIDTH <= written.size; at += TL_SIMD_WIDTH) {
        tl_simd_bytes bytes = tl_simd_load(written.data + at);
        found = tl_simd_bits((bytes < ' ') | (bytes == '\\') | (bytes > most));
    }
    for (const uint8_t *bytes = (const uint8_t *)written.data; !found && at < written.size; at++)
        found = bytes[at] < ' ' || bytes[at] == '\\' || bytes[at] > most;
    return found && !self->paused && !self->form.inexact;
}

/* How far these escapes give what was written; SIZE_MAX if they give just that. */
static size_t match(tl_habits *self, unsigned escaped, tl_span written, tl_span text)
{
    tl_buffer_clear(&self->scratch);
    tl_form_escape(&(tl_form){.syntax = self->form.syntax, .escaped = escaped}, text,
                   &self->scratch);
    tl_span made = tl_buffer_span(&self->scratch);
    if (tl_span_equal(made, written))
        return SIZE_MAX;
    size_t size = 0;
    while (size < made.size && size < written.size && made.data[size] == written.data[size])
        size++;
    return size;
}

unsigned tl_habits_find_escapes(tl_habits *self, tl_span written, tl_span text)
{
    unsigned escaped = self->form.escaped;
    size_t best = match(self, escaped, written, text);
    for (unsigned bit = 1; best != SIZE_MAX && bit <= TL_ESCAPED_DELETE;) {
        size_t size = match(self, escaped | bit, written, text);
        if (size <= best) {
            bit <<= 1;
            continue;
        }
        best = size;
        escaped |= bit;
        bit = 1; /* what follows may need a class that was passed over */
    }
    if (best == SIZE_MAX)
        return escaped;
    tl_habits_give_up(self);
    return self->form.escaped;
}

/* ---- JSON ---- */

/* A key that is new goes after the one that it followed in this line. */
static void order_new_keys(tl_habits *self, const tl_json_member *members, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        column *own = column_at(self, members[i].column);
        if (own->ordered || !tl_buffer_extend(&self->order, sizeof(uint32_t)))
            continue;
        uint32_t *order = self->form.order = (uint32_t *)self->order.data;
        size_t place = self->form.n_order++;
        for (; place && (i == 0 || order[place - 1] != members[i - 1].column); place--)
            order[place] = order[place - 1];
        order[place] = (uint32_t)members[i].column;
        own->ordered = self->changed = true;
        own->was_absent = self->rows > 0;
    }
}

/* Returns whether the habits give just these keys, in this order. */
static bool see_keys(tl_habits *self, const tl_json_member *members, size_t count)
{
    bool usual = true;
    size_t next = 0;
    for (size_t i = 0; i < self->form.n_order; i++) {
        column *own = column_at(self, self->form.order[i]);
        if (next == count || members[next].column != self->form.order[i]) {
            own->was_absent = true;
            usual &= !own->form.writes_null;
        } else if (*members[next++].value.data == 'n' && !own->form.writes_null) {
            own->form.writes_null = !own->was_absent;
            usual &= own->form.writes_null;
            self->changed |= own->form.writes_null;
        }
    }
    return usual && next == count;
}

void tl_habits_see_json(tl_habits *self, tl_span line, const tl_json_member *members, size_t count)
{
    tl_form *form = &self->form;
    if (!prepare(self))
        return;
    const char *at = count ? members->key.data : (char *)memchr(line.data, '{', line.size) + 1;
    bool exact = agree(self, &form->prefix, &self->knows_prefix, between(line.data, at));
    for (const tl_json_member *each = members; each < members + count; each++) {
        if (each > members)
            exact &=
                agree(self, &form->separator, &self->knows_separator, between(at, each->key.data));
        exact &= agree(self, &form->colon, &self->knows_colon,
                       between(end_of(each->key), each->value.data));
        at = end_of(each->value);
        list(self, each->column);
    }
    if (!exact)
        tl_habits_give_up(self);
    order_new_keys(self, members, count);
    tl_span suffix = between(at, end_of(line));
    bool usual = agree(self, &form->suffix, &self->knows_suffix, suffix);
    see_row(self, line, suffix, see_keys(self, members, count) && usual);
}

/* ---- Padded columns ---- */

void tl_habits_see_padding(tl_habits *self, size_t index, tl_span cell)
{
    if (!prepare(self))
        return;
    column *own = column_at(self, index);
    tl_span value = tl_trim_blanks(cell);
    list(self, value.size ? (size_t)(value.data - cell.data) : 0);
    if (!own->form.width) {
        size_t filled = tl_form_measure(&self->form, cell);
        if (value.size == cell.size) {
            own->narrowest = filled < own->narrowest ? filled : own->narrowest;
            return;
        }
        if (own->narrowest < filled)
            tl_habits_give_up(self);
        own->form.width = (uint32_t)filled;
        self->changed = true;
    }
    if (!own->knows_side && value.size && value.size < cell.size) {
        own->form.right = value.data > cell.data;
        own->knows_side = self->changed = true;
    }
}

static bool gives_line(tl_habits *self, const tl_form_exception *exception, tl_span line)
{
    tl_buffer_clear(&self->scratch);
    if (!self->cells.failed)
        tl_form_write_row(&self->form, NULL, (tl_value *)self->cells.data, exception,
                          &self->scratch);
    return tl_span_equal(tl_buffer_span(&self->scratch), line);
}

void tl_habits_see_padded(tl_habits *self, tl_span line)
{
    if (!prepare(self))
        return;
    tl_buffer_clear(&self->cells);
    for (size_t i = 0; i < self->form.n_columns; i++) {
        const tl_column_builder *cells = &self->table->columns[i];
        if (tl_column_builder_failed(cells))
            return;
        tl_column view = tl_column_builder_view(cells);
        tl_value value = tl_column_value(&view, cells->rows - 1);
        tl_buffer_add(&self->cells, &value, sizeof value);
    }
    tl_form_exception indents = {.suffix = self->form.suffix,
                                 .columns = (uint32_t *)self->listed.data,
                                 .n_columns = self->listed.size / sizeof(uint32_t)};
    bool usual = gives_line(self, NULL, line);
    if (!usual && !gives_line(self, &indents, line))
        tl_habits_give_up(self);
    see_row(self, line, tl_wire_span(self->form.suffix), usual);
}

/* ---- Telling the path ---- */

bool tl_habits_tell(tl_habits *self, tapline_path *path)
{
    if (!prepare(self))
        return false;
    self->settled = self->rows >= LEARNING_ROWS && self->exceptions.size == 0;
    if (!self->changed)
        return false;
    tl_form told = self->form;
    told.exceptions = (tl_form_exception **)self->exceptions.data;
    told.n_exceptions = self->exceptions.size / sizeof *told.exceptions;
    told.inexact |= self->exceptions.failed || self->order.failed;
    tl_probing_form(path, told, self->title);
    tl_buffer_clear(&self->exceptions);
    tl_arena_clear(&self->batch_arena);
    self->changed = false;
    return true;
}

void tl_habits_rewind(tl_habits *self, uint64_t position)
{
    self->position = position;
    self->tapped = true;
    self->skipped = true;
    self->settled = false;
    self->form.inexact = false;
    self->spent = 0;
    self->changed = true;
}

void tl_habits_end(tl_habits *self, tapline_path *path)
{
    tl_span ending = tl_buffer_span(&self->gap);
    if (self->skipped || tl_span_equal(ending, tl_wire_span(self->form.gap)))
        return;
    if (has_no_value(ending)) {
        self->form.ended = true;
        self->form.ending = keep(self, &self->arena, ending);
    } else {
        self->form.inexact = true;
    }
    self->changed = true;
    if (tl_habits_tell(self, path))
        tl_probing_announce(path);
}

void tl_habits_free(tl_habits *self)
{
    tl_buffer *buffers[] = {&self->gap,        &self->listed, &self->columns, &self->order,
                            &self->exceptions, &self->cells,  &self->scratch};
    for (size_t i = 0; i < TL_COUNT(buffers); i++)
        tl_buffer_free(buffers[i]);
    tl_arena_free(&self->arena);
    tl_arena_free(&self->batch_arena);
}
