#include "collector/answers/home/prunings.h"

static const tl_field fields[TL_PRUNING_FIELDS] = {
    {"execution_id", TL_INT},
    {"package_name", TL_TEXT},
    {"end_time", TL_TIMESTAMPTZ, TL_MICROSECONDS},
    {"what", TL_TEXT},
    {"data_tap_id", TL_INT},
    {"bytes", TL_INT},
    {"reason", TL_TEXT},
    {"dump_files", TL_INT},
};
const tl_schema tl_pruning_schema = {fields, TL_PRUNING_FIELDS};

void tl_pruning_read(const tl_pruning *self, tl_store *store, tl_table *table)
{
    static const char *const words[] = {
        [TL_PRUNE_RUN] = "run", [TL_PRUNE_TAP] = "tap", [TL_PRUNE_LAST_ROWS] = "last rows"};
    tl_table_read(table, store,
                  tl_store_select(store,
                                  "SELECT id, package, end_time, ?2, ?3, ?4, ?5,"
                                  " (SELECT count(dump_file) FROM taps WHERE run = ?1"
                                  " AND (?2 = 'run' OR id = ?3)) FROM runs WHERE id = ?1",
                                  tl_sql_int(self->run), tl_sql_text(words[self->kind]),
                                  tl_sql_int_or_null(self->tap),
                                  tl_sql_int(tl_pruning_size(self, store)),
                                  tl_sql_text(self->reason)));
}
