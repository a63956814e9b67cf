/* holds.h - the SQL function holds(FOLDED, TEXT): whether TEXT has a wanted text in it, in any
 * case.
 *
 * Unlike LIKE, it knows the case of every alphabet and does not stop at a NUL. */
#ifndef TL_ANSWERS_LOG_HOLDS_H
#define TL_ANSWERS_LOG_HOLDS_H

#include "collector/store/store.h"

/* Gives the connection the function, and makes its first argument, which is bound as a blob. */
void tl_holds_prepare(tl_store *store, tl_span wanted, tl_buffer *folded);

#endif
