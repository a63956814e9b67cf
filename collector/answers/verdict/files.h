/* files.h - findings about the files of `exec --reads` and `--writes`: an input that is missing,
 * empty or repeated, and an output that was not written. They hold for a run that failed too. */
#ifndef TL_ANSWERS_VERDICT_FILES_H
#define TL_ANSWERS_VERDICT_FILES_H

#include "collector/answers/verdict/finding.h"
#include "collector/store/store.h"

/* Puts them ahead of the verdict's other findings. */
void tl_files_judge(tl_store *store, int64_t run, tl_verdict *verdict);

#endif
