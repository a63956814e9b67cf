/* flat_file.h - what the flat file source and destination share. */
#ifndef TL_FLAT_FILE_H
#define TL_FLAT_FILE_H

#include "agent/runtime/task.h"

/* One character, or the word `tab`. Gives 0 if the setting is absent. */
int tl_flat_file_separator(const tl_setting *setting, char *separator, tl_error *error);

/* Whether this is a pipe or a device, which a check must not open: that would use it up. */
bool tl_flat_file_is_stream(const char *path);

/* Notes that the current task will write a file. Refuses one that it writes already. */
int tl_flat_file_plan(tl_context *context, const char *path, tl_schema columns, tl_error *error);

/* What the latest of the tasks before this one will have left there, or NULL. */
const tl_planned_file *tl_flat_file_planned(const tl_context *context, const char *path);

#endif
