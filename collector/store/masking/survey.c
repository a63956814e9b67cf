#include "collector/store/masking/survey.h"

#include <ctype.h>
#include <stdlib.h>
#include <sys/param.h>

#include "collector/store/transfer.h"
#include "proto/base/arena.h"
#include "proto/base/hash_table.h"
#include "proto/rows/block.h"
#include "proto/value/digits.h"
#include "proto/value/value_text.h"

/* The little that all the values of a column share. It is used to judge whether a text could hold
 * one, and errs towards yes. Before any value is seen, every word fits. */
typedef struct {
    bool seen;
    size_t at_signs, spaces, digits, letters; /* the fewest that a value had */
} value_shape;

static value_shape shape_of(tl_span text)
{
    value_shape found = {0};
    text = tl_span_trimmed(text);
    for (size_t i = 0; i < text.size; i++) {
        uint8_t byte = (uint8_t)text.data[i];
        found.at_signs += byte == '@';
        found.spaces += byte == ' ';
        found.digits += isdigit(byte) != 0;
        found.letters += isalpha(byte) || byte >= 0xc0;
    }
    found.seen = found.digits || found.letters;
    return found;
}

static void learn_shape(value_shape *self, tl_span value)
{
    value_shape its = shape_of(value);
    if (!its.seen)
        return;
    if (!self->seen)
        *self = its;
    *self = (value_shape){true, MIN(self->at_signs, its.at_signs), MIN(self->spaces, its.spaces),
                          MIN(self->digits, its.digits), MIN(self->letters, its.letters)};
}

/* Where every value has an `@`, the text must. Otherwise it needs half as many letters as the
 * shortest, and half as many digits or, if some have none, a space where all have one. */
static bool fits_shape(const value_shape *self, tl_span text)
{
    value_shape its = shape_of(text);
    if (self->at_signs)
        return its.at_signs > 0;
    return its.seen && 2 * its.letters >= self->letters &&
           (self->digits ? 2 * its.digits >= self->digits : its.spaces || !self->spaces);
}

typedef enum {
    UNDECIDED,
    KEPT, /* by the user, so it loses only the values that are known */
    MASKED,
    WITHHELD,
} treatment;

/* It stands for the columns of that name on every path. */
typedef struct {
    const char *name;
    treatment treatment;
    value_shape shape; /* these two are of one that is masked */
    bool partly_stored;
} run_column;

struct tl_survey {
    tl_store *store;
    int64_t run;
    tl_value_filter *filter;
    tl_hash_table columns; /* a run_column for each, in the order of their names */
    tl_buffer masked;      /* pointers to those */

    /* Of the block at hand: a pointer and a bool for each column. */
    tl_buffer places, hidden;
    tl_block_codec *codec;
    tl_builder rows;
    tl_buffer text;
    tl_arena arena;
};

/* ---- Columns ---- */

static run_column *columns_of(const tl_survey *self, size_t *count)
{
    *count = self->columns.count;
    return (run_column *)self->columns.values.data;
}

/* Whether some path carried a value of it that no one tap, nor the last rows, stored. */
static bool is_partly_stored(const tl_survey *self, const char *name)
{
    return tl_store_int(
        self->store,
        "SELECT 1 FROM paths p CROSS JOIN schemas s ON s.path = p.id"
        " CROSS JOIN fields f ON f.schema = s.id AND f.name = ?2"
        " WHERE p.run = ?1 AND p.rows > 0 AND NOT EXISTS (SELECT 1 FROM blocks b"
        "  CROSS JOIN fields g ON g.schema = b.schema AND g.name = ?2 AND NOT g.masked"
        "  WHERE b.path = p.id AND NOT EXISTS (SELECT 1 FROM taps WHERE id = b.tap AND pruned)"
        "  GROUP BY b.tap HAVING sum(b.rows) >= p.rows)",
        tl_sql_int(self->run), tl_sql_text(name));
}

static int read_columns(tl_survey *self, tl_bundle_masks masks, tl_error *error)
{
    sqlite3_stmt *row = tl_store_select(self->store,
                                        "SELECT DISTINCT name FROM schemas s JOIN fields"
                                        " ON schema = s.id WHERE run = ? ORDER BY name",
                                        tl_sql_int(self->run));
    bool failed = false;
    while (!failed && tl_store_step(self->store, row)) {
        const char *name = tl_arena_text(&self->arena, tl_sql_column_text(row, 0));
        run_column *column = name ? tl_hash_table_put(&self->columns, tl_span_of(name)) : NULL;
        failed = !column;
        if (column)
            *column = (run_column){name, tl_bundle_names_have(masks.hidden, name) ? MASKED
                                         : tl_bundle_names_have(masks.kept, name) ? KEPT
                                                                                  : UNDECIDED};
    }
    tl_store_finish(self->store, row);
    size_t count;
    for (run_column *column = columns_of(self, &count); count-- > 0; column++)
        if (column->treatment == MASKED) {
            column->partly_stored = is_partly_stored(self, column->name);
            tl_buffer_add(&self->masked, (const void *)&column, sizeof(run_column *));
        }
    return failed || self->masked.failed ? tl_fail_memory(error)
                                         : tl_store_check(self->store, error);
}

static int check_name(tl_survey *self, const char *name, bool or_parameter, tl_error *error)
{
    tl_nearest nearest = {.wanted = name};
    bool found = false;
    sqlite3_stmt *row = tl_store_select(
        self->store,
        "SELECT name FROM schemas s JOIN fields ON schema = s.id WHERE run = ?1"
        " UNION SELECT name FROM task_values WHERE run = ?1 AND ?2 AND kind <> ?3",
        tl_sql_int(self->run), tl_sql_int(or_parameter), tl_sql_int(TAPLINE__VALUE__KIND__DETAIL));
    while (!found && tl_store_step(self->store, row)) {
        const char *candidate = tl_arena_text(&self->arena, tl_sql_column_text(row, 0)) ?: "";
        found = tl_name_equal(candidate, name);
        tl_nearest_offer(&nearest, candidate);
    }
    tl_store_finish(self->store, row);
    return found
               ? 0
               : tl_nearest_fail(&nearest, or_parameter ? "column or parameter" : "column", error);
}

/* ---- Rows ---- */

/* A record that was never split may hold any column's value. */
static bool is_unsplit(const char *name, bool alone)
{
    return strcmp(name, TL_RECORD_COLUMN) == 0 ||
           (*name == '_' && strcmp(name + strspn(name, "_"), "raw") == 0) ||
           (alone && strcmp(name, "line") == 0);
}

int tl_survey_read(tl_survey *self, int64_t schema, tl_span block, tl_batch *batch,
                   const bool **hidden, tl_error *error)
{
    *batch = (tl_batch){0};
    tl_buffer_clear(&self->places);
    tl_buffer_clear(&self->hidden);
    sqlite3_stmt *row = tl_store_select(
        self->store,
        "SELECT name, count(*) OVER () = 1 FROM fields WHERE schema = ? ORDER BY position",
        tl_sql_int(schema));
    while (tl_store_step(self->store, row)) {
        const char *name = tl_sql_column_text(row, 0);
        run_column *column = tl_hash_table_get(&self->columns, tl_span_of(name));
        bool goes = tl_survey_hides(self, name) || is_unsplit(name, sqlite3_column_int(row, 1));
        tl_buffer_add(&self->places, (const void *)&column, sizeof(run_column *));
        tl_buffer_add(&self->hidden, &goes, sizeof goes);
    }
    tl_store_finish(self->store, row);
    tl_buffer_add(&self->hidden, &(bool){false}, sizeof(bool)); /* for a column of positions */
    *hidden = (const bool *)self->hidden.data;
    int result =
        tl_block_decode(self->codec, block, &self->rows) ?: tl_builder_view(&self->rows, batch);
    if (result == -ENOMEM || self->places.failed || self->hidden.failed)
        return tl_fail_memory(error);
    if (result < 0 || batch->width > self->hidden.size / sizeof(bool))
        return tl_fail(error, -EBADMSG, "a block of rows is damaged; run `tapline check`");
    return 0;
}

/* Empty for NULL. */
static tl_span text_of(tl_survey *self, const tl_column *cells, size_t row)
{
    tl_value value = tl_column_value(cells, row);
    self->text.size = 0;
    if (!value.null)
        tl_value_print(cells->type, cells->scale, &value, &self->text);
    return tl_buffer_span(&self->text);
}

static void learn(tl_survey *self, run_column *column, const tl_column *cells, size_t rows)
{
    for (size_t row = 0; row < rows; row++) {
        tl_span text = text_of(self, cells, row);
        tl_value_filter_add(self->filter, text);
        learn_shape(&column->shape, text);
        if (cells->type == TL_BYTES && text.size)
            tl_value_filter_add(self->filter, tl_column_text(cells, row));
    }
}

static bool suspects(const tl_survey *self, tl_span text, bool only_if_partly_stored)
{
    run_column *const *masked = (run_column *const *)self->masked.data;
    for (size_t i = 0; i < self->masked.size / sizeof(run_column *); i++)
        if ((masked[i]->partly_stored || !only_if_partly_stored) &&
            fits_shape(&masked[i]->shape, text))
            return true;
    return false;
}

/* The filter cannot take out a value that it never saw, nor one in a column that is not text, nor a
 * short one. But a column that has nothing else is a copy. */
static void judge(tl_survey *self, run_column *column, const tl_column *cells, size_t rows)
{
    bool is_text = tl_type_is_variable(cells->type), has_known = false, has_other = false;
    for (size_t row = 0; row < rows && column->treatment == UNDECIDED; row++) {
        if (tl_column_is_null(cells, row))
            continue;
        tl_span text = is_text ? tl_column_text(cells, row) : text_of(self, cells, row);
        if (text.size && !has_other) {
            has_other = !tl_value_filter_has(self->filter, text);
            has_known |= !has_other;
        }
        if (cells->type != TL_BOOL &&
            (suspects(self, text, true) || (!is_text && tl_value_filter_finds(self->filter, text))))
            column->treatment = WITHHELD;
    }
    if (has_known && !has_other)
        column->treatment = WITHHELD;
}

typedef void visitor(tl_survey *self, run_column *column, const tl_column *cells, size_t rows);

static int visit_columns(tl_survey *self, treatment chosen, visitor *visit, tl_error *error)
{
    tl_buffer sql = {0};
    tl_buffer_add_text(&sql, "SELECT schema, data");
    tl_transfer_add_from(TL_TRANSFER_BLOCKS, &sql);
    sqlite3_stmt *row = tl_store_select(self->store, tl_buffer_text(&sql), tl_sql_int(self->run));
    int result = 0;
    while (result == 0 && tl_store_step(self->store, row)) {
        tl_batch batch;
        const bool *hidden;
        result = tl_survey_read(self, sqlite3_column_int64(row, 0), tl_sql_column_span(row, 1),
                                &batch, &hidden, error);
        run_column **places = (run_column **)self->places.data;
        size_t width = self->places.size / sizeof(run_column *);
        for (size_t i = 0; result == 0 && i < width && i < batch.width; i++)
            if (places[i] && places[i]->treatment == chosen && hidden[i] == (chosen == MASKED))
                visit(self, places[i], &batch.columns[i], batch.rows);
    }
    tl_store_finish(self->store, row);
    tl_buffer_free(&sql);
    return result ?: self->text.failed ? tl_fail_memory(error) : tl_store_check(self->store, error);
}

/* ---- The whole ---- */

int tl_survey_make(tl_store *store, int64_t run, tl_bundle_masks masks, tl_survey **survey,
                   tl_error *error)
{
    tl_survey *self = malloc(sizeof *self);
    if (!self)
        return tl_fail_memory(error);
    *self = (tl_survey){store, run, tl_value_filter_new(), .columns.value_size = sizeof(run_column),
                        .codec = tl_block_codec_new()};
    int result = self->filter && self->codec ? 0 : tl_fail_memory(error);
    for (size_t i = 0; result == 0 && i < masks.hidden.count; i++)
        result = check_name(self, masks.hidden.names[i], false, error);
    for (size_t i = 0; result == 0 && i < masks.kept.count; i++)
        result = check_name(self, masks.kept.names[i], true, error);
    result = result ?: read_columns(self, masks, error);
    result = result ?: visit_columns(self, MASKED, learn, error);
    result = result ?: visit_columns(self, UNDECIDED, judge, error);
    if (result < 0)
        tl_survey_free(self);
    else
        *survey = self;
    return result;
}

void tl_survey_free(tl_survey *self)
{
    if (!self)
        return;
    tl_value_filter_free(self->filter);
    tl_block_codec_free(self->codec);
    tl_builder_free(&self->rows);
    tl_hash_table_free(&self->columns);
    tl_buffer_free(&self->masked);
    tl_buffer_free(&self->places);
    tl_buffer_free(&self->hidden);
    tl_buffer_free(&self->text);
    tl_arena_free(&self->arena);
    free(self);
}

const tl_value_filter *tl_survey_values(const tl_survey *self)
{
    return self->filter;
}

bool tl_survey_suspects(const tl_survey *self, tl_span text)
{
    return suspects(self, text, false);
}

bool tl_survey_has_column(const tl_survey *self, tl_span name)
{
    return tl_hash_table_get(&self->columns, name);
}

bool tl_survey_hides(const tl_survey *self, const char *column)
{
    const run_column *found = tl_hash_table_get(&self->columns, tl_span_of(column));
    return found && found->treatment >= MASKED;
}

void tl_survey_list_withheld(const tl_survey *self, tl_buffer *out)
{
    size_t count, listed = 0;
    for (const run_column *column = columns_of(self, &count); count-- > 0; column++)
        if (column->treatment == WITHHELD)
            tl_buffer_printf(out, "%s%s", listed++ ? ", " : "", column->name);
}
