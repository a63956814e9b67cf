/* routing.h - what the runtime and Python record about a path, beyond what tapline.h offers. */
#ifndef TL_API_ROUTING_H
#define TL_API_ROUTING_H

#include "agent/include/tapline.h"

typedef enum { TL_AT_SOURCE, TL_AT_DESTINATION } tl_path_end;

/* Records that the component at one end has done all its work. Accepts NULL. */
void tl_path_note_done(tapline_path *self, tl_path_end end);

/* Tells the path's taps that an unknown number of rows have passed unread. Accepts NULL. */
void tl_path_note_gap(tapline_path *self, const char *reason);

/* The same, and it makes the path's count unknown. */
void tl_path_note_uncounted(tapline_path *self, const char *reason);

/* Says what stood between the fields of the file that the rows come from, or 0 for nothing. Call it
 * after each change of columns. */
void tl_path_note_separator(tapline_path *self, char separator);

/* The package path of an event handler as SSIS spells it, from its owner's and its event. */
#define TL_HANDLER_PATH_FORMAT "%s.EventHandlers[%s]"

/* tapline_task_begin, for a task that may be one. */
tapline_task *tl_task_begin(tapline_task *parent, const char *name,
                            const tapline_task_options *options, bool is_handler);

#endif
