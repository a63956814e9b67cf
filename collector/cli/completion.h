/* completion.h - what Tab offers. The scripts in packaging/completions only pass it on. */
#ifndef TL_COMPLETION_H
#define TL_COMPLETION_H

#include "collector/cli/command.h"

/* Each prints what the last of `words` may become, a line each, with a tab before any description.
 * `words` ends with NULL. The store is read as it stands: nothing is started, made or said. */

/* `words` has nothing but a command's name, or the start of one. */
void tl_complete_name(const tl_command *const *commands, char **words);

/* `words` follow the command's name. Returns TL_EXIT_FAILED to have the shell offer files. */
int tl_complete_arguments(const tl_command *command, char **words);

#endif
