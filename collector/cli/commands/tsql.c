#include <fcntl.h>
#include <unistd.h>

#include "collector/app/catalog/procedures.h"
#include "collector/app/reader.h"
#include "collector/cli/options/format.h"
#include "collector/cli/options/launch.h"
#include "collector/sql/result.h"
#include "proto/csv/decoder.h"

typedef struct {
    tl_tsql_host host;
    const char *file, *encoding;
    bool check;
    tl_listing_style style;
    tl_reader reading;
    tl_sql_result result;
} request;

static const struct argp_option options[] = {
    {"check", 0, NULL, 0, "Only say whether the script would be refused"},
    {"encoding", 0, "NAME", 0, "Of a script with no byte order mark; by default UTF-8"},
    {"var", 'v', "NAME=VALUE", 0,
     "Set a SQLCMD variable, which the script reads as $(NAME). It wins over an environment "
     "variable of that name, and :setvar wins over it"},
    {"no-variables", 0, NULL, 0, "Take $(NAME) as plain text, and not as a SQLCMD variable"},
    {0},
};

static const struct argp argp = {
    options, NULL, "FILE [VALUE...]",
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

static void catch_up(tl_tsql_host *host)
{
    tl_reader_catch_up(&((request *)host)->reading);
}

/* A script may be the first thing to change an empty home, and its views must be there. */
static int open_catalog(request *self, tl_error *error)
{
    int result = tl_reader_open(&self->reading, NULL, error);
    if (result == -ENOENT)
        tl_reader_catch_up(&self->reading);
    else if (result < 0)
        return result;
    return tl_sql_open(&self->reading.home, &(tl_sql_options){.temporary_tables = true},
                       &self->host.sql, error);
}

static void read_request(tl_params *params, request *self)
{
    const char *file = tl_option_word(
        params, 0,
        isatty(STDIN_FILENO) ? "name the script's file, or - to read it from stdin" : NULL);
    self->file = file && strcmp(file, "-") != 0 ? file : NULL;
    self->host.values = tl_option_words(params, 1, &self->host.value_count);
    self->host.variables = tl_param_list(params, "var", &self->host.variable_count);
    self->host.no_variables = tl_param_flag(params, "no-variables");
    for (size_t i = 0; i < self->host.variable_count; i++)
        (void)tl_parse_pair(params, "--var", self->host.variables[i]);
    self->encoding = tl_param_text(params, "encoding");
    self->check = tl_param_flag(params, "check");
    self->style = tl_option_style(params, false);
    tl_option_redirections(params);
}

static int run(tl_params *params)
{
    request self = {.host = {.procedures = tl_catalog_procedures,
                             .end_result = end_result,
                             .print = tl_say_lines,
                             .catch_up = catch_up}};
    read_request(params, &self);
    tl_options_end(params);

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
    tl_reader_close(&self.reading);
    tl_buffer_free(&text);
    return status;
}

const tl_command tl_command_tsql = {
    "tsql", "Run a T-SQL script or query written for SSIS", TL_GROUP_ASKING, &argp, run,
};
