#include "collector/cli/options.h"

#include <csv.h>
#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/param.h>

#include "agent/include/tapline.h"
#include "agent/lib/recorder/config.h"
#include "agent/runtime/package.h"
#include "collector/answers/log/events.h"
#include "collector/app/reading.h"
#include "collector/cli/command.h"
#include "collector/rows/local_time.h"
#include "proto/base/clock.h"
#include "proto/base/names.h"
#include "proto/expr/expr.h"

error_t tl_parse_only_argument(int key, char *text, struct argp_state *state, const char *missing)
{
    if (key == ARGP_KEY_ARG && state->arg_num == 0 && *text)
        *(char **)state->input = text;
    else if (key == ARGP_KEY_NO_ARGS || (key == ARGP_KEY_ARG && state->arg_num == 0))
        argp_error(state, "%s", missing);
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

error_t tl_parse_only_run(int key, char *text, struct argp_state *state)
{
    return tl_parse_only_argument(key, text, state, TL_NAME_A_RUN);
}

int64_t tl_option_number(struct argp_state *state, const char *option, const char *text,
                         int64_t least, int64_t most)
{
    char *end = NULL;
    errno = 0;
    int64_t number = strtoll(text, &end, 10);
    if (isdigit((unsigned char)text[*text == '-']) && !*end && !errno && number >= least &&
        number <= most)
        return number;
    if (most == INT64_MAX)
        argp_error(state, "%s takes a whole number from %" PRId64 ", not '%s'", option, least,
                   text);
    else
        argp_error(state, "%s takes a whole number from %" PRId64 " to %" PRId64 ", not '%s'",
                   option, least, most, text);
    return least;
}

int64_t tl_option_count(struct argp_state *state, const char *option, const char *text)
{
    return tl_option_number(state, option, text, 0, INT64_MAX);
}

int64_t tl_option_id(struct argp_state *state, const char *option, const char *text)
{
    return tl_option_number(state, option, text, 1, INT64_MAX);
}

int64_t tl_option_seconds(struct argp_state *state, const char *option, const char *text,
                          int64_t least)
{
    int64_t seconds = tl_option_number(state, option, text, least, INT64_MAX);
    return MIN(seconds, INT32_MAX) * TL_SECOND;
}

int64_t tl_option_limit(struct argp_state *state, const char *text)
{
    return text ? tl_option_count(state, "--limit", text) : INT64_MAX;
}

char *tl_option_condition(struct argp_state *state, const char *option, const char *before,
                          char *text)
{
    tl_error error;
    if (before && *before)
        argp_error(state, "%s is given twice; join the conditions with AND or OR", option);
    if (tl_expr_check(text, &error) < 0)
        argp_failure(state, TL_EXIT_TROUBLE, 0, "%s: %s", option, error.text);
    return text;
}

int tl_option_last_rows(struct argp_state *state, const char *text)
{
    int64_t count = tl_option_count(state, "--last-rows", text);
    if (count > TL_MOST_LAST_ROWS)
        argp_error(state, "--last-rows is at most %d; a tap keeps more", TL_MOST_LAST_ROWS);
    return count ? (int)count : TAPLINE_NO_LAST_ROWS;
}

int64_t tl_option_time(struct argp_state *state, const char *option, const char *text)
{
    int64_t time = 0;
    tl_error error;
    if (tl_local_time_parse(text, tl_wall_time(), &time, &error) < 0)
        argp_error(state, "%s: %s", option, error.text);
    return time ? time : -1;
}

const char *tl_option_output(const char *text)
{
    return text && strcmp(text, "-") == 0 ? "/dev/stdout" : text;
}

char *tl_option_pair(struct argp_state *state, const char *option, char *text)
{
    char *equals = strchrnul(text, '=');
    if (!*equals || equals == text)
        argp_error(state, "%s takes NAME=VALUE, not '%s'", option, text);
    *equals = '\0';
    return equals + 1;
}

int tl_option_choice(struct argp_state *state, const char *option, const char *text,
                     const char *const *words, size_t count)
{
    tl_error error;
    int index = tl_name_choose(option, text, words, count, &error);
    if (index < 0)
        argp_error(state, "%s", error.text);
    return index < 0 ? 0 : index;
}

typedef struct {
    tl_arena *arena;
    char **names;
    size_t count;
    bool failed;
} name_list;

static void add_name(void *name, size_t size, void *context)
{
    name_list *list = context;
    if (size > 0 && !(list->names[list->count++] = tl_arena_copy(list->arena, name, size)))
        list->failed = true;
}

int tl_option_level(struct argp_state *state, const char *text)
{
    static const char *const also[] = {"debug", "information", "warn", "errors"};
    for (size_t i = 0; i < TL_COUNT(also); i++)
        if (strcasecmp(text, also[i]) == 0)
            return (int)i;
    return tl_option_choice(state, "--level", text, tl_level_words, TL_COUNT(tl_level_words));
}

void tl_option_names(struct argp_state *state, const char *option, const char *text,
                     tl_arena *arena, char ***names, size_t *count)
{
    size_t size = strlen(text);
    name_list list = {arena, tl_arena_array(arena, *count + size + 1, sizeof(char *)), *count};
    struct csv_parser parser;
    if (!list.names || csv_init(&parser, 0) != 0) {
        argp_failure(state, TL_EXIT_TROUBLE, ENOMEM, "%s", option);
        return;
    }
    for (size_t i = 0; i < *count; i++)
        list.names[i] = (*names)[i];
    list.failed |= csv_parse(&parser, text, size, add_name, NULL, &list) != size;
    csv_fini(&parser, add_name, NULL, &list);
    csv_free(&parser);

    if (list.failed)
        argp_failure(state, TL_EXIT_TROUBLE, ENOMEM, "%s", option);
    if (list.count == *count)
        argp_error(state, "%s takes column names, such as `id,name`", option);
    *names = list.names;
    *count = list.count;
}

bool tl_names_package_file(const char *word)
{
    return strchr(word, '/') || tl_package_names_file(word) || tl_project_archive_end(word);
}
