/* download.h - an answer of any length, which a thread writes into a pipe as the client takes it.
 */
#ifndef TL_WEB_DOWNLOAD_H
#define TL_WEB_DOWNLOAD_H

#include "collector/web/call.h"

typedef struct tl_download tl_download;

/* Writes it all to `fd`. It may wait on the client for long, so it must hold no transaction. */
typedef int tl_download_work(void *job, int fd, tl_error *error);

/* Waits for the first bytes, so that a failure before them is the call's, with a status. `job`
 * must last as long as the call. `name` is the file's, without `.csv`. */
void tl_download_start(tl_api_call *call, const char *name, tl_download_work *work, void *job);

/* The value of Content-Disposition. */
const char *tl_download_disposition(const tl_download *self);

/* Returns the number of bytes, 0 at the end, or a negative errno if the work has failed. */
ssize_t tl_download_read(tl_download *self, char *bytes, size_t size);

/* Stops the work if it goes on. Accepts NULL. */
void tl_download_close(tl_download *self);

#endif
