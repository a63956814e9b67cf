/* actor.c - a job that does what its arguments say, such as `run=load info=3 rows=50 kill`. */
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <tapline.h>
#include <time.h>
#include <unistd.h>

enum { DEEPEST = 8, BATCH = 1000, THREADS = 8 };

static tapline_run_options options;
static tapline_task *tasks[DEEPEST];
static int depth = -1;
static tapline_path *path;
static long next_message = 1, next_row = 1, wall_skew;

/* The library is linked statically, so this is the clock that it reads. */
int clock_gettime(clockid_t clock_id, struct timespec *tp)
{
    int result = (int)syscall(SYS_clock_gettime, clock_id, tp);
    tp->tv_sec += clock_id == CLOCK_REALTIME ? wall_skew : 0;
    return result;
}

static long number(const char *text)
{
    return strtol(text, NULL, 10);
}

static void open_path(const char *name)
{
    static const tapline_field fields[] = {{"id", TAPLINE_INT}, {"name", TAPLINE_TEXT}};
    path = tapline_path_open(tasks[depth], name, fields, 2);
}

/* The text is overwritten and freed at once: what is recorded must be a copy. */
static void send_row(long id, size_t padding)
{
    char *name = malloc(32 + padding);
    int size = sprintf(name, "name-%ld", id);
    memset(name + size, 'x', padding);
    name[size + padding] = '\0';
    tapline_row(path, (tapline_value[]){tapline_int(id), tapline_text(name)});
    explicit_bzero(name, size + padding);
    free(name);
}

static void send_batches(const char *count)
{
    static int64_t ids[BATCH];
    static int32_t offsets[BATCH + 1];
    static char names[BATCH * 32];
    for (long batch = 0; batch < number(count); batch++) {
        for (int i = 0; i < BATCH; i++) {
            ids[i] = next_row++;
            offsets[i + 1] = offsets[i] + sprintf(names + offsets[i], "name-%ld", ids[i]);
        }
        tapline_rows(path, (tapline_column[]){{ids}, {names, offsets}}, BATCH);
    }
}

static void send_only_wanted(long count)
{
    size_t wanted = tapline_rows_wanted(path);
    long skipped = (size_t)count > wanted ? count - (long)wanted : 0;
    tapline_rows_skip(path, (uint64_t)skipped);
    next_row += skipped;
    for (long i = skipped; i < count; i++)
        send_row(next_row++, 0);
}

static atomic_bool stop_chatter;

static void *chatter(void *sent)
{
    for (long *count = sent; !stop_chatter || *count == 0; usleep(20))
        tapline_warning(tasks[depth], "chatter %ld", ++*count);
    return NULL;
}

static void fork_children(const char *count)
{
    pthread_t thread;
    long sent = 0;
    pthread_create(&thread, NULL, chatter, &sent);
    for (long child = 0; child < number(count); child++) {
        if (fork() == 0) {
            tapline_info(tasks[depth], "child %ld", child);
            send_row(-child, 0);
            if (child % 2)
                tapline_end(tasks[0], TAPLINE_FAILED);
            _exit(0);
        }
    }
    while (wait(NULL) > 0)
        ;
    stop_chatter = true;
    pthread_join(thread, NULL);
    printf("%ld\n", sent);
}

static void *publish_from_thread(void *count)
{
    for (long i = 0; i < number(count); i++) {
        tapline_info(tasks[depth], "%d %ld", gettid(), i);
        send_row(i, 0);
    }
    return NULL;
}

static void run_threads(char *count)
{
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, publish_from_thread, count);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

static void fire_every_kind(void)
{
    static const tapline_event_type types[] = {TAPLINE_INFORMATION, TAPLINE_WARNING, TAPLINE_ERROR,
                                               TAPLINE_PROGRESS, TAPLINE_DIAGNOSTIC};
    for (size_t i = 0; i < sizeof types / sizeof *types; i++) {
        tapline_event event = {types[i],   "a\0b", 3,  -1071607778, "part",
                               "help.chm", 7,      50, 1 << 20};
        printf("%d", tapline_fire(tasks[depth], &event));
    }
    puts("");
}

static void spawn_inside(char *command)
{
    if (fork() == 0) {
        for (const char *const *setting = tapline_environment(tasks[depth]); *setting; setting++)
            putenv((char *)*setting);
        _exit(execl("/bin/sh", "sh", "-c", command, NULL));
    }
    wait(NULL);
}

static void await_line(void)
{
    puts("ready");
    fflush(stdout);
    while (getchar() > '\n')
        ;
}

static void end(const char *outcome)
{
    const char *problem = depth == 0 ? tapline_problem(tasks[0]) : NULL;
    if (problem)
        fprintf(stderr, "%s\n", problem);
    tapline_end(tasks[depth--], *outcome ? TAPLINE_FAILED : TAPLINE_SUCCEEDED);
}

static bool is(const char *step, const char *word)
{
    return strcmp(step, word) == 0;
}

static void act(char *step);

static void *act_though_cancelled(void *step)
{
    pthread_cancel(pthread_self());
    act(step);
    pthread_testcancel();
    return NULL;
}

/* Does a step in a thread that ends at its first cancellation point. */
static void act_in_cancelled_thread(char *step)
{
    pthread_t thread;
    void *result;
    pthread_create(&thread, NULL, act_though_cancelled, step);
    pthread_join(thread, &result);
    if (result != PTHREAD_CANCELED)
        abort();
}

static void act(char *step)
{
    char *value = strchrnul(step, '=');
    if (*value)
        *value++ = '\0';
    if (is(step, "run"))
        tasks[++depth] = tapline_run(value, &options);
    else if (is(step, "logging"))
        options.logging = number(value);
    else if (is(step, "last_rows"))
        options.last_rows = (int)number(value);
    else if (is(step, "mask"))
        options.mask = value;
    else if (is(step, "task"))
        depth++, tasks[depth] = tapline_task_begin(tasks[depth - 1], value, NULL);
    else if (is(step, "end"))
        end(value);
    else if (is(step, "say"))
        tapline_info(tasks[depth], "%s", value);
    else if (is(step, "info"))
        for (long i = number(value); i; i--)
            tapline_info(tasks[depth], "%ld", next_message++);
    else if (is(step, "kinds"))
        fire_every_kind();
    else if (is(step, "secret"))
        tapline_secret(tasks[depth], NULL, value);
    else if (is(step, "parameter"))
        tapline_parameter(tasks[depth], "source", value);
    else if (is(step, "path"))
        open_path(value);
    else if (is(step, "rows"))
        for (long i = number(value); i; i--)
            send_row(next_row++, 0);
    else if (is(step, "wide"))
        send_row(next_row++, number(value));
    else if (is(step, "batches"))
        send_batches(value);
    else if (is(step, "skipping"))
        send_only_wanted(number(value));
    else if (is(step, "sleep"))
        usleep(1000 * (unsigned)number(value));
    else if (is(step, "fork"))
        fork_children(value);
    else if (is(step, "threads"))
        run_threads(value);
    else if (is(step, "cancelled"))
        act_in_cancelled_thread(value);
    else if (is(step, "spawn"))
        spawn_inside(value);
    else if (is(step, "oom"))
        tapline_detail(tasks[depth], "out-of-memory kills", "1");
    else if (is(step, "signal"))
        tapline_exit_status(tasks[depth], 1, (int)number(value));
    else if (is(step, "skew"))
        wall_skew = number(value);
    else if (is(step, "wait"))
        await_line();
    else if (is(step, "kill"))
        raise(SIGKILL);
    else
        abort();
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++)
        act(argv[i]);
    return 0;
}
