#include "collector/app/created_run.h"

#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#include "agent/lib/secrets/secrets.h"
#include "agent/lib/spool/control.h"
#include "collector/answers/home/catalog.h"
#include "collector/answers/runs/state.h"
#include "proto/base/hash.h"
#include "proto/wire/wire.h"

static const tapline_logging levels[] = {
    [TAPLINE__LOGGING__BASIC] = TAPLINE_LOG_BASIC,
    [TAPLINE__LOGGING__NONE] = TAPLINE_LOG_NONE,
    [TAPLINE__LOGGING__PERFORMANCE] = TAPLINE_LOG_PERFORMANCE,
    [TAPLINE__LOGGING__VERBOSE] = TAPLINE_LOG_VERBOSE,
};

Tapline__Logging tl_logging_on_wire(tapline_logging logging)
{
    for (size_t i = 0; i < TL_COUNT(levels); i++)
        if (levels[i] == logging)
            return (Tapline__Logging)i;
    return TAPLINE__LOGGING__BASIC;
}

/* With no text, the value is a sensitive one. */
static int add_value(Tapline__CreateRun *order, tl_arena *arena, Tapline__Value__Kind kind,
                     const char *name, const char *text, tl_error *error)
{
    Tapline__Value *value = tl_arena_take(arena, sizeof *value);
    if (!value || !name)
        return tl_fail_memory(error);
    tapline__value__init(value);
    value->kind = kind;
    value->name = (char *)name;
    value->sensitive = !text;
    value->text = (ProtobufCBinaryData){tl_span_of(text).size, (uint8_t *)text};
    order->parameters[order->n_parameters++] = value;
    return 0;
}

bool tl_argument_is_secret(const tl_argument *argument)
{
    const char *text = argument->value ?: "";
    return argument->sensitive || tl_name_suggests_secret(argument->name) ||
           tl_has_credential(text) || tl_secrets_of_environment_are_in(text);
}

static int add_parameters(Tapline__CreateRun *order, tl_launch *launch, tl_error *error)
{
    tl_arena *arena = &launch->arena;
    order->parameters =
        tl_arena_array(arena, 2 * tl_launch_given_count(launch), sizeof *order->parameters);
    int result = order->parameters ? 0 : tl_fail_memory(error);
    for (size_t i = 0; result == 0 && i < tl_launch_given_count(launch); i++) {
        const tl_argument *argument = &launch->arguments.items[i];
        const tl_given *given = tl_launch_given(launch, i);
        const char *name = argument->name, *prefix = tl_origin_prefixes[given->origin];
        if (order->starter) {
            result = add_value(order, arena, TAPLINE__VALUE__KIND__PARAMETER, name, NULL, error);
            continue;
        }
        if (argument->value && tl_argument_is_secret(argument))
            return tl_fail(error, -EINVAL,
                           "the parameter '%s' is sensitive, so its value cannot be stored; use "
                           "--param-env %s=VARIABLE or --param-file %s=FILE, which `start` reads",
                           name, name, name);
        result =
            add_value(order, arena, TAPLINE__VALUE__KIND__PARAMETER, name, argument->value, error);
        if (result == 0 && prefix)
            result = add_value(order, arena, TAPLINE__VALUE__KIND__DETAIL,
                               tl_arena_printf(arena, "%s%s", prefix, name), given->text, error);
    }
    return result;
}

int tl_created_run_save(tl_launch *launch, bool starting, tl_error *error)
{
    char folder[PATH_MAX];
    if (!getcwd(folder, sizeof folder))
        return tl_fail_errno(error, "cannot find the working folder");
    Tapline__CreateRun order = TAPLINE__CREATE_RUN__INIT;
    order.run = launch->uuid.text;
    order.package = (char *)launch->package->name;
    order.folder = folder;
    order.user = tl_user_name();
    order.deployed_file = launch->deployed_file;
    order.reference = launch->reference;
    order.starter = starting ? tl_key_new() : 0;
    order.source = *launch->file == '/'
                       ? (char *)launch->file
                       : tl_arena_printf(&launch->arena, "%s/%s", folder, launch->file);
    order.last_rows = launch->options.last_rows;
    order.mask = (char *)tl_span_of(launch->options.mask).data;
    order.logging = tl_logging_on_wire(launch->options.logging);
    int result = order.source ? add_parameters(&order, launch, error) : tl_fail_memory(error);
    if (result < 0)
        return result;
    return tl_ask(&TL_REQUEST(CREATE_RUN, create_run, &order), &launch->id, error);
}

int tl_created_run_recall(tl_launch *launch, tl_store *store, int64_t run, tl_error *error)
{
    tl_created_settings saved;
    int result = tl_created_settings_read(store, run, &launch->arena, &saved, error);
    if (result < 0)
        return result;
    launch->id = run;
    launch->uuid = saved.uuid;
    launch->file = saved.source;
    launch->folder = saved.folder;
    launch->options = (tapline_run_options){.mask = saved.mask,
                                            .last_rows = saved.last_rows,
                                            .logging = levels[saved.logging % TL_COUNT(levels)]};
    launch->deployed_file = saved.deployed_file;
    return launch->deployed_file ? tl_deployed_read(launch, store, error) : 0;
}

int tl_created_run_load(tl_launch *launch, tl_store *store, int64_t run, tl_error *error)
{
    return tl_created_run_recall(launch, store, run, error)
               ?: tl_created_values(store, run, &launch->arena, &launch->given, error);
}

/* The run's byte of one file, so that the claim ends with its holder and leaves nothing behind. */
static bool is_held_by_another(const tl_home *home, int64_t run, int *lock)
{
    struct flock byte = {.l_type = F_WRLCK, .l_start = run, .l_len = 1};
    *lock = open(tl_home_file(home, "start.lock").text, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    return *lock >= 0 && fcntl(*lock, F_OFD_SETLK, &byte) < 0 && errno == EAGAIN;
}

static bool has_begun_in_spool(const tl_home *home, const char *run)
{
    tl_mapping mapping;
    if (tl_control_open(&mapping, home, run) < 0)
        return false;
    bool begun = atomic_load(&((tl_control *)mapping.data)->phase) != TL_RUN_UNOWNED;
    tl_mapping_close(&mapping);
    return begun;
}

/* From then on the collector takes no more parameters for the run. */
static void tell_collector(tl_reader *reading, const char *run, uint64_t starter)
{
    Tapline__StartRun order = TAPLINE__START_RUN__INIT;
    order.run = (char *)run;
    order.starter = starter;
    tl_error ignored;
    if (tl_client_open(&reading->home, &reading->client, &ignored) < 0)
        return;
    tl_client_hurry(reading->client);
    (void)tl_client_ask(reading->client, &TL_REQUEST(START_RUN, start_run, &order), NULL, &ignored);
}

int tl_created_run_claim(const tl_launch *launch, tl_reader *reading, int *lock, tl_error *error)
{
    const char *run = launch->uuid.text;
    uint64_t starter = tl_hash(run, strlen(run)) | 1;
    /* The store is asked last: a control block goes only once the store has the whole run. */
    if (!is_held_by_another(&reading->home, launch->id, lock) &&
        !has_begun_in_spool(&reading->home, run)) {
        tell_collector(reading, run, starter);
        tl_run_state state = tl_run_state_of(reading->store, launch->id);
        if (state.status == TAPLINE__STATUS__CREATED &&
            (!state.starter || state.starter == starter))
            return 0;
    }
    return tl_store_check(reading->store, error)
               ?: tl_fail(error, -EALREADY,
                          "run %" PRId64
                          " has already been started; `tapline create` makes another",
                          launch->id);
}
