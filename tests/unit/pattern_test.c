#include <math.h>

#include "collector/answers/log/pattern.h"
#include "tests/unit/unit.h"

/* Each line comes with its pattern, and then the numbers in it that are counts. */
UNIT_TEST(a_line_is_reduced_to_its_pattern_and_its_counts)
{
    static const char *const cases[][2] = {
        {"load 8151 begins", "load * begins"},
        {"INSERT 0 41248", "INSERT * * 0 41248"},
        {"\033[32mloaded\033[0m   44.75 ", "loaded * 44.75"},
        {"2027-01-02T02:00:01Z wrote 1,234 rows in 3.2 s", "* wrote * rows in * s 1234"},
        {"Sat Jan  2 15:49:32 UTC 2027 done", "* * * * UTC * done"},
        {"[812] pid=77 run_id=9 rows=5 took 12 balance: -3",
         "[*] pid=* run_id=* rows=* took * balance: * 5 -3"},
        {"read /in/2027/01/orders_20270102.csv", "read /in/*/orders_*.csv"},
        {"day 20270102 20270103 1798905600", "day * * *"},
        {"job 0afbf4c8-beef-b924 in /tmp/tmp.aBcDeF/x", "job * in /tmp/*/x"},
        {"psql:load.sql:12: on db.local:5432", "psql:load.sql:*: on db.local:*"},
        {"{\"rows\":500,\"elapsed_ms\":81}", "{\"rows\":*,\"elapsed_ms\":*} 500"},
        {"1 of 5 OK ...... [SELECT 90 in 0.12s]", "* of * OK . [SELECT * in *] 5 90"},
        {"Time: 12.345 ms, 800 rows/s, 40%", "Time: * ms, * rows/s, *%"},
    };
    for (size_t i = 0; i < TL_COUNT(cases); i++) {
        tl_plain_line line;
        tl_pattern pattern;
        tl_buffer got = {0};
        tl_plain_line_read(&line, tl_span_of(cases[i][0]));
        tl_pattern_read(&pattern, &line);
        tl_buffer_add(&got, pattern.text, pattern.size);
        for (size_t j = 0; j < pattern.value_count; j++)
            if (!isnan(tl_count_of(&line, pattern.values[j].text)))
                tl_buffer_printf(&got, " %g", tl_count_of(&line, pattern.values[j].text));
        ck_assert_str_eq(tl_buffer_text(&got), cases[i][1]);
        tl_buffer_free(&got);
    }
}

UNIT_TEST(a_line_has_the_severity_that_it_says_it_has)
{
    static const char *const cases[][12] = {
        [TL_SAYS_NOTHING] = {"done: 0 errors", "Done. PASS=2 WARN=0 ERROR=0", "no errors found",
                             "errors: 0 warnings: 0", "wrote out/errors.csv and error_log",
                             "{\"error\": null}", "5 passed, 0 failed", "0 rows failed",
                             "INFO will retry on error: yes", "terror and mirrors",
                             "psql -v ON_ERROR_STOP=1"},
        [TL_SAYS_WARNING] = {"WARNING:  the load failed, retrying", "a.py:3: FutureWarning: no",
                             "level=warn msg=slow", "0 errors, 2 warnings"},
        [TL_SAYS_TALLY] = {"Completed with 1 error and 0 warnings:", "PASS=1 WARN=0 ERROR=1"},
        [TL_SAYS_FAILURE] = {"worker 0 failed", "Database Error in model orders",
                             "Traceback (most recent call last):"},
        [TL_SAYS_ERROR] = {"psql:a.sql:3: ERROR:  no such table", "KeyError: 0",
                           "error: 0 rows were loaded", "02:00:00 ERROR lost", "[error] lost",
                           "{\"level\":\"error\"}", "\033[31mERROR\033[0m lost",
                           "INFO - ERROR: lost", "1 of 2 ERROR creating"},
        [TL_SAYS_FATAL] = {"fatal: connection refused", "CRITICAL disk"},
    };
    for (size_t wanted = 0; wanted < TL_COUNT(cases); wanted++)
        for (const char *const *text = cases[wanted]; *text; text++) {
            tl_plain_line line;
            tl_plain_line_read(&line, tl_span_of(*text));
            ck_assert_msg(tl_severity_of(&line) == wanted, "%s: %d", *text, tl_severity_of(&line));
        }
}
