/* params.h - what a user asked for, as named values, and the readers that check them.
 *
 * The command line and the API both fill a tl_params, so one piece of code validates both. A name
 * is written as the option is, such as "max-rows", which the API spells `max_rows`. Where the two
 * differ by more than that, a bar separates them: "grep|q".
 *
 * The first failure sticks. After it the readers give harmless values, so a caller reads all that
 * it needs and then looks at `result` once. */
#ifndef TL_ANSWERS_REQUEST_PARAMS_H
#define TL_ANSWERS_REQUEST_PARAMS_H

#include "proto/base/arena.h"
#include "proto/base/buffer.h"
#include "proto/base/error.h"

typedef struct {
    char *name;  /* empty for an argument of the command line that is no option */
    char *value; /* NULL for an option that has none */
} tl_param;

/* It begins as all zeros. */
typedef struct {
    bool command_line;
    tl_buffer given;   /* of tl_param, in the order that they were given */
    size_t words_read; /* how many of the command line's other arguments have been asked for */
    tl_arena arena;
    int result;
    tl_error error;
} tl_params;

void tl_params_add(tl_params *self, tl_param param);
const tl_param *tl_params_all(const tl_params *self, size_t *count);
void tl_params_free(tl_params *self);

/* Keeps `result` unless a failure is there already. Returns whether all is well. */
bool tl_params_take(tl_params *self, int result);

void tl_params_refuse(tl_params *self, int code, const char *format, ...) TL_PRINTF(3);

#define tl_refuse_if(self, wrong, ...)                                                             \
    ((wrong) ? tl_params_refuse(self, -EINVAL, __VA_ARGS__) : (void)0)

/* Returns zeroed memory that lasts as long as the parameters do, or NULL after a refusal. */
void *tl_params_array(tl_params *self, size_t count, size_t size);

/* Returns a name as a message should have it: --max-rows, or 'max_rows'. */
const char *tl_param_name(tl_params *self, const char *name);

/* Returns where a name was last given, counting from 1, or 0 if it was not. */
size_t tl_param_position(const tl_params *self, const char *name);

/* Returns all the values of a name, followed by NULL. If there are none, it returns NULL. */
char **tl_param_list(tl_params *self, const char *name, size_t *count);

/* The same for column names. On the command line each value is a list, quoted as in CSV. */
char **tl_param_columns(tl_params *self, const char *name, size_t *count);

/* Each of these reads one value, and gives NULL, 0 or `usual` if there is none. The API refuses a
 * repeated name. On the command line the last one counts, except for a condition. */
char *tl_param_text(tl_params *self, const char *name);
char *tl_param_condition(tl_params *self, const char *name);
bool tl_param_flag(tl_params *self, const char *name);
int64_t tl_param_time(tl_params *self, const char *name);
int64_t tl_param_number(tl_params *self, const char *name, int64_t usual, int64_t least,
                        int64_t most);

#define tl_param_count(self, name, usual) tl_param_number(self, name, usual, 0, INT64_MAX)
#define tl_param_id(self, name)           tl_param_number(self, name, 0, 1, INT64_MAX)

/* Returns the index of one of `count` words, in any case. A NULL among them is a gap. */
int tl_param_choice(tl_params *self, const char *name, const char *const *words, size_t count);

/* Refuses a name that is absent, and then returns "". */
char *tl_param_needed(tl_params *self, const char *name);

/* These check a text that is already in hand. `what` is how a message should call it. */
int64_t tl_parse_number(tl_params *self, const char *what, const char *text, int64_t least,
                        int64_t most);
int tl_parse_choice(tl_params *self, const char *what, const char *text, const char *const *words,
                    size_t count);
tl_param tl_parse_pair(tl_params *self, const char *what, char *text); /* NAME=VALUE */

#endif
