/* exec.h - runs any command as a run, or as a task of the run that it is in. */
#ifndef TL_WRAP_EXEC_H
#define TL_WRAP_EXEC_H

#include "agent/include/tapline.h"
#include "agent/wrap/exec/files/files.h"
#include "agent/wrap/exec/job.h"
#include "agent/wrap/exec/output/output.h"
#include "proto/base/arena.h"

/* Set for a job whose user has been told that recording is off, so that nobody says it again. */
#define TL_WARNED_VARIABLE "TAPLINE_WARNED"

typedef struct {
    const char *name, *value;
} tl_exec_parameter;

typedef struct {
    /* One of these two, and it must lie in the program's own arguments. */
    char **command;
    char *line;

    const char *name; /* NULL for the script's */
    tapline_run_options options;
    tl_exec_parameter *parameters;
    size_t parameter_count;
    const char **secret_variables;
    size_t secret_count;
    tl_job_files files;

    tl_recorded_output output;
    bool output_chosen; /* otherwise a mask leaves stdout's lines out */
    bool separate;      /* tell stderr from stdout even where that may change their order */
    uint64_t max_lines;
    void (*say)(const char *format, ...) TL_PRINTF(1);

    /* The rest begin as zeros. */
    tapline_task *task;
    bool recording;
    bool warned;
    tl_job job;
    tl_arena arena;
} tl_exec;

/* Begins the run, and sets `task` and `recording`. */
void tl_exec_begin(tl_exec *self);

/* Runs the command and ends the run. Returns the command's status, as a shell would show it. */
int tl_exec_finish(tl_exec *self);

/* Does not return if a signal killed the command. */
void tl_exec_close(tl_exec *self);

#endif
