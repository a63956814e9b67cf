
#include "collector/answers/home/deployed.h"
#include "collector/app/reader.h"
#include "collector/cli/options/format.h"
#include "collector/render/layouts.h"

typedef struct {
    const char *within;
    const tl_catalog_list *list;
    tl_listing_style style;
} request;

static const struct argp_option options[] = {
    {"versions", 0, NULL, 0, "List the projects' versions"},
    {"parameters", 0, NULL, 0, "List the packages' parameters"},
    {"environments", 0, NULL, 0, "List the environments' variables"},
    {0},
};

static const struct argp argp = {
    options, NULL, "[FOLDER[/PROJECT]]",
    "List the packages that are deployed, or other things in the catalog.\v"
    "Example:\n  tapline deployed Demo/examples --parameters",
    tl_format_children};

static int read_list(const request *self, tl_store *store, tl_table *table, tl_error *error)
{
    int64_t folder = 0, project = 0;
    int result = 0;
    if (self->within) {
        char text[PATH_MAX];
        snprintf(text, sizeof text, "%s", self->within);
        tl_catalog_place place;
        int parts = tl_catalog_place_cut(text, &place);
        result = parts == 1   ? tl_deployed_folder(store, place, &folder, error)
                 : parts == 2 ? tl_deployed_project(store, place, &project, error)
                              : tl_fail(error, -EINVAL, "'%s' is neither FOLDER nor FOLDER/PROJECT",
                                        self->within);
    }
    return result < 0 ? result
                      : tl_catalog_list_read(self->list, store, folder, project, table, error);
}

static int command_main(tl_params *params)
{
    bool versions = tl_param_flag(params, "versions"),
         parameters = tl_param_flag(params, "parameters");
    bool environments = tl_param_flag(params, "environments");
    tl_refuse_if(params, versions + parameters + environments > 1,
                 "choose one of --versions, --parameters and --environments");
    request self = {tl_option_word(params, 0, NULL), .style = tl_option_style(params, false)};
    self.list = versions       ? &tl_list_of_versions
                : parameters   ? &tl_list_of_parameters
                : environments ? &tl_list_of_variables
                               : &tl_list_of_packages;
    tl_options_end(params);
    tl_error error;
    tl_reader reading;
    tl_table table = {&self.list->schema};
    int result = tl_reader_open(&reading, NULL, &error);
    if (result == 0)
        result = read_list(&self, reading.store, &table, &error);
    else if (result == -ENOENT && !self.within)
        result = 0;
    if (result == 0)
        result = tl_format_table(&self.style, &table, tl_layout_catalog(self.list), &error);
    if (result == 0 && table.rows == 0)
        tl_say("there are no %s in the catalog of %s", self.list->what, reading.home.path);
    tl_table_free(&table);
    tl_reader_close(&reading);
    return tl_exit_status(result, &error);
}

const tl_command tl_command_deployed = {"deployed",
                                        "List the catalog's packages, versions and environments",
                                        TL_GROUP_DEPLOYING, &argp, command_main};
