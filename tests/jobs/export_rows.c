/* export_rows KIND [fail] - a run of the package `rows`, which sends rows of that kind down the
 * path `out`. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <tapline.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

static void send_texts(tapline_task *task, const char *column, const char *const *texts,
                       size_t count)
{
    tapline_path *path = tapline_path_open(task, "out", &(tapline_field){column, TAPLINE_TEXT}, 1);
    for (size_t i = 0; i < count; i++)
        tapline_row(path, (tapline_value[]){tapline_text(texts[i])});
}

#define SEND_TEXTS(task, column, ...)                                                              \
    send_texts(task, column, (const char *[]){__VA_ARGS__}, COUNT(((const char *[]){__VA_ARGS__})))

static void send_quotes(tapline_task *run)
{
    SEND_TEXTS(run, "odd, \"name\"", "a,b", "say \"hi\"", "one\ntwo", "one\r\ntwo");
}

static void send_nulls(tapline_task *run)
{
    SEND_TEXTS(run, "v", NULL, "", "NULL", "\\N", " ");
}

static void send_bytes(tapline_task *run)
{
    SEND_TEXTS(run, "v", "before", "a\xff\xfez", "\x1b[2Jafter");
}

static void send_formulas(tapline_task *run)
{
    SEND_TEXTS(run, "v", "=1+1", "-5", "@SUM(A1)");
}

static void send_integers(tapline_task *run)
{
    tapline_field fields[] = {{"n", TAPLINE_INT}, {"u", TAPLINE_UINT}};
    const int64_t values[] = {9007199254740992, 9007199254740993, INT64_MIN, INT64_MAX, -1};
    tapline_path *path = tapline_path_open(run, "out", fields, COUNT(fields));
    tapline_rows(path, (tapline_column[]){{values}, {values}}, COUNT(values));
}

static void send_times(tapline_task *run)
{
    tapline_field fields[] = {{"zoned", TAPLINE_TIMESTAMPTZ}, {"plain", TAPLINE_TIMESTAMP, 6}};
    tapline_value row[] = {{.zoned = {1604422800, 420}}, tapline_int(1577836800000001)};
    tapline_row(tapline_path_open(run, "out", fields, COUNT(fields)), row);
}

static void send_edges(tapline_task *run)
{
    tapline_field fields[] = {{"real", TAPLINE_DOUBLE},
                              {"single", TAPLINE_FLOAT},
                              {"exact", TAPLINE_DECIMAL, 18},
                              {"text", TAPLINE_TEXT}};
    const int64_t one = 1000000000000000000;
    const double reals[] = {1.5, NAN, -INFINITY, 0};
    const float singles[] = {0.1F, NAN, INFINITY, -0.0F};
    const int64_t decimals[][2] = {{one, 0}, {one + 1, 0}, {0, 1}, {-1, -1}};
    const int32_t offsets[] = {0, 3, 4, 4, 5};
    tapline_column columns[] = {{reals, .validity = (const uint8_t[]){7}},
                                {singles},
                                {decimals},
                                {"a\0bac", .offsets = offsets}};
    tapline_rows(tapline_path_open(run, "out", fields, COUNT(fields)), columns, COUNT(reals));
}

static void send_twins(tapline_task *run)
{
    tapline_field fields[] = {{"a", TAPLINE_INT}, {"a", TAPLINE_INT}, {"a_2", TAPLINE_INT}};
    tapline_row(tapline_path_open(run, "out", fields, COUNT(fields)),
                (tapline_value[]){tapline_int(1), tapline_int(2), tapline_int(3)});
}

static void send_counted(tapline_task *task, int64_t count)
{
    tapline_field fields[] = {{"id", TAPLINE_INT}, {"name", TAPLINE_TEXT}};
    tapline_path *path = tapline_path_open(task, "out", fields, COUNT(fields));
    for (int64_t id = 0; id < count; id++) {
        char name[32];
        snprintf(name, sizeof name, "name %d", (int)(id % 7));
        tapline_row(path, (tapline_value[]){tapline_int(id), tapline_text(id % 5 ? name : NULL)});
    }
}

/* Three passes of a loop, of which the last has other columns. */
static void send_passes(tapline_task *run)
{
    for (uint32_t pass = 1; pass <= 3; pass++) {
        tapline_task *task = tapline_task_begin(run, "Load", &(tapline_task_options){.pass = pass});
        if (pass < 3)
            send_counted(task, pass);
        else
            SEND_TEXTS(task, "extra", "new");
        tapline_end(task, TAPLINE_SUCCEEDED);
    }
}

static void send_from_two_tasks(tapline_task *run)
{
    SEND_TEXTS(tapline_task_begin(run, "First", NULL), "v", "one");
    SEND_TEXTS(tapline_task_begin(run, "Second", NULL), "v", "two");
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*send)(tapline_task *run);
    } kinds[] = {
        {"quotes", send_quotes},        {"nulls", send_nulls},       {"bytes", send_bytes},
        {"formulas", send_formulas},    {"integers", send_integers}, {"times", send_times},
        {"edges", send_edges},          {"twins", send_twins},       {"passes", send_passes},
        {"tasks", send_from_two_tasks},
    };
    if (argc < 2)
        return 2;
    tapline_task *run = tapline_run("rows", NULL);
    size_t kind = 0;
    while (kind < COUNT(kinds) && strcmp(kinds[kind].name, argv[1]) != 0)
        kind++;
    if (kind < COUNT(kinds))
        kinds[kind].send(run);
    else
        send_counted(run, strtol(argv[1], NULL, 10));
    return tapline_end(run, argc > 2 ? TAPLINE_FAILED : TAPLINE_SUCCEEDED) < 0;
}
