/* manual.h - the manual pages and the reference, made from the table of commands. */
#ifndef TL_CLI_MANUAL_H
#define TL_CLI_MANUAL_H

#include <stdio.h>

#include "collector/cli/command.h"

/* The heading of each tl_command_group, and then NULL. */
extern const char *const tl_group_headings[];

/* Writes tapline.1, and tapline-NAME.1 for each of `commands`, which ends with NULL. */
int tl_manual_write(const tl_command *const *commands, const char *folder, tl_error *error);

/* Prints the list of commands that docs/commands.md ends with. */
void tl_manual_print_reference(const tl_command *const *commands, FILE *out);

#endif
