/* deployed.h - lists of what is in the catalog. */
#ifndef TL_ANSWERS_HOME_DEPLOYED_H
#define TL_ANSWERS_HOME_DEPLOYED_H

#include "collector/rows/table.h"

typedef struct {
    const char *what; /* "packages" */
    tl_schema schema;
    const char *sql;
} tl_catalog_list;

extern const tl_catalog_list tl_list_of_packages, tl_list_of_versions, tl_list_of_parameters,
    tl_list_of_variables;

/* Narrowed to a folder or a project by its id; 0 is any. */
int tl_catalog_list_read(const tl_catalog_list *self, tl_store *store, int64_t folder,
                         int64_t project, tl_table *table, tl_error *error);

#endif
