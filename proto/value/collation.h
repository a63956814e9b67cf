/* collation.h - text in the order of a locale, as Windows has it. */
#ifndef TL_VALUE_COLLATION_H
#define TL_VALUE_COLLATION_H

#include "proto/base/buffer.h"

typedef struct tl_collation tl_collation;

/* Takes the names that tl_locale_load does. */
int tl_collation_open(const char *locale, tl_collation **collation, tl_error *error);

/* Gives bytes that order texts under memcmp, and that are equal only for equal texts. They last
 * until the next call, and have no data for lack of memory. */
tl_span tl_collation_key(tl_collation *self, tl_span text);

void tl_collation_close(tl_collation *self); /* takes NULL */

#endif
