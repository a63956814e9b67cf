/* completion.h - what Tab offers. The scripts in packaging/completions only pass it on. */
#ifndef TL_CLI_COMPLETION_H
#define TL_CLI_COMPLETION_H

#include "collector/cli/command.h"

/* Each prints what the word being typed may become, a line each, with a tab before any description.
 * The store is read as it stands: nothing is started, made or said. */

/* The first word of a command's name or, after a `family` such as "tap", the second. */
void tl_complete_name(const tl_command *const *commands, const char *family, const char *typed);

/* `words` follow the command's name, and end with the one being typed and NULL. Returns
 * TL_EXIT_FAILED to have the shell offer files. */
int tl_complete_arguments(const tl_command *command, char **words);

#endif
