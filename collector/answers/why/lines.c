#include "collector/answers/why/lines.h"

#include <ctype.h>

#include "collector/answers/runs/runs.h"
#include "collector/answers/why/phrases.h"
#include "proto/base/hash_table.h"

enum { GOOD_RUNS = 20, NEW_LINES = 8, STAGES = 32 };

/* How well a line would do for a cause. */
typedef enum {
    CHATTER, /* on stdout, where it may be data */
    DETAIL,  /* part of another line's message */
    WARNING, /* or what a broken pipe made a program say */
    REMARK,  /* on stderr */
    TALLY,
    COMPLAINT,
    ERROR,
    FATAL,
    GRADES
} grade;

typedef struct {
    int64_t event;
    int64_t detail; /* the line that completes it, or 0 */
    uint64_t hash;
    int rank; /* its grade, and GRADES more if the step that failed printed it */
    bool is_output;
} candidate;

typedef struct {
    const char *command; /* NULL unless it is a stage */
    int64_t id;
} step;

typedef struct {
    tl_hash_table known; /* the hashes of the good runs' lines */
    bool has_history, knows_all;
    step steps[STAGES];
    size_t step_count;

    candidate heading; /* the line before, if it only announced an error */
    bool in_traceback;
    candidate best[NEW_LINES]; /* the best first */
    size_t count;
} ranking;

static tl_span key_of(const uint64_t *hash)
{
    return (tl_span){(const char *)hash, sizeof *hash};
}

/* Returns how many there were. */
static uint32_t learn_good_runs(ranking *self, tl_store *store, int64_t run)
{
    sqlite3_stmt *row = tl_store_select(
        store,
        "SELECT id FROM runs INDEXED BY runs_by_package_and_status"
        " WHERE package = (SELECT package FROM runs WHERE id = ?1) AND status = " TL_SQL_SUCCEEDED
        " AND id < ?1 AND" TL_SQL_TROUBLE("runs.id") " IS NULL ORDER BY id DESC LIMIT ?2",
        tl_sql_int(run), tl_sql_int(GOOD_RUNS));
    tl_arena arena = {0};
    uint32_t count = 0;
    self->knows_all = true;
    for (int logs_read = 0; tl_store_step(store, row); tl_arena_clear(&arena)) {
        const tl_log_summary *good =
            tl_log_summary_find(store, sqlite3_column_int64(row, 0), &arena, &logs_read);
        for (size_t i = 0; good && i < good->n_patterns; i++)
            if (tl_hash_table_add(&self->known, key_of(&good->patterns[i])) == TL_NO_KEY)
                tl_store_fail_memory(store);
        count += good != NULL;
        self->knows_all &= !good || !good->partial;
    }
    tl_store_finish(store, row);
    tl_arena_free(&arena);
    self->has_history = count > 0;
    return count;
}

static bool is_known(const ranking *self, const uint64_t *hash)
{
    return tl_hash_table_find(&self->known, key_of(hash)) != TL_NO_KEY;
}

/* ---- Whose line it is ---- */

static void read_steps(ranking *self, tl_store *store, int64_t run, tl_arena *arena)
{
    sqlite3_stmt *row = tl_store_select(store,
                                        "SELECT iif(kind = 3, name, NULL), id FROM tasks"
                                        " INDEXED BY tasks_in_doubt WHERE run = ? AND key <> 0"
                                        " AND status <> " TL_SQL_SUCCEEDED
                                        " AND status = " TL_SQL_FAILED " ORDER BY id DESC LIMIT ?",
                                        tl_sql_int(run), tl_sql_int(STAGES));
    while (tl_store_step(store, row))
        self->steps[self->step_count++] =
            (step){tl_arena_text(arena, tl_sql_column_text(row, 0)), sqlite3_column_int64(row, 1)};
    tl_store_finish(store, row);
}

/* A program puts its name before its errors. That tells them from data where stderr went with
 * stdout, as it does on a terminal and under cron. */
static bool is_signed_by_failed_stage(const ranking *self, const char *line)
{
    for (const step *each = self->steps; each < self->steps + self->step_count; each++) {
        const char *command = each->command ?: "";
        size_t size = strcspn(command, " ");
        const char *slash = memrchr(command, '/', size), *program = slash ? slash + 1 : command;
        size -= (size_t)(program - command);
        if (size && strncmp(line, program, size) == 0 && line[size] == ':')
            return true;
    }
    return false;
}

/* The stages of a pipeline share one stderr. But a script that is written in the command has its
 * messages there. */
static bool is_from_failed_step(const ranking *self, const tl_log_line *line)
{
    for (const step *each = self->steps; each < self->steps + self->step_count; each++)
        if (each->id == line->task || (each->command && strstr(each->command, line->plain.text)))
            return true;
    return is_signed_by_failed_stage(self, line->plain.text);
}

/* ---- Ranking ---- */

static bool is_indented(const tl_log_line *line)
{
    return isspace((uint8_t)line->plain.text[0]);
}

static grade grade_of(const tl_log_line *line, bool ends_traceback)
{
    static const grade by_severity[] = {
        [TL_SAYS_WARNING] = WARNING, [TL_SAYS_TALLY] = TALLY, [TL_SAYS_FAILURE] = COMPLAINT,
        [TL_SAYS_ERROR] = ERROR,     [TL_SAYS_FATAL] = FATAL,
    };
    tl_span text = {line->plain.text, line->plain.size};
    if (is_indented(line) && line->severity < TL_SAYS_ERROR)
        return line->severity || line->type == TAPLINE__EVENT__TYPE__STDERR ? DETAIL : CHATTER;
    if (tl_cause_is_broken_pipe(text))
        return WARNING;
    if (ends_traceback)
        return FATAL;
    if (line->severity)
        return by_severity[line->severity];
    if (line->type != TAPLINE__EVENT__TYPE__INFORMATION && tl_cause_complains(text))
        return COMPLAINT;
    return line->type == TAPLINE__EVENT__TYPE__STDERR ? REMARK : CHATTER;
}

/* Of two that rank alike, the later is nearer to the failure. But once the usual errors are known,
 * the first new one is the cause, and those after it follow from it. */
static bool is_better(const ranking *self, const candidate *later, const candidate *earlier)
{
    if (later->rank != earlier->rank)
        return later->rank > earlier->rank;
    return !self->has_history || later->rank % GRADES != ERROR;
}

/* Keeps the best, and one of each pattern. */
static void offer(ranking *self, candidate line)
{
    size_t place = 0;
    while (place < self->count && self->best[place].hash != line.hash)
        place++;
    if (place == self->count && self->count < NEW_LINES)
        self->count++;
    else if (!is_better(self, &line, &self->best[place -= place == NEW_LINES]))
        return;
    for (; place > 0 && is_better(self, &line, &self->best[place - 1]); place--)
        self->best[place] = self->best[place - 1];
    self->best[place] = line;
}

/* `Database Error in model orders` says what is wrong only with the indented line below it. */
static void complete_heading(ranking *self, const tl_log_line *line)
{
    candidate whole = self->heading;
    self->heading.event = 0;
    if (!whole.event || !is_indented(line) || self->in_traceback)
        return;
    whole.detail = line->event;
    whole.rank += ERROR - COMPLAINT;
    offer(self, whole);
}

static void rank_line(void *context, const tl_log_line *line)
{
    ranking *self = context;
    bool ends_traceback = self->in_traceback && !is_indented(line);
    self->in_traceback = strncmp(line->plain.text, TL_PYTHON_FRAME, strlen(TL_PYTHON_FRAME)) == 0 ||
                         (self->in_traceback && is_indented(line));
    complete_heading(self, line);
    if (is_known(self, &line->hash) ||
        (!self->knows_all && !line->severity && line->type != TAPLINE__EVENT__TYPE__STDERR))
        return;
    /* Searching a line for phrases is slow, and in a long log most are like one that is kept. */
    for (size_t i = 0; i < self->count && !ends_traceback; i++) {
        candidate like = self->best[i];
        if (like.hash == line->hash && (like.rank == CHATTER || like.rank == REMARK)) {
            like.event = line->event;
            offer(self, like);
            return;
        }
    }
    bool opens_traceback = strncmp(line->plain.text, "Traceback (", strlen("Traceback (")) == 0;
    grade its = opens_traceback || self->in_traceback ? DETAIL : grade_of(line, ends_traceback);
    if (its == CHATTER && is_signed_by_failed_stage(self, line->plain.text))
        its = REMARK;
    candidate next = {line->event, 0, line->hash,
                      (int)its + (its > WARNING && is_from_failed_step(self, line) ? GRADES : 0),
                      tl_is_output(line->type)};
    offer(self, next);
    if (its == COMPLAINT && !strstr(line->plain.text, ": "))
        self->heading = next;
}

static void conclude(const ranking *self, tl_log_summary *summary)
{
    /* Any line will do if it is one of only a few that are new. */
    int least = self->has_history && self->count < NEW_LINES ? CHATTER : WARNING;
    for (const candidate *each = self->best + self->count; each-- > self->best;)
        if (each->is_output && each->rank >= least) {
            summary->cause = each->event;
            summary->cause_detail = each->detail;
        }
    for (size_t i = 0; self->has_history && i < self->count; i++)
        if (i == 0 || self->best[i].rank != DETAIL)
            summary->new_lines[summary->n_new_lines++] = self->best[i].event;
}

tl_log_summary *tl_lines_make(tl_store *store, int64_t run, tl_arena *arena)
{
    ranking self = {0};
    uint32_t good_runs = learn_good_runs(&self, store, run);
    read_steps(&self, store, run, arena);
    tl_log_summary *summary =
        tl_log_summary_make(store, run, &(tl_log_visitor){rank_line, &self}, arena);
    tl_hash_table_free(&self.known);
    if (!summary || !(summary->new_lines = tl_arena_array(arena, NEW_LINES, sizeof(int64_t)))) {
        tl_store_fail_memory(store);
        return NULL;
    }
    summary->good_runs = good_runs;
    conclude(&self, summary);
    return summary;
}

tl_log_summary *tl_lines_read(tl_store *store, int64_t run, tl_arena *arena)
{
    return tl_log_summary_stored(store, run, arena) ?: tl_lines_make(store, run, arena);
}
