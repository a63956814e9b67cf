/* pinning.h - what `pin` and `unpin` share. */
#ifndef TL_CLI_PINNING_H
#define TL_CLI_PINNING_H

#include <argp.h>
#include <stdbool.h>

/* Returns the exit status. */
int tl_pinning_main(const struct argp *argp, int argc, char **argv, bool pinned);

#endif
