#include <fcntl.h>
#include <unistd.h>

#include "collector/app/catalog/procedures.h"
#include "collector/app/reading.h"
#include "collector/cli/command.h"
#include "collector/cli/options/format.h"
#include "collector/cli/options/redirections.h"
#include "collector/sql/result.h"
#include "proto/csv/decoder.h"

typedef struct {
    tl_tsql_host host;
    const char *file, *encoding;
    bool check;
    tl_listing_style style;
    tl_reading reading;
    tl_sql_result result;
} request;

enum { CHECK = 256, ENCODING };

static const struct argp_option options[] = {
    {"check", CHECK, NULL, 0, "Only say whether the script would be refused"},
    {"encoding", ENCODING, "NAME", 0, "Of a script with no byte order mark; by default UTF-8"},
    {0},
};

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    request *self = state->input;
    switch (key) {
    case CHECK:
        self->check = true;
        return 0;
    case ENCODING:
        self->encoding = text;
        return 0;
    case ARGP_KEY_ARG:
        self->file = strcmp(text, "-") == 0 ? NULL : text;
        self->host.values = state->argv + state->next;
        self->host.value_count = (size_t)(state->argc - state->next);
        state->next = state->argc;
        return 0;
    case ARGP_KEY_NO_ARGS:
        if (isatty(STDIN_FILENO))
            argp_error(state, "name the script's file, or - to read it from stdin");
        return 0;
    default:
        return tl_format_parse_rest(key, text, state, &self->style, &self->file);
    }
}

static const struct argp argp = {
    options, parse_option, "FILE [VALUE...]",
    "Run a T-SQL script or query, as written for SSIS's catalog. A FILE of - is stdin. The VALUEs "
    "fill its ? markers. The status is 1 if the script fails, and 2 if it is refused, which is "
    "before any of it has run.\v"
    "Example:\n  tapline create Demo/examples/customers --script > run.sql\n  tapline tsql run.sql",
    (const struct argp_child[]){{&tl_format_argp}, {&tl_redirections_argp}, {0}}};

static int decode(int fd, const char *encoding, tl_buffer *text, tl_error *error)
{
    tl_csv_decoder decoder = {encoding};
    char bytes[1 << 16];
    int result = 0;
    for (ssize_t size = 1; result == 0 && size > 0;) {
        if ((size = read(fd, bytes, sizeof bytes)) < 0)
            result = tl_fail_errno(error, "cannot read it");
        else if (text->size > TL_TSQL_BYTES_MAX)
            result = tl_fail(error, -EFBIG, "a script is at most %d MiB; split it",
                             TL_TSQL_BYTES_MAX >> 20);
        else
            result = tl_csv_decode(&decoder, (tl_span){bytes, (size_t)size}, text, error);
    }
    tl_csv_decoder_free(&decoder);
    return result;
}

static int read_script(const request *self, tl_buffer *text, tl_error *error)
{
    int fd = self->file ? open(self->file, O_RDONLY | O_CLOEXEC) : STDIN_FILENO;
    if (fd < 0)
        return tl_fail_errno(error, "cannot open it");
    int result = decode(fd, self->encoding, text, error);
    if (self->file)
        close(fd);
    return result;
}

static void open_result(request *self)
{
    tl_sql_result_open(&self->result, self->host.sql, &self->style);
}

static int end_result(tl_tsql_host *host, int result, tl_error *error)
{
    request *self = (request *)host;
    result = tl_sql_result_close(&self->result, result, error);
    tl_format_say_guarded(self->result.listing.guarded);
    open_result(self);
    return result;
}

static void print(const char *text)
{
    tl_say_lines(text);
}

static void catch_up(tl_tsql_host *host)
{
    tl_reading_catch_up(&((request *)host)->reading);
}

/* A script may be the first thing to change an empty home, and its views must be there. */
static int open_catalog(request *self, tl_error *error)
{
    int result = tl_reading_open(&self->reading, NULL, error);
    if (result == -ENOENT)
        tl_reading_catch_up(&self->reading);
    else if (result < 0)
        return result;
    return tl_sql_open(&self->reading.home, &(tl_sql_options){.temporary_tables = true},
                       &self->host.sql, error);
}

static int run(int argc, char **argv)
{
    request self = {.host = {.procedures = tl_catalog_procedures,
                             .end_result = end_result,
                             .print = print,
                             .catch_up = catch_up}};
    tl_parse_arguments(&argp, argc, argv, 0, &self);

    tl_error error;
    tl_buffer text = {0};
    tl_tsql *script = NULL;
    int result = read_script(&self, &text, &error);
    if (result == 0 && (result = open_catalog(&self, &error)) == 0)
        result = tl_tsql_translate(&self.host, tl_buffer_span(&text), &script, &error);
    if (result == 0 && !self.check) {
        self.host.sink = &self.result.sink;
        open_result(&self);
        result = tl_tsql_run(script, &error);
        tl_sql_result_close(&self.result, -ECANCELED, NULL);
    }
    if (result < 0 && self.file)
        tl_error_prefix(&error, "%s", self.file);
    int status = result > 0 ? TL_EXIT_FAILED : tl_exit_status(result, &error);
    if (status && script)
        status = TL_EXIT_FAILED;
    tl_tsql_free(script);
    tl_sql_close(self.host.sql);
    tl_reading_close(&self.reading);
    tl_buffer_free(&text);
    return status;
}

const tl_command tl_command_tsql = {
    "tsql", "Run a T-SQL script or query written for SSIS", TL_GROUP_ASKING, &argp, run,
};
