#include "collector/answers/log/holds.h"

#include <stdlib.h>

#include "collector/store/search_index.h"

static void holds(sqlite3_context *context, int count, sqlite3_value **values)
{
    (void)count;
    tl_buffer *text = sqlite3_user_data(context);
    tl_span wanted = tl_sql_value_of(values[0]).bytes;
    tl_search_fold(tl_sql_value_of(values[1]).bytes, text);
    if (text->failed)
        sqlite3_result_error_nomem(context);
    else
        sqlite3_result_int(context, memmem(tl_buffer_span(text).data, text->size, wanted.data,
                                           wanted.size) != NULL);
}

static void free_scratch(void *scratch)
{
    tl_buffer_free(scratch);
    free(scratch);
}

void tl_holds_prepare(tl_store *store, tl_span wanted, tl_buffer *folded)
{
    tl_search_fold(wanted, folded);
    tl_buffer *scratch = calloc(1, sizeof *scratch);
    folded->failed |= !scratch;
    if (scratch)
        sqlite3_create_function_v2(tl_store_connection(store), "holds", 2,
                                   SQLITE_UTF8 | SQLITE_DETERMINISTIC, scratch, holds, NULL, NULL,
                                   free_scratch);
}
