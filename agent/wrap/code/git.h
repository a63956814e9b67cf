/* git.h - asks git for a folder's commit, beside the job and with no effect on the repository. */
#ifndef TL_CODE_GIT_H
#define TL_CODE_GIT_H

#include <sys/types.h>

#include "proto/base/buffer.h"

/* All zeros is a question that was not asked. */
typedef struct {
    pid_t group; /* git's, until it has answered */
    int answer;
    int64_t asked;
    tl_buffer status;
    char commit[65]; /* empty until it is known */
    bool changed;    /* a tracked file of code differs from the commit */
} tl_git;

/* `top` is the folder that has `.git`. `script`, which may be NULL, is code whatever its name. */
void tl_git_ask(tl_git *self, const char *top, const char *script);

/* Waits until `patience` has passed since the question. Returns whether the commit is known. */
bool tl_git_await(tl_git *self, int64_t patience);

/* Kills a git that has not answered. */
void tl_git_close(tl_git *self);

#endif
