#include <sys/stat.h>
#include <unistd.h>

#include "collector/app/notify/delivery.h"
#include "collector/app/notify/notice.h"
#include "collector/app/notify/notifier.h"
#include "collector/app/reader.h"
#include "collector/cli/options/format.h"
#include "proto/base/file.h"
#include "proto/wire/remote.h"

enum { URL_BYTES_MAX = 64 << 10 };

typedef struct {
    const char *url, *command, *dashboard;
    int64_t removed;
    bool test;
    tl_listing_style style;
    tl_arena *arena;
} request;

static const struct argp_option options[] = {
    {"command", 0, "LINE", 0, "Add a line of sh, which gets each notice's JSON on its stdin"},
    {"dashboard", 0, "ADDRESS", 0, "Give notices a link to the dashboard there; '' for none"},
    {"test", 0, NULL, 0, "Send a test now, to the receiver that is being added or else to all"},
    {"remove", 0, "ID", 0, "Remove a receiver, and the notices that wait for it"},
    {0},
};

static const struct argp argp = {
    options, NULL, "[URL]",
    "Add a webhook that is told when a package gets into trouble and when it recovers. Slack and "
    "Mattermost take the notices as they are. The URL is a secret, so give `-` to have it read "
    "from "
    "stdin. With no arguments, list the receivers.\v"
    "Examples:\n  tapline notify - --test < webhook-url\n"
    "  tapline notify --command 'jq -r .text | mail -s Tapline ops'",
    tl_format_children};

static int list(const request *self, const tl_receivers *receivers, tl_error *error)
{
    static const tl_field fields[] = {{"receiver_id", TL_INT}, {"kind", TL_TEXT},
                                      {"target", TL_TEXT},     {"waiting", TL_INT},
                                      {"failures", TL_INT},    {"error", TL_TEXT}};
    static const tl_schema schema = {fields, TL_COUNT(fields)};
    static const tl_grid_column columns[] = {
        {"ID", 0}, {"KIND", 1}, {"TARGET", 2}, {"WAITING", 3}, {"ERROR", 5}};
    tl_table table = {&schema};
    for (size_t i = 0; i < receivers->count; i++) {
        const tl_receiver *each = &receivers->items[i];
        tl_table_add(&table, (tl_value[]){{.integer = each->id},
                                          tl_text_value(each->is_command ? "command" : "webhook"),
                                          tl_text_value(each->shown),
                                          {.integer = each->waiting},
                                          {.integer = each->failures},
                                          tl_text_value(each->error)});
    }
    int result = table.cells.failed
                     ? tl_fail_memory(error)
                     : tl_format_table(&self->style, &table, TL_GRID(columns), error);
    if (self->style.format == TL_FORMAT_TEXT && receivers->count == 0)
        tl_say("nobody is told of trouble; `tapline notify URL` adds a webhook");
    if (self->style.format == TL_FORMAT_TEXT && receivers->dashboard)
        tl_say("links lead to %s", receivers->dashboard);
    tl_table_free(&table);
    return result;
}

/* The collector sends it, behind any that wait, so that it goes just as a real one would. */
static int test_one(tl_store *outbox, const tl_receiver *receiver, tl_span body, tl_error *error)
{
    tl_reader reading;
    int result = tl_reader_open_caught_up(&reading, error);
    tl_reader_close(&reading);
    if (result < 0)
        return result;
    tl_outbox_begin(outbox);
    int64_t notice = tl_outbox_queue(outbox, receiver->id, body);
    tl_outbox_note_try(outbox, receiver->id, NULL, 0);
    result = tl_outbox_end(outbox, 0, error) ?: tl_notifier_await(outbox, receiver->id, error);
    tl_outbox_remove_notice(outbox, notice);
    if (result == 0)
        tl_say("receiver %lld, %s, took the test", (long long)receiver->id, receiver->shown);
    return tl_store_check(outbox, error) ?: result;
}

/* Returns TL_EXIT_FAILED if a receiver did not take it. */
static int test(tl_store *outbox, const tl_receivers *receivers, int64_t only, tl_error *error)
{
    if (receivers->count == 0)
        return tl_fail(error, -EINVAL, "there is nobody to notify; `tapline notify URL` adds one");
    tl_buffer body = {0};
    tl_notice_of_test(receivers->dashboard, &body);
    int result = body.failed ? tl_fail_memory(error) : 0;
    for (size_t i = 0; result >= 0 && i < receivers->count; i++) {
        const tl_receiver *receiver = &receivers->items[i];
        if ((!only || receiver->id == only) &&
            test_one(outbox, receiver, tl_buffer_span(&body), error) < 0) {
            tl_say("%s", error->text);
            result = TL_EXIT_FAILED;
        }
    }
    tl_buffer_free(&body);
    return result;
}

static int read_receiver(const request *self, tl_receiver *receiver, tl_error *error)
{
    if (self->command || strcmp(self->url, "-") != 0)
        return tl_receiver_make(self->command ?: self->url, self->command, self->arena, receiver,
                                error);
    tl_buffer text = {0};
    int result = tl_read_all(STDIN_FILENO, URL_BYTES_MAX, &text);
    if (result < 0)
        tl_error_set_system(error, result, "cannot read the URL from stdin");
    else if (strlen(tl_buffer_text(&text)) < text.size)
        result = tl_fail(error, -EINVAL, "the URL on stdin has a NUL; save it as UTF-8");
    result = result ?: tl_receiver_make(tl_buffer_text(&text), false, self->arena, receiver, error);
    tl_buffer_free(&text);
    return result;
}

/* A command runs as the home's owner, and the outbox must be that user's file. */
static int check_owner(const tl_home *home, tl_error *error)
{
    struct stat about;
    if (stat(home->path, &about) == 0 && about.st_uid != geteuid())
        return tl_fail(error, -EACCES, "only the owner of %s can see or change who is notified",
                       home->path);
    return tl_home_check_local(home, error);
}

static int change(const request *self, tl_store *outbox, tl_receiver *added, tl_error *error)
{
    int result = 0;
    tl_outbox_begin(outbox);
    if (self->removed && !tl_outbox_remove_receiver(outbox, self->removed))
        result = tl_fail(error, -ENOENT, "there is no receiver %lld; `tapline notify` lists them",
                         (long long)self->removed);
    if (self->dashboard)
        tl_outbox_set_dashboard(outbox, self->dashboard);
    if (added->target)
        added->id = tl_outbox_add_receiver(outbox, added);
    result = tl_outbox_end(outbox, result, error);
    if (result == 0 && added->target)
        tl_say("receiver %lld, %s, will be told of trouble", (long long)added->id, added->shown);
    return result;
}

static int notify(const request *self, tl_error *error)
{
    tl_home home;
    tl_receiver added = {0};
    int result = tl_home_find(&home, error) ?: check_owner(&home, error);
    if (result == 0 && (self->url || self->command))
        result = read_receiver(self, &added, error);
    if (result < 0)
        return result;

    tl_store *outbox = NULL;
    tl_receivers receivers = {0};
    bool changes = added.target || self->dashboard || self->removed;
    result = tl_outbox_open(&home, changes, &outbox, error);
    if (result == -ENOENT && !changes)
        result = 0;
    if (result == 0 && changes)
        result = change(self, outbox, &added, error);
    if (result == 0 && outbox)
        result = tl_outbox_receivers(outbox, &receivers, error);
    if (result == 0 && self->test)
        result = test(outbox, &receivers, added.id, error);
    else if (result == 0 && !changes)
        result = list(self, &receivers, error);
    tl_arena_free(&receivers.arena);
    tl_store_close(outbox);
    return result;
}

/* It goes into every notice as it is, so it can hold neither a token nor a chat's markup. */
static char *read_dashboard(tl_params *params)
{
    char *address = tl_param_text(params, "dashboard");
    if (!address || !*address)
        return address;
    size_t size = strlen(address);
    while (size > 1 && address[size - 1] == '/')
        address[--size] = '\0';
    tl_refuse_if(params,
                 (strncmp(address, "http://", 7) != 0 && strncmp(address, "https://", 8) != 0) ||
                     strpbrk(address, "?#@<>|` \t\r\n"),
                 "--dashboard takes an address like https://HOST/PATH, with no token or password");
    return address;
}

static int command_main(tl_params *params)
{
    request self = {.url = tl_option_word(params, 0, NULL),
                    .command = tl_param_text(params, "command"),
                    .dashboard = read_dashboard(params),
                    .removed = tl_param_id(params, "remove"),
                    .test = tl_param_flag(params, "test"),
                    .style = tl_option_style(params, false),
                    .arena = &params->arena};
    /* The usual refusal would repeat the extra word, which may be a URL. */
    tl_refuse_if(params, tl_option_word(params, 1, NULL) || (self.url && self.command),
                 "add one receiver at a time: a URL, or --command and its line in quotes");
    tl_options_end(params);

    tl_error error;
    int result = notify(&self, &error);
    return result > 0 ? result : tl_exit_status(result, &error);
}

const tl_command tl_command_notify = {"notify", "Say where to tell of trouble and recovery",
                                      TL_GROUP_OPERATING, &argp, command_main};
