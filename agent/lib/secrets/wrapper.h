/* wrapper.h - notes to an `exec` that this process runs under, which must not touch a disk. */
#ifndef TL_SECRETS_WRAPPER_H
#define TL_SECRETS_WRAPPER_H

#include "proto/base/buffer.h"

/* `address` is as in TL_WRAPPER_VARIABLE, and `kind` is the note's letter. If there is no such
 * `exec`, it does nothing. */
void tl_tell_wrapper(const char *address, char kind, tl_span text);

#endif
