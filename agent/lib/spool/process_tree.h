/* process_tree.h - a process's descendants, for ending all of a job. */
#ifndef TL_SPOOL_PROCESS_TREE_H
#define TL_SPOOL_PROCESS_TREE_H

#include "agent/lib/spool/process.h"
#include "proto/base/buffer.h"

/* `tree` is a list of tl_process. This adds the living descendants of those in it, each after its
 * parent, and returns whether it found any. A collector that a job happened to start is left out.
 */
bool tl_process_tree_grow(tl_buffer *tree);

/* Sends a signal to a process and to all its descendants. If `root` itself cannot be signalled,
 * it returns a negative errno and signals none. */
int tl_process_tree_signal(const tl_process *root, int number);

#endif
