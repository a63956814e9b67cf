/* tapline.h - record what a data job does, and which rows go through it.
 *
 *     tapline_task *run = tapline_run("nightly", NULL);
 *     tapline_field fields[] = {{"id", TAPLINE_INT, 0}, {"name", TAPLINE_TEXT, 0}};
 *     tapline_path *orders = tapline_path_open(run, "orders", fields, 2);
 *     tapline_row(orders, (tapline_value[]){tapline_int(7), tapline_text("Ada")});
 *     tapline_info(run, "loaded %d orders", 1);
 *     tapline_end(run, TAPLINE_SUCCEEDED);
 *
 * The job comes first. No call prints, aborts, starts a thread or touches a signal handler, and
 * every call accepts a NULL task or path and does nothing. So results may be ignored; those that
 * are an int are 0 or a negative errno. What a call has recorded survives kill -9.
 *
 * Arguments are copied before a call returns. Any thread may use any handle until it is ended. A
 * forked child may go on using its parent's handles, and cannot end what its parent began. No call
 * is a cancellation point, or changes errno. */
#ifndef TAPLINE_H
#define TAPLINE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

#define TAPLINE_VERSION "0.2.0"

/* ---- Runs and tasks ---- */

/* A step of a run. The run itself is its outermost task. */
typedef struct tapline_task tapline_task;

typedef enum {
    TAPLINE_LOG_DEFAULT,     /* Basic */
    TAPLINE_LOG_NONE,        /* the outcome, parameters and taps */
    TAPLINE_LOG_BASIC,       /* all but diagnostic events */
    TAPLINE_LOG_PERFORMANCE, /* warnings, errors, times and row counts */
    TAPLINE_LOG_VERBOSE,     /* everything */
} tapline_logging;

#define TAPLINE_NO_LAST_ROWS (-1)

/* Zero means the default in every field of this and the other option structures. */
typedef struct {
    const char *uuid; /* of a run that `tapline create` made; such a run is never nested */
    tapline_logging logging;
    int last_rows;    /* kept on each path, to be stored after a failure: 20, at most 10,000 */
    const char *mask; /* columns to hide on every path, separated by commas */
} tapline_run_options;

/* Begins a run of `package`, or a nested task if the environment names a run. Returns NULL only
 * when out of memory: if the home cannot be used the handle works, and records nothing. */
tapline_task *tapline_run(const char *package, const tapline_run_options *options);

/* The task that the environment names, or NULL. tapline_end lets go of it without ending it. */
tapline_task *tapline_join(void);

typedef enum {
    TAPLINE_TASK,
    TAPLINE_CONTAINER,
    TAPLINE_DATA_FLOW,
    TAPLINE_STAGE, /* one command of a shell pipeline */
} tapline_task_kind;

typedef struct {
    tapline_task_kind kind;
    const char *guid; /* what the package's author calls it, for taps that name it so */
    uint32_t pass;    /* of the loop that it is in, from 1 */
} tapline_task_options;

tapline_task *tapline_task_begin(tapline_task *parent, const char *name,
                                 const tapline_task_options *options);

typedef enum {
    TAPLINE_CANCELED = 3,
    TAPLINE_FAILED = 4,
    TAPLINE_SUCCEEDED = 7,
} tapline_outcome;

/* Ends a task, or the run, and frees it with whatever is still open inside it. */
int tapline_end(tapline_task *task, tapline_outcome outcome);

/* Notes how the process behind a task ended, for tapline_end to record. `signal` is 0 if none. */
void tapline_exit_status(tapline_task *task, int exit_code, int signal);

/* The run's UUID, valid as long as the task. */
const char *tapline_uuid(const tapline_task *task);

/* Why recording is off or incomplete, or NULL if all is well. Valid as long as the task. */
const char *tapline_problem(const tapline_task *task);

/* The NAME=VALUE strings that make a child process report inside this task, ending with NULL.
 * Valid until the next such call on the task, or its end. */
const char *const *tapline_environment(tapline_task *task);

/* ---- Parameters, variables and secrets ---- */

/* A parameter is what a task was started with, a variable a value that it had on the way, and a
 * detail a fact about how it ran, such as its command line. `value` may be NULL. A value whose
 * name says that it is a password, secret, token or key is hidden. */
int tapline_parameter(tapline_task *task, const char *name, const char *value);
int tapline_variable(tapline_task *task, const char *name, const char *value);
int tapline_detail(tapline_task *task, const char *name, const char *value);

/* Hides `value` in all that is recorded of this run from now on, here and in child processes given
 * tapline_environment, and hides any parameter or variable called `name`. Either may be NULL. */
int tapline_secret(tapline_task *task, const char *name, const char *value);

/* ---- Events ---- */

/* The numbers are SSIS's message types, but for the lines of output. */
typedef enum {
    TAPLINE_PROGRESS = 60,
    TAPLINE_INFORMATION = 70,
    TAPLINE_DIAGNOSTIC = 90,
    TAPLINE_WARNING = 110,
    TAPLINE_ERROR = 120,
    TAPLINE_STDOUT = 1001,
    TAPLINE_STDERR = 1002,
} tapline_event_type;

typedef struct {
    tapline_event_type type;
    const char *description; /* any bytes; past 1 MiB it is cut, and says so */
    size_t description_size; /* 0: up to its NUL */
    int32_t code;
    const char *subcomponent;
    const char *help_file;
    int32_t help_context;
    int32_t percent; /* of progress */
    uint64_t count;  /* of progress */
} tapline_event;

/* Each returns SSIS's `fire_again`: false means that nobody listens for events of this type, and
 * that the caller can save itself the work for the rest of the run. */
bool tapline_fire(tapline_task *task, const tapline_event *event);
bool tapline_info(tapline_task *task, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
bool tapline_warning(tapline_task *task, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
bool tapline_error(tapline_task *task, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
bool tapline_progress(tapline_task *task, int percent, const char *description);

/* ---- Paths and rows ---- */

/* Rows on their way from one step to the next: always counted, and captured when tapped. */
typedef struct tapline_path tapline_path;

/* A tick is 10^-scale seconds, with a scale of 0 to 9. A decimal's scale is 0 to 38. */
typedef enum {
    TAPLINE_TEXT,        /* text: any bytes, usually UTF-8 */
    TAPLINE_BYTES,       /* text */
    TAPLINE_BOOL,        /* boolean; in a column, one bit a row */
    TAPLINE_INT,         /* integer */
    TAPLINE_UINT,        /* unsigned_integer */
    TAPLINE_FLOAT,       /* single */
    TAPLINE_DOUBLE,      /* real */
    TAPLINE_DECIMAL,     /* decimal: 128 bits, in units of 10^-scale */
    TAPLINE_DATE,        /* days since 1970-01-01 */
    TAPLINE_TIME,        /* integer: ticks since midnight */
    TAPLINE_TIMESTAMP,   /* integer: ticks since 1970-01-01T00:00, in no zone */
    TAPLINE_TIMESTAMPTZ, /* zoned: ticks since 1970-01-01T00:00Z, and the offset to show */
    TAPLINE_GUID,        /* guid */
} tapline_type;

typedef struct {
    const char *name;
    tapline_type type;
    int scale;
} tapline_field;

typedef struct {
    union {
        struct {
            const char *data;
            size_t size;
        } text;
        bool boolean;
        int64_t integer;
        uint64_t unsigned_integer;
        float single;
        double real;
        struct {
            uint64_t low;
            int64_t high;
        } decimal;
        int32_t days;
        struct {
            int64_t ticks;
            int64_t offset_minutes;
        } zoned;
        uint8_t guid[16];
    };
    bool null;
} tapline_value;

/* One column of a batch, in Arrow's layout. */
typedef struct {
    const void *values;      /* an array of the type's member of tapline_value; or the text */
    const int32_t *offsets;  /* TEXT and BYTES: where each row starts, and where the last ends */
    const uint8_t *validity; /* a set bit, lowest first, for each row that is not NULL; or NULL */
} tapline_column;

/* Opens `Paths[<source>.Output]`, which a tap can call just <source>. At most 16,384 columns,
 * or none if they are not known yet. */
tapline_path *tapline_path_open(tapline_task *task, const char *source, const tapline_field *fields,
                                size_t width);

/* The same for a program with a graph of components: opens `Paths[<source>.<output>]`. */
typedef struct {
    const char *source;
    const char *output;
    const char *destination;
    bool secondary; /* not the output that the source's name alone stands for */
} tapline_route;

tapline_path *tapline_route_open(tapline_task *task, const tapline_route *route,
                                 const tapline_field *fields, size_t width);

/* Says that the path called `name` feeds this one. Call it once for each input. */
int tapline_path_input(tapline_path *path, const char *name);

/* Changes the columns of the rows that follow. */
int tapline_path_columns(tapline_path *path, const tapline_field *fields, size_t width);

/* Both take one element for each of the path's fields. */
int tapline_row(tapline_path *path, const tapline_value *values);
int tapline_rows(tapline_path *path, const tapline_column *columns, size_t rows);

/* Takes a record batch through the Arrow C Data Interface, or any other array as one column, and
 * gives the path its columns. It only borrows: releasing both is still up to the caller. */
struct ArrowSchema;
struct ArrowArray;
int tapline_arrow(tapline_path *path, const struct ArrowSchema *schema,
                  const struct ArrowArray *array);

/* For a caller to whom making rows is costly: how many from the end of its next batch are of any
 * use, which is SIZE_MAX while the path is tapped. It may skip the others, which counts them. */
size_t tapline_rows_wanted(tapline_path *path);
void tapline_rows_skip(tapline_path *path, uint64_t rows);

/* Says which row of the path's latest batch made a step fail, counting from 0, and gives that
 * batch's columns again. The path's last rows then end with that row, and `tapline why` marks it.
 */
int tapline_bad_row(tapline_path *path, const tapline_column *columns, size_t row);

/* Has the run's last rows stored even if nothing fails. */
void tapline_keep_last_rows(tapline_task *task);

/* Frees the path. Ending its task does this too. */
void tapline_path_close(tapline_path *path);

static inline tapline_value tapline_null(void)
{
    tapline_value value = {{{NULL, 0}}, true};
    return value;
}

/* A NULL pointer gives a NULL value. */
static inline tapline_value tapline_text(const char *text)
{
    tapline_value value = {{{text, text ? strlen(text) : 0}}, !text};
    return value;
}

static inline tapline_value tapline_int(int64_t integer)
{
    tapline_value value = {{{NULL, 0}}, false};
    value.integer = integer;
    return value;
}

static inline tapline_value tapline_double(double real)
{
    tapline_value value = {{{NULL, 0}}, false};
    value.real = real;
    return value;
}

#ifdef __cplusplus
}
#endif

#endif
