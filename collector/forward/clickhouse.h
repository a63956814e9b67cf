/* clickhouse.h - the fleet's tables, and the target that fills them.
 *
 * Each table is a ReplacingMergeTree, sharded by run, and is read through a view that says FINAL. A
 * row that is sent twice lands on the same shard both times, and so shows once. */
#ifndef TL_FORWARD_CLICKHOUSE_H
#define TL_FORWARD_CLICKHOUSE_H

#include "collector/forward/forwarder.h"

#define TL_CLICKHOUSE_IF_MISSING "`forward clickhouse URL --create` was run for every server"

extern const tl_target tl_target_clickhouse;

/* Makes what is missing of the tables on one server. `cluster` is NULL if it stands alone. */
int tl_clickhouse_create(tl_http *http, const char *cluster, tl_error *error);

#endif
