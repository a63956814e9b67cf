/* context.h - entering and leaving a task, which a check and a run do alike. */
#ifndef TL_RUNTIME_ENGINE_CONTEXT_H
#define TL_RUNTIME_ENGINE_CONTEXT_H

#include "agent/runtime/engine/task.h"

#define TL_DEPTH_MAX 32

/* Gives the task its path, and a scope inside `outer`. Close the scope even if it fails. */
int tl_context_enter(tl_context *self, tl_context *parent, const tl_scope *outer,
                     const tl_task *task, tl_arena *arena, tl_error *error);

/* Both return 0, TL_NOT_YET or a failure. */
int tl_context_settle(tl_context *self, tl_error *error);
int tl_context_is_disabled(const tl_context *self, bool *disabled, tl_error *error);

/* Opens the scope that a handler's is inside: its owner's, and the event's System variables. A
 * check gives no source and no event. */
int tl_context_open_event(const tl_context *owner, const tl_context *source,
                          const tapline_event *event, tl_arena *arena, tl_scope *scope,
                          tl_error *error);

#endif
