#include "collector/ingest/path_links.h"

void tl_path_links_store(tl_store *store, int64_t run, int64_t id, const Tapline__Path *path)
{
    for (size_t i = 0; i < path->n_inputs; i++)
        tl_store_run(store, "INSERT OR IGNORE INTO path_inputs (run, path, name) VALUES (?, ?, ?)",
                     tl_sql_int(run), tl_sql_int(id), tl_sql_text(path->inputs[i]));
    for (size_t i = path->pipe ? 0 : 1; i <= path->n_next_pipes; i++)
        tl_store_run(
            store,
            "INSERT OR IGNORE INTO path_pipes (run, path, position, pipe) VALUES (?, ?, ?, ?)",
            tl_sql_int(run), tl_sql_int(id), tl_sql_int(i),
            tl_sql_int(i ? path->next_pipes[i - 1] : path->pipe));
}
