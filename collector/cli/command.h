/* command.h - what a command is.
 *
 * Each file in commands/ defines one: `tap_add.c` defines `tl_command_tap_add`. The build lists
 * them in commands.def, so the folder is the table of commands. A command declares its options in
 * an argp that has no parser, and reads their values by name. */
#ifndef TL_CLI_COMMAND_H
#define TL_CLI_COMMAND_H

#include <argp.h>

#include "collector/answers/request/params.h"
#include "collector/app/messages.h"

typedef enum {
    TL_GROUP_RUNNING,
    TL_GROUP_TAPPING,
    TL_GROUP_ASKING,
    TL_GROUP_DEPLOYING,
    TL_GROUP_OPERATING,
} tl_command_group;

typedef struct {
    const char *name;    /* "ls", "tap add" */
    const char *summary; /* one line, for the list of commands */
    tl_command_group group;
    const struct argp *argp; /* its `doc` ends with an example */

    /* Reads its options, calls tl_options_end, does its work and returns the exit status. */
    int (*main)(tl_params *params);
    enum {
        TL_PLAIN_ARGUMENTS,
        TL_ARGUMENTS_ARE_COMMAND, /* the options that follow the first one are not Tapline's */
        TL_ARGUMENTS_ARE_SQL,     /* one may begin with `--`, as a comment does */
    } arguments;
} tl_command;

#endif
