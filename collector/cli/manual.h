/* manual.h - the manual pages, made from the table of commands. */
#ifndef TL_CLI_MANUAL_H
#define TL_CLI_MANUAL_H

#include "collector/cli/command.h"

/* Writes tapline.1, and tapline-NAME.1 for each of `commands`, which ends with NULL. */
int tl_manual_write(const tl_command *const *commands, const char *folder, tl_error *error);

#endif
