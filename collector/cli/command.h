/* command.h - what a command is, and what every command shares.
 *
 * Each file in commands/ defines one: `tap_add.c` defines `tl_command_tap_add`. The build lists
 * them in commands.def, so the folder is the table of commands. */
#ifndef TL_CLI_COMMAND_H
#define TL_CLI_COMMAND_H

#include <argp.h>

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

    /* Returns the exit status. argv[0] is "tapline <name>", ready for tl_parse_arguments. */
    int (*main)(int argc, char **argv);
} tl_command;

/* argp_parse, with its `flags` and `input`. It ends the program on wrong usage, and names the first
 * word that no parser takes. */
void tl_parse_arguments(const struct argp *argp, int argc, char **argv, unsigned flags,
                        void *input);

/* Turns a function's result into an exit status, saying why if it failed. */
int tl_exit_status(int result, const tl_error *error);

#endif
