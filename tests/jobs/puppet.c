/* A job that does what each line of stdin says, and answers with a line when it has.
 *
 *   begin NAME | stage NAME     a task inside the current one
 *   end OUTCOME                 of the current task, or of the run: 4 failed, 7 succeeded
 *   passes N FAILING            N passes of a task `Load`, of which that one fails
 *   info TEXT | warning TEXT | error TEXT
 *   count N                     messages 1 to N, while the clocks stand still
 *   parameter NAME VALUE | variable NAME VALUE | detail NAME VALUE
 *   rows PATH N                 through a path of the current task
 *
 * In a line, `~` stands for NUL. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <tapline.h>
#include <time.h>
#include <unistd.h>

enum { DEEPEST = 16, MOST_PATHS = 16 };

static tapline_task *tasks[DEEPEST];
static size_t depth;

static struct {
    char name[64];
    tapline_task *task;
    tapline_path *path;
} paths[MOST_PATHS];

static bool frozen;

/* The library is linked into this program, and so calls this in place of the C library's. */
int clock_gettime(clockid_t clock_id, struct timespec *tp)
{
    static struct timespec readings[CLOCK_TAI + 1];
    if (!frozen || readings[clock_id].tv_sec == 0)
        syscall(SYS_clock_gettime, clock_id, &readings[clock_id]);
    *tp = readings[clock_id];
    return 0;
}

static long number(const char *text)
{
    return text ? strtol(text, NULL, 10) : 0;
}

static void send_rows(const char *name, long count)
{
    static const tapline_field fields[] = {
        {"id", TAPLINE_INT, 0}, {"city, state", TAPLINE_TEXT, 0}, {"password", TAPLINE_TEXT, 0}};
    size_t i = 0;
    while (paths[i].path && !(paths[i].task == tasks[depth] && strcmp(paths[i].name, name) == 0))
        i++;
    if (!paths[i].path) {
        snprintf(paths[i].name, sizeof paths[i].name, "%s", name);
        paths[i].task = tasks[depth];
        paths[i].path = tapline_path_open(tasks[depth], name, fields, 3);
    }
    for (long id = 1; id <= count; id++)
        tapline_row(paths[i].path, (tapline_value[]){tapline_int(id), tapline_text("Oslo"),
                                                     tapline_text("open sesame")});
}

static void fire(tapline_event_type type, char *text)
{
    size_t size = strlen(text);
    for (char *mark = memchr(text, '~', size); mark; mark = memchr(text, '~', size))
        *mark = '\0';
    tapline_fire(tasks[depth], &(tapline_event){type, text, size});
}

static void run_passes(long count, long failing)
{
    for (long pass = 1; pass <= count; pass++)
        tapline_end(tapline_task_begin(tasks[depth], "Load", &(tapline_task_options){.pass = pass}),
                    pass == failing ? TAPLINE_FAILED : TAPLINE_SUCCEEDED);
}

static void end_task(tapline_outcome outcome)
{
    for (size_t i = 0; i < MOST_PATHS; i++)
        if (paths[i].task == tasks[depth])
            paths[i].task = NULL;
    tapline_exit_status(tasks[depth], outcome == TAPLINE_FAILED ? 3 : 0, 0);
    tapline_end(tasks[depth], outcome);
    tasks[depth] = NULL;
    depth -= depth > 0;
}

static void obey_pair(const char *verb, char *rest)
{
    const char *name = strsep(&rest, " ");
    if (strcmp(verb, "parameter") == 0)
        tapline_parameter(tasks[depth], name, rest);
    else if (strcmp(verb, "variable") == 0)
        tapline_variable(tasks[depth], name, rest);
    else if (strcmp(verb, "detail") == 0)
        tapline_detail(tasks[depth], name, rest);
    else if (strcmp(verb, "passes") == 0)
        run_passes(number(name), number(rest));
    else if (strcmp(verb, "rows") == 0)
        send_rows(name, number(rest));
    else
        exit(2);
}

static void obey(const char *verb, char *rest)
{
    if (strcmp(verb, "begin") == 0 || strcmp(verb, "stage") == 0) {
        tapline_task_options options = {*verb == 's' ? TAPLINE_STAGE : TAPLINE_TASK};
        tasks[depth + 1] = tapline_task_begin(tasks[depth], rest, &options);
        depth++;
    } else if (strcmp(verb, "end") == 0) {
        end_task((tapline_outcome)number(rest));
    } else if (strcmp(verb, "info") == 0) {
        fire(TAPLINE_INFORMATION, rest);
    } else if (strcmp(verb, "warning") == 0) {
        fire(TAPLINE_WARNING, rest);
    } else if (strcmp(verb, "error") == 0) {
        fire(TAPLINE_ERROR, rest);
    } else if (strcmp(verb, "count") == 0) {
        frozen = true;
        for (long i = 1; i <= number(rest); i++)
            tapline_info(tasks[depth], "message %ld", i);
        frozen = false;
    } else {
        obey_pair(verb, rest);
    }
}

int main(int argc, char **argv)
{
    tasks[0] = tapline_run(argc > 1 ? argv[1] : "puppet", NULL);
    char line[4096];
    while (fgets(line, sizeof line, stdin)) {
        line[strcspn(line, "\n")] = '\0';
        char *rest = line;
        const char *verb = strsep(&rest, " ");
        if (!rest)
            return 2;
        obey(verb, rest);
        puts("done");
        fflush(stdout);
    }
    return 0;
}
