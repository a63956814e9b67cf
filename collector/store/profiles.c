/* Each opening of a path has a row in `profiles`, which its checkpoints replace. Those of closed
 * openings are merged eight at a time, and then eight of those, so that a loop of many passes takes
 * little room and each figure is rounded only a few times. The end of the run merges the rest. */
#include "collector/store/profiles.h"

#include <stdlib.h>
#include <zstd.h>

#include "proto/wire/wire.h"

enum {
    MERGE_AT = 8,        /* rows of one path and level */
    MERGE_EVERY = 32,    /* openings, at the least, between two searches for such rows */
    MERGE_MOST = 256,    /* profiles in memory at once */
    UNPACKED_TIMES = 64, /* how much more memory than bytes a message can need */
};

/* ---- One row's data: a Profile, through zstd ---- */

void tl_profile_pack(const tl_profile *profile, tl_buffer *out)
{
    tl_buffer packed = {0};
    tl_wire_pack(&profile->base, &packed);
    size_t bound = ZSTD_compressBound(packed.size);
    char *room = tl_buffer_room(out, bound);
    size_t size = room ? ZSTD_compress(room, bound, packed.data, packed.size, 1) : 0;
    out->failed |= packed.failed || ZSTD_isError(size);
    out->size += out->failed ? 0 : size;
    tl_buffer_free(&packed);
}

tl_profile *tl_profile_unpack(tl_span data, tl_arena *arena)
{
    unsigned long long size = ZSTD_getFrameContentSize(data.data, data.size);
    tl_buffer packed = {0};
    char *room = size <= TL_FRAME_MAX ? tl_buffer_extend(&packed, size) : NULL;
    tl_profile *profile = NULL;
    size_t limit = arena->limit;
    arena->limit = arena->total + UNPACKED_TIMES * packed.size + TL_FRAME_MAX;
    if (room && ZSTD_decompress(room, size, data.data, data.size) == size)
        profile = tl_wire_unpack(&tapline__profile__descriptor, tl_buffer_span(&packed), arena);
    arena->limit = limit;
    tl_buffer_free(&packed);
    return profile && tl_profile_check(profile, NULL) == 0 ? profile : NULL;
}

/* Merges the rows whose ids are in a JSON array. Returns NULL if all are damaged. */
static tl_profile *merge_rows(tl_store *store, const char *ids, tl_arena *arena)
{
    tl_profile *parts[MERGE_MOST];
    size_t count = 0;
    sqlite3_stmt *row = tl_store_select(
        store,
        "SELECT data FROM profiles WHERE id IN (SELECT value FROM json_each(?)) ORDER BY path",
        tl_sql_text(ids));
    for (bool more = true; more;) {
        more = tl_store_step(store, row);
        if (more && (parts[count] = tl_profile_unpack(tl_sql_column_span(row, 0), arena)))
            count++;
        if (count < 2 || (more && count < MERGE_MOST))
            continue;
        parts[0] = tl_profile_merge(parts, count, arena);
        if (!parts[0])
            tl_store_fail_memory(store);
        count = parts[0] && tl_profile_check(parts[0], NULL) == 0;
    }
    tl_store_finish(store, row);
    return count ? parts[0] : NULL;
}

#define ROWS_OF_RUN                                                                                \
    " FROM profiles f CROSS JOIN paths p ON p.id = f.path CROSS JOIN tasks t ON t.id = p.task"     \
    " WHERE f.run = ?1 AND p.id_string <> ''"

/* ---- Writing ---- */

static void write_row(tl_store *store, int64_t run, int64_t path, int64_t level,
                      const tl_profile *profile)
{
    tl_buffer data = {0};
    tl_profile_pack(profile, &data);
    if (data.failed)
        tl_store_fail_memory(store);
    tl_store_run(store,
                 "INSERT INTO profiles (run, path, level, data) VALUES (?, ?, ?, ?) ON CONFLICT"
                 " DO UPDATE SET level = excluded.level, data = excluded.data WHERE level = 0",
                 tl_sql_int(run), tl_sql_int(path), tl_sql_int(level),
                 tl_sql_blob(tl_buffer_span(&data)));
    tl_buffer_free(&data);
}

void tl_profiles_merge(tl_store *store, int64_t run, bool all)
{
    tl_arena arena = {0};

    /* SQLite groups all the rows before it gives any, so the table may change meanwhile. */
    sqlite3_stmt *row = tl_store_select(
        store,
        "SELECT json_group_array(f.id), min(f.path), min(max(level), 63) + 1" ROWS_OF_RUN
        " AND level > 0 GROUP BY t.package_path, p.id_string, iif(?2, 0, level)"
        " HAVING count(*) >= ?3 ORDER BY 2",
        tl_sql_int(run), tl_sql_int(all), tl_sql_int(all ? 2 : MERGE_AT));
    for (; tl_store_step(store, row); tl_arena_clear(&arena)) {
        const char *ids = tl_sql_column_text(row, 0);
        const tl_profile *whole = merge_rows(store, ids, &arena);
        tl_store_run(store, "DELETE FROM profiles WHERE id IN (SELECT value FROM json_each(?))",
                     tl_sql_text(ids));
        if (whole)
            write_row(store, run, sqlite3_column_int64(row, 1), sqlite3_column_int64(row, 2),
                      whole);
    }
    tl_store_finish(store, row);
    tl_arena_free(&arena);
}

int tl_profiles_add(tl_store *store, int64_t run, int64_t path, const tl_profile *profile,
                    tl_error *error)
{
    int result = tl_profile_check(profile, error);
    if (result < 0)
        return result;
    for (size_t i = 0; i < profile->n_columns; i++)
        if (profile->columns[i]->masked)
            tl_column_profile_mask(profile->columns[i]);
    write_row(store, run, path, profile->last, profile);
    /* A search reads all the run's profiles, so the more there are, the rarer it must be. */
    int64_t gap = path & -path;
    if (profile->last && gap >= MERGE_EVERY &&
        !tl_store_int(store, "SELECT 1 FROM profiles WHERE run = ? LIMIT 1 OFFSET 8 * ?",
                      tl_sql_int(run), tl_sql_int(gap)))
        tl_profiles_merge(store, run, false);
    return 0;
}

/* ---- Reading ---- */

static int by_name(const void *left, const void *right)
{
    const tl_path_profile *one = left, *other = right;
    return strcmp(one->id_string, other->id_string)
               ?: strcmp(one->package_path, other->package_path);
}

int tl_profiles_read(tl_store *store, int64_t run, tl_arena *arena, tl_profiles *profiles,
                     tl_error *error)
{
    *profiles = (tl_profiles){0};
    tl_store_begin_snapshot(store);
    sqlite3_stmt *row = tl_store_select(
        store,
        "SELECT min(f.path), t.package_path, p.id_string, p.source, json_group_array(f.id),"
        " count(*) OVER ()" ROWS_OF_RUN
        " GROUP BY t.package_path, p.id_string ORDER BY min(p.open_clock) NULLS LAST, 1",
        tl_sql_int(run));
    while (tl_store_step(store, row)) {
        tl_path_profile path = {sqlite3_column_int64(row, 0),
                                tl_arena_text(arena, tl_sql_column_text(row, 1)),
                                tl_arena_text(arena, tl_sql_column_text(row, 2)),
                                tl_arena_text(arena, tl_sql_column_text(row, 3)),
                                merge_rows(store, tl_sql_column_text(row, 4), arena)};
        if (!profiles->paths)
            profiles->paths = tl_arena_array(arena, sqlite3_column_int64(row, 5), sizeof path);
        if (!profiles->paths || !path.package_path || !path.id_string || !path.source)
            tl_store_fail_memory(store);
        else if (path.profile)
            profiles->paths[profiles->count++] = path;
    }
    tl_store_finish(store, row);
    tl_store_end_snapshot(store);
    size_t size = profiles->count * sizeof *profiles->paths;
    if (!(profiles->by_name = (tl_path_profile *)tl_arena_copy(arena, profiles->paths, size)))
        return tl_fail_memory(error);
    qsort(profiles->by_name, profiles->count, sizeof *profiles->paths, by_name);
    return tl_store_check(store, error);
}

tl_profile *tl_profiles_read_one(tl_store *store, int64_t run, const char *package_path,
                                 const char *id_string, tl_arena *arena)
{
    sqlite3_stmt *row = tl_store_select(
        store,
        "SELECT json_group_array(f.id)" ROWS_OF_RUN " AND t.package_path = ?2 AND p.id_string = ?3",
        tl_sql_int(run), tl_sql_text(package_path), tl_sql_text(id_string));
    tl_profile *profile =
        tl_store_step(store, row) ? merge_rows(store, tl_sql_column_text(row, 0), arena) : NULL;
    tl_store_finish(store, row);
    return profile;
}

tl_path_profile *tl_profiles_find_path(const tl_profiles *self, const char *package_path,
                                       const char *id_string)
{
    tl_path_profile wanted = {0, package_path, id_string};
    return self->by_name ? bsearch(&wanted, self->by_name, self->count, sizeof wanted, by_name)
                         : NULL;
}

tl_profile *tl_profiles_find(const tl_profiles *self, const char *package_path,
                             const char *id_string)
{
    const tl_path_profile *path = tl_profiles_find_path(self, package_path, id_string);
    return path ? path->profile : NULL;
}
