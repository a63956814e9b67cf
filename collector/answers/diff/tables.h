/* tables.h - what a diff is asked, and the tables that hold its answer. */
#ifndef TL_ANSWERS_DIFF_TABLES_H
#define TL_ANSWERS_DIFF_TABLES_H

#include "collector/answers/diff/keyed.h"

typedef struct {
    int64_t runs[TL_SIDES];              /* the same one twice to compare two of its paths */
    const tl_path_name *paths[TL_SIDES]; /* NULL for every path, each with its namesake */

    /* With a key, the rows of the two paths are matched up, in place of profiling their columns. */
    char *const *keys;
    size_t key_count;
    uint64_t limit; /* of the rows of each kind whose cells are given */
    tl_sink *cells; /* takes them, or NULL to have them in the answer */
    tl_overrides overrides;
    size_t memory; /* for matching rows; 0 for TL_KEYED_MEMORY */
    tl_keyed_window window;

    /* If set, it is given `cells` and the open taps at the end, and no columns are profiled. */
    int (*show_rows)(tl_sink *cells, const tl_shared_columns *taps, tl_error *error);
} tl_diff_request;

static inline bool tl_diff_needs_rows(const tl_diff_request *request)
{
    return request->key_count || request->show_rows;
}

enum {
    TL_DIFF_RUN,
    TL_DIFF_BASELINE,
    TL_DIFF_DIFFERS, /* in data, schema or outcome */
    TL_DIFF_FIRST_TASK,
    TL_DIFF_FIRST_PATH, /* the first that differs, if any does */
    TL_DIFF_FIRST_LABEL,
    TL_DIFF_FROM, /* the labels of the paths, if they are two of one run */
    TL_DIFF_TO,
    TL_DIFF_KEY, /* it and the counts are NULL with no key */
    TL_DIFF_REMOVED,
    TL_DIFF_ADDED,
    TL_DIFF_CHANGED,
    TL_DIFF_SAME,
    TL_DIFF_COMPLETE,   /* there were paths, and every value on them was compared */
    TL_DIFF_CONCLUSION, /* if nothing differs, a few sentences on what was and was not compared */
    TL_DIFF_FIELDS
};

enum {
    TL_FINDING_KIND, /* docs/diff.md lists them */
    TL_FINDING_TASK,
    TL_FINDING_PATH,
    TL_FINDING_LABEL,
    TL_FINDING_COLUMN,
    TL_FINDING_MESSAGE,
    TL_FINDING_FOLLOWS, /* the label of an earlier path whose change explains this one */
    TL_FINDING_DIFFERS, /* it is about data, schema or outcome */
    TL_FINDING_WEIGHT,  /* how telling it is, from 0 to 100 */
    TL_FINDING_FIELDS
};

enum {
    TL_COMPARED_TASK,
    TL_COMPARED_PATH,
    TL_COMPARED_LABEL,
    TL_COMPARED_BASELINE_ROWS, /* each is NULL if that run lacks the path */
    TL_COMPARED_ROWS,
    TL_COMPARED_BY, /* rows, samples, profiles or counts */
    TL_COMPARED_DIFFERS,
    TL_COMPARED_TAPPED, /* on both sides, so that a key can match its rows */
    TL_COMPARED_FIELDS
};

enum { TL_CHANGED_COLUMN, TL_CHANGED_ROWS, TL_CHANGED_FIELDS };

typedef enum {
    TL_DIFF_RUNS,     /* tl_run_schema: before, then after */
    TL_DIFF_FINDINGS, /* the most telling first */
    TL_DIFF_PATHS,
    TL_DIFF_PARAMETERS, /* tl_parameter_change_schema */
    TL_DIFF_PROFILES,   /* tl_profile_schema: for each path, those before and then those after */
    TL_DIFF_COLUMNS,    /* those that a key shows to have changed */
    TL_DIFF_CELLS,      /* tl_cell_schema */
    TL_DIFF_NOTES,      /* tl_remark_schema */
    TL_DIFF_SECTIONS
} tl_diff_section;

typedef struct {
    tl_table summary; /* one row */
    tl_table sections[TL_DIFF_SECTIONS];
} tl_diff;

#endif
