#include "collector/answers/runs/findings.h"

static const tl_field fields[TL_UNUSUAL_FIELDS] = {
    {"kind", TL_TEXT},        {"path", TL_TEXT},         {"column", TL_TEXT},
    {"message", TL_TEXT},     {"package_path", TL_TEXT}, {"now", TL_TEXT},
    {"usual", TL_TEXT},       {"figure", TL_TEXT},       {"value", TL_DOUBLE},
    {"usual_low", TL_DOUBLE}, {"usual_high", TL_DOUBLE},
};
const tl_schema tl_finding_schema = {fields, TL_UNUSUAL_FIELDS};

void tl_findings_read(tl_store *store, int64_t run, tl_table *table)
{
    tl_table_read(table, store,
                  tl_store_select(store,
                                  "SELECT kind, path, column_name, message, task, now, usual,"
                                  " figure, value, usual_low, usual_high FROM findings"
                                  " WHERE run = ? ORDER BY position",
                                  tl_sql_int(run)));
}
