/* version.h - records which code a job runs, as the details that proto/wire/provenance.h names. */
#ifndef TL_CODE_VERSION_H
#define TL_CODE_VERSION_H

#include "agent/include/tapline.h"
#include "agent/wrap/code/git.h"
#include "agent/wrap/code/sources.h"

/* Begins as all zeros. */
typedef struct {
    tapline_task *task;
    char *const *command;
    tl_sources sources; /* as they were when the job began */
    tl_git git;
} tl_code;

/* Call it before the job starts. `command` ends with NULL, and must last until tl_code_end. */
void tl_code_begin(tl_code *self, tapline_task *task, char *const *command);

/* Takes what the job wrote out of the version, and frees everything. */
void tl_code_end(tl_code *self);

#endif
