#include "collector/answers/why/likely_row.h"

#include <signal.h>
#include <stdio.h>
#include <sys/param.h>

#include "collector/answers/flow/edges.h"
#include "collector/answers/log/events.h"
#include "collector/answers/notes.h"
#include "collector/answers/runs/runs.h"
#include "collector/answers/why/advice.h"
#include "collector/answers/why/clues.h"
#include "collector/answers/why/place.h"
#include "collector/answers/words.h"
#include "collector/rows/cursor.h"
#include "proto/csv/scan.h"
#include "proto/profile/shape.h"
#include "proto/wire/kept_lines.h"
#include "proto/wire/wire.h"

/* The kinds of evidence, as bits. Each outweighs all that come before it. The first is too weak to
 * stand alone: the row is about where the error's number puts it. */
enum { NEAR = 1, SHAPE = 2, STRAY = 4, LINE = 8, VALUE = 16, KINDS = 32 };

/* A stray or a shape is evidence only if no more than one row in so many has one. */
enum { RARE_STRAY = 100, RARE_SHAPE = 1000, FEWEST_ROWS = 10 };

typedef struct {
    unsigned evidence;
    uint64_t alike; /* how many rows have as much against them in this column */
    uint64_t row;   /* among those that were kept */
    uint64_t line;  /* on which it begins; 0 if that is not known */
    int column;     /* below 0 if the evidence is of the whole row */
} suspect;

typedef struct {
    tl_reading reading;
    tl_shape usual;
    uint64_t strays, odd_shapes;
    suspect first[KINDS]; /* with each set of evidence */
} column_facts;

typedef struct {
    const tl_clues *clues;
    tl_rowset rowset;
    column_facts *columns; /* with one more, for whole rows */
    uint64_t row;          /* the next to be examined */
    uint64_t first_row;    /* the first one's number on the path */

    /* Lines are counted from the first row's. Blank lines and masked line breaks cannot be seen, so
     * a row may be up to `slack` lines further on. */
    uint64_t first_line, last_line, line, slack;
    bool for_several; /* stages came after the probe */
    bool direct; /* no stage that could drop or reorder lines lies before the one that failed */
} search;

/* ---- Lines ---- */

static void read_lines(search *self, tl_store *store, const tl_value *path)
{
    sqlite3_stmt *row = tl_store_select(
        store,
        "SELECT v.value, (SELECT min(first_position) + 1 FROM blocks WHERE path = p.id AND tap IS"
        " NULL), p.rows FROM paths p LEFT JOIN task_values v ON v.run = p.run AND v.task = p.task"
        " AND v.kind = 2 AND v.name = ?2 || p.source WHERE p.id = ?1",
        tl_sql_int(path[TL_NEAR_ID].integer), tl_sql_text(TL_KEPT_LINES_DETAIL));
    if (tl_store_step(store, row)) {
        uint64_t first, last;
        self->for_several = strstr(tl_sql_column_text(row, 0) ?: "", TL_KEPT_FOR_SEVERAL);
        self->first_row = (uint64_t)sqlite3_column_int64(row, 1);
        // NOLINTNEXTLINE(cert-err34-c): numbers that do not fit the rows are not used
        if (sscanf(tl_sql_column_text(row, 0) ?: "", TL_KEPT_LINES_FORMAT, &first, &last,
                   &self->first_line, &self->last_line) != 4 ||
            first != self->first_row || last != (uint64_t)sqlite3_column_int64(row, 2))
            self->first_line = 0; /* it is of another pass of a loop */
    }
    tl_store_finish(store, row);
}

/* Where a row is a line, a line break in a value is an escape. */
static uint64_t lines_of(const search *self, const tl_rows *rows, size_t row)
{
    uint64_t lines = 1;
    if (self->last_line - self->first_line + 1 == self->rowset.rows ||
        !self->rowset.schema.separator)
        return lines;
    for (size_t i = 0; i < rows->batch.width; i++)
        if (!tl_column_is_null(&rows->batch.columns[i], row))
            lines += tl_csv_count_byte(tl_column_text(&rows->batch.columns[i], row), '\n');
    return lines;
}

static void count_lines(search *self, const tl_rows *rows)
{
    for (size_t row = 0; row < rows->batch.rows; row++)
        self->line += lines_of(self, rows, row);
}

static unsigned judge_place(const search *self, uint64_t position, uint64_t lines)
{
    uint64_t number = self->clues->number;
    bool by_line = self->first_line && self->clues->is_line;
    if (by_line && number >= self->line && number < self->line + lines + self->slack)
        return self->direct && !self->slack ? LINE : NEAR;
    /* Some programs count records, and call them lines. */
    return number && number >= position && number <= position + 2 ? NEAR : 0;
}

/* ---- Cells ---- */

static tl_span text_of(const tl_column *column, size_t row)
{
    return tl_column_is_null(column, row) ? tl_span_of("") : tl_column_text(column, row);
}

/* Numbers and dates are written in many shapes, so all that counts of them is being there. */
static tl_shape shape_of(const column_facts *column, tl_span text)
{
    return !text.size                        ? (tl_shape){0}
           : column->reading.type == TL_TEXT ? tl_shape_of(text)
                                             : (tl_shape){"9"};
}

static bool is_same_shape(tl_shape one, tl_shape other)
{
    return memcmp(one.symbols, other.symbols, sizeof one.symbols) == 0;
}

/* A shape that nearly all rows have wins Boyer and Moore's vote among the first of them. */
static void elect_shape(column_facts *self, const tl_column *cells, size_t rows)
{
    for (size_t row = 0, lead = 0; row < MIN(rows, (size_t)RARE_SHAPE); row++) {
        tl_shape shape = shape_of(self, text_of(cells, row));
        self->usual = lead ? self->usual : shape;
        lead = is_same_shape(shape, self->usual) ? lead + 1 : lead - 1;
    }
}

static bool is_rare(const search *self, uint64_t count, uint64_t one_in)
{
    return self->rowset.rows >= FEWEST_ROWS && count <= MAX(self->rowset.rows / one_in, 1U);
}

static unsigned judge_cell(search *self, size_t index, tl_span text)
{
    column_facts *column = &self->columns[index];
    unsigned evidence = 0;
    tl_value value;
    if (tl_span_equal(text, tl_span_of(TL_HIDDEN)))
        return 0;
    if (column->reading.strays && !tl_reading_read(&column->reading, text, &value))
        evidence = STRAY;
    else if (is_rare(self, column->odd_shapes, RARE_SHAPE) &&
             !is_same_shape(shape_of(column, text), column->usual))
        evidence = SHAPE;
    column->strays += evidence == STRAY;
    column->odd_shapes += evidence == SHAPE;
    tl_mention mention =
        tl_clues_mention(self->clues, self->rowset.schema.fields[index].name, text);
    return evidence | (mention == TL_QUOTED || (mention && evidence) ? VALUE : 0);
}

static void note_suspect(search *self, size_t column, unsigned evidence)
{
    suspect *first = &self->columns[column].first[evidence];
    if (!first->alike++)
        *first =
            (suspect){evidence, 1, self->row, self->first_line && !self->slack ? self->line : 0,
                      column < self->rowset.schema.width ? (int)column : -1};
}

static void examine(search *self, const tl_rows *rows)
{
    size_t width = rows->batch.width;
    for (size_t i = 0; self->row == 0 && i < width; i++)
        elect_shape(&self->columns[i], &rows->batch.columns[i], rows->batch.rows);
    for (size_t row = 0; row < rows->batch.rows; row++, self->row++) {
        uint64_t lines = lines_of(self, rows, row);
        unsigned place = judge_place(self, (uint64_t)rows->positions[row], lines), evidence;
        if (place == LINE)
            note_suspect(self, width, place);
        for (size_t i = 0; i < width; i++)
            if ((evidence = judge_cell(self, i, text_of(&rows->batch.columns[i], row))))
                note_suspect(self, i, evidence | place);
        self->line += lines;
    }
}

/* ---- Choosing ---- */

/* Only at the end is it known what was rare. If the error gives a number, an odd row elsewhere is
 * not the one that it means, and no row has had a job killed or timed out by being odd. */
static unsigned weigh(const search *self, const column_facts *column, unsigned evidence,
                      bool killed)
{
    if ((evidence & SHAPE) && !is_rare(self, column->odd_shapes, RARE_SHAPE))
        return 0;
    if (evidence & (VALUE | LINE))
        return evidence;
    if (self->clues->number ? !(evidence & NEAR) : killed)
        return 0;
    bool common =
        (evidence & STRAY) && column->strays > 1 && !is_rare(self, column->strays, RARE_STRAY);
    return common && !(evidence & NEAR) ? 0 : evidence;
}

/* Of equals, the rarer is likelier, and then the earlier, since a stage stops at the first. */
static suspect choose(const search *self, bool killed)
{
    suspect best = {0};
    for (size_t i = 0; i <= self->rowset.schema.width; i++)
        for (unsigned kind = 1; kind < KINDS; kind++) {
            suspect each = self->columns[i].first[kind];
            if (each.alike && weigh(self, &self->columns[i], kind, killed) &&
                (kind != best.evidence      ? kind > best.evidence
                 : each.alike != best.alike ? each.alike < best.alike
                                            : each.row <= best.row))
                best = each;
        }
    return best;
}

static int visit_rows(search *self, tl_store *store, void (*visit)(search *, const tl_rows *),
                      tl_error *error)
{
    tl_cursor *cursor = NULL;
    tl_rows rows;
    self->line = self->first_line;
    int result =
        tl_cursor_open(store, &self->rowset, &(tl_row_query){.positions = true}, &cursor, error);
    while (result == 0 && (result = tl_cursor_next(cursor, &rows, error)) == 0 && rows.batch.rows)
        visit(self, &rows);
    tl_cursor_close(cursor);
    return result;
}

static int examine_all(search *self, tl_store *store, tl_arena *arena, tl_error *error)
{
    const tl_schema *schema = &self->rowset.schema;
    if (!(self->columns = tl_arena_array(arena, schema->width + 1, sizeof *self->columns)))
        return tl_fail_memory(error);
    int result = 0;
    for (size_t i = 0; i < schema->width && result == 0; i++) {
        if (schema->fields[i].type != TL_TEXT) /* any publisher may say that it is a probe */
            return 0;
        result = tl_rowset_reading(&self->rowset, store, i, &self->columns[i].reading, error);
    }
    if (result == 0 && self->first_line) {
        result = visit_rows(self, store, count_lines, error);
        self->slack = self->last_line + 1 - self->line;
        self->first_line = self->line <= self->last_line + 1 ? self->first_line : 0;
    }
    return result ?: visit_rows(self, store, examine, error);
}

/* ---- The answer ---- */

static void explain(const search *self, suspect found, tl_buffer *names, tl_buffer *reason)
{
    const char *column = found.column < 0 ? "" : self->rowset.schema.fields[found.column].name;
    const char *unit = self->clues->is_line ? "line" : "row";
    tl_words number = tl_count_words(self->clues->number);
    const char *joint = "";
    for (unsigned kind = VALUE; kind; kind /= 2) {
        if (!(found.evidence & kind))
            continue;
        tl_buffer_printf(names, "%s%s", *joint ? "," : "",
                         kind == VALUE   ? "value"
                         : kind == LINE  ? "line"
                         : kind == STRAY ? "stray"
                         : kind == SHAPE ? "shape"
                                         : "near");
        tl_buffer_add_text(reason, joint);
        joint = "; ";
        if (kind == VALUE)
            tl_buffer_printf(reason, "the error quotes the value of its %s", column);
        else if (kind == LINE)
            tl_buffer_printf(reason, "it is line %s, which the error names", number.text);
        else if (kind == STRAY)
            tl_buffer_printf(reason, "its %s is a stray among %s values", column,
                             tl_reading_name(&self->columns[found.column].reading));
        else if (kind == SHAPE)
            tl_buffer_printf(reason, "its %s has a rare shape", column);
        else
            tl_buffer_printf(reason, "it is at or near %s %s, which the error names", unit,
                             number.text);
    }
    if (found.alike > 1)
        tl_buffer_printf(reason, "; it is the first of %s such rows",
                         tl_count_words(found.alike).text);
    if (!(found.evidence & (VALUE | LINE | NEAR)))
        tl_buffer_add_text(reason, ", but the error itself points to no row");
}

/* `export` gives the last rows of every pass of a loop, one after another. */
static uint64_t rows_before(const tl_why *why, tl_store *store, const tl_value *path,
                            const search *self)
{
    tl_row_source source = {tl_why_run(why),
                            {.package_path = path[TL_NEAR_PACKAGE_PATH].text.data,
                             .id_string = path[TL_NEAR_ID_STRING].text.data}};
    const tl_rowset_block *first = self->rowset.blocks;
    return (uint64_t)tl_store_int(store,
                                  "SELECT sum(rows) FROM blocks WHERE path IN " TL_SOURCE_PATHS
                                  " AND tap IS ?4 AND (clock, id) < (?5, ?6)",
                                  TL_SOURCE_VALUES(&source), tl_sql_int(first->clock),
                                  tl_sql_int(first->id));
}

static int answer(tl_why *why, tl_store *store, const search *self, const tl_value *path,
                  suspect found, tl_error *error)
{
    tl_table_clear(&why->tables[TL_WHY_LIKELY]);
    tl_table_clear(&why->likely.table);
    int result = tl_why_read_part(why, store, &self->rowset, found.row, 1, &why->likely, error);
    if (result < 0 || why->likely.table.rows == 0)
        return result;
    const tl_value *row = tl_table_row(&why->likely.table, 0);
    tl_buffer names = {0}, reason = {0};
    explain(self, found, &names, &reason);
    tl_table_add(
        &why->tables[TL_WHY_LIKELY],
        (tl_value[]){
            path[TL_NEAR_PACKAGE_PATH],
            path[TL_NEAR_ID_STRING],
            row[0],
            {.unsigned_integer = found.line, .null = !found.line},
            tl_text_value(found.column < 0 ? NULL : self->rowset.schema.fields[found.column].name),
            found.column < 0 ? tl_text_value(NULL) : row[found.column + 1],
            {.text = tl_buffer_span(&names)},
            {.text = tl_buffer_span(&reason)},
            {.unsigned_integer = rows_before(why, store, path, self) + found.row},
        });
    result = names.failed || reason.failed ? tl_fail_memory(error) : 0;
    tl_buffer_free(&names);
    tl_buffer_free(&reason);
    return result;
}

static void note_search(tl_why *why, const search *self)
{
    tl_table *notes = &why->tables[TL_WHY_NOTES];
    uint64_t number = self->clues->number;
    if (number && number < self->first_row)
        tl_note(notes, "warning", "the error names %s %s, but the rows that were kept begin at %s",
                self->clues->is_line ? "line" : "row", tl_count_words(number).text,
                tl_count_words(self->first_row).text);
    else
        tl_note(notes, "info", "nothing points to any one of the %s that the probe kept",
                tl_rows_words(self->rowset.rows).text);
}

/* The four nearest lines of the error's own stream. Other events, of any run, may lie between. */
#define NEAREST_LINES(ids, order)                                                                  \
    "(SELECT e.id, e.message FROM events f, events e NOT INDEXED WHERE f.id = ?1 AND e.id "        \
    "BETWEEN " ids " AND e.run = f.run AND e.type = f.type ORDER BY e.id " order " LIMIT 4)"
#define LINES_AFTER  NEAREST_LINES("?1 + 1 AND ?1 + 10000", "ASC")
#define LINES_BEFORE NEAREST_LINES("?1 - 10000 AND ?1 - 1", "DESC")

/* A database gives the line after its message, and a loader that carries on may have complained
 * just before. Other earlier lines may only tell of progress. */
static void read_clues(const tl_why *why, tl_store *store, tl_clues *clues)
{
    const tl_value *first = tl_why_first(why, TL_WHY_ERROR);
    if (!first)
        return;
    tl_clues_add(clues, first[TL_EVENT_MESSAGE].text);
    sqlite3_stmt *row = tl_store_select(store,
                                        "SELECT message, 0, id FROM " LINES_AFTER
                                        " UNION ALL SELECT message, 1, id FROM " LINES_BEFORE
                                        " WHERE message LIKE '%error%' OR message LIKE '%failed%' "
                                        "OR message LIKE '%stdin%' ORDER BY 2, 3",
                                        tl_sql_int(first[TL_EVENT_ID].integer));
    while (tl_store_step(store, row))
        tl_clues_add(clues, tl_sql_column_span(row, 0));
    tl_store_finish(store, row);
}

static bool feeds_directly(const search *self, const tl_why *why, tl_store *store,
                           const tl_value *path)
{
    const tl_value *task = tl_why_first(why, TL_WHY_TASK);
    if (!task || !task[TL_CULPRIT_IS_STAGE].boolean)
        return !self->for_several; /* any of them may have given the error */
    sqlite3_stmt *row = tl_store_select(
        store,
        "SELECT b.name FROM tasks s, tasks b NOT INDEXED WHERE s.id = ? AND b.parent = s.parent"
        " AND b.kind = 3 AND b.id BETWEEN s.id - 256 AND s.id - 1 ORDER BY b.id DESC LIMIT 1",
        tl_sql_int(task[TL_CULPRIT_ID].integer));
    bool direct = tl_store_step(store, row) && tl_stage_runs_probe(tl_sql_column_text(row, 0) ?: "",
                                                                   path[TL_NEAR_SOURCE].text.data);
    tl_store_finish(store, row);
    return direct;
}

int tl_why_find_likely_row(tl_why *self, tl_store *store, tl_error *error)
{
    const tl_table *paths = &self->tables[TL_WHY_PATHS];
    const tl_value *run = tl_why_first(self, TL_WHY_RUN);
    bool killed = run[TL_RUN_SIGNAL].integer == SIGTERM ||
                  tl_run_is(run, TAPLINE__STATUS__CANCELED) ||
                  tl_run_is(run, TAPLINE__STATUS__CRASHED) || tl_why_was_killed(self) ||
                  !tl_why_first(self, TL_WHY_VERDICT)[TL_VERDICT_MEMORY].null;
    tl_clues clues = {0};
    read_clues(self, store, &clues);
    unsigned best = 0;
    int result = clues.text.failed ? tl_fail_memory(error) : 0;
    /* Where the stage is not known, a later probe is nearer to it. */
    for (size_t i = paths->rows; i-- > 0 && result == 0;) {
        const tl_value *path = tl_table_row(paths, i);
        if (!path[TL_NEAR_PIPED].boolean || self->rows[i].table.rows == 0 ||
            strcmp(path[TL_NEAR_SIDE].text.data, "out of") == 0)
            continue;
        search each = {&clues};
        read_lines(&each, store, path);
        each.direct = feeds_directly(&each, self, store, path);
        tl_row_source source = {tl_why_run(self), .opening = path[TL_NEAR_ID].integer};
        result = tl_rowset_open(&each.rowset, store, &source, error)
                     ?: examine_all(&each, store, &self->arena, error);
        suspect found = result == 0 ? choose(&each, killed) : (suspect){0};
        if (found.evidence > best)
            result = answer(self, store, &each, path, found, error);
        best = MAX(best, found.evidence);
        if (i == 0 && !best && each.first_line)
            note_search(self, &each);
        self->kept_every_row |= i == 0 && each.first_line && each.first_row == 1;
        tl_rowset_close(&each.rowset);
    }
    tl_buffer_free(&clues.text);
    return result;
}
