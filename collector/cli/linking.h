/* linking.h - what `env link` and `env unlink` share. */
#ifndef TL_CLI_LINKING_H
#define TL_CLI_LINKING_H

#include <argp.h>
#include <stdbool.h>

#define TL_LINKING_ARGUMENTS "FOLDER/ENVIRONMENT FOLDER/PROJECT"

error_t tl_linking_parse(int key, char *text, struct argp_state *state);

/* Returns the exit status. */
int tl_linking_main(const struct argp *argp, int argc, char **argv, bool linked);

#endif
