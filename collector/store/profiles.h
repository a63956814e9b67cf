/* profiles.h - the stored profile of each path of a run. */
#ifndef TL_STORE_PROFILES_H
#define TL_STORE_PROFILES_H

#include "collector/store/store.h"
#include "proto/profile/profile.h"

/* All the openings of a path, in every pass and process, make one. */
typedef struct {
    int64_t path;             /* the id of its first opening that has a profile */
    const char *package_path; /* of its task */
    const char *id_string;
    const char *source;
    tl_profile *profile; /* After a crash, its `rows` are those up to the last checkpoint. */
} tl_path_profile;

typedef struct {
    tl_path_profile *paths; /* in the order in which they were opened */
    size_t count;
    tl_path_profile *by_name; /* the same, for searching */
} tl_profiles;

/* Reads a run's profiles into `arena`. One that is damaged is left out. */
int tl_profiles_read(tl_store *store, int64_t run, tl_arena *arena, tl_profiles *profiles,
                     tl_error *error);

/* Reads that of one path, or returns NULL. A failure sticks in the store. */
tl_profile *tl_profiles_read_one(tl_store *store, int64_t run, const char *package_path,
                                 const char *id_string, tl_arena *arena);

/* Returns a path's profile, or NULL if it has none. */
tl_profile *tl_profiles_find(const tl_profiles *self, const char *package_path,
                             const char *id_string);
tl_path_profile *tl_profiles_find_path(const tl_profiles *self, const char *package_path,
                                       const char *id_string);

/* For the collector, which trusts nothing in the profile of an opening. Returns 0 or -EBADMSG. A
 * failure of the store sticks in the store. */
int tl_profiles_add(tl_store *store, int64_t run, int64_t path, const tl_profile *profile,
                    tl_error *error);

/* Merges the profiles of each path's closed openings: `all` of them, or only where there are many.
 */
void tl_profiles_merge(tl_store *store, int64_t run, bool all);

/* These convert between a profile and its stored bytes. The second gives NULL for damaged ones. */
void tl_profile_pack(const tl_profile *profile, tl_buffer *out);
tl_profile *tl_profile_unpack(tl_span data, tl_arena *arena);

#endif
