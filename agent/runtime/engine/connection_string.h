/* connection_string.h - the ODBC string that a connection's name stands for. */
#ifndef TL_RUNTIME_ENGINE_CONNECTION_STRING_H
#define TL_RUNTIME_ENGINE_CONNECTION_STRING_H

#include "agent/runtime/engine/task.h"

/* Finds it, and has its password hidden. Returns 0, TL_NOT_YET or a failure. */
int tl_connection_string(const tl_context *context, const tl_setting *name, const char **string,
                         tl_error *error);

/* Has the passwords of all a package's connections hidden, before anything can quote one. */
void tl_connections_hide(const tl_context *context);

/* The value of a key, in any case, with its braces if it has any. `data` is NULL if it is absent.
 */
tl_span tl_connection_value(const char *string, const char *key);

#endif
