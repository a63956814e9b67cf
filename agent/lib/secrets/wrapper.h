/* wrapper.h - sends notes to the `tapline exec` that this process runs under. They go through a
 * pipe, since they may hold secrets that must not reach a disk. */
#ifndef TL_SECRETS_WRAPPER_H
#define TL_SECRETS_WRAPPER_H

#include "proto/base/buffer.h"

/* `address` is as in TL_WRAPPER_VARIABLE, and `kind` is the note's letter. If there is no such
 * `exec`, it does nothing. */
void tl_tell_wrapper(const char *address, char kind, tl_span text);

#endif
