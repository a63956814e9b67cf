/* bundle.h - one run as a ZIP, to be read as it is or loaded into another home.
 *
 *   report.html     the report, and the answer to "why"
 *   messages.csv    the whole log
 *   rows/           a CSV for each tap on each path, and for each path's last rows
 *   manifest.json   what the files hold, and what was sampled, masked or lost
 *   run.pages       the StoredRows of store/transfer.h, each after its 32-bit little-endian size
 */
#ifndef TL_BUNDLE_H
#define TL_BUNDLE_H

#include "collector/client/client.h"
#include "collector/store/masking/survey.h"
#include "proto/base/file.h"

#define TL_BUNDLE_MANIFEST "manifest.json"
#define TL_BUNDLE_PAGES    "run.pages"

/* Adds a line to `notes` for each thing that the manifest says is missing. */
int tl_bundle_write(tl_store *store, int64_t run, tl_bundle_masks masks, tl_output *output,
                    tl_buffer *notes, tl_error *error);

/* Gives the run's id in the client's home, and whether it was there already. */
int tl_bundle_import(const char *file, const tl_home *home, tl_client *client, int64_t *run,
                     bool *known, tl_error *error);

#endif
