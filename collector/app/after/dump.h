/* dump.h - writes the files that a run's taps asked for into the home's dumps folder. */
#ifndef TL_APP_AFTER_DUMP_H
#define TL_APP_AFTER_DUMP_H

#include "collector/app/after/step.h"

extern const tl_step tl_step_dumps;

/* Refuses a name that would leave the dumps folder, or is too long for it. */
int tl_dump_check_name(const char *name, tl_error *error);

#endif
