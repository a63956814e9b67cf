/* The rows that were kept on a path: as pages, a file, a profile and charts. */
#include <inttypes.h>
#include <sys/param.h>

#include "collector/answers/chart/chart.h"
#include "collector/answers/profile/profile.h"
#include "collector/render/export.h"
#include "collector/rows/order.h"
#include "collector/rows/picked.h"
#include "collector/rows/row_source.h"
#include "collector/rows/table_json.h"
#include "collector/store/snapshot.h"
#include "collector/web/api.h"

enum { USUAL_ROWS = 200 };

/* In one transaction, since a viewer's oldest rows make room for new ones at any moment. */
static void with_rows(tl_api_call *call, void (*answer)(tl_api_call *, const tl_kept *))
{
    tl_path_name path = tl_api_call_path(call, "path", "task");
    tl_kept kept;
    tl_store_begin_snapshot(call->store);
    tl_api_call_open_rows(call, &path, &kept);
    tl_overrides overrides = tl_overrides_read(&call->params);
    if (call->params.result == 0)
        call->params.result =
            tl_overrides_check(&overrides, &kept.rowset.schema, 1, &call->params.error);
    if (call->params.result == 0)
        answer(call, &kept);
    call->params.result = tl_snapshot_end(call->store, call->params.result, &call->params.error);
    tl_kept_close(&kept);
}

static size_t find_column(tl_api_call *call, const tl_rowset *rowset, const char *name)
{
    int found = name && call->params.result == 0
                    ? tl_schema_find(&rowset->schema, name, &call->params.error)
                    : 0;
    return tl_params_take(&call->params, found) ? (size_t)found : 0;
}

/* ---- Pages ---- */

typedef struct {
    uint64_t total, offset;
    uint64_t numbers[TL_PAGE_ROWS];
    size_t count;
} page;

static void set_bounds(tl_api_call *call, page *self, uint64_t total)
{
    self->total = total;
    self->offset = tl_api_call_offset(call, total);
    uint64_t limit = (uint64_t)tl_api_call_limit(call, USUAL_ROWS);
    self->count = MIN(limit, total - self->offset);
}

typedef struct {
    uint64_t first, count;
} row_range;

/* The rows that `batch` chooses, or else all of them. */
static row_range choose_batch(tl_api_call *call, const tl_rowset *rowset)
{
    int64_t batch = tl_param_number(&call->params, "batch", -1, 0, INT64_MAX);
    if (batch >= 0 &&
        (tl_param_text(&call->params, "where") || tl_param_text(&call->params, "sort")))
        tl_params_refuse(&call->params, -EINVAL, "'batch' does not go with 'where' or 'sort'");
    if (batch >= (int64_t)rowset->block_count)
        tl_params_refuse(&call->params, -ENOENT, "there are only %zu batches, from 0",
                         rowset->block_count);
    if (batch < 0 || call->params.result < 0)
        return (row_range){0, rowset->rows};
    return (row_range){rowset->blocks[batch].rows_before, rowset->blocks[batch].rows};
}

static void list_as_passed(tl_api_call *call, row_range rows, page *self)
{
    set_bounds(call, self, rows.count);
    for (size_t i = 0; i < self->count; i++)
        self->numbers[i] = rows.first + self->offset + i;
}

static void list_in_order(tl_api_call *call, const tl_kept *kept, const tl_row_ordering *wanted,
                          page *self)
{
    const tl_row_source *source = &kept->source;
    tl_buffer key = {0};
    tl_buffer_printf(&key, "%" PRId64 " %" PRId64 " %d %zu %d %s%c%s%c%s", source->run, source->tap,
                     wanted->sorted, wanted->column, wanted->descending, source->path.package_path,
                     0, source->path.id_string, 0, wanted->where ?: "");
    tl_overrides overrides = tl_overrides_read(&call->params);
    for (const tl_override *each = overrides.items;
         each && each < overrides.items + overrides.count; each++)
        tl_buffer_printf(&key, "%c%d %s", 0, each->as, each->column);
    if (key.failed)
        tl_params_refuse(&call->params, -ENOMEM, "out of memory");
    if (call->params.result == 0) {
        tl_cache_entry *place = tl_cache_borrow(&call->shared->orders, tl_buffer_span(&key));
        tl_row_order *order = place->thing;
        if (tl_params_take(&call->params, tl_row_order_update(&order, call->store, &kept->rowset,
                                                              wanted, &call->params.error)))
            set_bounds(call, self, tl_row_order_total(order));
        if (call->params.result == 0)
            call->params.result =
                tl_row_order_list(order, call->store, &kept->rowset, wanted, self->offset,
                                  self->count, self->numbers, &call->params.error);
        place->thing = order;
        tl_cache_return(&call->shared->orders, place);
    }
    tl_buffer_free(&key);
}

static void write_page(tl_api_call *call, const tl_kept *kept, const page *listed,
                       const tl_picked *picked)
{
    tl_buffer *out = &call->out, notes = {0};
    tl_json_begin_object(out, NULL);
    if (kept->source.tap)
        tl_json_int(out, "data_tap_id", kept->source.tap);
    else
        tl_json_null(out, "data_tap_id");
    tl_json_int(out, "rows_passed", tl_row_source_passed(&kept->source, call->store));
    tl_json_uint(out, "rows_kept", kept->rowset.rows);
    tl_json_uint(out, "batches", kept->rowset.block_count);
    tl_json_uint(out, "total", listed->total);
    tl_json_uint(out, "offset", listed->offset);
    tl_json_key(out, "columns");
    tl_picked_columns_json(picked, out);
    tl_json_begin_array(out, "rows");
    for (size_t i = 0; i < picked->table.rows; i++) {
        tl_json_key(out, NULL);
        tl_picked_row_json(picked, i, out);
    }
    tl_json_end_array(out);
    call->params.result =
        tl_row_source_notes(&kept->source, call->store, &notes, &call->params.error);
    tl_api_call_end_with_notes(call, &notes);
}

static void answer_rows(tl_api_call *call, const tl_kept *kept)
{
    const tl_rowset *rowset = &kept->rowset;
    tl_row_query query = {0};
    char **names = tl_param_list(&call->params, "column", &query.column_count);
    size_t *columns = tl_params_array(&call->params, query.column_count + 1, sizeof *columns);
    for (size_t i = 0; columns && i < query.column_count; i++)
        columns[i] = find_column(call, rowset, names[i]);
    query.columns = names ? columns : NULL;

    const char *sort = tl_param_text(&call->params, "sort");
    tl_row_ordering wanted = {tl_param_text(&call->params, "where"), sort != NULL,
                              find_column(call, rowset, sort),
                              tl_param_flag(&call->params, "descending")};
    page listed = {0};
    row_range batch = choose_batch(call, rowset);
    if (wanted.where || wanted.sorted)
        list_in_order(call, kept, &wanted, &listed);
    else
        list_as_passed(call, batch, &listed);

    tl_picked picked = {0};
    if (call->params.result == 0)
        call->params.result = tl_picked_read(&picked, call->store, rowset, &query, listed.numbers,
                                             listed.count, &call->params.error);
    if (call->params.result == 0)
        write_page(call, kept, &listed, &picked);
    tl_picked_free(&picked);
}

void tl_api_rows(tl_api_call *call)
{
    with_rows(call, answer_rows);
}

/* ---- The file ---- */

typedef struct {
    const tl_home *home;
    tl_row_source source;
    tl_export_options options;
} export_job;

static int export(void *context, int fd, tl_buffer *notes, tl_error *error)
{
    export_job *job = context;
    tl_output output = {.fd = fd, .path = "the download", .direct = true};
    tl_store *store = NULL;
    int result = tl_store_open_reader(job->home, &store, error)
                     ?: tl_export(store, &job->source, &job->options, &output, notes, error);
    tl_store_close(store);
    return result;
}

static void answer_csv(tl_api_call *call, const tl_kept *kept)
{
    export_job *job = tl_params_array(&call->params, 1, sizeof *job);
    if (!job)
        return;
    row_range rows = choose_batch(call, &kept->rowset);
    tl_row_query query = tl_row_query_read(&call->params);
    uint64_t offset = MIN(query.offset, rows.count);
    job->home = &call->shared->options.home;
    job->source = kept->source;
    job->options = (tl_export_options){
        .rows = {.where = query.where,
                 .offset = rows.first + offset,
                 .limit = MIN(query.limit, rows.count - offset),
                 .limited = true},
        .csv = tl_csv_style_read(&call->params),
        .overrides = tl_overrides_read(&call->params),
        .one_core = true,
        .sort = tl_param_text(&call->params, "sort"),
        .descending = tl_param_flag(&call->params, "descending"),
    };
    job->options.columns = tl_param_list(&call->params, "column", &job->options.column_count);

    tl_download_start(call,
                      tl_arena_printf(&call->params.arena, "run-%" PRId64 "-%s", call->run,
                                      job->source.path.source),
                      export, job);
}

void tl_api_rows_csv(tl_api_call *call)
{
    with_rows(call, answer_csv);
}

/* ---- Summaries ---- */

static void end_with_notes(tl_api_call *call, const tl_kept *kept, tl_columns_read read)
{
    tl_buffer notes = {0};
    tl_row_source_note_hidden(&kept->source, call->store, read, &notes);
    tl_api_call_end_with_notes(call, &notes);
}

static void answer_profile(tl_api_call *call, const tl_kept *kept)
{
    tl_table profiles = {&tl_profile_schema};
    bool whole = tl_param_flag(&call->params, "whole");
    if (call->params.result == 0)
        call->params.result =
            whole ? tl_profile_read(call->store, kept, NULL, &profiles, &call->params.error)
                  : tl_profile_sample(call->store, kept, SIZE_MAX, &profiles, &call->params.error);
    tl_json_begin_object(&call->out, NULL);
    tl_json_table("profiles", &profiles, &call->out);
    end_with_notes(call, kept, TL_ALL_COLUMNS);
    tl_table_free(&profiles);
}

static void answer_jobs_profile(tl_api_call *call)
{
    tl_path_name name = tl_api_call_path(call, "path", "task");
    tl_arena arena = {0};
    tl_profiles stored = {0};
    tl_table profiles = {&tl_profile_schema};
    if (call->params.result == 0)
        call->params.result =
            tl_profiles_read(call->store, call->run, &arena, &stored, &call->params.error);
    const tl_path_profile *path = tl_profiles_find_path(&stored, name.package_path, name.id_string);
    if (path && path->profile->sampled)
        tl_profile_list(call->run, path, SIZE_MAX, &profiles);
    call->out.failed |= profiles.cells.failed;
    tl_json_begin_object(&call->out, NULL);
    tl_json_table("profiles", &profiles, &call->out);
    tl_api_call_end_with_notes(call, &(tl_buffer){0});
    tl_table_free(&profiles);
    tl_arena_free(&arena);
}

void tl_api_profile(tl_api_call *call)
{
    if (tl_param_flag(&call->params, "untapped"))
        answer_jobs_profile(call);
    else
        with_rows(call, answer_profile);
}

static void answer_chart(tl_api_call *call, const tl_kept *kept)
{
    const char *x = tl_param_text(&call->params, "x"), *y = tl_param_text(&call->params, "y");
    tl_chart_request request = {
        .kind = tl_param_choice(&call->params, "chart", tl_chart_words, TL_CHART_KINDS),
        .x_bins = (size_t)tl_param_number(&call->params, "x_bins", 0, 1, TL_CHART_BINS_MAX),
        .y_bins = (size_t)tl_param_number(&call->params, "y_bins", 0, 1, TL_CHART_BINS_MAX),
        .where = tl_param_text(&call->params, "where"),
    };
    if (call->params.result == 0 && (!x || (!y && request.kind == TL_SCATTER)))
        call->params.result =
            tl_chart_suggest(&request, call->store, &kept->rowset, &call->params.error);
    request.x = x ? find_column(call, &kept->rowset, x) : request.x;
    request.y = y ? find_column(call, &kept->rowset, y) : request.y;
    request.sums = y != NULL;
    if (call->params.result < 0)
        return;
    tl_chart chart;
    if (tl_params_take(&call->params, tl_chart_make(&chart, call->store, &kept->rowset, &request,
                                                    &call->params.error))) {
        const char *names[] = {chart.x.field.name, chart.y.field.name};
        tl_chart_json(&chart, &call->out);
        tl_buffer notes = {0};
        for (size_t i = 0; i < chart.notes.rows; i++)
            tl_buffer_printf(&notes, "%s\n", tl_table_row(&chart.notes, i)->text.data);
        tl_row_source_note_hidden(&kept->source, call->store,
                                  (tl_columns_read){names, 1 + chart.has_y}, &notes);
        tl_api_call_end_with_notes(call, &notes);
    }
    tl_chart_free(&chart);
}

void tl_api_chart(tl_api_call *call)
{
    with_rows(call, answer_chart);
}
