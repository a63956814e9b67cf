/* tasks.h - a run's tasks as a tree, cut down to a size that can be read. */
#ifndef TL_ANSWERS_RUNS_TASKS_H
#define TL_ANSWERS_RUNS_TASKS_H

#include "collector/rows/table.h"

enum {
    TL_TASK_ID,
    TL_TASK_PARENT,
    TL_TASK_DEPTH, /* 0 for the run itself */
    TL_TASK_NAME,
    TL_TASK_PASS,
    TL_TASK_PACKAGE_PATH,
    TL_TASK_EXECUTION_PATH, /* `\nightly\Each File\Load[3]` */
    TL_TASK_KIND,
    TL_TASK_STATUS,
    TL_TASK_START,
    TL_TASK_DURATION,
    TL_TASK_EXIT_CODE,
    TL_TASK_SIGNAL,
    TL_TASK_LEFT_OUT_BEFORE, /* tasks of the same parent, between the previous one and this */
    TL_TASK_CPU,    /* in milliseconds; this and the next are NULL unless `exec` saw its process */
    TL_TASK_MEMORY, /* its peak, in bytes */
    TL_TASK_FIELDS
};
extern const tl_schema tl_task_schema;

/* Tasks nested deeper than this are left out. */
enum { TL_TASK_DEPTH_MAX = 64 };

/* Adds the tasks to a table, each before those inside it. Where there are more than `most`, it
 * keeps of each long list the start, the end and the first that did not succeed. Returns how many
 * it left out. */
size_t tl_tasks_read(tl_store *store, int64_t run, size_t most, tl_table *table);

typedef struct {
    size_t offset, limit;
    bool longest_first; /* or else each before those inside it */
} tl_task_page;

/* Adds a page of the list of all the tasks, with no execution paths. Returns the list's length. */
size_t tl_tasks_read_page(tl_store *store, int64_t run, tl_task_page page, tl_table *table);

#endif
