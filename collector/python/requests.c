#include "collector/python/requests.h"

#include "collector/answers/request/filters.h"
#include "collector/app/messages.h"
#include "collector/app/reader.h"
#include "collector/arrow/answers.h"
#include "collector/arrow/taps.h"
#include "collector/rows/lookup.h"
#include "collector/rows/row_source.h"

static int find_source(tl_params *params, tl_store *store, const char *run, tl_row_source *source,
                       tl_error *error)
{
    tl_row_choice choice = {tl_param_needed(params, "path"), tl_param_text(params, "task"),
                            .pass = tl_param_id(params, "pass")};
    choice.tap = tl_tap_choice_read(params, &choice.at_failure);
    int64_t id = 0;
    int result = params->result ?: tl_lookup_run(store, run, &id, error);
    return result ?: tl_row_source_find(source, store, id, &choice, &params->arena, error);
}

static int read_taps(tl_python_request *self, tl_reader *reader, tl_error *error)
{
    tl_params *params = &self->params;
    tl_taps_request request = {.by_run = tl_param_flag(params, "by_run"),
                               .where = tl_param_condition(params, "where"),
                               .overrides = tl_overrides_read(params),
                               .text = tl_param_flag(params, "text")};
    request.columns = tl_param_columns(params, "columns", &request.column_count);
    char **runs = tl_param_list(params, "run", &request.source_count);
    tl_row_source *sources = tl_params_array(params, request.source_count + 1, sizeof *sources);
    request.sources = sources;
    if (!runs)
        return tl_fail(error, -EINVAL, "the list of runs is empty");
    int result = params->result ?: tl_reader_open(reader, runs[0], error);
    for (size_t i = 0; result == 0 && i < request.source_count; i++) {
        result = find_source(params, reader->store, runs[i], &sources[i], error);
        if (result == 0 && i > 0 && reader->caught_up &&
            tl_client_catch_up_run(reader->client, reader->store, sources[i].run, error) < 0)
            tl_say("%s; the newest records may be missing", error->text);
    }
    return result
               ?: tl_dataset_of_taps(reader->store, &request, &self->dataset, &self->notes, error);
}

static int list_runs(tl_python_request *self, tl_reader *reader, tl_error *error)
{
    tl_params *params = &self->params;
    const char *package = tl_param_text(params, "package");
    tl_run_filter filter = tl_run_filter_read(params);
    filter.limit = tl_param_count(params, "limit", INT64_MAX);
    int result = params->result ?: tl_reader_open(reader, NULL, error);
    if (result == 0 && package)
        result = tl_lookup_package(reader->store, package, &params->arena, &filter.package, error);
    /* Finding nothing is an answer, and no failure. */
    if (result == -ENOENT)
        tl_say("%s", error->text);
    else if (result < 0)
        return result;
    return tl_dataset_of_runs(result ? NULL : reader->store, &filter, &self->dataset, error);
}

static int run_query(tl_python_request *self, tl_reader *reader, tl_error *error)
{
    tl_params *params = &self->params;
    tl_sql_options options = {.overrides = tl_overrides_read(params),
                              .only_query = tl_param_needed(params, "query"),
                              .is_interrupted = self->is_interrupted,
                              .context = self->context};
    tl_sql *sql = NULL;
    int result = params->result ?: tl_reader_open(reader, NULL, error);
    result = result ?: tl_sql_open(&reader->home, &options, &sql, error);
    result = result ?: tl_dataset_of_query(sql, options.only_query, &self->dataset, error);
    result = result ?: tl_sql_notes(sql, &self->notes, error);
    tl_sql_close(sql);
    return result;
}

int tl_python_answer(tl_python_request *self, const char *question)
{
    tl_reader reader = {0};
    tl_error *error = &self->params.error;
    tl_say_into(&self->notes);
    int result = strcmp(question, "read") == 0   ? read_taps(self, &reader, error)
                 : strcmp(question, "runs") == 0 ? list_runs(self, &reader, error)
                                                 : run_query(self, &reader, error);
    tl_say_into(NULL);
    tl_reader_close(&reader);
    return result == 0 && self->notes.failed ? tl_fail_memory(error) : result;
}
