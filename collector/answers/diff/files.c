#include "collector/answers/diff/files.h"

sqlite3_stmt *tl_file_changes_select(tl_store *store, int64_t baseline, int64_t run,
                                     bool with_outputs)
{
    return tl_store_select(
        store,
        "WITH sets AS (SELECT execution_id AS run, package_path, direction || ' ' || name AS name,"
        "  group_concat(content) AS content, min(status = 'table') AS tables, CASE"
        "   WHEN count(*) > 1 THEN format('%,d files (%,d bytes)', count(*), total(bytes))"
        "   WHEN hash IS NULL THEN format('%s (%s)', file, status)"
        "   ELSE format('%s (%,d bytes, hash %.6s)', file, bytes, hash) END AS words"
        "  FROM (SELECT *, coalesce(unpacked_hash, status) AS content FROM execution_files"
        "   WHERE execution_id IN (?1, ?2) AND (?3 OR direction = 'input')"
        "   ORDER BY content) GROUP BY 1, 2, 3)"
        " SELECT package_path, name, 'changed', was.words, now.words, 0, NULL,"
        " was.tables AND now.tables FROM sets was JOIN sets now USING (package_path, name)"
        " WHERE was.run = ?1 AND now.run = ?2 AND was.content <> now.content ORDER BY name",
        tl_sql_int(baseline), tl_sql_int(run), tl_sql_int(with_outputs));
}
