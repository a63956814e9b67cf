/* The first records are read once for each separator. Each reading puts the header somewhere and
 * is scored by the rows that fit under it. Lines are skipped as a title only on evidence, and
 * never if they could be rows, since those would be lost. */
#include "proto/csv/dialect.h"

#include <stdlib.h>
#include <strings.h>

#include "proto/csv/record.h"
#include "proto/csv/scan.h"
#include "proto/csv/syntax.h"

enum { SHAPES_MAX = 256, ENOUGH_SHAPES = 16, SEPARATOR_COUNT = sizeof TL_CSV_SEPARATORS - 1 };

/* What matters here of a record that holds something. The masks fold columns modulo 64. */
typedef struct {
    tl_span record;
    size_t width;  /* 0 if it is malformed */
    size_t used;   /* up to the last field that is not NULL */
    size_t filled; /* the fields with more than spaces */
    uint64_t numbers, words;
    bool after_gap; /* an empty row comes before it */
} shape;

typedef struct {
    char separator;
    shape shapes[SHAPES_MAX];
    size_t count;
    size_t header;
    bool doubtful;        /* the lines above the header could also be a table of one column */
    size_t second_header; /* one that has rows of another table above it, or 0 */
    int score;
} reading;

static void describe(const tl_column_builder *fields, shape *record)
{
    tl_column cells = tl_column_builder_view(fields);
    record->width = fields->rows;
    for (size_t i = 0; i < fields->rows; i++) {
        tl_span text = tl_trim_blanks(tl_column_text(&cells, i));
        if (!tl_column_is_null(&cells, i))
            record->used = i + 1;
        if (text.size == 0)
            continue;
        record->filled++;
        *(tl_csv_is_numeric(text) ? &record->numbers : &record->words) |= UINT64_C(1) << (i % 64);
    }
}

static bool is_blank(const shape *record)
{
    return record->width && (record->used == 0 || tl_trim_blanks(record->record).size == 0 ||
                             (record->width == 1 && tl_csv_is_fence(record->record)));
}

static int read_shapes(reading *self, tl_span text, bool whole, bool keep_blank,
                       tl_column_builder *fields)
{
    const char *first = text.data;
    for (bool gap = false; self->count < SHAPES_MAX;) {
        const char *before = text.data;
        shape next = {tl_csv_take_record(self->separator, &text)};
        if (next.record.size == 0 || (text.size == 0 && !whole) ||
            (self->count >= ENOUGH_SHAPES && text.data - first > TL_CSV_SAMPLE_SIZE))
            break;
        gap |= tl_csv_count_lines((tl_span){before, (size_t)(next.record.data - before)}) > 1;
        int result = tl_csv_record_split(self->separator, next.record, fields, &(tl_csv_fault){0});
        if (result == -ENOMEM)
            return result;
        if (result == 0)
            describe(fields, &next);
        next.after_gap = gap;
        gap = !keep_blank && is_blank(&next);
        if (!gap)
            self->shapes[self->count++] = next;
    }
    return 0;
}

static bool fits(const shape *row, const shape *header)
{
    return row->width && row->width >= header->used && row->used <= header->width;
}

/* How many columns the table uses, taking its records to be those of the commonest width. */
static size_t table_columns(const reading *self)
{
    size_t best = 0, best_votes = 0;
    for (const shape *one = self->shapes; one < self->shapes + self->count; one++) {
        size_t votes = 0, used = 0;
        for (const shape *other = one; other < self->shapes + self->count; other++)
            if (other->width == one->width && other->filled > 1) {
                votes++;
                used = other->used > used ? other->used : used;
            }
        if (votes > best_votes || (votes == best_votes && used > best)) {
            best = used;
            best_votes = votes;
        }
    }
    return best;
}

static int score(const reading *self, size_t header)
{
    int total = 1;
    for (size_t i = header + 1; i < self->count; i++)
        total += fits(&self->shapes[i], &self->shapes[header]) ? 1 : -1;
    return total;
}

/* Whether some column has a word in this record, and nothing but numbers under it. */
static bool heads_numbers(const reading *self, size_t index)
{
    const shape *header = &self->shapes[index];
    uint64_t numbers = 0, words = 0;
    for (const shape *row = header + 1; row < self->shapes + self->count; row++)
        if (fits(row, header) && row->filled > 1) {
            numbers |= row->numbers;
            words |= row->words;
        }
    return (header->words & numbers & ~words) != 0;
}

static bool is_prose(const shape *record)
{
    return memchr(record->record.data, ' ', record->record.size) != NULL;
}

static bool is_comment(const shape *record)
{
    return record->record.data[0] == '#' && is_prose(record);
}

static bool start_alike(char separator, tl_span one, tl_span other)
{
    const char *end = memchr(one.data, separator, one.size);
    size_t size = end ? (size_t)(end - one.data) : one.size;
    return size && size < other.size && other.data[size] == separator &&
           strncasecmp(one.data, other.data, size) == 0;
}

/* Whether the records above this one hold a table of their own, as when a writer adds a column
 * midway. Phrases are not one, nor are pairs such as `Account,1234` that a gap sets apart. */
static bool is_under_rows(const reading *self, size_t index)
{
    const shape *header = &self->shapes[index];
    for (const shape *row = self->shapes + 1; row < header; row++) {
        const shape *before = row - 1;
        if (row->width != before->width || is_comment(row))
            continue;
        if ((row->numbers & before->numbers & 1) ||
            start_alike(self->separator, before->record, header->record))
            return true;
        if (row->filled < 2 || before->filled < 2)
            continue;
        bool phrase = tl_csv_is_padded(row->record, (tl_span){&self->separator, 1});
        bool pair = row->filled == 2 && header->after_gap;
        if ((row->numbers & 1) || !(phrase || pair))
            return true;
    }
    return false;
}

/* Whether something sets the records above this one apart from the table. */
static bool is_under_title(const reading *self, size_t index)
{
    const shape *first = self->shapes, *header = first + index;
    bool lone_cells = true, comments = true, gap = false;
    for (const shape *above = first; above < header; above++) {
        lone_cells &= above->filled <= 1;
        comments &= is_comment(above);
        gap |= above[1].after_gap;
    }
    if (header->numbers)
        return header->after_gap && (first->filled <= 1 || index > 1);
    if (header->after_gap || comments || heads_numbers(self, index))
        return true;
    /* The signs that remain are weak, so the table must also outweigh the title. */
    if (score(self, index) <= (int)index)
        return false;
    bool padded = first->width == header->width && first->used == 1;
    bool prose = is_prose(first);
    return gap || (lone_cells && (header->width > 2 ? padded || prose : padded && prose));
}

/* The first record with two values that could head `columns`, or any number if that is 0; else
 * `count`. A phrase with commas in it may be wider than the table. */
static size_t first_with(const reading *self, size_t columns)
{
    for (size_t i = 0; i < self->count; i++) {
        const shape *next = &self->shapes[i];
        bool phrase = columns && next->used > columns && is_prose(next);
        if (next->filled > 1 && next->used >= columns && !phrase)
            return i;
    }
    return self->count;
}

/* A title such as `Exported,2024-01-31` or `Sales, north` can be as wide as the table. It shows
 * only by the gap under it and the evident header after that. */
static bool has_wide_title(const reading *self)
{
    const shape *title = self->shapes, *header = title + 1;
    return self->count > 2 && title->filled == 2 && (title->numbers || is_prose(title)) &&
           header->after_gap && !header[1].after_gap && !header->numbers &&
           header->filled == header->width && heads_numbers(self, 1);
}

static void place_header(reading *self)
{
    /* The second is for a header that leaves its last columns unnamed. */
    size_t candidates[] = {first_with(self, table_columns(self)), first_with(self, 0)};
    const shape *first = self->shapes;
    if (first->width == 0 || (first->used == first->width && first->width > 1 && first->filled < 2))
        return;
    for (size_t i = 0; i < TL_COUNT(candidates); i++) {
        size_t index = candidates[i];
        if (index == 0 || index == self->count || score(self, index) < 1)
            continue;
        if (!is_under_title(self, index))
            continue;
        if (is_under_rows(self, index))
            self->second_header = index;
        else
            self->header = index;
        return;
    }
    self->header = has_wide_title(self);
    for (size_t i = 0; first->width == 1 && !self->header && i < TL_COUNT(candidates); i++) {
        size_t index = candidates[i];
        self->doubtful = index < self->count && score(self, index) > (int)index;
        self->header = self->doubtful ? index : 0;
    }
}

/* Whether this reading finds a table of several columns. */
static bool splits(const reading *self)
{
    if (self->count == 0 || self->shapes[self->second_header ?: self->header].width < 2)
        return false;
    /* A one-column dump has no quotes round a name such as `price; net`. */
    for (size_t i = self->header + 1; i < self->count; i++)
        if (self->shapes[i].width != 1)
            return true;
    return self->separator == ',' || self->count == self->header + 1;
}

/* Positive if `one` is the better reading, and 0 if there is no telling. */
static int compare(const reading *one, const reading *other)
{
    size_t width = one->shapes[one->header].width, other_width = other->shapes[other->header].width;
    if (one->score != other->score)
        return one->score - other->score;
    if (one->doubtful != other->doubtful)
        return other->doubtful - one->doubtful;
    if (one->separator == '\t' || other->separator == '\t')
        return one->separator == '\t' ? 1 : -1;
    return (width >= 2 * other_width) - (other_width >= 2 * width);
}

/* Sets `*rival` if another reading is as good as the one returned. */
static const reading *choose(const reading *readings, size_t count, const reading **rival)
{
    const reading *best = NULL;
    for (const reading *next = readings; next < readings + count; next++) {
        int order = !splits(next) ? -1 : best ? compare(next, best) : 1;
        if (order >= 0)
            *rival = order == 0 ? next : NULL;
        if (order > 0)
            best = next;
    }
    return best ? best : readings;
}

/* Takes a line off the front of `text`. Returns false if it has not ended. */
static bool take_line(tl_span *text, tl_span *line)
{
    size_t size = 0;
    while (size < text->size && !tl_csv_is_break(text->data[size]))
        size++;
    *line = tl_span_first(*text, size);
    *text = tl_span_after(*text, size);
    bool ended = text->size != 0, crlf = text->size > 1 && memcmp(text->data, "\r\n", 2) == 0;
    *text = tl_span_after(*text, ended + crlf);
    return ended;
}

/* The separator of a line such as `sep=;`, which tells Excel; else 0. */
static char declared_separator(tl_span line)
{
    if (line.size && line.data[0] == '"')
        line = tl_span_after(line, 1);
    if (line.size < 5 || strncasecmp(line.data, "sep=", 4) != 0)
        return 0;
    for (size_t i = 5; i < line.size; i++)
        if (!strchr("\" " TL_CSV_SEPARATORS, line.data[i]))
            return 0;
    return line.data[4];
}

/* Takes off the `sep=` line and the lines to skip, and says which separator is named, if any. */
static int skip_preamble(tl_span *text, const tl_csv_options *options, char *separator,
                         tl_error *error)
{
    tl_span line, rest = *text;
    take_line(&rest, &line);
    char declared = declared_separator(line);
    *separator = options->separator ? options->separator : declared;
    if (*separator == '"' || tl_csv_is_break(*separator) || (uint8_t)*separator >= 0x80)
        return tl_fail(error, -EINVAL,
                       "the `separator` must be an ASCII character, and no quote or line break");
    if (declared)
        *text = rest;
    for (size_t i = declared != 0; i < options->skip_lines && take_line(text, &line);)
        i++;
    return 0;
}

static size_t line_of(tl_span head, const shape *record)
{
    return 1 + tl_csv_count_lines((tl_span){head.data, (size_t)(record->record.data - head.data)});
}

static const char *separator_name(char separator)
{
    static const char *const names[SEPARATOR_COUNT] = {"commas", "semicolons", "tabs", "pipes"};
    for (size_t i = 0; i < SEPARATOR_COUNT; i++)
        if (separator == TL_CSV_SEPARATORS[i])
            return names[i];
    return "separators";
}

static int refuse_doubt(tl_span head, const reading *best, const reading *rival, tl_error *error)
{
    if (rival)
        return tl_fail(error, -EINVAL, "both %s and %s could separate the columns; set `separator`",
                       separator_name(best->separator), separator_name(rival->separator));
    if (!best->doubtful)
        return 0;
    size_t line = line_of(head, &best->shapes[best->header]);
    return tl_fail(error, -EINVAL,
                   "a table with %s seems to start on line %zu; if that is its header, set "
                   "`skip_lines` to %zu, and if the file has one column, set `separator` to a "
                   "character that it does not hold",
                   separator_name(best->separator), line, line - 1);
}

/* Separators at the end of every line make columns with no name and no value. Those are left out.
 */
static size_t table_width(const reading *self)
{
    const shape *header = &self->shapes[self->header];
    size_t used = 1;
    for (const shape *row = header; row < self->shapes + self->count; row++)
        used = row->used > used && fits(row, header) ? row->used : used;
    return used;
}

/* Whether the first record is a sentence, as in a log, that happens to hold the separator. */
static bool is_sentence(const reading *best, const tl_column *cells)
{
    const shape *first = &best->shapes[best->header];
    bool sentence = false;
    for (size_t i = 0; i < first->width; i++) {
        tl_span cell = tl_trim_blanks(tl_column_text(cells, i));
        size_t spaces = 0;
        for (size_t at = 0; at < cell.size; at++)
            spaces += cell.data[at] == ' ';
        sentence |= spaces >= 3;
    }
    if (heads_numbers(best, best->header))
        return false;
    if (best->score < 1)
        return sentence || memmem(first->record.data, first->record.size, ", ", 2);
    return sentence && first->width <= 3 && best->separator == ',' && !first->numbers;
}

/* Adds the first `width` cells of the first record, and of each record that fits under it. */
static int sample_cells(const reading *best, size_t width, tl_column_builder *cells)
{
    const shape *first = &best->shapes[best->header];
    const shape *end = best->shapes + (best->second_header ?: best->count);
    tl_column_builder fields = {0};
    int result = 0;
    for (const shape *row = first; result == 0 && row < end && row < first + TL_FIRST_ROW_SAMPLE;
         row++) {
        if (row != first && (!fits(row, first) || (width > 1 && row->filled < 2)))
            continue;
        result = tl_csv_record_split(best->separator, row->record, &fields, &(tl_csv_fault){0});
        tl_column view = tl_column_builder_view(&fields);
        for (size_t i = 0; result == 0 && i < width; i++) {
            tl_span cell = i < fields.rows ? tl_column_text(&view, i) : tl_span_of("");
            tl_column_builder_add_text(cells, cell.data, cell.size);
        }
    }
    tl_column_builder_free(&fields);
    return tl_column_builder_failed(cells) ? -ENOMEM : result;
}

void tl_csv_dialect_judge(tl_csv_dialect *self, const tl_csv_options *options,
                          const tl_column_builder *cells, size_t width)
{
    self->has_header = !options->no_header;
    if (options->header || options->no_header)
        return;
    tl_column view = tl_column_builder_view(cells);
    self->first_row = tl_first_row_judge(&view, width, cells->rows / width);
    for (size_t i = 0; options->is_known_name && i < width; i++)
        if (tl_first_row_warning(self->first_row) &&
            options->is_known_name(options->context, tl_trim_blanks(tl_column_text(&view, i))))
            self->first_row = TL_FIRST_ROW_LIKELY_HEADER;
    self->has_header = self->first_row != TL_FIRST_ROW_DATA;
    self->unsure_names = self->has_header && self->first_row != TL_FIRST_ROW_EVIDENT_HEADER;
}

static int settle(tl_span head, const reading *best, const tl_csv_options *options, tl_arena *arena,
                  tl_column_builder *fields, tl_csv_dialect *dialect, tl_error *error)
{
    *dialect = (tl_csv_dialect){.separator = best->separator, .size = head.size};
    if (best->count == 0)
        return options->no_header
                   ? 0
                   : tl_fail(error, -EINVAL, "there is no header: the file is empty%s",
                             options->skip_lines ? " after `skip_lines`" : "");
    const shape *header = &best->shapes[best->header];
    tl_csv_fault fault;
    int result = tl_csv_record_split(best->separator, header->record, fields, &fault);
    if (result == -EINVAL) {
        tl_csv_fault_explain(&fault, &dialect->schema, error);
        tl_error_prefix(error, "line %zu", line_of(head, header));
    }
    if (result < 0)
        return result;
    tl_column_builder cells = {0};
    size_t width = table_width(best);
    if ((result = sample_cells(best, width, &cells)) == 0)
        tl_csv_dialect_judge(dialect, options, &cells, width);
    tl_column_builder_free(&cells);
    if (result < 0)
        return result;

    tl_column names = tl_column_builder_view(fields);
    dialect->prose = is_sentence(best, &names);
    dialect->title_records = best->header;
    if (best->second_header)
        dialect->second_table = line_of(head, &best->shapes[best->second_header]);
    dialect->size = dialect->title_size = (size_t)(header->record.data - head.data);
    if (!dialect->has_header)
        return tl_csv_header_schema(NULL, header->width, arena, &dialect->schema);
    dialect->size += header->record.size;
    dialect->padded = tl_csv_is_padded(header->record, (tl_span){&best->separator, 1});
    return tl_csv_header_schema(&names, width, arena, &dialect->schema);
}

/* Whether more records could well change the answer. */
static bool is_hasty(tl_span head, const reading *best, const reading *rival)
{
    if (best->count >= ENOUGH_SHAPES || (best->count > 1 && head.size >= TL_CSV_SAMPLE_SIZE))
        return false;
    bool could_be_title = best->header || best->second_header || best->shapes[0].filled < 2;
    return rival || could_be_title || best->count < 2 || best->score < (int)best->count;
}

static int find(tl_span head, bool whole, const tl_csv_options *options, reading *readings,
                tl_column_builder *fields, const reading **chosen, tl_error *error)
{
    tl_span text = head;
    char named;
    int result = skip_preamble(&text, options, &named, error);
    size_t count = named ? 1 : SEPARATOR_COUNT;
    for (size_t i = 0; result == 0 && i < count; i++) {
        reading *next = &readings[i];
        next->separator = named ? named : TL_CSV_SEPARATORS[i];
        if (i > 0 && !memchr(text.data, next->separator, text.size))
            continue;
        result =
            read_shapes(next, text, whole, options->no_header && options->keep_empty_rows, fields);
        if (!options->no_header && !options->skip_lines)
            place_header(next);
        next->score = score(next, next->second_header ?: next->header);
    }
    if (result < 0)
        return result;
    const reading *rival = NULL, *best = *chosen = choose(readings, count, &rival);
    tl_span first = best->count ? best->shapes[best->header].record : text;
    if (!options->no_header && tl_csv_check_header(first, error) < 0)
        return -EINVAL;
    if (!whole && is_hasty(head, best, rival))
        return -EAGAIN;
    return refuse_doubt(head, best, rival, error);
}

int tl_csv_dialect_find(tl_span head, bool whole, const tl_csv_options *options, tl_arena *arena,
                        tl_csv_dialect *dialect, tl_error *error)
{
    reading *readings = calloc(SEPARATOR_COUNT, sizeof *readings);
    const reading *best = NULL;
    tl_column_builder fields = {0};
    int result = readings ? find(head, whole, options, readings, &fields, &best, error) : -ENOMEM;
    if (result == 0)
        result = settle(head, best, options, arena, &fields, dialect, error);
    tl_column_builder_free(&fields);
    free(readings);
    if (result == -EAGAIN)
        return tl_fail(error, result, "the header and the first row have not come yet");
    return result == -ENOMEM ? tl_fail_memory(error) : result;
}

void tl_csv_dialect_warn(const tl_csv_dialect *self, const char *prefix, tl_error *lines)
{
    const char *warning = tl_first_row_warning(self->first_row);
    if (warning)
        tl_error_append(lines, "%s%s\n", prefix, warning);
    if (self->second_table)
        tl_error_append(lines,
                        "%sa table with other columns seems to start on line %zu; if the lines "
                        "above it are a title, set `skip_lines` to %zu\n",
                        prefix, self->second_table, self->second_table - 1);
}
