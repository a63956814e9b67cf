#include <dirent.h>

#include "agent/lib/spool/spool.h"
#include "collector/cli/options/format.h"
#include "collector/store/outbox.h"
#include "proto/wire/remote.h"
#include "proto/wire/socket.h"

enum {
    HOME,
    PID,
    STORE,
    ENDPOINT,
    SPOOL_BYTES,
    DAMAGED_FILES,
    DESTINATION,
    NOTICES_WAITING,
    NOTICE_ERROR
};

static const tl_field fields[] = {
    [HOME] = {"home"},
    [PID] = {"pid", TL_INT},
    [STORE] = {"store"},
    [ENDPOINT] = {"endpoint"},
    [SPOOL_BYTES] = {"spool_bytes", TL_INT},
    [DAMAGED_FILES] = {"damaged_files", TL_INT},
    [DESTINATION] = {"destination"},
    [NOTICES_WAITING] = {"notices_waiting", TL_INT},
    [NOTICE_ERROR] = {"notice_error"},
};
static const tl_schema schema = {fields, TL_COUNT(fields)};

static const struct argp argp = {NULL, NULL, NULL,
                                 "Show the home and its collector, without starting one.\v"
                                 "Example:\n  tapline status --format json",
                                 tl_format_children};

static int print_text(const tl_listing_style *style, const tl_value *row, tl_error *error)
{
    tl_buffer text = {0};
    tl_buffer_printf(&text, "Home       %s\n", row[HOME].text.data);
    tl_buffer_add_text(&text, row[DESTINATION].null ? "Collector  " : "Shipper    ");
    if (row[PID].null)
        tl_buffer_add_text(&text, "not running; it starts when it is needed\n");
    else
        tl_buffer_printf(&text, "process %d\n", (int)row[PID].integer);
    if (row[DESTINATION].null)
        tl_buffer_printf(&text, "Store      %s\nEndpoint   %s\n", row[STORE].text.data,
                         row[ENDPOINT].text.data);
    else
        tl_buffer_printf(&text, "Ships to   %s\n", row[DESTINATION].text.data);
    tl_buffer_add_text(&text, "Spool      ");
    tl_show_count(row, SPOOL_BYTES, &text);
    tl_buffer_add_text(&text, " bytes\n");
    if (row[DAMAGED_FILES].integer)
        tl_buffer_printf(&text,
                         "Damaged    %lld of its files, now in %s/damaged; what could be read was "
                         "kept, so delete them\n",
                         (long long)row[DAMAGED_FILES].integer, row[HOME].text.data);
    if (row[NOTICES_WAITING].integer || !row[NOTICE_ERROR].null)
        tl_buffer_printf(&text, "Notices    %lld waiting%s%s\n",
                         (long long)row[NOTICES_WAITING].integer,
                         row[NOTICE_ERROR].null ? "" : "; ", row[NOTICE_ERROR].text.data);
    return tl_format_write(style, &text, error);
}

static int64_t count_damaged(const tl_home *home)
{
    int64_t count = 0;
    DIR *entries = opendir(tl_home_file(home, "damaged").text);
    for (const struct dirent *entry; entries && (entry = readdir(entries));)
        count += entry->d_name[0] != '.';
    if (entries)
        closedir(entries);
    return count;
}

/* Returns how many wait, or -1 if that is unknown, as it is to all but the home's owner. */
static int64_t count_notices(const tl_home *home, tl_error *failure)
{
    tl_store *outbox = NULL;
    tl_receivers receivers = {0};
    int result = tl_outbox_open(home, false, &outbox, failure)
                     ?: tl_outbox_receivers(outbox, &receivers, failure);
    if (result == 0 || result == -ENOENT || result == -EACCES)
        *failure->text = '\0';
    int64_t waiting = result == 0 || result == -ENOENT ? 0 : -1;
    for (size_t i = 0; i < receivers.count; i++) {
        const tl_receiver *each = &receivers.items[i];
        waiting += each->waiting;
        if (each->error)
            tl_error_append(failure, "%sreceiver %lld: %s", *failure->text ? "; " : "",
                            (long long)each->id, each->error);
    }
    tl_arena_free(&receivers.arena);
    tl_store_close(outbox);
    return waiting;
}

static int show(const tl_listing_style *style, const tl_home *home, tl_error *error)
{
    int64_t spool_bytes = tl_spool_list(home, NULL, NULL);
    if (spool_bytes < 0)
        return tl_fail_errno(error, "cannot read the spool in %s", home->path);
    pid_t pid = tl_home_await_collector(home);
    tl_file_name store = tl_home_file(home, "store.db");
    tl_endpoint endpoint = tl_socket_endpoint(home, TL_REQUEST_SOCKET, pid);
    tl_destination destination;
    bool ships = tl_destination_read(home, &destination, NULL) == 0;
    tl_error failure;
    int64_t waiting = count_notices(home, &failure);
    tl_value row[] = {
        [HOME] = tl_text_value(home->path),
        [PID] = {.integer = pid, .null = pid <= 0},
        [STORE] = tl_text_value(store.text),
        [ENDPOINT] = tl_text_value(endpoint.text),
        [SPOOL_BYTES] = {.integer = spool_bytes},
        [DAMAGED_FILES] = {.integer = count_damaged(home)},
        [DESTINATION] = tl_text_value(ships ? destination.address.text : NULL),
        [NOTICES_WAITING] = {.integer = waiting < 0 ? 0 : waiting, .null = waiting < 0},
        [NOTICE_ERROR] = tl_text_value(*failure.text ? failure.text : NULL),
    };
    if (style->format == TL_FORMAT_TEXT)
        return print_text(style, row, error);
    tl_listing listing;
    tl_listing_open(&listing, style, &schema, (tl_grid){0});
    return tl_format_finish(&listing, listing.sink.add(&listing.sink, row, error), error);
}

static int command_main(tl_params *params)
{
    tl_listing_style style = tl_option_style(params, false);
    tl_options_end(params);

    tl_error error;
    tl_home home;
    int result = tl_home_find(&home, &error);
    return tl_exit_status(result < 0 ? result : show(&style, &home, &error), &error);
}

const tl_command tl_command_status = {"status", "Show the home and its collector",
                                      TL_GROUP_OPERATING, &argp, command_main};
