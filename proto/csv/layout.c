#include "proto/csv/layout.h"

#include "proto/base/characters.h"
#include "proto/base/names.h"
#include "proto/csv/syntax.h"

enum { TITLE_RECORDS_MAX = 256 };

/* ---- Records ---- */

typedef struct {
    tl_span text; /* inside its qualifiers, which are still doubled */
    bool quoted;
} field;

typedef struct {
    const tl_layout_reader *reader;
    const char *at, *end;
    field *fields;  /* NULL if they are not wanted */
    bool measuring; /* the text goes on past `end` */

    /* Of the latest record. */
    tl_span record;
    size_t count;
    bool ended; /* by its own end, and not by that of the text */
    bool faulty;
    tl_csv_fault fault;
} cursor;

static inline bool is_at(const cursor *self, const char *at, tl_span mark)
{
    return mark.size && (size_t)(self->end - at) >= mark.size && *at == *mark.data &&
           (mark.size == 1 || memcmp(at, mark.data, mark.size) == 0);
}

/* The size of the row's end that stands here, or 0. */
static inline size_t row_end(const cursor *self, const char *at)
{
    tl_span mark = self->reader->layout.row_delimiter;
    if (mark.size)
        return is_at(self, at, mark) ? mark.size : 0;
    if (at == self->end || !tl_csv_is_break(*at))
        return 0;
    return *at == '\r' && at + 1 < self->end && at[1] == '\n' ? 2 : 1;
}

/* The next delimiter or end of a row, or else `limit`. */
static inline const char *find_stop(const cursor *self, const char *at, const char *limit,
                                    tl_span delimiter)
{
    const bool *stops = self->reader->stops;
    while (at < limit &&
           !(stops[(uint8_t)*at] && (is_at(self, at, delimiter) || row_end(self, at))))
        at++;
    return at;
}

static void fail_record(cursor *self, tl_csv_fault_kind kind, const char *start)
{
    self->faulty = true;
    self->fault = (tl_csv_fault){kind, .field = self->count, (size_t)(start - self->record.data)};
    self->at = find_stop(self, self->at, self->end, (tl_span){0});
}

static field take_quoted(cursor *self, tl_span delimiter)
{
    tl_span mark = self->reader->layout.qualifier;
    const char *start = self->at, *inside = start + mark.size, *close = inside;
    while ((close = memmem(close, (size_t)(self->end - close), mark.data, mark.size)) &&
           is_at(self, close + mark.size, mark))
        close += 2 * mark.size;
    self->at = close ? close + mark.size : self->end;
    if (!close ||
        (self->at < self->end && !is_at(self, self->at, delimiter) && !row_end(self, self->at))) {
        /* The fault ends with its line, unless the closing quote may be yet to come. */
        if (close || !self->measuring)
            self->at = inside;
        fail_record(self, close ? TL_CSV_STRAY_QUOTE : TL_CSV_UNCLOSED_QUOTE, start);
    }
    return (field){{inside, close ? (size_t)(close - inside) : 0}, true};
}

/* Returns whether another field follows. */
static inline bool take_field(cursor *self, field *taken)
{
    static const tl_layout_column unwanted = {.qualified = true};
    const tl_layout_reader *reader = self->reader;
    const tl_layout *layout = &reader->layout;
    int target = reader->targets ? reader->targets[self->count] : (int)self->count;
    const tl_layout_column *column = target < 0 ? &unwanted : &layout->columns[target];
    bool last = self->count + 1 == reader->width;
    const char *start = self->at, *limit = self->end;
    tl_span delimiter = {0};
    if (layout->format == TL_DELIMITED && !last)
        delimiter = column->delimiter.size ? column->delimiter : layout->separator;
    else if (layout->format == TL_FIXED_WIDTH || !last)
        limit = start + tl_characters_first((tl_span){start, (size_t)(limit - start)},
                                            (int64_t)column->width)
                            .size;
    if (layout->format == TL_DELIMITED && column->qualified &&
        is_at(self, start, layout->qualifier)) {
        *taken = take_quoted(self, delimiter);
    } else {
        self->at = find_stop(self, start, limit, delimiter);
        *taken = (field){{start, (size_t)(self->at - start)}};
    }
    if (layout->format != TL_DELIMITED)
        return !last && self->at < self->end && !row_end(self, self->at);
    bool more = !self->faulty && is_at(self, self->at, delimiter);
    self->at += more ? delimiter.size : 0;
    return more;
}

static void take_record(cursor *self)
{
    self->record.data = self->at;
    self->count = 0;
    self->faulty = false;
    for (bool more = true; more; self->count++) {
        field taken;
        more = take_field(self, &taken);
        if (self->fields)
            self->fields[self->count] = taken;
    }
    if (self->reader->layout.format == TL_FIXED_WIDTH && self->reader->lined) {
        const char *rest = self->at;
        self->at = find_stop(self, rest, self->end, (tl_span){0});
        if (tl_trim_blanks((tl_span){rest, (size_t)(self->at - rest)}).size)
            fail_record(self, TL_CSV_TOO_MANY_FIELDS, rest);
    }
    self->record.size = (size_t)(self->at - self->record.data);
    self->fault.record = self->record;
    size_t size = row_end(self, self->at);
    self->at += size;
    /* A last CR may be half of a CRLF. */
    self->ended = self->at < self->end || (size && self->at[-1] != '\r');
}

static cursor cursor_on(const tl_layout_reader *reader, tl_span text, field *fields)
{
    return (cursor){reader, text.data, text.data + text.size, fields};
}

size_t tl_layout_measure(const tl_layout_reader *self, tl_span text)
{
    cursor walk = cursor_on(self, text, NULL);
    walk.measuring = true;
    while (walk.at < walk.end) {
        take_record(&walk);
        if (!walk.ended)
            return (size_t)(walk.record.data - text.data);
    }
    return text.size;
}

tl_span tl_layout_record(const tl_layout_reader *self, tl_span text)
{
    cursor walk = cursor_on(self, text, NULL);
    take_record(&walk);
    return walk.record;
}

static bool is_empty(const cursor *self)
{
    if (self->reader->width > 1 &&
        ((self->count == 1 && !tl_trim_blanks(self->record).size) ||
         (self->count < self->reader->width && tl_csv_is_fence(self->record))))
        return true;
    for (size_t i = 0; i < self->count; i++) {
        tl_span text = self->fields[i].text;
        if (self->fields[i].quoted ||
            (self->reader->layout.format == TL_DELIMITED ? text : tl_trim_blanks(text)).size)
            return false;
    }
    return true;
}

/* ---- Rows ---- */

static void add_quoted(tl_span text, tl_span mark, tl_buffer *scratch, tl_column_builder *column)
{
    tl_buffer_clear(scratch);
    for (const char *found; (found = memmem(text.data, text.size, mark.data, mark.size));) {
        size_t size = (size_t)(found - text.data) + mark.size;
        tl_buffer_add(scratch, text.data, size);
        text = tl_span_after(text, size + mark.size);
    }
    tl_buffer_add(scratch, text.data, text.size);
    text = tl_buffer_span(scratch);
    tl_column_builder_add_text(column, text.data, text.size);
    column->values.failed |= scratch->failed;
}

static void add_row(const cursor *walk, tl_buffer *scratch, tl_builder *rows)
{
    const tl_layout_reader *self = walk->reader;
    for (size_t i = 0; i < self->width; i++) {
        if (self->targets && self->targets[i] < 0)
            continue;
        tl_column_builder *column = &rows->columns[self->targets ? (size_t)self->targets[i] : i];
        const field *cell = &walk->fields[i];
        if (i < walk->count && cell->quoted)
            add_quoted(cell->text, self->layout.qualifier, scratch, column);
        else if (i < walk->count && cell->text.size)
            tl_column_builder_add_text(column, cell->text.data, cell->text.size);
        else
            tl_column_builder_add_null(column);
    }
}

static bool is_uneven(const cursor *walk)
{
    const tl_layout *layout = &walk->reader->layout;
    const field *last = &walk->fields[walk->count - 1];
    if (layout->format != TL_DELIMITED || walk->reader->width == 1)
        return false;
    return walk->count < walk->reader->width ||
           (!last->quoted && memchr(last->text.data, *layout->separator.data, last->text.size) &&
            memmem(last->text.data, last->text.size, layout->separator.data,
                   layout->separator.size));
}

int tl_layout_parse(const tl_layout_reader *self, tl_csv_parser *parser, tl_span text,
                    tl_builder *rows)
{
    field *fields = (field *)tl_buffer_room(&parser->stops, self->width * sizeof *fields);
    if (!fields)
        return -ENOMEM;
    int result = 0;
    for (cursor walk = cursor_on(self, text, fields); result == 0 && walk.at < walk.end;) {
        take_record(&walk);
        if (walk.faulty) {
            parser->fault = walk.fault;
            if (!parser->on_fault || !parser->on_fault(parser->context, &parser->fault))
                result = -EINVAL;
        } else if (!walk.record.size || (!parser->keep_empty_rows && is_empty(&walk))) {
            parser->empty_rows += walk.record.size && !tl_csv_is_fence(walk.record);
        } else {
            if (!parser->uneven.size && is_uneven(&walk))
                parser->uneven = walk.record;
            add_row(&walk, &parser->fields.values, rows);
            tl_buffer_add(parser->starts, &(uint32_t){walk.record.data - text.data},
                          sizeof(uint32_t));
        }
    }
    tl_batch view;
    return tl_builder_view(rows, &view) < 0 || parser->starts->failed ? -ENOMEM : result;
}

/* ---- The start of a file ---- */

static void mark_stops(tl_layout_reader *self)
{
    const tl_layout *layout = &self->layout;
    memset(self->stops, 0, sizeof self->stops);
    self->stops['\r'] = self->stops['\n'] = true;
    self->stops[(uint8_t)*layout->separator.data] = true;
    if (layout->row_delimiter.size)
        self->stops[(uint8_t)*layout->row_delimiter.data] = true;
    for (size_t i = 0; i < layout->schema.width; i++)
        if (layout->columns[i].delimiter.size)
            self->stops[(uint8_t)*layout->columns[i].delimiter.data] = true;
}

/* Whether one separator stands between all its columns, so that a file may have more of them. */
static bool is_regular(const tl_layout *layout)
{
    for (size_t i = 0; i + 1 < layout->schema.width; i++)
        if (layout->columns[i].delimiter.size)
            return false;
    return layout->format == TL_DELIMITED;
}

static bool is_name(tl_span text, const char *name)
{
    text = tl_trim_blanks(text);
    return tl_name_take_start(&text, tl_trim_blanks(tl_span_of(name))) && !text.size;
}

static const char *copy_name(tl_span text, tl_arena *arena)
{
    text = tl_trim_blanks(text);
    return tl_arena_copy(arena, text.data, text.size) ?: "";
}

/* Finds the columns from `first` on among the fields from there on. Returns the first column that
 * they do not name, or else their number. If memory runs out, they name none. */
static size_t match_in_any_order(const cursor *walk, size_t first, int *targets)
{
    const tl_schema *all = &walk->reader->layout.schema;
    size_t width = all->width - first, count = walk->count - first, named = 0;
    tl_arena arena = {0};
    tl_field *names = tl_arena_array(&arena, width + count + 1, sizeof *names);
    for (size_t i = 0; names && i < width + count; i++)
        names[i].name = copy_name(i < width ? tl_span_of(all->fields[first + i].name)
                                            : walk->fields[first + i - width].text,
                                  &arena);
    const int *pairs = names ? tl_schema_pair(&(tl_schema){names, width},
                                              &(tl_schema){names + width, count}, false, &arena)
                             : NULL;
    for (; pairs && named < width && pairs[named] >= 0; named++)
        targets[first + (size_t)pairs[named]] = (int)(first + named);
    tl_arena_free(&arena);
    return first + named;
}

/* Returns the first column that the record does not name, or their number. */
static size_t match_names(const cursor *walk, bool in_order, int *targets)
{
    const tl_schema *schema = &walk->reader->layout.schema;
    size_t column = 0;
    memset(targets, -1, walk->count * sizeof *targets);
    for (; column < schema->width && column < walk->count &&
           is_name(walk->fields[column].text, schema->fields[column].name);
         column++)
        targets[column] = (int)column;
    return in_order ? column : match_in_any_order(walk, column, targets);
}

typedef struct {
    tl_layout_reader *reader;
    field *fields;
    int *unwanted, *targets;
    tl_span missing_from; /* the record that came nearest to being the header */
    size_t missing;
    tl_span found;
} header_search;

/* Takes the first record of `text` as the header, if it has every name with some separator. */
static bool try_header(header_search *self, tl_span qualifier, tl_span *text)
{
    tl_layout_reader trial = *self->reader;
    trial.layout.qualifier = qualifier;
    bool regular = is_regular(&trial.layout);
    if (regular) {
        trial.width = TL_COLUMNS_MAX;
        trial.targets = self->unwanted;
    }
    for (const char *other = regular ? TL_CSV_SEPARATORS : "";; other++) {
        cursor walk = cursor_on(&trial, *text, self->fields);
        take_record(&walk);
        size_t named = match_names(&walk, !regular, self->targets);
        if (!self->missing_from.size || named > self->missing) {
            self->missing_from = walk.record;
            self->missing = named;
        }
        if (named == trial.layout.schema.width) {
            trial.width = walk.count;
            trial.targets = self->targets;
            *self->reader = trial;
            self->found = walk.record;
            *text = tl_span_after(*text, (size_t)(walk.at - text->data));
            return true;
        }
        if (!*other)
            return false;
        trial.layout.separator = (tl_span){other, 1};
        mark_stops(&trial);
    }
}

/* A title need not follow the layout, so it is passed over a line at a time. */
static void skip_line(const tl_layout_reader *self, tl_span *text)
{
    cursor walk = cursor_on(self, *text, NULL);
    const char *end = find_stop(&walk, walk.at, walk.end, (tl_span){0});
    *text = tl_span_after(*text, (size_t)(end - walk.at) + row_end(&walk, end));
}

/* With no names to go by, a header that is short or a first row of one field is all that shows a
 * file not to be as declared. */
static int check_first_row(const tl_layout_reader *self, const cursor *walk, bool is_header,
                           tl_error *error)
{
    size_t least = is_header || self->width == 1 ? self->width : 2;
    if (!is_regular(&self->layout) || walk->count >= least || !walk->record.size)
        return 0;
    tl_span shown = tl_characters_first(walk->record, 80), separator = self->layout.separator;
    return tl_fail(error, -EINVAL,
                   "the first row, '%.*s', has %zu of %zu columns when split at '%.*s'; set "
                   "`separator`, or `skip_lines` if it is a title",
                   (int)shown.size, shown.data, walk->count, self->width, (int)separator.size,
                   separator.data);
}

/* A first row that lacks the columns' names may be no header at all. */
static int judge_first_row(const cursor *first, const tl_csv_options *options,
                           tl_csv_dialect *dialect)
{
    size_t width = first->reader->width;
    tl_column_builder cells = {0};
    for (size_t i = 0; i < width; i++) {
        tl_span cell = i < first->count ? first->fields[i].text : tl_span_of("");
        tl_column_builder_add_text(&cells, cell.data, cell.size);
    }
    bool failed = tl_column_builder_failed(&cells);
    if (!failed)
        tl_csv_dialect_judge(dialect, options, &cells, width);
    tl_column_builder_free(&cells);
    return failed ? -ENOMEM : 0;
}

static int find_header(header_search *self, tl_span *text, const tl_csv_options *options,
                       tl_csv_dialect *dialect, tl_error *error)
{
    dialect->has_header = !options->no_header;
    const tl_layout *layout = &self->reader->layout;
    tl_span rest = *text;
    for (size_t i = 0; dialect->has_header && i < TITLE_RECORDS_MAX && rest.size; i++) {
        /* Names in quotes show that the file has a qualifier, though none was declared. */
        if (try_header(self, layout->qualifier, &rest) ||
            (!layout->qualifier.size && try_header(self, tl_span_of("\""), &rest))) {
            *text = rest;
            return 0;
        }
        skip_line(self->reader, &rest);
    }
    tl_span shown = tl_characters_first(self->missing_from, 200);
    if (tl_csv_check_header(shown, error) < 0)
        return -EINVAL;
    cursor walk = cursor_on(self->reader, *text, self->fields);
    do
        take_record(&walk);
    while (walk.at < walk.end && is_empty(&walk));
    if (judge_first_row(&walk, options, dialect) < 0)
        return tl_fail_memory(error);
    if (dialect->has_header && shown.size && !layout->by_position && layout->format == TL_DELIMITED)
        return tl_fail(
            error, -EINVAL,
            "the header '%.*s' has no column '%s'; set `by_position` to go by their order",
            (int)shown.size, shown.data, layout->schema.fields[self->missing].name);
    if (dialect->has_header)
        *text = tl_span_after(*text, (size_t)(walk.at - text->data));
    return check_first_row(self->reader, &walk, dialect->has_header, error);
}

int tl_layout_find(tl_layout_reader *self, tl_span head, bool whole, const tl_csv_options *options,
                   tl_arena *arena, tl_csv_dialect *dialect, tl_error *error)
{
    *self = (tl_layout_reader){*options->layout, options->layout->schema.width};
    tl_span text = head, line = head;
    bool declared = tl_name_take_start(&line, tl_span_of("sep=")) && line.size > 1 &&
                    tl_csv_is_break(line.data[1]);
    if (declared &&
        !(self->layout.separator = (tl_span){tl_arena_copy(arena, line.data, 1), 1}).data)
        return tl_fail_memory(error);
    mark_stops(self);
    for (size_t i = 0; text.size && i < (options->skip_lines ? options->skip_lines : declared); i++)
        skip_line(self, &text);
    if (!whole && (text.size < TL_CSV_SAMPLE_SIZE / 2 || !tl_layout_measure(self, text)))
        return -EAGAIN;
    line = text;
    skip_line(self, &line);
    self->lined = line.size != 0;

    header_search search = {self, tl_arena_array(arena, TL_COLUMNS_MAX, sizeof(field)),
                            tl_arena_take(arena, TL_COLUMNS_MAX * sizeof(int)),
                            tl_arena_take(arena, TL_COLUMNS_MAX * sizeof(int))};
    if (!search.fields || !search.unwanted || !search.targets)
        return tl_fail_memory(error);
    memset(search.unwanted, -1, TL_COLUMNS_MAX * sizeof(int));
    *dialect = (tl_csv_dialect){.schema = self->layout.schema};
    int result = find_header(&search, &text, options, dialect, error);
    dialect->separator = *self->layout.separator.data;
    dialect->size = head.size - text.size;
    dialect->padded = search.found.size && self->layout.format == TL_DELIMITED &&
                      tl_csv_is_padded(search.found, self->layout.separator);
    return result;
}
