/* judge RUN: makes the verdict on a stored run again. Prints the seconds that it took, the number
 * of earlier runs that it rests on, and the number of findings. */
#include <stdio.h>
#include <stdlib.h>

#include "collector/answers/verdict/verdict.h"
#include "proto/base/clock.h"

int main(int count, char **arguments)
{
    tl_error error = {"usage: judge RUN"};
    tl_home home;
    tl_store *store = NULL;
    tl_verdict verdict = {0};
    bool failed = count != 2 || tl_home_find(&home, &error) < 0 ||
                  tl_store_open_reader(&home, &store, &error) < 0;
    int64_t start = tl_clock();
    failed = failed ||
             tl_verdict_make(store, strtoll(arguments[1], NULL, 10), NULL, &verdict, &error) < 0;
    size_t runs = verdict.baseline_runs, findings = verdict.count;
    tl_verdict_free(&verdict);
    if (failed)
        fprintf(stderr, "%s\n", error.text);
    else
        printf("%f %zu %zu\n", (double)(tl_clock() - start) / 1e9, runs, findings);
    tl_store_close(store);
    return failed;
}
