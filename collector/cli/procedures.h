/* procedures.h - the catalog's calls, as the procedures that `tsql` can EXEC. */
#ifndef TL_PROCEDURES_H
#define TL_PROCEDURES_H

#include "collector/tsql/tsql.h"

extern const tl_tsql_procedure tl_catalog_procedures[];

#endif
