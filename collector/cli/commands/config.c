#include "collector/answers/home/names.h"
#include "collector/app/reader.h"
#include "collector/cli/options/format.h"
#include "collector/store/properties.h"

typedef struct {
    const char *name, *value;
    tl_listing_style style;
} request;

static const struct argp argp = {
    NULL, NULL, "[NAME [VALUE]]",
    "Show the store's settings, or change one. They say how long runs and rows are kept. "
    "Masks and last rows for every run are set apart from these, in "
    "~/.config/tapline/tapline.conf.\v"
    "Examples:\n  tapline config RETENTION_WINDOW 90\n  tapline config MAX_STORE_SIZE 20GB",
    tl_format_children};

static int show(const request *self, tl_store *store, tl_error *error)
{
    static const tl_field fields[] = {{"property_name", TL_TEXT}, {"property_value", TL_TEXT}};
    static const tl_schema schema = {fields, TL_COUNT(fields)};
    static const tl_grid_column columns[] = {{"NAME", 0}, {"VALUE", 1}};
    tl_table table = {&schema};
    tl_names_of_properties(store, self->name, &table);
    int result = tl_table_check(&table, store, error);
    if (result == 0)
        result = tl_format_table(&self->style, &table, TL_GRID(columns), error);
    tl_table_free(&table);
    return result;
}

/* In an empty home this makes the store, which is where the defaults are. */
static int configure(const request *self, tl_reader *reading, tl_error *error)
{
    tl_property property;
    int result =
        self->name ? tl_property_parse(self->name, self->value ?: "", &property, error) : 0;
    if (result == -ENOENT || (result < 0 && self->value))
        return result;
    bool member = tl_home_find(&reading->home, NULL) == 0 && tl_home_is_read_only(&reading->home);
    result =
        member ? tl_reader_open(reading, NULL, error) : tl_reader_open_caught_up(reading, error);
    if (result == 0 && self->value)
        result = tl_client_set_property(reading->client, self->name, self->value, error);
    return result < 0 ? result : show(self, reading->store, error);
}

static int command_main(tl_params *params)
{
    char *name = tl_option_word(params, 0, NULL), *equals = name ? strchr(name, '=') : NULL;
    if (equals)
        *equals = '\0';
    request self = {name, equals ? equals + 1 : tl_option_word(params, 1, NULL),
                    tl_option_style(params, false)};
    tl_options_end(params);
    tl_error error;
    tl_reader reading = {0};
    int result = configure(&self, &reading, &error);
    tl_reader_close(&reading);
    return tl_exit_status(result, &error);
}

const tl_command tl_command_config = {"config", "Show or change how long runs and rows are kept",
                                      TL_GROUP_OPERATING, &argp, command_main};
