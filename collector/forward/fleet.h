/* fleet.h - `ls`, `search` and `sql`, asked of the tables of clickhouse.h. */
#ifndef TL_FORWARD_FLEET_H
#define TL_FORWARD_FLEET_H

#include "collector/answers/log/search.h"
#include "collector/answers/runs/runs.h"
#include "collector/render/grid.h"

/* All zeros is one that is yet to be filled. It must not move. */
typedef struct {
    tl_table table;
    tl_grid grid;
    bool more; /* the filter's limit left some rows out */
    tl_schema schema;
    tl_arena arena;
} tl_fleet_answer;

/* These two use the filter's package, times and limit, and its status or its text and level. */
int tl_fleet_runs(const char *url, const tl_run_filter *filter, tl_fleet_answer *answer,
                  tl_error *error);

/* `run` is a UUID, or NULL for any. */
int tl_fleet_search(const char *url, const tl_search_filter *filter, const char *run,
                    tl_fleet_answer *answer, tl_error *error);

/* In ClickHouse's SQL, read-only. `seconds` is 0 for no limit. */
int tl_fleet_sql(const char *url, const char *query, int64_t seconds, tl_fleet_answer *answer,
                 tl_error *error);

void tl_fleet_answer_free(tl_fleet_answer *self);

#endif
