/* redirections.h - --map-path, --connection and --script-task. They say what this machine has in
 * place of the author's, so they hold for every package that the process runs, and are never
 * stored. */
#ifndef TL_CLI_OPTIONS_REDIRECTIONS_H
#define TL_CLI_OPTIONS_REDIRECTIONS_H

#include <argp.h>

#include "agent/runtime/package.h"

/* A child parser, which needs no input. */
extern const struct argp tl_redirections_argp;

#endif
