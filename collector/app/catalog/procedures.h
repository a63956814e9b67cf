/* procedures.h - the catalog's calls, as the procedures that `tsql` can EXEC. */
#ifndef TL_APP_CATALOG_PROCEDURES_H
#define TL_APP_CATALOG_PROCEDURES_H

#include "collector/tsql/tsql.h"

extern const tl_tsql_procedure tl_catalog_procedures[];

#endif
