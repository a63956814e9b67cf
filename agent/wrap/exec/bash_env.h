/* bash_env.h - has the next bash run some code before its script, by way of BASH_ENV.
 *
 * The code is in this process's memory, and bash opens it through /proc. It puts BASH_ENV back as
 * it was, so neither the script nor its children see that it was used. */
#ifndef TL_EXEC_BASH_ENV_H
#define TL_EXEC_BASH_ENV_H

#include <stdbool.h>

/* Whether bash would skip the code, or print it or its traps among the job's own output. */
bool tl_bash_env_is_unusable(const char *script);

/* The user's own BASH_ENV is run between the two parts. Returns a descriptor to close once the job
 * has ended, or -1. */
int tl_bash_env_set(const char *before, const char *after);

#endif
