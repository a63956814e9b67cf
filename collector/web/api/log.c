/* A run's log, and the search of all logs. */
#include <inttypes.h>
#include <strings.h>
#include <sys/param.h>

#include "collector/answers/log/log_index.h"
#include "collector/answers/log/search.h"
#include "collector/answers/runs/state.h"
#include "collector/rows/table_json.h"
#include "collector/web/api.h"
#include "proto/base/escape.h"

enum { USUAL_EVENTS = 200, USUAL_HITS = 50, MESSAGE_BYTES_MAX = 16 << 10 };

typedef struct {
    tl_json_array array;
    tl_span wanted; /* what was searched for, if a long message is to be cut round that */
} event_array;

/* Where a message is to begin, so that the match is in what is left of it after the cut. */
static size_t excerpt_start(tl_span message, tl_span wanted)
{
    enum { CONTEXT = 1 << 10 };
    if (!wanted.size || message.size <= MESSAGE_BYTES_MAX)
        return 0;
    for (size_t at = 0; at + wanted.size <= message.size; at++)
        if (strncasecmp(message.data + at, wanted.data, wanted.size) == 0)
            return tl_utf8_first(message, at - MIN(at, (size_t)CONTEXT)).size;
    return 0;
}

/* As the JSON array that it begins with, but long messages are cut. */
static int add_event(tl_sink *sink, const tl_value *row, tl_error *error)
{
    tl_json_array *self = (tl_json_array *)sink;
    tl_value cut[TL_HIT_FIELDS];
    memcpy(cut, row, self->schema->width * sizeof *row);
    tl_span whole = row[TL_EVENT_MESSAGE].text;
    size_t start = excerpt_start(whole, ((event_array *)sink)->wanted);
    cut[TL_EVENT_MESSAGE].text =
        tl_utf8_first((tl_span){whole.data + start, whole.size - start}, MESSAGE_BYTES_MAX);
    tl_json_begin_object(self->out, NULL);
    tl_json_members(self->schema, cut, self->out);
    tl_json_uint(self->out, "message_size", whole.size);
    tl_json_end_object(self->out);
    return self->out->failed ? tl_fail_memory(error) : 0;
}

/* Where the page begins. `limit` is lowered so that one `before` an event ends there. */
static uint64_t find_start(tl_api_call *call, tl_log_index *log, int64_t *limit)
{
    int64_t after = tl_param_id(&call->params, "after"),
            before = tl_param_id(&call->params, "before");
    int64_t around = tl_param_id(&call->params, "around");
    if (!!after + !!before + !!around + !!tl_param_text(&call->params, "offset") > 1)
        tl_params_refuse(&call->params, -EINVAL,
                         "give only one of 'offset', 'after', 'before' and 'around'");
    if (call->params.result < 0 || !(after || before || around))
        return tl_api_call_offset(call, tl_log_index_total(log));

    uint64_t earlier = 0;
    call->params.result = tl_log_index_count(log, call->store, after + before + around, after > 0,
                                             &earlier, &call->params.error);
    uint64_t back = MIN(earlier, (uint64_t)(after ? 0 : before ? *limit : *limit / 2));
    if (before)
        *limit = (int64_t)back;
    return earlier - back;
}

static void write_page(tl_api_call *call, tl_log_index *log, int64_t limit)
{
    uint64_t offset = find_start(call, log, &limit);
    event_array events = {{{add_event}, &tl_event_schema, &call->out}};
    tl_json_begin_object(&call->out, NULL);
    tl_json_uint(&call->out, "total", tl_log_index_total(log));
    tl_json_uint(&call->out, "offset", offset);
    tl_json_begin_array(&call->out, "events");
    if (call->params.result == 0)
        call->params.result = tl_log_index_list(log, call->store, offset, limit, &events.array.sink,
                                                &call->params.error);
    tl_json_end_array(&call->out);
    tl_json_end_object(&call->out);
}

void tl_api_log(tl_api_call *call)
{
    tl_event_filter filter = tl_event_filter_read(&call->params);
    filter.run = call->run;
    filter.after = filter.before = 0; /* The index is of the whole log, and they choose a page. */
    int64_t limit = tl_api_call_limit(call, USUAL_EVENTS);
    tl_buffer key = {0};
    tl_buffer_printf(&key, "%" PRId64 " %d %d %s%c%s", filter.run, filter.level, filter.stream,
                     filter.task ?: "", 0, filter.text.data);
    if (key.failed)
        tl_params_refuse(&call->params, -ENOMEM, "out of memory");
    if (call->params.result == 0) {
        tl_cache_entry *place = tl_cache_borrow(&call->shared->logs, tl_buffer_span(&key));
        tl_log_index *log = place->thing;
        if (tl_params_take(&call->params,
                           tl_log_index_update(&log, call->store, &filter, &call->params.error)))
            write_page(call, log, limit);
        place->thing = log;
        tl_cache_return(&call->shared->logs, place);
    }
    tl_buffer_free(&key);
}

void tl_api_message(tl_api_call *call)
{
    tl_buffer message = {0};
    call->params.result =
        tl_event_message(call->store, call->run, call->id, &message, &call->params.error);
    tl_json_begin_object(&call->out, NULL);
    tl_json_span(&call->out, "message", tl_buffer_span(&message));
    tl_json_end_object(&call->out);
    tl_buffer_free(&message);
}

void tl_api_search(tl_api_call *call)
{
    tl_search_filter filter = tl_search_filter_read(&call->params);
    filter.text = tl_span_of(tl_param_needed(&call->params, "q"));
    filter.package = tl_api_call_package(call);
    filter.run = tl_api_call_run(call, "run");
    filter.limit = tl_api_call_limit(call, USUAL_HITS);
    if (call->params.result < 0)
        return;
    bool more = false;
    event_array hits = {{{add_event}, &tl_hit_schema, &call->out}, filter.text};
    tl_json_begin_object(&call->out, NULL);
    tl_json_begin_array(&call->out, "hits");
    call->params.result =
        tl_search(call->store, &filter, &hits.array.sink, &more, &call->params.error);
    tl_json_end_array(&call->out);
    tl_json_bool(&call->out, "more", more);
    tl_json_end_object(&call->out);
}
