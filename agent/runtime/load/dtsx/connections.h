/* connections.h - the connection managers of an SSIS package and of its project. A manager that
 * nothing uses is not rejected, whatever its kind. */
#ifndef TL_RUNTIME_LOAD_DTSX_CONNECTIONS_H
#define TL_RUNTIME_LOAD_DTSX_CONNECTIONS_H

#include "agent/runtime/load/dtsx/translator.h"

/* Finds a manager by the DTSID, refId or name in a setting of `owner`. Rejects the owner, and gives
 * NULL, if there is none. */
const tl_xml *tl_dtsx_manager(tl_dtsx *self, const tl_xml *owner, const tl_xml *setting);

/* The same, but it rejects nothing. */
const tl_xml *tl_dtsx_find_manager(tl_dtsx *self, const tl_xml *setting);

/* The element with a manager's own settings. */
const tl_xml *tl_dtsx_manager_data(const tl_xml *manager);

/* Adds the parameters `CM.NAME.PROPERTY` of the package's managers and of its project's. */
void tl_dtsx_manager_parameters(tl_dtsx *self, tl_declarations *list);

/* Whether its tasks were meant to share one session. Takes NULL. */
bool tl_dtsx_is_retained(const tl_xml *manager);

/* The next two reject `user` if the manager is of the wrong kind. */

/* The name of the package's connection for the manager that a setting names, even if it is absent.
 */
tl_node *tl_dtsx_database(tl_dtsx *self, const tl_xml *user, const tl_xml *setting);

/* The name of its file or folder; NULL if `manager` is NULL. */
tl_node *tl_dtsx_file(tl_dtsx *self, const tl_xml *user, const tl_xml *manager);

#endif
