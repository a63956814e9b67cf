/* files.h - how the files of `exec --reads` and `--writes` differ between two runs. */
#ifndef TL_ANSWERS_DIFF_FILES_H
#define TL_ANSWERS_DIFF_FILES_H

#include "collector/rows/table.h"
#include "collector/store/store.h"

/* Selects each name whose files have other content. The columns are those of a changed parameter,
 * and then whether both runs' files were all tables, whose paths can be compared. */
sqlite3_stmt *tl_file_changes_select(tl_store *store, int64_t baseline, int64_t run,
                                     bool with_outputs);
enum { TL_FILE_CHANGE_OF_TABLES = 7 };

#endif
