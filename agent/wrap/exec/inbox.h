/* inbox.h - a pipe on which a job's processes tell `exec` things that must not touch a disk.
 *
 * They open it through /proc, so the job inherits no descriptor. A note is a letter, a text and a
 * NUL: TL_SECRET_NOTE and a secret, what stages.h and errexit.h have bash say, or what probed.h has
 * a probe say. */
#ifndef TL_EXEC_INBOX_H
#define TL_EXEC_INBOX_H

#include <pthread.h>

#include "agent/wrap/exec/errexit.h"
#include "agent/wrap/exec/stages.h"
#include "agent/wrap/probe/probed.h"

typedef struct {
    int fd;
    char path[48];
    char address[80]; /* for TL_WRAPPER_VARIABLE */
    tapline_task *task;
    tl_stages *stages;
    tl_errexit errexit;
    tl_buffer unread;
    tl_probed probed;
    pthread_mutex_t lock; /* also held to record output, which depends on what the notes say */
} tl_inbox;

/* It must be closed even if this fails. */
int tl_inbox_open(tl_inbox *self, tapline_task *task, tl_stages *stages);

/* Acts on every note that has been sent. Any thread may call it. */
void tl_inbox_read(tl_inbox *self);

void tl_inbox_close(tl_inbox *self);

#endif
