#include "collector/answers/log/summary.h"

#include <math.h>

#include "proto/base/escape.h"
#include "proto/base/hash.h"
#include "proto/base/hash_table.h"
#include "proto/wire/wire.h"

enum {
    PATTERNS_MAX = 4000,
    GRAVE_PATTERNS = 1000, /* more, for errors and warnings */
    COUNTS_MAX = 1000,
    REPEATS_MAX = 50,     /* a line that comes more often reports progress, and has no counts */
    MESSAGES_MAX = 20000, /* are read of a job that has no output, since it may have millions */
    LOGS_READ_MAX = 7,
    NAME_BYTES = 120,
};

/* ---- Making one ---- */

typedef struct {
    tl_hash_table seen;  /* the hashes of the lines */
    tl_hash_table lines; /* for each pattern with counts, a uint32_t: how many lines had it */
    tl_buffer hashes;
    tl_buffer counts; /* of tl_log_count, whose `series` is only the pattern's hash until the end */
    bool partial, failed;
} summariser;

static tl_span key_of(const uint64_t *hash)
{
    return (tl_span){(const char *)hash, sizeof *hash};
}

static void drop_counts(summariser *self, uint64_t pattern)
{
    tl_log_count *counts = (tl_log_count *)self->counts.data;
    size_t kept = 0;
    for (size_t i = 0; i < self->counts.size / sizeof *counts; i++)
        if (counts[i].series != pattern)
            counts[kept++] = counts[i];
    self->counts.size = kept * sizeof *counts;
}

static void add_counts(summariser *self, const tl_log_line *line)
{
    uint64_t pattern = line->hash - line->severity;
    uint32_t *lines = tl_hash_table_put(&self->lines, key_of(&pattern));
    self->failed |= !lines;
    if (!lines || *lines > REPEATS_MAX)
        return;
    if (++*lines > REPEATS_MAX) {
        drop_counts(self, pattern);
        return;
    }
    for (uint32_t i = 0; i < line->pattern.value_count; i++) {
        tl_log_count count = TAPLINE__LOG_COUNT__INIT;
        count.series = pattern;
        count.value = tl_count_of(&line->plain, line->pattern.values[i].text);
        count.event = line->event;
        count.place = i;
        count.ordinal = *lines;
        if (!isnan(count.value) && self->counts.size < COUNTS_MAX * sizeof count)
            tl_buffer_add(&self->counts, &count, sizeof count);
    }
}

static void add_line(summariser *self, const tl_log_line *line)
{
    if (tl_hash_table_find(&self->seen, key_of(&line->hash)) == TL_NO_KEY) {
        if (self->seen.count >= PATTERNS_MAX + (line->severity ? GRAVE_PATTERNS : 0)) {
            self->partial = true;
            return;
        }
        self->failed |= tl_hash_table_add(&self->seen, key_of(&line->hash)) == TL_NO_KEY;
        tl_buffer_add(&self->hashes, &line->hash, sizeof line->hash);
    }
    if (line->pattern.value_count > 0)
        add_counts(self, line);
}

/* Returns false if some lines were left out. */
static bool read_lines(summariser *self, tl_store *store, int64_t run,
                       const tl_log_visitor *visitor)
{
    sqlite3_stmt *row = tl_store_select(
        store, "SELECT id, task, type, message FROM events WHERE run = ? ORDER BY clock, id",
        tl_sql_int(run));
    tl_log_line line;
    int64_t events = 0;
    bool has_output = false;
    while (tl_store_step(store, row) && (has_output || ++events <= MESSAGES_MAX)) {
        line.type = sqlite3_column_int(row, 2);
        bool is_output = tl_is_output(line.type);
        bool is_warning = line.type == TAPLINE__EVENT__TYPE__WARNING;
        if (!is_output && !is_warning && line.type != TAPLINE__EVENT__TYPE__INFORMATION)
            continue;
        has_output |= is_output;
        line.event = sqlite3_column_int64(row, 0);
        line.task = sqlite3_column_int64(row, 1);
        tl_plain_line_read(&line.plain, tl_sql_column_span(row, 3));
        tl_pattern_read(&line.pattern, &line.plain);
        line.severity = is_output    ? tl_severity_of(&line.plain)
                        : is_warning ? TL_SAYS_WARNING
                                     : TL_SAYS_NOTHING;
        line.hash = tl_hash(line.pattern.text, line.pattern.size) + line.severity;
        if (line.pattern.size == 0)
            continue;
        add_line(self, &line);
        if (visitor)
            visitor->visit(visitor->context, &line);
    }
    tl_store_finish(store, row);
    return events <= MESSAGES_MAX;
}

/* The second of three `COPY n` is compared only with the second of three. Where the number of such
 * lines differs, nothing says which is which. */
static void name_series(const summariser *self, tl_log_count *count)
{
    count->lines = *(uint32_t *)tl_hash_table_get(&self->lines, key_of(&count->series));
    const uint64_t parts[] = {count->series, count->place, count->ordinal, count->lines};
    count->series = tl_hash(parts, sizeof parts);
}

static int64_t last_event(tl_store *store, int64_t run)
{
    return tl_store_int(store,
                        "SELECT id FROM events WHERE run = ? ORDER BY clock DESC, id DESC LIMIT 1",
                        tl_sql_int(run));
}

static bool fill(const summariser *self, tl_log_summary *summary, tl_arena *arena)
{
    size_t count = self->counts.size / sizeof(tl_log_count);
    void *patterns = tl_arena_copy(arena, tl_buffer_span(&self->hashes).data, self->hashes.size);
    void *counts = tl_arena_copy(arena, tl_buffer_span(&self->counts).data, self->counts.size);
    summary->counts = tl_arena_array(arena, count + 1, sizeof(tl_log_count *));
    if (self->failed || self->hashes.failed || self->counts.failed || !patterns || !counts ||
        !summary->counts)
        return false;
    summary->partial |= self->partial;
    summary->patterns = patterns;
    summary->n_patterns = self->seen.count;
    summary->n_counts = count;
    for (size_t i = 0; i < count; i++)
        name_series(self, summary->counts[i] = (tl_log_count *)counts + i);
    return true;
}

tl_log_summary *tl_log_summary_make(tl_store *store, int64_t run, const tl_log_visitor *visitor,
                                    tl_arena *arena)
{
    summariser self = {.lines.value_size = sizeof(uint32_t)};
    tl_log_summary summary = TAPLINE__LOG_SUMMARY__INIT;
    summary.last_event = last_event(store, run);
    summary.partial = !read_lines(&self, store, run, visitor);
    void *copy =
        fill(&self, &summary, arena) ? tl_arena_copy(arena, &summary, sizeof summary) : NULL;
    if (!copy)
        tl_store_fail_memory(store);
    tl_hash_table_free(&self.seen);
    tl_hash_table_free(&self.lines);
    tl_buffer_free(&self.hashes);
    tl_buffer_free(&self.counts);
    return copy;
}

/* ---- Reading one ---- */

tl_log_summary *tl_log_summary_stored(tl_store *store, int64_t run, tl_arena *arena)
{
    tl_log_summary *summary = NULL;
    sqlite3_stmt *row =
        tl_store_select(store, "SELECT data FROM log_summaries WHERE run = ?", tl_sql_int(run));
    if (tl_store_step(store, row))
        summary =
            tl_wire_unpack(&tapline__log_summary__descriptor, tl_sql_column_span(row, 0), arena);
    tl_store_finish(store, row);
    return summary && summary->last_event == last_event(store, run) ? summary : NULL;
}

tl_log_summary *tl_log_summary_find(tl_store *store, int64_t run, tl_arena *arena, int *logs_read)
{
    tl_log_summary *stored = tl_log_summary_stored(store, run, arena);
    return stored || ++*logs_read > LOGS_READ_MAX ? stored
                                                  : tl_log_summary_make(store, run, NULL, arena);
}

tl_count_names tl_log_count_names(tl_store *store, const tl_log_count *count, tl_arena *arena)
{
    tl_plain_line line = {0};
    tl_pattern pattern;
    sqlite3_stmt *row =
        tl_store_select(store, "SELECT message FROM events WHERE id = ?", tl_sql_int(count->event));
    if (tl_store_step(store, row))
        tl_plain_line_read(&line, tl_sql_column_span(row, 0));
    tl_store_finish(store, row);
    /* A notice leaves out what is quoted, so nothing in the line may end its quotation early. */
    for (char *at = line.text; (at = strpbrk(at, "`\\\n")); at++)
        *at = *at == '`' ? '\'' : ' ';
    tl_pattern_read(&pattern, &line);
    if (count->place < pattern.value_count)
        pattern.text[pattern.values[count->place].at] = 'N';

    const char *which =
        count->lines > 1 ? tl_arena_printf(arena, " (%u of %u)", count->ordinal, count->lines) : "";
    tl_span text = tl_utf8_first(tl_span_trimmed(tl_span_of(line.text)), NAME_BYTES);
    tl_span figure = tl_utf8_first((tl_span){pattern.text, pattern.size}, NAME_BYTES);
    tl_count_names names = {
        tl_arena_printf(arena, "`%.*s`%s", (int)text.size, text.data, which ?: ""),
        tl_arena_printf(arena, "%.*s%s", (int)figure.size, figure.data, which ?: "")};
    if (which && names.line && names.figure)
        return names;
    tl_store_fail_memory(store);
    return (tl_count_names){"", ""};
}
