#include <inttypes.h>

#include "collector/app/catalog/project_source.h"
#include "collector/app/reader.h"
#include "collector/cli/options.h"

static const struct argp_option options[] = {
    {"folder", 0, "NAME", 0, "The catalog's folder, which is made if it is missing"},
    {"project", 0, "NAME", 0, "The project; by default it is named after SOURCE"},
    {0},
};

static const struct argp argp = {
    options, NULL, "SOURCE --folder NAME",
    "Store the packages in SOURCE, a folder or an .ispac, as a new version of a project, and "
    "print the version's number. If one of them does not load, nothing changes.\v"
    "Example:\n  tapline deploy agent/examples --folder Demo\n  tapline run "
    "Demo/examples/customers"};

static int deploy(tl_params *params)
{
    const char *source = tl_option_word(params, 0, NULL),
               *folder_name = tl_param_text(params, "folder");
    tl_refuse_if(
        params, !source || !folder_name,
        "name a folder of packages or an .ispac, and with --folder where it goes in the catalog");
    tl_options_end(params);
    tl_uuid uuid = tl_uuid_new();
    Tapline__CreateFolder folder = tl_folder_order(folder_name);
    Tapline__Deploy order = TAPLINE__DEPLOY__INIT;
    order.project = tl_param_text(params, "project") ?: "";
    order.version = uuid.text;
    order.folder = &folder;

    tl_error error;
    int64_t version = 0;
    int result = tl_project_source_read(source, &order, &params->arena, &error);
    if (result == 0 &&
        (result = tl_ask(&TL_REQUEST(DEPLOY, deploy, &order), &version, &error)) == 0) {
        printf("%" PRId64 "\n", version);
        size_t count = 0;
        for (size_t i = 0; i < order.n_files; i++)
            count += *order.files[i]->package != '\0';
        tl_say("%s/%s now has %zu %s; see: tapline deployed", folder_name, order.project, count,
               count == 1 ? "package" : "packages");
    }

    return tl_exit_status(result, &error);
}

const tl_command tl_command_deploy = {"deploy",
                                      "Store a folder of packages as a project's new version",
                                      TL_GROUP_DEPLOYING, &argp, deploy};
