#include "collector/store/masking/masked_copy.h"

#include <ctype.h>

#include "collector/store/profiles.h"
#include "collector/store/transfer.h"
#include "proto/base/arena.h"
#include "proto/base/hash.h"
#include "proto/base/id.h"
#include "proto/base/names.h"
#include "proto/rows/block.h"
#include "proto/wire/wire.h"

/* ---- Redacting text that is not in a row, which may have a value that was never stored ---- */

/* Adds what is left of `text` to `out`. */
typedef void redaction(const tl_survey *survey, tl_span text, tl_buffer *out);

enum { LONGEST = 48 };

/* The words of a message that are let through when any other might be a value. Each has a space on
 * either side. */
static const char words[] =
    " a abort aborted about access account add address after again all allocate allowed already "
    "an and another any are argument as at attribute authentication available bad batch be "
    "because been before beginning between big bool broken buffer busy but by byte bytes call "
    "callable can canceled cancelled cannot character check child cleanup close closed closing "
    "code codec column columns command compute condition connect connecting connection "
    "constraint conversion convert converted core could count create cursor data database date "
    "deadlock decimal decode denied derive detected device did directory disk division do does "
    "done double dumped duplicate during each empty encode encoding end ended error errors "
    "exceeded exception execute exist exists exit exited expected expired failed failure fatal "
    "fault field fields file files find finished first float for foreign format found from "
    "function give got has have header holds host if ignored illegal import in index input "
    "insert int integer internal into invalid is it its json key kill killed large last left "
    "length limit line lines list literal load loaded lock locked longer lookup lost malformed "
    "many match memory mismatch missing module more most must name named needs network never "
    "new no nor not null number numeric object occurred of on one only open operand operation "
    "or out output over overflow parse parsed past path peer permission permitted phase pipe "
    "port position prepare probe process query quote range reached read received recent record "
    "records redirected refused relation request required reset resolve resource retry retrying "
    "returned route row rows run segmentation server should signal since size skipped space "
    "start started status stopped string succeeded such supported syntax table task text than "
    "that the there this time timed timeout timestamp to too traceback transaction truncated "
    "type unable unavailable undefined unexpected unique unknown unreachable unsupported update "
    "user using valid validation value values variable violates violation waiting warning was "
    "were when where which while with without write written wrong wrote zero ";

static bool names_exception(const char *spaced)
{
    return isupper((uint8_t)spaced[1]) && !strpbrk(spaced, "0123456789") &&
           (strstr(spaced, "Error ") || strstr(spaced, "Exception ") || strstr(spaced, "Warning "));
}

/* Whether a word is one that errors are made of, or an exception's name. Only the word that
 * `begins` a sentence may have a capital, since many a name is a word too. */
static bool is_common_word(tl_span word, bool begins)
{
    char spaced[LONGEST + 3] = " ";
    if (word.size > LONGEST)
        return false;
    *(char *)mempcpy(spaced + 1, word.data, word.size) = ' ';
    if (names_exception(spaced))
        return true;
    for (size_t i = 1; begins && i <= word.size; i++)
        spaced[i] = (char)tolower((uint8_t)spaced[i]);
    return strstr(words, spaced);
}

/* Signs between letters are part of it, so that an address is one word and not several common ones.
 */
static tl_span word_at(tl_span text)
{
    size_t size = 0;
    for (size_t at = 0; at < text.size && (size || at == 0); at++) {
        uint8_t byte = (uint8_t)text.data[at];
        if (isalnum(byte) || byte == '_' || byte >= 0x80)
            size = at + 1;
        else if (isspace(byte))
            break;
    }
    return tl_span_first(text, size);
}

static bool ends_with(tl_span text, const char *end)
{
    return text.size >= strlen(end) &&
           !memcmp(text.data + text.size - strlen(end), end, strlen(end));
}

/* A traceback's files and a position say where something failed, and are no row's value. */
static bool is_harmless(const tl_survey *survey, tl_span before, tl_span word)
{
    bool is_number = strspn(word.data, "0123456789") == word.size && word.size < 8;
    if (ends_with(before, "  File \"") || ends_with(before, "  File \"/") ||
        tl_survey_has_column(survey, word) ||
        (is_number && (ends_with(before, "line ") || ends_with(before, "row ") ||
                       ends_with(before, "status ") || ends_with(before, "signal "))))
        return true;
    bool quoted = ends_with(before, "'") || ends_with(before, "\"");
    return !quoted && is_common_word(word, !before.size || ends_with(before, ": ") ||
                                               ends_with(before, ". ") || ends_with(before, "\n"));
}

/* Hides the stored values. */
static void redact_known(const tl_survey *survey, tl_span text, tl_buffer *out)
{
    tl_value_filter_hide(tl_survey_values(survey), text, false, out);
}

/* Also hides each word that is not known to be something else. */
static void redact_words(const tl_survey *survey, tl_span text, tl_buffer *out)
{
    tl_buffer filtered = {0};
    redact_known(survey, text, &filtered);
    text.data = tl_buffer_text(&filtered);
    text.size = filtered.failed ? 0 : filtered.size;
    for (size_t at = 0; at < text.size;) {
        tl_span word = word_at(tl_span_after(text, at));
        if (word.size && !is_harmless(survey, tl_span_first(text, at), word))
            tl_buffer_add_text(out, TL_HIDDEN);
        else
            tl_buffer_add(out, word.data, word.size ?: 1);
        at += word.size ?: 1;
    }
    out->failed |= filtered.failed;
    tl_buffer_free(&filtered);
}

static void redact_suspect(const tl_survey *survey, tl_span text, tl_buffer *out)
{
    if (tl_survey_suspects(survey, text))
        redact_words(survey, text, out);
    else
        redact_known(survey, text, out);
}

/* ---- The copy ---- */

enum { COLUMNS_MAX = 48 };

typedef struct {
    tl_store *from, *to;
    int64_t run;
    tl_bundle_masks masks;
    tl_survey *survey;
    redaction *of_names; /* of tasks and components */
    uint64_t salt;
    tl_block_codec *codec;
    tl_builder rows;
    tl_buffer text;
    tl_arena cells; /* of the row at hand */
    bool failed;    /* for want of memory */
} masker;

static void keep_text(masker *self, tl_sql_value *cell)
{
    cell->bytes =
        (tl_span){tl_arena_copy(&self->cells, self->text.data, self->text.size), self->text.size};
    self->failed |= !cell->bytes.data || self->text.failed;
}

/* ---- Rows ---- */

/* A NULL stays, as it does under a tap's mask. */
static void mask_column(masker *self, const tl_batch *batch, size_t index, bool whole)
{
    const tl_column *column = &batch->columns[index];
    tl_column_builder *out = &self->rows.columns[index];
    if (!whole && !tl_type_is_variable(column->type)) {
        tl_column_builder_append(out, column, 0, batch->rows);
        return;
    }
    if (whole)
        tl_column_builder_reset(out, TL_TEXT, 0);
    for (size_t row = 0; row < batch->rows; row++) {
        self->text.size = 0;
        if (tl_column_is_null(column, row)) {
            tl_column_builder_add_null(out);
            continue;
        }
        if (whole)
            tl_buffer_add_text(&self->text, TL_HIDDEN);
        else
            tl_value_filter_hide(tl_survey_values(self->survey), tl_column_text(column, row), true,
                                 &self->text);
        tl_column_builder_add_text(out, tl_buffer_span(&self->text).data, self->text.size);
    }
}

/* It is encoded anew, so the ranges in its directory are those of what is left. */
static int mask_block(masker *self, int64_t schema, tl_sql_value *data, tl_error *error)
{
    tl_batch batch;
    const bool *hidden;
    int result = tl_survey_read(self->survey, schema, data->bytes, &batch, &hidden, error);
    if (result < 0)
        return result;
    result = tl_builder_reset_like(&self->rows, &batch);
    for (size_t i = 0; result == 0 && i < batch.width; i++)
        mask_column(self, &batch, i, hidden[i]);
    self->text.size = 0;
    if (result < 0 || tl_builder_view(&self->rows, &batch) < 0 ||
        tl_block_encode(self->codec, &batch, &self->text) < 0)
        return tl_fail_memory(error);
    keep_text(self, data);
    return 0;
}

/* ---- Profiles ---- */

/* A column that was never stored may be a copy of a masked one, and nothing can show whether it
 * is. So only those that the user vouched for keep the figures that tell of their values. */
static void mask_profile(masker *self, tl_sql_value *data)
{
    tl_profile empty = TAPLINE__PROFILE__INIT;
    tl_profile *profile = tl_profile_unpack(data->bytes, &self->cells) ?: &empty;
    profile->fingerprint = profile->fingerprinted = 0;
    for (size_t i = 0; i < profile->n_columns; i++) {
        tl_column_profile *column = profile->columns[i];
        if (tl_survey_hides(self->survey, column->name) ||
            tl_bundle_names_have(self->masks.hidden, column->name)) {
            tl_column_profile_mask(column);
        } else if (!tl_bundle_names_have(self->masks.kept, column->name)) {
            column->n_group_ids = column->n_group_counts = column->n_group_labels = 0;
            column->n_quantiles = column->sketch.len = 0;
            column->all_groups = false;
            column->mean = 0;
        }
    }
    self->text.size = 0;
    tl_profile_pack(profile, &self->text);
    keep_text(self, data);
}

/* ---- Text ---- */

static void redact(masker *self, redaction *how, tl_sql_value *cell)
{
    if (cell->type != SQLITE_TEXT)
        return;
    self->text.size = 0;
    how(self->survey, cell->bytes, &self->text);
    keep_text(self, cell);
}

/* A task's name, or a package path, which is names with a backslash before each. One that changes
 * gets a mark, so that two tasks are still two. */
static void redact_names(masker *self, tl_sql_value *cell)
{
    if (cell->type != SQLITE_TEXT)
        return;
    tl_span rest = cell->bytes;
    self->text.size = 0;
    if (tl_name_take_start(&rest, tl_span_of("\\Package")))
        tl_buffer_add(&self->text, cell->bytes.data, cell->bytes.size - rest.size);
    while (rest.size > 0) {
        const char *end = memchr(rest.data, '\\', rest.size);
        tl_span name = tl_span_first(rest, end ? (size_t)(end - rest.data) : rest.size);
        size_t start = self->text.size;
        self->of_names(self->survey, name, &self->text);
        uint64_t salted[] = {tl_hash(name.data, name.size), self->salt};
        if (*salted != tl_hash(tl_buffer_span(&self->text).data + start, self->text.size - start))
            tl_buffer_printf(&self->text, " #%06x",
                             (unsigned)(tl_hash(salted, sizeof salted) >> 40));
        tl_buffer_add(&self->text, "\\", end != NULL);
        rest = tl_span_after(rest, name.size + (end != NULL));
    }
    keep_text(self, cell);
}

/* ---- Tables ---- */

typedef struct {
    sqlite3_stmt *statement;
    tl_sql_value values[COLUMNS_MAX + 1];
} stored_row;

static tl_sql_value *cell_of(stored_row *row, const char *name)
{
    int index = 0;
    while (strcmp(sqlite3_column_name(row->statement, index), name) != 0)
        index++;
    return &row->values[index];
}

static void mask_event(masker *self, stored_row *row)
{
    int64_t type = cell_of(row, "type")->integer;
    if (type == TAPLINE__EVENT__TYPE__STDOUT)
        *cell_of(row, "message") = tl_sql_text(TL_HIDDEN);
    else if (type != TAPLINE__EVENT__TYPE__PRE_EXECUTE &&
             type != TAPLINE__EVENT__TYPE__POST_EXECUTE)
        redact(self, redact_words, cell_of(row, "message"));
    redact(self, self->of_names, cell_of(row, "subcomponent"));
    redact(self, redact_suspect, cell_of(row, "help_file"));
}

static void mask_value(masker *self, stored_row *row)
{
    const char *name = cell_of(row, "name")->bytes.data;
    tl_sql_value *value = cell_of(row, "value");
    if (tl_bundle_names_have(self->masks.hidden, name)) {
        *value = tl_sql_null();
        *cell_of(row, "sensitive") = tl_sql_int(true);
    } else if (cell_of(row, "kind")->integer == TAPLINE__VALUE__KIND__DETAIL) {
        redact(self, redact_suspect, value);
    } else {
        redact(self, tl_bundle_names_have(self->masks.kept, name) ? redact_known : redact_words,
               value);
    }
}

static void mask_field(masker *self, stored_row *row)
{
    if (!tl_survey_hides(self->survey, cell_of(row, "name")->bytes.data))
        return;
    *cell_of(row, "type") = tl_sql_int(TL_TEXT);
    *cell_of(row, "scale") = tl_sql_int(0);
    *cell_of(row, "masked") = tl_sql_int(true);
}

static void mask_tap(masker *self, stored_row *row)
{
    redact(self, redact_words, cell_of(row, "filter"));
    redact_names(self, cell_of(row, "task"));
    redact(self, redact_suspect, cell_of(row, "file"));
    redact(self, redact_suspect, cell_of(row, "dump_file"));
    redact(self, redact_suspect, cell_of(row, "dump_error"));
}

static void mask_task(masker *self, stored_row *row)
{
    if (cell_of(row, "key")->integer == 0)
        return;
    redact_names(self, cell_of(row, "name"));
    redact_names(self, cell_of(row, "package_path"));
}

/* The findings of these kinds have only counts and the names of columns. */
static bool tells_of_values(const char *kind)
{
    static const char *const kinds[] = {"rows",     "doubled", "stale",   "step",
                                        "duration", "nulls",   "repeats", "added",
                                        "order",    "removed", "renamed"};
    for (size_t i = 0; i < TL_COUNT(kinds); i++)
        if (strcmp(kind, kinds[i]) == 0)
            return false;
    return true;
}

/* As in a profile, only what the user vouched for keeps the figures that tell of its values. */
static void mask_finding(masker *self, stored_row *row)
{
    const char *kind = cell_of(row, "kind")->bytes.data;
    tl_sql_value *subject = cell_of(row, strcmp(kind, "variable") ? "column_name" : "figure");
    const char *name = subject->type == SQLITE_TEXT ? subject->bytes.data : "the data";
    bool vouched = tl_bundle_names_have(self->masks.kept, name) &&
                   !tl_bundle_names_have(self->masks.hidden, name);
    redact_names(self, cell_of(row, "task"));
    if (!vouched && tells_of_values(kind)) {
        self->text.size = 0;
        tl_buffer_printf(&self->text, "%s is unusual (%s), and the figures are masked", name, kind);
        keep_text(self, cell_of(row, "message"));
        *cell_of(row, "now") = *cell_of(row, "usual") = tl_sql_text(TL_HIDDEN);
        *cell_of(row, "value") = *cell_of(row, "usual_low") = tl_sql_null();
        *cell_of(row, "usual_high") = tl_sql_null();
        if (subject != cell_of(row, "figure"))
            *cell_of(row, "figure") = tl_sql_text(kind);
    } else if (vouched) {
        redact(self, redact_known, cell_of(row, "message"));
        redact(self, redact_known, cell_of(row, "now"));
        redact(self, redact_known, cell_of(row, "usual"));
    }
}

static int mask_row(masker *self, tl_transfer_table table, stored_row *row, tl_error *error)
{
    if (table == TL_TRANSFER_BLOCKS)
        return mask_block(self, cell_of(row, "schema")->integer, cell_of(row, "data"), error);
    if (table == TL_TRANSFER_FIELDS)
        mask_field(self, row);
    else if (table == TL_TRANSFER_SCHEMAS)
        *cell_of(row, "title") = tl_sql_null();
    else if (table == TL_TRANSFER_VALUES)
        mask_value(self, row);
    else if (table == TL_TRANSFER_EVENTS)
        mask_event(self, row);
    else if (table == TL_TRANSFER_TASKS)
        mask_task(self, row);
    else if (table == TL_TRANSFER_TAPS)
        mask_tap(self, row);
    else if (table == TL_TRANSFER_PROFILES)
        mask_profile(self, cell_of(row, "data"));
    else if (table == TL_TRANSFER_FINDINGS)
        mask_finding(self, row);
    else if (table == TL_TRANSFER_CAPTURES)
        redact(self, redact_words, cell_of(row, "error"));
    return 0;
}

static int copy_table(masker *self, tl_transfer_table table, tl_error *error)
{
    tl_buffer sql = {0};
    tl_buffer_add_text(&sql, "SELECT *");
    tl_transfer_add_from(table, &sql);
    stored_row row = {tl_store_select(self->from, tl_buffer_text(&sql), tl_sql_int(self->run))};
    int width = sqlite3_column_count(row.statement), result = 0;
    sql.size = 0;
    tl_buffer_printf(&sql, "INSERT INTO %s (", tl_transfer_name(table));
    for (int i = 0; i < width; i++)
        tl_buffer_printf(&sql, "%s%s", i ? ", " : "", sqlite3_column_name(row.statement, i));
    for (int i = 0; i < width; i++)
        tl_buffer_add_text(&sql, i ? ", ?" : ") VALUES (?");
    tl_buffer_add_byte(&sql, ')');
    for (; result == 0 && tl_store_step(self->from, row.statement); tl_arena_clear(&self->cells)) {
        for (int i = 0; i < width && i < COLUMNS_MAX; i++) {
            row.values[i] = tl_sql_value_of(sqlite3_column_value(row.statement, i));
            if (row.values[i].type == SQLITE_TEXT) /* only this call promises a NUL after it */
                row.values[i].bytes.data = tl_sql_column_text(row.statement, i) ?: "";
        }
        result = mask_row(self, table, &row, error);
        if (result == 0 && self->failed)
            result = tl_fail_memory(error);
        if (result == 0)
            tl_store_run_with(self->to, tl_buffer_text(&sql), row.values);
    }
    tl_store_finish(self->from, row.statement);
    tl_buffer_free(&sql);
    return result ?: tl_store_check(self->from, error) ?: tl_store_check(self->to, error);
}

/* A package's names were written before it ran. A program may make its own from a row. */
static bool is_package(tl_store *store, int64_t run)
{
    return tl_store_int(store, "SELECT 1 FROM tasks WHERE run = ? AND kind = ?", tl_sql_int(run),
                        tl_sql_int(TAPLINE__TASK_BEGIN__KIND__DATA_FLOW));
}

int tl_mask_copy(tl_store *from, int64_t run, tl_bundle_masks masks, tl_store *to,
                 tl_buffer *withheld, tl_error *error)
{
    masker self = {from, to, run, masks, .salt = tl_key_new(), .codec = tl_block_codec_new()};
    tl_store_run(from, "BEGIN");
    tl_store_run(to, "PRAGMA synchronous = OFF");
    tl_store_run(to, "BEGIN");
    self.of_names = is_package(from, run) ? redact_known : redact_suspect;
    int result =
        self.codec ? tl_survey_make(from, run, masks, &self.survey, error) : tl_fail_memory(error);
    for (tl_transfer_table table = 0; table < TL_TRANSFER_TABLES && result == 0; table++)
        result = copy_table(&self, table, error);
    if (result == 0)
        tl_survey_list_withheld(self.survey, withheld);
    tl_store_run(to, "COMMIT");
    tl_store_run(from, "ROLLBACK");
    tl_survey_free(self.survey);
    tl_block_codec_free(self.codec);
    tl_builder_free(&self.rows);
    tl_buffer_free(&self.text);
    tl_arena_free(&self.cells);
    return result ?: tl_store_check(to, error);
}
