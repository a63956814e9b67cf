/* dumper.h - writes the files that taps asked for once their run has ended, on its own thread.
 *
 * It is a reader like any other, and tells the collector what it did with a request. So what it
 * owes is in the store, and a dump that a restart cut short is written by the next collector. */
#ifndef TL_INGEST_DUMPER_H
#define TL_INGEST_DUMPER_H

#include "proto/wire/home.h"

typedef struct tl_dumper tl_dumper;

/* `home` must outlive it. It looks for work once straight away. */
int tl_dumper_start(const tl_home *home, tl_dumper **dumper, tl_error *error);

/* Makes the dumper look for work again. */
void tl_dumper_nudge(tl_dumper *self);

bool tl_dumper_is_idle(tl_dumper *self);

/* Makes the dumper start no more dumps. It needs the collector until it is idle. */
void tl_dumper_wind_down(tl_dumper *self);

/* Accepts NULL. */
void tl_dumper_free(tl_dumper *self);

/* Refuses a name that would leave the dumps folder, or is too long for it. */
int tl_dumper_check_name(const char *name, tl_error *error);

#endif
