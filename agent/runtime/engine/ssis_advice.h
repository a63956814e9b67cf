/* ssis_advice.h - advice in the words of an SSIS package.
 *
 * The components and the readers below them advise in the keys of a YAML package. They serve both
 * formats, so their messages are reworded on the way out. */
#ifndef TL_RUNTIME_ENGINE_SSIS_ADVICE_H
#define TL_RUNTIME_ENGINE_SSIS_ADVICE_H

#include "proto/base/arena.h"

/* Returns the message itself, or a reworded copy in `arena`. Takes NULL. */
const char *tl_ssis_advice(const char *message, tl_arena *arena);

#endif
