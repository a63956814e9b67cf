/* The input is a package's SQL. Its tokens must cover it, and a translation must keep its markers.
 */
#include <stdlib.h>

#include "agent/runtime/database/sql_text.h"
#include "agent/runtime/database/translation.h"
#include "tests/fuzz/fuzz.h"

static size_t count_question_marks(const char *text)
{
    size_t count = 0;
    for (; (text = strchr(text, '?')); text++)
        count++;
    return count;
}

static void take(tl_span input)
{
    char *sql = strndup(input.data, input.size);
    fuzz_expect(sql);
    const char *end = sql;
    TL_DB_EACH_TOKEN (token, sql) {
        fuzz_expect(token.gap.data == end && token.text.size);
        end += token.gap.size + token.text.size;
    }
    fuzz_expect(end <= sql + strlen(sql));

    /* A name with a question mark in it may be dropped, or written twice. */
    size_t markers = tl_db_count_markers(sql);
    bool only_markers = markers == count_question_marks(sql);
    for (int sqlite = 0; sqlite <= 1; sqlite++) {
        tl_buffer out = {0};
        tl_db_respell(sql, (tl_db_target){sqlite, "\nsqlite_sequence\nA.b\n"}, &out);
        fuzz_expect(!only_markers || count_question_marks(tl_buffer_text(&out)) == markers);
        tl_buffer_free(&out);
    }
    for (char *rest = sql, *batch; (batch = tl_db_take_batch(&rest));)
        fuzz_expect(*batch);
    free(sql);
}

const fuzz_target fuzz_chosen = {"package_sql", .take = take};
