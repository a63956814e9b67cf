/* routines.h - put in front of each file of the extension, so that it calls the SQLite that loaded
 * it. A second copy in the process would drop the first one's locks on the store. */
#ifndef TL_SQL_EXTENSION_ROUTINES_H
#define TL_SQL_EXTENSION_ROUTINES_H

#include <sqlite3ext.h>

SQLITE_EXTENSION_INIT3

#endif
