#include "collector/store/window.h"

/* Every block is charged a little more than its size, which bounds their number too. Some room is
 * made at once, so that the blocks are seldom listed. */
enum { WINDOW_BYTES = 64 << 20, BYTES_LEFT = 56 << 20, BLOCK_CHARGE = 8 << 10 };

/* The newest block always stays. ?1 is the tap, ?2 BLOCK_CHARGE and ?3 BYTES_LEFT. */
#define OWN_BLOCKS                                                                                 \
    " FROM blocks WHERE tap = ?1 AND path IN (SELECT path FROM captures WHERE tap = ?1)"
#define NEWEST_TO_GO                                                                               \
    "SELECT max(id) FROM (SELECT id, sum(length(data) + ?2) OVER (ORDER BY id DESC)"               \
    " - length(data) - ?2 AS newer" OWN_BLOCKS ") WHERE newer > ?3"

void tl_window_slide(tl_store *store, int64_t tap, size_t block_size)
{
    const tl_sql_value id = tl_sql_int(tap), charge = tl_sql_int(BLOCK_CHARGE);
    if (tl_store_int(store,
                     "UPDATE taps SET window_bytes = window_bytes + ?2 WHERE id = ?1 AND viewer"
                     " RETURNING window_bytes",
                     id, tl_sql_int(block_size + BLOCK_CHARGE)) <= WINDOW_BYTES)
        return;
    const tl_sql_value last =
        tl_sql_int(tl_store_int(store, NEWEST_TO_GO, id, charge, tl_sql_int(BYTES_LEFT)));
    tl_store_run(
        store,
        "UPDATE captures SET expired = expired + (SELECT coalesce(sum(rows), 0) FROM blocks"
        " WHERE tap = ?1 AND path = captures.path AND id <= ?2) WHERE tap = ?1",
        id, last);
    tl_store_run(store, "DELETE" OWN_BLOCKS " AND id <= ?2", id, last);
    tl_store_run(store,
                 "UPDATE taps SET window_bytes = (SELECT sum(length(data) + ?2)" OWN_BLOCKS ")"
                 " WHERE id = ?1",
                 id, charge);
}
