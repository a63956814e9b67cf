/* launch.h - the options of the commands that load a package. */
#ifndef TL_CLI_OPTIONS_LAUNCH_H
#define TL_CLI_OPTIONS_LAUNCH_H

#include "collector/app/launch.h"
#include "collector/cli/options.h"

#define TL_NAME_A_PACKAGE "name the package's file, or FOLDER/PROJECT/PACKAGE"

/* Declares PACKAGE, --param and its kin, --env, --last-rows and --logging. */
extern const struct argp tl_launch_argp;
tl_launch tl_option_launch(tl_params *params, const char *missing);

/* Adds a tl_given to `list` for each NAME=TEXT, in the order that they were typed. `names` has the
 * option for each origin, where "" stands for the arguments after the first. */
void tl_option_given(tl_params *params, const char *const names[TL_ORIGIN_COUNT], tl_buffer *list);

/* Declares --map-path, --connection and their like, which are read into tl_launch_redirections. */
extern const struct argp tl_redirections_argp;
void tl_option_redirections(tl_params *params);

#endif
