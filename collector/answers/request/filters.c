#include "collector/answers/request/filters.h"

#include <stdlib.h>
#include <strings.h>

#include "collector/answers/diff/baseline.h"
#include "collector/rows/lookup.h"
#include "proto/base/names.h"

/* ---- Runs and logs ---- */

enum { RUN_PARAMETERS_MAX = 32 };

tl_run_filter tl_run_filter_read(tl_params *params)
{
    tl_run_filter filter = {
        .status = tl_param_choice(params, "status", tl_status_words, TL_COUNT(tl_status_words)),
        .trouble = tl_param_flag(params, "trouble"),
        .since = tl_param_time(params, "since"),
        .text = tl_param_text(params, "q"),
        .before = tl_param_id(params, "before"),
    };
    const char *what = tl_param_name(params, "param");
    size_t count;
    char **texts = tl_param_list(params, "param", &count);
    tl_refuse_if(params, count > RUN_PARAMETERS_MAX, "%s can be given %d times at most", what,
                 RUN_PARAMETERS_MAX);
    tl_run_parameter *parameters = tl_params_array(params, count + 1, sizeof *parameters);
    for (size_t i = 0; parameters && i < count; i++) {
        tl_param pair = tl_parse_pair(params, what, texts[i]);
        parameters[filter.parameter_count++] = (tl_run_parameter){pair.name, pair.value};
    }
    filter.parameters = parameters;
    return filter;
}

Tapline__Mark__Kind tl_mark_parse(tl_params *params, const char *word)
{
    static const char *const words[] = {[TAPLINE__MARK__KIND__NONE] = "none",
                                        [TAPLINE__MARK__KIND__GOOD] = "good",
                                        [TAPLINE__MARK__KIND__BAD] = "bad"};
    for (size_t kind = 0; kind < TL_COUNT(words); kind++)
        if (tl_name_equal(word, words[kind]))
            return (Tapline__Mark__Kind)kind;
    tl_params_refuse(params, -EINVAL, "a run is marked good, bad or none, not '%s'", word);
    return TAPLINE__MARK__KIND__NONE;
}

static tl_level read_level(tl_params *params)
{
    static const char *const synonyms[] = {"debug", "information", "warn", "errors"};
    const char *text = tl_param_text(params, "level");
    for (size_t i = 0; text && i < TL_COUNT(synonyms); i++)
        if (strcasecmp(text, synonyms[i]) == 0)
            return (tl_level)i;
    return tl_param_choice(params, "level", tl_level_words, TL_COUNT(tl_level_words));
}

tl_event_filter tl_event_filter_read(tl_params *params)
{
    return (tl_event_filter){
        .level = read_level(params),
        .task = tl_param_text(params, "task"),
        .text = tl_span_of(tl_param_text(params, "grep|q")),
        .since = tl_param_time(params, "since"),
        .after = tl_param_id(params, "after"),
        .before = tl_param_id(params, "before"),
        .reverse = tl_param_flag(params, "reverse"),
        .stream = tl_param_choice(params, "stream", tl_stream_words, TL_COUNT(tl_stream_words)),
    };
}

tl_search_filter tl_search_filter_read(tl_params *params)
{
    return (tl_search_filter){
        .package = tl_param_text(params, "package"),
        .level = read_level(params),
        .since = tl_param_time(params, "since"),
        .until = tl_param_time(params, "until"),
        .stream = tl_param_choice(params, "stream", tl_stream_words, TL_COUNT(tl_stream_words)),
    };
}

/* ---- Rows ---- */

int64_t tl_tap_choice_read(tl_params *params, bool *last_rows)
{
    static const char last[] = "at-failure|last_rows";
    int64_t tap = tl_param_id(params, "tap");
    *last_rows = tl_param_flag(params, last);
    tl_refuse_if(params, tap && *last_rows,
                 "%s gives the last rows, which belong to no tap: drop %s",
                 tl_param_name(params, last), tl_param_name(params, "tap"));
    return tap;
}

tl_overrides tl_overrides_read(tl_params *params)
{
    tl_overrides overrides = {0};
    size_t count;
    char **texts = tl_param_list(params, "as", &count);
    for (size_t i = 0; i < count && params->result == 0; i++) {
        params->result = tl_overrides_add(&overrides, texts[i], &params->arena, &params->error);
        if (params->result < 0)
            tl_error_prefix(&params->error, "%s", tl_param_name(params, "as"));
    }
    return overrides;
}

tl_row_query tl_row_query_read(tl_params *params)
{
    return (tl_row_query){
        .where = tl_param_condition(params, "where"),
        .offset = (uint64_t)tl_param_count(params, "offset", 0),
        .limit = (uint64_t)tl_param_count(params, "limit", INT64_MAX),
        .limited = tl_param_position(params, "limit"),
    };
}

tl_csv_style tl_csv_style_read(tl_params *params)
{
    tl_csv_style style = {.null = tl_param_text(params, "null"),
                          .excel = tl_param_flag(params, "excel"),
                          .exact = tl_param_flag(params, "exact")};
    tl_refuse_if(params, style.null && strpbrk(style.null, ",\"\r\n"),
                 "%s cannot hold a comma, a quote or a line end", tl_param_name(params, "null"));
    return style;
}

/* ---- Taps ---- */

static void read_sample(tl_params *params, Tapline__Tap *tap, char *text)
{
    char *end = text + strspn(text, "0123456789");
    if (end > text && !*end) {
        errno = 0;
        long long every = strtoll(text, NULL, 10);
        tap->sample_every = errno ? 0 : (uint64_t)every;
    } else {
        double share = strtod(text, &end);
        if (*end == '%') {
            share /= 100;
            end++;
        }
        bool keyed = end[0] == ':' && end[1];
        if (share > 0 && share <= 1 && (keyed || !*end)) {
            tap->sample_share = share;
            tap->sample_key = end + keyed;
        }
    }
    tl_refuse_if(params, !tap->sample_every && tap->sample_share == 0,
                 "%s takes 100 (every 100th row), 5%% (a random share) or 5%%:COLUMN "
                 "(a share by key), not '%s'",
                 tl_param_name(params, "sample"), text);
}

Tapline__Tap tl_tap_read(tl_params *params)
{
    Tapline__Tap tap = TAPLINE__TAP__INIT;
    tap.task = tl_param_text(params, "task") ?: "";
    tap.columns = tl_param_columns(params, "columns|column", &tap.n_columns);
    tap.mask = tl_param_columns(params, "mask", &tap.n_mask);
    tap.where = tl_param_condition(params, "where") ?: "";
    tap.break_when = tl_param_condition(params, "break-when") ?: "";
    tap.pause = tl_param_flag(params, "pause");
    tap.exact = tl_param_flag(params, "exact");
    tap.max_rows = (uint64_t)tl_param_count(params, "max-rows", 0);
    if (tl_param_position(params, "max-rows"))
        tap.limited_case = TAPLINE__TAP__LIMITED_MAX_ROWS;
    char *sample = tl_param_text(params, "sample");
    if (sample)
        read_sample(params, &tap, sample);
    return tap;
}

bool tl_tap_purpose_read(tl_params *params, Tapline__Tap *tap)
{
    enum { RUNS_KEPT = 7 };
    bool next = tl_param_flag(params, "next"), always = tl_param_flag(params, "always");
    tl_refuse_if(params, next && always, "%s taps one run and %s every run; choose one",
                 tl_param_name(params, "next"), tl_param_name(params, "always"));
    tl_refuse_if(params, tl_param_position(params, "keep") && !always,
                 "%s is for a standing tap; add %s", tl_param_name(params, "keep"),
                 tl_param_name(params, "always"));
    if (always)
        tap->keep = (uint32_t)tl_param_number(params, "keep", RUNS_KEPT, 1, INT32_MAX);
    tap->alert = tl_param_flag(params, "alert");
    tl_refuse_if(params, tap->alert && tap->limited_case && tap->max_rows == 0,
                 "%s needs a tap that can keep a row, and %s is 0", tl_param_name(params, "alert"),
                 tl_param_name(params, "max-rows"));
    return next || always;
}

/* ---- Diffs ---- */

tl_diff_choice tl_diff_choice_read(tl_params *params, const char *other, tl_diff_request *request)
{
    const char *path = tl_param_text(params, "path"), *path_name = tl_param_name(params, "path");
    const char *from = tl_param_text(params, "from"), *from_name = tl_param_name(params, "from");
    const char *to = tl_param_text(params, "to"), *to_name = tl_param_name(params, "to");
    request->overrides = tl_overrides_read(params);
    request->keys = tl_param_columns(params, "key", &request->key_count);
    tl_refuse_if(params, !from != !to, "%s and %s go together: the paths before and after a step",
                 from_name, to_name);
    tl_refuse_if(params, from && (path || other),
                 "%s and %s compare two paths of one run; leave out %s", from_name, to_name,
                 path ? path_name : "the other run");
    tl_refuse_if(params, request->key_count && !path && !from,
                 "%s needs %s, or %s and %s; `tapline paths RUN` lists them",
                 tl_param_name(params, "key"), path_name, from_name, to_name);
    return (tl_diff_choice){
        other, tl_param_text(params, "task"), {from ?: path, to ?: path}, from != NULL};
}

int tl_diff_choice_find(tl_diff_choice *self, tl_store *store, int64_t run, tl_arena *arena,
                        tl_diff_request *request, tl_error *error)
{
    int64_t other = self->of_step ? run : 0;
    int result = self->other ? tl_lookup_run(store, self->other, &other, error) : 0;
    if (result == 0 && !self->of_step)
        result = tl_baseline_choose(store, run, &other, error);
    request->runs[TL_BEFORE] = other;
    request->runs[TL_AFTER] = run;
    for (int side = 0; side < TL_SIDES && result == 0 && self->names[side]; side++) {
        request->paths[side] = &self->paths[side];
        result = tl_lookup_path(store, run, self->names[side], self->task, arena,
                                &self->paths[side], error);
    }
    return result;
}
