/* tables.h - the tables that hold the answer to "why", and the fields of each. */
#ifndef TL_ANSWERS_WHY_TABLES_H
#define TL_ANSWERS_WHY_TABLES_H

#include "collector/answers/runs/runs.h"
#include "collector/rows/rowset.h"
#include "collector/rows/table.h"

enum {
    TL_VERDICT_SUMMARY,
    TL_VERDICT_CAUSE,    /* the one line that says most */
    TL_VERDICT_STEP,     /* the component or stage that failed */
    TL_VERDICT_MEMORY,   /* the evidence that it ran out; NULL if there is none */
    TL_VERDICT_BASELINE, /* the last good run */
    TL_VERDICT_COMPARED, /* how many earlier runs were searched for the same cause */
    TL_VERDICT_ONSET,    /* of an unusual run, the first of the runs in a row that were like it */
    TL_VERDICT_FIELDS
};

/* The task that failed, was canceled or is running. */
enum {
    TL_CULPRIT_ID,
    TL_CULPRIT_NAME,
    TL_CULPRIT_PACKAGE_PATH,
    TL_CULPRIT_PASS,
    TL_CULPRIT_IS_STAGE,
    TL_CULPRIT_STATUS,
    TL_CULPRIT_EXIT_CODE,
    TL_CULPRIT_SIGNAL,
    TL_CULPRIT_FIELDS
};

/* One opening of a path near the failure. */
enum {
    TL_NEAR_ID,
    TL_NEAR_SIDE, /* `into` or `out of` the step; `on` where the step is not known */
    TL_NEAR_PACKAGE_PATH,
    TL_NEAR_ID_STRING,
    TL_NEAR_SOURCE,
    TL_NEAR_DESTINATION,
    TL_NEAR_ROWS,
    TL_NEAR_LAST_BATCH,
    TL_NEAR_PIPED,
    TL_NEAR_BAD_ROW, /* counted from 1 */
    TL_NEAR_FIELDS
};

/* Where the example rows of an unusual run come from. */
enum {
    TL_EXAMPLES_PACKAGE_PATH,
    TL_EXAMPLES_ID_STRING,
    TL_EXAMPLES_ARE_LAST, /* they are the path's last rows, and were not picked for their cells */
    TL_EXAMPLES_CHECK,    /* the condition of the check that kept them, or NULL */
    TL_EXAMPLES_FIELDS
};

/* The row that the evidence points to. */
enum {
    TL_LIKELY_PACKAGE_PATH,
    TL_LIKELY_ID_STRING,
    TL_LIKELY_ROW,
    TL_LIKELY_LINE,   /* of the probe's input, if that is known */
    TL_LIKELY_COLUMN, /* this and the next are NULL if the evidence is of the whole row */
    TL_LIKELY_VALUE,
    TL_LIKELY_EVIDENCE, /* some of `value,line,stray,shape,near` */
    TL_LIKELY_REASON,   /* the same in words */
    TL_LIKELY_OFFSET,   /* among the path's last rows */
    TL_LIKELY_FIELDS
};

enum { TL_COMMAND_TEXT, TL_COMMAND_PURPOSE, TL_COMMAND_FIELDS };

typedef enum {
    TL_WHY_RUN, /* this and the next have one row */
    TL_WHY_VERDICT,
    TL_WHY_TASK,  /* this and the next have one, or none */
    TL_WHY_ERROR, /* the first error, or else the line of output that stands in for one */
    TL_WHY_MESSAGES,
    TL_WHY_PARAMETERS,   /* those that differ from the baseline's */
    TL_WHY_CODE,         /* the same, of its files and its commit */
    TL_WHY_VARIABLES,    /* the same; this and the next are only for an unusual run */
    TL_WHY_SURROUNDINGS, /* the command, folder, host, user and version, if they differ */
    TL_WHY_NEW_LINES,    /* events that good runs never print, the most telling first */
    TL_WHY_NEW_WARNINGS, /* those of them that are warnings or errors */
    TL_WHY_SAME_CAUSE,   /* earlier runs, newest first */
    TL_WHY_NOTES,
    TL_WHY_COMMANDS, /* the one to try first comes last */
    TL_WHY_PATHS,
    TL_WHY_FINDINGS,
    TL_WHY_EXAMPLES, /* this and the next have one row, or none */
    TL_WHY_LIKELY,
    TL_WHY_TABLES
} tl_why_table;

enum { TL_WHY_PATHS_MAX = 3 };

/* Some of a path's rows. The first field is the row's number on the path, from 1. */
typedef struct {
    tl_table table;
    tl_schema schema;
} tl_why_rows;

/* It points into itself, and so must not be copied. */
typedef struct {
    tl_table tables[TL_WHY_TABLES];
    tl_why_rows rows[TL_WHY_PATHS_MAX]; /* for each row of TL_WHY_PATHS */
    tl_why_rows examples, likely;
    bool kept_every_row; /* the first path has, so a tap would add nothing */
    tl_arena arena;
} tl_why;

/* A table's first row, or NULL. */
static inline tl_value *tl_why_first(const tl_why *self, tl_why_table table)
{
    return self->tables[table].rows ? tl_table_row(&self->tables[table], 0) : NULL;
}

static inline int64_t tl_why_run(const tl_why *self)
{
    return tl_why_first(self, TL_WHY_RUN)[TL_RUN_ID].integer;
}

/* Whether the findings are all that there is to explain. */
static inline bool tl_why_is_only_unusual(const tl_why *self)
{
    return tl_why_first(self, TL_WHY_FINDINGS) &&
           !tl_run_went_wrong(tl_why_first(self, TL_WHY_RUN));
}

#endif
