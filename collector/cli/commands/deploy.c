#include <inttypes.h>

#include "collector/answers/home/catalog.h"
#include "collector/app/catalog/project_source.h"
#include "collector/app/reading.h"
#include "collector/cli/command.h"

typedef struct {
    const char *source, *folder;
    Tapline__Deploy order;
} request;

enum { FOLDER = 256, PROJECT };

static const struct argp_option options[] = {
    {"folder", FOLDER, "NAME", 0, "The catalog's folder, which is made if it is missing"},
    {"project", PROJECT, "NAME", 0, "The project; by default it is named after SOURCE"},
    {0},
};

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    request *self = state->input;
    if (key == FOLDER)
        self->folder = text;
    else if (key == PROJECT)
        self->order.project = text;
    else if (key == ARGP_KEY_ARG && !self->source)
        self->source = text;
    else if (key == ARGP_KEY_END && (!self->source || !self->folder))
        argp_error(state, "name a folder of packages or an .ispac, and with --folder where it goes "
                          "in the catalog");
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

static const struct argp argp = {
    options, parse_option, "SOURCE --folder NAME",
    "Store the packages in SOURCE, a folder or an .ispac, as a new version of a project, and "
    "print the version's number. If one of them does not load, nothing changes.\v"
    "Example:\n  tapline deploy agent/examples --folder Demo\n  tapline run "
    "Demo/examples/customers"};

static int deploy(int argc, char **argv)
{
    request self = {.order = TAPLINE__DEPLOY__INIT};
    tl_parse_arguments(&argp, argc, argv, 0, &self);
    tl_uuid uuid = tl_uuid_new();
    Tapline__CreateFolder folder = tl_folder_order(self.folder);
    Tapline__Deploy *order = &self.order;
    order->version = uuid.text;
    order->folder = &folder;

    tl_arena arena = {0};
    tl_error error;
    int64_t version = 0;
    int result = tl_project_source_read(self.source, order, &arena, &error);
    if (result == 0 &&
        (result = tl_ask(&TL_REQUEST(DEPLOY, deploy, order), &version, &error)) == 0) {
        printf("%" PRId64 "\n", version);
        size_t count = 0;
        for (size_t i = 0; i < order->n_files; i++)
            count += *order->files[i]->package != '\0';
        tl_say("%s/%s now has %zu %s; see: tapline deployed", self.folder, order->project, count,
               count == 1 ? "package" : "packages");
    }
    tl_arena_free(&arena);
    return tl_exit_status(result, &error);
}

const tl_command tl_command_deploy = {"deploy",
                                      "Store a folder of packages as a project's new version",
                                      TL_GROUP_DEPLOYING, &argp, deploy};
