/* phrases.h - the words in which programs tell of trouble. */
#ifndef TL_ANSWERS_WHY_PHRASES_H
#define TL_ANSWERS_WHY_PHRASES_H

#include "proto/base/span.h"

#define TL_PYTHON_FRAME "  File \"" /* how a frame of a traceback begins */

/* Whether a line tells of trouble without calling itself an error: `cat: x: No such file`. */
bool tl_cause_complains(tl_span text);

bool tl_cause_blames_memory(tl_span text);

/* Whether a program says that its reader left: the effect of a failure, and seldom its cause. */
bool tl_cause_is_broken_pipe(tl_span text);

#endif
