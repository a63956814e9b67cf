#include "collector/answers/request/params.h"

#include <csv.h>
#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include "collector/rows/local_time.h"
#include "proto/base/clock.h"
#include "proto/base/names.h"
#include "proto/expr/expr.h"

bool tl_params_take(tl_params *self, int result)
{
    self->result = self->result ?: MIN(result, 0);
    return self->result == 0;
}

void tl_params_refuse(tl_params *self, int code, const char *format, ...)
{
    if (self->result < 0)
        return;
    self->result = code;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(self->error.text, sizeof self->error.text, format, arguments);
    va_end(arguments);
}

void *tl_params_array(tl_params *self, size_t count, size_t size)
{
    void *array = tl_arena_array(&self->arena, count, size);
    if (!array)
        tl_params_refuse(self, -ENOMEM, "out of memory");
    return array;
}

void tl_params_add(tl_params *self, tl_param param)
{
    if (param.name)
        tl_buffer_add(&self->given, &param, sizeof param);
    if (!param.name || self->given.failed)
        tl_params_refuse(self, -ENOMEM, "out of memory");
}

const tl_param *tl_params_all(const tl_params *self, size_t *count)
{
    *count = self->given.size / sizeof(tl_param);
    return (const tl_param *)self->given.data;
}

void tl_params_free(tl_params *self)
{
    tl_buffer_free(&self->given);
    tl_arena_free(&self->arena);
}

/* ---- Names ---- */

typedef struct {
    char text[32];
} spelling;

static spelling spell(const tl_params *self, const char *name)
{
    spelling spelled;
    const char *bar = strchr(name, '|');
    if (bar && !self->command_line)
        name = bar + 1;
    snprintf(spelled.text, sizeof spelled.text, "%.*s", (int)strcspn(name, "|"), name);
    for (char *dash = spelled.text; !self->command_line && (dash = strchr(dash, '-'));)
        *dash = '_';
    return spelled;
}

const char *tl_param_name(tl_params *self, const char *name)
{
    return tl_arena_printf(&self->arena, self->command_line ? "--%s" : "'%s'",
                           spell(self, name).text)
               ?: name;
}

size_t tl_param_position(const tl_params *self, const char *name)
{
    size_t position;
    const tl_param *given = tl_params_all(self, &position);
    spelling wanted = spell(self, name);
    while (position > 0 && strcmp(given[position - 1].name, wanted.text) != 0)
        position--;
    return position;
}

/* ---- Lists ---- */

char **tl_param_list(tl_params *self, const char *name, size_t *count)
{
    size_t all;
    const tl_param *given = tl_params_all(self, &all);
    spelling wanted = spell(self, name);
    char **values =
        tl_param_position(self, name) ? tl_params_array(self, all + 1, sizeof(char *)) : NULL;
    *count = 0;
    for (size_t i = 0; values && i < all; i++)
        if (strcmp(given[i].name, wanted.text) == 0)
            values[(*count)++] = given[i].value;
    return values;
}

typedef struct {
    tl_params *params;
    char **names;
    size_t count;
} column_list;

static void add_column(void *name, size_t size, void *context)
{
    column_list *list = context;
    char *copy = size > 0 ? tl_params_array(list->params, size + 1, 1) : NULL;
    if (copy)
        list->names[list->count++] = memcpy(copy, name, size);
}

char **tl_param_columns(tl_params *self, const char *name, size_t *count)
{
    char **texts = tl_param_list(self, name, count);
    if (!texts || !self->command_line)
        return texts;
    size_t room = 1;
    for (char **text = texts; *text; text++)
        room += strlen(*text);
    column_list list = {self, tl_params_array(self, room, sizeof(char *))};
    struct csv_parser parser;
    for (char **text = texts; list.names && *text && csv_init(&parser, 0) == 0; text++) {
        size_t before = list.count, size = strlen(*text);
        if (csv_parse(&parser, *text, size, add_column, NULL, &list) != size)
            tl_params_refuse(self, -ENOMEM, "out of memory");
        csv_fini(&parser, add_column, NULL, &list);
        csv_free(&parser);
        tl_refuse_if(self, list.count == before, "%s takes column names, such as `id,name`",
                     tl_param_name(self, name));
    }
    *count = list.count;
    return list.names;
}

/* ---- Single values ---- */

char *tl_param_text(tl_params *self, const char *name)
{
    size_t count;
    char **values = tl_param_list(self, name, &count);
    tl_refuse_if(self, count > 1 && !self->command_line, "%s is given more than once",
                 tl_param_name(self, name));
    return count ? values[count - 1] : NULL;
}

char *tl_param_needed(tl_params *self, const char *name)
{
    char *text = tl_param_text(self, name);
    tl_refuse_if(self, !text, "the parameter %s is missing", tl_param_name(self, name));
    return text ?: "";
}

char *tl_param_condition(tl_params *self, const char *name)
{
    size_t count;
    char **texts = tl_param_list(self, name, &count);
    tl_error error;
    tl_refuse_if(self, count > 1, "%s is given twice; join the conditions with AND or OR",
                 tl_param_name(self, name));
    tl_refuse_if(self, count && tl_expr_check(*texts, &error) < 0, "%s: %s",
                 tl_param_name(self, name), error.text);
    return count ? *texts : NULL;
}

bool tl_param_flag(tl_params *self, const char *name)
{
    static const char *const words[] = {"0", "1", "false", "true"};
    if (self->command_line)
        return tl_param_position(self, name);
    return tl_param_choice(self, name, words, TL_COUNT(words)) % 2;
}

int64_t tl_param_time(tl_params *self, const char *name)
{
    const char *text = tl_param_text(self, name);
    if (!text)
        return 0;
    int64_t time = 0;
    tl_error error;
    tl_refuse_if(self, tl_local_time_parse(text, tl_wall_time(), &time, &error) < 0, "%s: %s",
                 tl_param_name(self, name), error.text);
    return time ?: -1; /* since 0 means that none was given */
}

int64_t tl_parse_number(tl_params *self, const char *what, const char *text, int64_t least,
                        int64_t most)
{
    char *end = NULL;
    errno = 0;
    int64_t number = strtoll(text, &end, 10);
    if (isdigit((unsigned char)text[*text == '-']) && !*end && !errno && number >= least &&
        number <= most)
        return number;
    char bound[32] = "";
    if (most < INT64_MAX)
        snprintf(bound, sizeof bound, " to %" PRId64, most);
    tl_params_refuse(self, -EINVAL, "%s takes a whole number from %" PRId64 "%s, not '%s'", what,
                     least, bound, text);
    return least;
}

int64_t tl_param_number(tl_params *self, const char *name, int64_t usual, int64_t least,
                        int64_t most)
{
    const char *text = tl_param_text(self, name);
    return text ? tl_parse_number(self, tl_param_name(self, name), text, least, most) : usual;
}

int tl_parse_choice(tl_params *self, const char *what, const char *text, const char *const *words,
                    size_t count)
{
    int index = tl_name_choose(what, text, words, count, self->result < 0 ? NULL : &self->error);
    return tl_params_take(self, index) ? index : 0;
}

int tl_param_choice(tl_params *self, const char *name, const char *const *words, size_t count)
{
    const char *text = tl_param_text(self, name);
    return text ? tl_parse_choice(self, tl_param_name(self, name), text, words, count) : 0;
}

tl_param tl_parse_pair(tl_params *self, const char *what, char *text)
{
    size_t size = strcspn(text, "=");
    tl_refuse_if(self, size == 0 || !text[size], "%s takes NAME=VALUE, not '%s'", what, text);
    char *name = self->result < 0 ? NULL : tl_params_array(self, size + 1, 1);
    return name ? (tl_param){memcpy(name, text, size), text + size + 1} : (tl_param){"", ""};
}
