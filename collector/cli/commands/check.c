#include "collector/answers/home/check.h"

#include "collector/app/reader.h"
#include "collector/cli/options/format.h"

static const struct argp argp = {NULL, NULL, NULL,
                                 "Read the whole store and list any damage, with what to do about "
                                 "it. Exits 1 if there is some.\v"
                                 "Example:\n  tapline check && tapline backup /mnt/safe/tapline.db",
                                 tl_format_children};

static tl_colour format_finding(const tl_value *finding, size_t field, tl_buffer *text)
{
    tl_buffer_printf(text, "%s\nto mend it: %s", finding[field].text.data,
                     finding[TL_DAMAGE_REMEDY].text.data);
    return TL_RED;
}

/* A collector is started only if there is no store yet, so that none writes to a damaged one. */
static int check(tl_reader *reading, tl_table *damage, tl_error *error)
{
    int result = tl_home_find(&reading->home, error);
    if (result == 0)
        result = tl_store_open_reader(&reading->home, &reading->store, error);
    if (result == -ENOENT)
        result = tl_reader_open(reading, NULL, error);
    if (result != -EBADMSG)
        return result < 0 ? result : tl_check_store(reading->store, damage, error);
    tl_check_add_unreadable(damage, error->text);
    return 0;
}

static int command_main(tl_params *params)
{
    static const tl_grid_column columns[] = {{"KIND", TL_DAMAGE_KIND},
                                             {"RUN", TL_DAMAGE_RUN, .right = true},
                                             {"DAMAGE", TL_DAMAGE_TEXT, format_finding}};

    tl_listing_style style = tl_option_style(params, false);
    tl_options_end(params);
    tl_error error;
    tl_reader reading = {0};
    tl_table damage = {&tl_damage_schema};
    int result = check(&reading, &damage, &error);
    bool damaged = damage.rows > 0;
    if (result == 0)
        result = tl_format_table(&style, &damage, TL_GRID(columns), &error);
    if (result == 0)
        tl_say("%s is %s", tl_home_file(&reading.home, "store.db").text,
               damaged ? "damaged" : "sound");
    tl_table_free(&damage);
    tl_reader_close(&reading);
    int status = tl_exit_status(result, &error);
    return status == TL_EXIT_DONE && damaged ? TL_EXIT_FAILED : status;
}

const tl_command tl_command_check = {"check", "Look for damage in the store", TL_GROUP_OPERATING,
                                     &argp, command_main};
