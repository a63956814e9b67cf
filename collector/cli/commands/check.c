#include "collector/query/check.h"

#include "collector/cli/command.h"
#include "collector/cli/format_options.h"

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    const char *none = NULL;
    return key == ARGP_KEY_ARG ? ARGP_ERR_UNKNOWN
                               : tl_format_parse_rest(key, text, state, state->input, &none);
}

static const struct argp argp = {NULL, parse_option, NULL,
                                 "Read the whole store and list any damage, with what to do about "
                                 "it. Exits 1 if there is some.\v"
                                 "Example:\n  tapline check && tapline backup /mnt/safe/tapline.db",
                                 tl_format_children};

static tl_ink look_finding(const tl_value *finding, size_t field, tl_buffer *text)
{
    tl_buffer_printf(text, "%s\nto mend it: %s", finding[field].text.data,
                     finding[TL_DAMAGE_REMEDY].text.data);
    return TL_RED;
}

/* No collector is started: the store is checked as it lies, and a damaged one is not written to. */
static int check(tl_home *home, tl_table *damage, tl_error *error)
{
    tl_store *store = NULL;
    int result = tl_home_find(home, error);
    if (result == 0)
        result = tl_store_open_reader(home, &store, error);
    if (result == -EBADMSG) {
        tl_check_add_unreadable(damage, error->text);
        return 0;
    }
    if (result == 0)
        result = tl_check_store(store, damage, error);
    tl_store_close(store);
    return result;
}

static int command_main(int argc, char **argv)
{
    static const tl_grid_column columns[] = {{"KIND", TL_DAMAGE_KIND},
                                             {"RUN", TL_DAMAGE_RUN, .right = true},
                                             {"DAMAGE", TL_DAMAGE_TEXT, look_finding}};
    tl_listing_style style = {0};
    argp_parse(&argp, argc, argv, 0, NULL, &style);
    tl_error error;
    tl_home home;
    tl_table damage = {&tl_damage_schema};
    int result = check(&home, &damage, &error);
    bool damaged = damage.rows > 0;
    if (result == 0)
        result = tl_format_table(&style, &damage, TL_GRID(columns), &error);
    if (result == 0)
        tl_say("%s is %s", tl_home_file(&home, "store.db").text, damaged ? "damaged" : "sound");
    tl_table_free(&damage);
    int status = tl_exit_status(result, &error);
    return status == TL_EXIT_DONE && damaged ? TL_EXIT_FAILED : status;
}

const tl_command tl_command_check = {"check", "Look for damage in the store", TL_GROUP_OPERATING,
                                     &argp, command_main};
