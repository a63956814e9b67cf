/* probing.h - the calls that a probe needs beyond tapline.h, since it has to guess at its rows.
 *
 * A probe has one thread, and every function here needs a path that is not NULL. */
#ifndef TL_API_PROBING_H
#define TL_API_PROBING_H

#include "agent/include/tapline.h"
#include "proto/base/buffer.h"
#include "proto/tapline.pb-c.h"

typedef struct {
    const char *name;
    int last_rows; /* as in tapline_run_options */
    char *const *masks;
    size_t mask_count;
    char *const *inputs;
    size_t input_count;
    bool from_file; /* its rows come through no pipe, so it has its place at once */
} tl_probing_options;

/* Opens a path with no columns. It is listed last until tl_probing_reach gives it its place. */
tapline_path *tl_probing_open(tapline_task *task, const tl_probing_options *options);
void tl_probing_reach(tapline_path *path);

/* See Path.pipe in tapline.proto. */
void tl_probing_pipes(tapline_path *path, uint64_t pipe, uint64_t *next_pipes, size_t count);

/* Whether another process has a probe of this name open in the same task. Call it once. */
bool tl_probing_has_twin(tapline_path *path);

/* Forgets the last draft and its columns, and says whether the rows that follow are another. No tap
 * sees a draft: it is the count and the last rows, should the process die before it knows better.
 */
void tl_probing_draft(tapline_path *path, bool draft);

/* Says how the rows that follow were written, and what stood above their header. The second call
 * records that at once, for when no rows follow. */
void tl_probing_form(tapline_path *path, Tapline__Form form, tl_span title);
void tl_probing_announce(tapline_path *path);

/* A number that grows with each mask that a user puts on the path; 0 if there is none. */
size_t tl_probing_masks(tapline_path *path);

/* Whether a user has masked this name, and whether it is the name of a secret. The second accepts
 * NULL, for a guess that is made before there is a path. */
bool tl_probing_is_masked(const tapline_path *path, const char *name);
bool tl_probing_is_secret(const tapline_path *path, const char *name);

/* tapline_rows, for rows that a new mask could not reach into: if one has come since
 * tl_probing_masks gave `masks`, they are only counted. */
void tl_probing_rows(tapline_path *path, const tapline_column *columns, size_t rows, size_t masks);

#endif
