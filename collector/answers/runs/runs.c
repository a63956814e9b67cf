#include "collector/answers/runs/runs.h"

#include <sys/utsname.h>

#include "collector/answers/log/events.h"
#include "collector/answers/runs/findings.h"
#include "collector/rows/lookup.h"
#include "collector/rows/table_json.h"
#include "collector/store/event_types.h"
#include "proto/base/clock.h"

static const tl_field fields[TL_RUN_FIELDS] = {
    {"execution_id", TL_INT},
    {"execution_uuid", TL_TEXT},
    {"package_name", TL_TEXT},
    {"status", TL_TEXT},
    {"exit_code", TL_INT},
    {"signal", TL_INT},
    {"created_time", TL_TIMESTAMPTZ, TL_MICROSECONDS},
    {"start_time", TL_TIMESTAMPTZ, TL_MICROSECONDS},
    {"end_time", TL_TIMESTAMPTZ, TL_MICROSECONDS},
    {"execution_duration", TL_INT},
    {"failed_tasks", TL_INT},
    {"incomplete", TL_BOOL},
    {"lost_records", TL_INT},
    {"damaged_records", TL_INT},
    {"loss_reason", TL_TEXT},
    {"logging_level", TL_TEXT},
    {"machine_name", TL_TEXT},
    {"executed_as_name", TL_TEXT},
    {"process_id", TL_INT},
    {"out_of_contact_since", TL_TIMESTAMPTZ, TL_MICROSECONDS},
    {"pinned", TL_BOOL},
    {"trouble", TL_TEXT},
    {"verdict", TL_TEXT},
    {"baseline_runs", TL_INT},
    {"mark", TL_TEXT},
    {"first_finding", TL_TEXT},
    {"unusual", TL_TEXT, TL_JSON},
    {"package_full_name", TL_TEXT},
};
const tl_schema tl_run_schema = {fields, TL_RUN_FIELDS};

/* clang-format off */
#define SELECT_RUNS                                                                                \
    "SELECT r.id, r.uuid," TL_SQL_OWN_NAME("r") "," TL_SQL_STATUS("r.status") ", r.exit_code,"                   \
    " nullif(r.signal, 0), r.created_time, r.start_time, r.end_time," TL_SQL_DURATION("r") ","     \
    " r.failed_tasks, r.lost_records OR r.damaged_records OR EXISTS (SELECT 1 FROM taps t"         \
    "  JOIN captures c ON c.tap = t.id WHERE t.run = r.id AND c.dropped > 0 AND NOT t.viewer),"    \
    " r.lost_records, r.damaged_records, r.loss_reason, CASE r.logging WHEN 1 THEN 'none'"         \
    "  WHEN 2 THEN 'performance' WHEN 3 THEN 'verbose' ELSE 'basic' END,"                          \
    " r.host, r.user, r.pid,"                                                                      \
    " (SELECT silent_since FROM hosts WHERE id = r.origin AND r.status = " TL_SQL_RUNNING "),"\
    " r.pinned, j.trouble, j.verdict, j.baseline_runs, j.mark,"                                    \
    " (SELECT message FROM findings WHERE run = r.id ORDER BY position), '[]', r.package FROM "
#define JOIN_VERDICTS " CROSS JOIN execution_verdicts j ON j.execution_id = r.id"
/* clang-format on */

const char *const tl_status_words[] = {
    [TAPLINE__STATUS__CREATED] = "created",   [TAPLINE__STATUS__RUNNING] = "running",
    [TAPLINE__STATUS__CANCELED] = "canceled", [TAPLINE__STATUS__FAILED] = "failed",
    [TAPLINE__STATUS__CRASHED] = "crashed",   [TAPLINE__STATUS__SUCCEEDED] = "succeeded",
};

const char *tl_host_name(void)
{
    static _Thread_local struct utsname system;
    if (!*system.nodename)
        uname(&system);
    return system.nodename;
}

/* The statement's values, by their numbers. Each parameter's name and value follow. */
enum { HOST = 1, NOW, BEFORE, PACKAGE, STATUS, SINCE, TEXT, LIMIT, PARAMETERS };

#define BEGAN_SINCE                                                                                \
    "FROM runs INDEXED BY runs_by_time WHERE coalesce(start_time, created_time) >= ?"

/* Few are found by their times. Many are soon met by going through the runs, newest first. */
static bool few_began_since(tl_store *store, int64_t since)
{
    return !tl_store_int(store, "SELECT 1 " BEGAN_SINCE " LIMIT 1 OFFSET ?", tl_sql_int(since),
                         tl_sql_int(TL_PAGE_ROWS));
}

/* Every run that execution_verdicts finds in trouble is among these, which indexes can list. */
#define SUSPECTS                                                                                   \
    "SELECT id FROM runs WHERE status IN (" TL_SQL_FAILED ", " TL_SQL_CRASHED ")"                  \
    " UNION ALL SELECT id FROM runs INDEXED BY runs_in_doubt"                                      \
    "  WHERE failed_tasks > 0 OR verdict = 'unusual' OR mark = 'bad'"                              \
    " UNION ALL SELECT run FROM events INDEXED BY events_of_errors WHERE type "                    \
    "= " TL_SQL_ERROR_EVENT

static bool has_few_suspects(tl_store *store)
{
    return !tl_store_int(store, SUSPECTS " LIMIT 1 OFFSET ?", tl_sql_int(TL_PAGE_ROWS));
}

/* Every filter but the one for text has an index that yields its runs in order, so that
 * it need not read all runs to find few. */
static void write_query(tl_store *store, const tl_run_filter *filter, tl_buffer *sql)
{
    const char *id = filter->parameter_count ? "v0.run" : "r.id";
    tl_buffer_add_text(sql, SELECT_RUNS);
    if (filter->parameter_count)
        tl_buffer_add_text(sql, "task_values v0 CROSS JOIN runs r ON r.id = v0.run");
    else
        tl_buffer_add_text(sql, "runs r");
    tl_buffer_add_text(sql, JOIN_VERDICTS);
    for (size_t i = 1; i < filter->parameter_count; i++)
        tl_buffer_printf(sql, " CROSS JOIN task_values v%zu ON v%zu.run = r.id", i, i);

    tl_buffer_printf(sql, " WHERE %s < ?%d", id, BEFORE);
    bool by_suspects =
        (filter->trouble || filter->status == TAPLINE__STATUS__FAILED) && has_few_suspects(store);
    if (by_suspects)
        tl_buffer_add_text(sql, " AND r.id IN (" SUSPECTS ")");
    /* The plus keeps SQLite from going through all of the package's runs. */
    if (filter->package)
        tl_buffer_printf(sql, " AND %sr.package = ?%d", by_suspects ? "+" : "", PACKAGE);
    if (filter->trouble)
        tl_buffer_add_text(sql, " AND j.trouble NOT NULL");
    if (filter->status == TAPLINE__STATUS__FAILED)
        tl_buffer_add_text(sql, " AND j.trouble IN ('failed', 'failed task', 'error')");
    else if (filter->status)
        tl_buffer_printf(sql, " AND r.status = ?%d", STATUS);
    if (filter->since && few_began_since(store, filter->since))
        tl_buffer_printf(sql, " AND r.id IN (SELECT id " BEGAN_SINCE "%d)", SINCE);
    else if (filter->since)
        tl_buffer_printf(sql, " AND +coalesce(r.start_time, r.created_time) >= ?%d", SINCE);
    if (filter->text)
        tl_buffer_printf(sql,
                         " AND (?%1$d IN (CAST(r.id AS BLOB), CAST('#' || r.id AS BLOB))"
                         " OR holds(?%1$d, r.package)"
                         " OR length(?%1$d) >= 8 AND holds(?%1$d, r.uuid)"
                         " OR EXISTS (SELECT 1 FROM task_values WHERE run = r.id AND +kind = 0"
                         " AND holds(?%1$d, name || '=' || coalesce(value, ''))))",
                         TEXT);
    for (size_t i = 0; i < filter->parameter_count; i++)
        tl_buffer_printf(sql,
                         " AND v%zu.kind = 0 AND v%zu.name = ?%zu COLLATE NOCASE"
                         " AND v%zu.value = ?%zu",
                         i, i, PARAMETERS + 2 * i, i, PARAMETERS + 2 * i + 1);
    tl_buffer_printf(sql, " GROUP BY %s ORDER BY %s DESC LIMIT ?%d", id, id, LIMIT);
}

static void add_values(const tl_run_filter *filter, tl_span folded, tl_buffer *values)
{
    const tl_sql_value fixed[PARAMETERS - 1] = {
        TL_SQL_HERE_AND_NOW,
        tl_sql_int(filter->before ? filter->before : INT64_MAX),
        tl_sql_text(filter->package),
        tl_sql_int(filter->status),
        tl_sql_int(filter->since),
        tl_sql_blob(folded),
        tl_sql_int(0),
    };
    tl_buffer_add(values, fixed, sizeof fixed);
    for (size_t i = 0; i < filter->parameter_count; i++) {
        const tl_sql_value pair[] = {tl_sql_text(filter->parameters[i].name),
                                     tl_sql_text(filter->parameters[i].value)};
        tl_buffer_add(values, pair, sizeof pair);
    }
    tl_buffer_add(values, &(tl_sql_value){0}, sizeof(tl_sql_value));
}

/* Fills in TL_RUN_UNUSUAL, from the row `first` on. */
static void add_findings(tl_store *store, tl_table *runs, size_t first)
{
    tl_buffer json = {0};
    for (size_t i = first; i < runs->rows; i++, tl_buffer_clear(&json)) {
        tl_value *run = tl_table_row(runs, i);
        if (!tl_run_is_unusual(run))
            continue;
        tl_table findings = {&tl_finding_schema};
        tl_findings_read(store, run[TL_RUN_ID].integer, &findings);
        tl_json_table(NULL, &findings, &json);
        const char *text = tl_arena_copy(&runs->text, json.data, json.size);
        if (text)
            run[TL_RUN_UNUSUAL].text = (tl_span){text, json.size};
        runs->cells.failed |= !text || json.failed || findings.cells.failed;
        tl_table_free(&findings);
    }
    tl_buffer_free(&json);
}

static int list_pages(tl_store *store, const char *sql, tl_sql_value *values, int64_t left,
                      tl_sink *sink, bool *more, tl_error *error)
{
    tl_table page = {&tl_run_schema};
    int result = 0;
    for (bool full = true; full && !*more && result == 0; tl_table_clear(&page)) {
        values[LIMIT - 1] = tl_sql_int(left < TL_PAGE_ROWS ? left + 1 : TL_PAGE_ROWS);
        tl_table_read_page(&page, store, tl_store_select_with(store, sql, values));
        add_findings(store, &page, 0);
        full = tl_table_is_full(&page);
        *more = tl_table_cut(&page, left);
        left -= (int64_t)page.rows;
        if (page.rows > 0)
            values[BEFORE - 1] = tl_sql_int(tl_table_row(&page, page.rows - 1)[TL_RUN_ID].integer);
        result = tl_table_check(&page, store, error);
        if (result == 0)
            result = tl_table_pour(&page, sink, error);
    }
    tl_table_free(&page);
    return result;
}

int tl_runs_list(tl_store *store, const tl_run_filter *filter, tl_sink *sink, bool *more,
                 tl_error *error)
{
    tl_buffer sql = {0}, values = {0}, folded = {0};
    if (filter->text)
        tl_holds_prepare(store, tl_span_of(filter->text), &folded);
    write_query(store, filter, &sql);
    add_values(filter, tl_buffer_span(&folded), &values);
    const char *text = tl_buffer_text(&sql);
    *more = false;
    int result = sql.failed || values.failed || folded.failed
                     ? tl_fail_memory(error)
                     : list_pages(store, text, (tl_sql_value *)values.data, filter->limit, sink,
                                  more, error);
    tl_buffer_free(&sql);
    tl_buffer_free(&values);
    tl_buffer_free(&folded);
    return result;
}

int tl_run_read(tl_store *store, int64_t run, tl_table *table, tl_error *error)
{
    size_t earlier = table->rows;
    tl_table_read(table, store,
                  tl_store_select(store, SELECT_RUNS "runs r" JOIN_VERDICTS " WHERE r.id = ?3",
                                  TL_SQL_HERE_AND_NOW, tl_sql_int(run)));
    add_findings(store, table, earlier);
    int result = tl_table_check(table, store, error);
    if (result == 0 && table->rows == earlier)
        return tl_fail(error, -ENOENT, "run %lld is no longer in %s", (long long)run,
                       tl_store_home(store)->path);
    return result;
}

void tl_run_explain_loss(const tl_value *run, tl_buffer *out)
{
    long long lost = run[TL_RUN_LOST].integer, damaged = run[TL_RUN_DAMAGED].integer;
    if (lost == 0 && damaged == 0)
        return;
    tl_buffer_add_text(out, "the log is incomplete: ");
    if (lost)
        tl_buffer_printf(out, "the job had to drop %lld of its records%s", lost,
                         damaged ? ", and " : "");
    if (damaged)
        tl_buffer_printf(out, "%lld of those spooled never arrived whole", damaged);
    if (run[TL_RUN_LOSS_REASON].text.size > 0)
        tl_buffer_printf(out, " (%s)", run[TL_RUN_LOSS_REASON].text.data);
}
