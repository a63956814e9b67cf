#include <unistd.h>

#include "collector/answers/request/filters.h"
#include "collector/app/reader.h"
#include "collector/cli/options/format.h"
#include "collector/sql/result.h"
#include "collector/sql/table_name.h"
#include "proto/base/clock.h"
#include "proto/base/file.h"

typedef struct {
    const char *query, *fleet;

    tl_sql_options limits;
    tl_listing_style style;
} request;

static const struct argp_option options[] = {
    {"tables", 0, NULL, 0, "List the tables"},
    {"as", 0, "COLUMN=READING", 0, "Read a column as text, number, date and so on"},
    {"timeout", 0, "SECONDS", 0, "Stop a query that takes longer"},
    TL_FLEET_OPTION,
    {0},
};

static const struct argp argp = {
    options, NULL, "QUERY",
    "Run read-only SQLite SQL over catalog.VIEW, over tap_ID, and over \"PACKAGE/PATH\", which has "
    "the tapped rows of every run, with _run and _row. A QUERY of - is read from stdin.\v"
    "Example:\n  tapline sql 'SELECT _run, count(*) FROM \"customers/Capital\" GROUP BY _run'",
    tl_format_children};

static int read_query(tl_buffer *query, tl_error *error)
{
    int result = tl_read_all(STDIN_FILENO, TL_SQL_QUERY_MAX, query);
    if (result == -EFBIG)
        tl_error_set(error, "a query is at most %d MiB; split it", TL_SQL_QUERY_MAX >> 20);
    else if (result < 0)
        tl_error_set_system(error, result, "cannot read the query");
    else if (strlen(tl_buffer_text(query)) < query->size)
        result = tl_fail(error, -EINVAL, "the query holds a NUL byte; save it as UTF-8");
    return result;
}

/* Ctrl-C ends the process as it stands, even in mid-write: there is nothing to undo. */
static int answer(const request *self, const tl_home *home, const char *query, tl_error *error)
{
    tl_sql *sql = NULL;
    tl_sql_options limits = self->limits;
    limits.only_query = query;
    int result = tl_sql_open(home, &limits, &sql, error);
    if (result < 0)
        return result;
    tl_sql_result listed;
    tl_buffer notes = {0};
    tl_sql_result_open(&listed, sql, &self->style);
    result = tl_sql_result_close(&listed, tl_sql_query(sql, query, &listed.sink, error), error);
    if (result == 0)
        result = tl_sql_notes(sql, &notes, error);
    if (result == 0) {
        tl_say_lines(tl_buffer_text(&notes));
        tl_format_say_guarded(listed.listing.guarded);
    }
    tl_buffer_free(&notes);
    tl_sql_close(sql);
    return result;
}

static int ask_fleet(const request *self, const char *query)
{
    tl_error error;
    tl_fleet_answer rows = {0};
    int result =
        tl_fleet_sql(self->fleet, query, self->limits.time_limit / TL_SECOND, &rows, &error);
    return tl_fleet_show(&rows, &self->style, true, result, &error);
}

static int run(tl_params *params)
{
    request self = {tl_option_word(params, 0, NULL),
                    tl_param_text(params, "fleet"),
                    {.time_limit = tl_option_seconds(params, "timeout", 0, 1),
                     .overrides = tl_overrides_read(params)},
                    tl_option_style(params, false)};
    tl_refuse_if(params, tl_param_flag(params, "tables") == (self.query != NULL),
                 "give one query in quotes, or - to read it from stdin, or --tables");
    tl_refuse_if(params, self.fleet && self.limits.overrides.count,
                 "--as does not go with --fleet");
    tl_options_end(params);

    tl_error error;
    tl_reader reading = {0};
    tl_buffer piped = {0};
    const char *query = self.query ?: self.fleet ? "SHOW TABLES" : TL_EVERY_TABLE;
    int result = 0;
    if (strcmp(query, "-") == 0) {
        result = read_query(&piped, &error);
        query = tl_buffer_text(&piped);
    }
    if (result == 0 && self.fleet) {
        int status = ask_fleet(&self, query);
        tl_buffer_free(&piped);
        return status;
    }
    if (result == 0)
        result = tl_reader_open(&reading, NULL, &error);
    tl_reader_close(&reading);
    if (result == 0)
        result = answer(&self, &reading.home, query, &error);
    tl_buffer_free(&piped);
    return tl_exit_status(result, &error);
}

const tl_command tl_command_sql = {
    "sql",
    "Query the catalog and tapped rows in SQL",
    TL_GROUP_ASKING,
    &argp,
    run,
    TL_ARGUMENTS_ARE_SQL,
};
