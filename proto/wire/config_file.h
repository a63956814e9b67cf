/* config_file.h - finds the optional configuration files, and cuts them into settings. */
#ifndef TL_WIRE_CONFIG_FILE_H
#define TL_WIRE_CONFIG_FILE_H

#include "proto/base/error.h"

#define TL_SYSTEM_CONFIG "/etc/tapline/tapline.conf"

/* Gets each line that is neither blank nor a comment. `value` is what follows the first `=` and
 * any blanks, or NULL if the line has no `=`. */
typedef int tl_config_visitor(void *context, const char *name, char *value, tl_error *error);

/* Reads the system's file and then the user's, which is TAPLINE_CONFIG or else
 * `tapline/tapline.conf` in the XDG configuration folder. An error names the file and the line. */
int tl_config_files_read(tl_config_visitor *visit, void *context, tl_error *error);

#endif
