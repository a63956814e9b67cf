/* table_name.h - the names of the tables of tapped rows: tap_ID and "PACKAGE/PATH". */
#ifndef TL_SQL_TABLE_NAME_H
#define TL_SQL_TABLE_NAME_H

#include "collector/rows/rowset.h"

/* Each path of each package that has been tapped, then each tap that met one path. The columns are
 * name, runs, task and path. */
#define TL_TAPPED_TABLES                                                                           \
    "WITH met AS (SELECT DISTINCT c.tap, p.run, r.package, t.package_path AS task,"                \
    " t.name AS task_name, p.id_string AS path,"                                                   \
    " iif(p.secondary OR p.source = '', p.id_string, p.source) AS short FROM captures c"           \
    " JOIN paths p ON p.id = c.path JOIN tasks t ON t.id = p.task JOIN runs r ON r.id = p.run)"    \
    " SELECT * FROM (SELECT package || '/' || iif(count(*) OVER (PARTITION BY package, short) > "  \
    "1,"                                                                                           \
    " task_name || '/' || path, short) AS name, count(DISTINCT run) AS runs, task, path"           \
    " FROM met GROUP BY package, task, path ORDER BY name)"                                        \
    " UNION ALL SELECT * FROM (SELECT 'tap_' || tap, 1, task, path FROM met GROUP BY tap"          \
    " HAVING count(*) = 1 ORDER BY tap)"

/* The ID of tap_ID, or 0 for any other name. */
int64_t tl_table_name_tap(const char *name);

/* Whether it has one of the two forms. */
bool tl_table_name_is_tapped(const char *name);

/* Adds a tl_row_source for each tap that the name stands for. They are in the order of their runs,
 * and within a run the tap that kept the most of each row comes first. */
int tl_table_name_find(tl_store *store, const char *name, tl_arena *arena, tl_buffer *sources,
                       tl_error *error);

/* Lists those tables and the views of the catalog. */
#define TL_EVERY_TABLE                                                                             \
    "SELECT * FROM (" TL_TAPPED_TABLES ") UNION ALL SELECT * FROM"                                 \
    " (SELECT 'catalog.' || name, NULL, NULL, NULL FROM catalog.sqlite_schema"                     \
    " WHERE type = 'view' ORDER BY name)"

#endif
