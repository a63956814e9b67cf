#include "collector/answers/verdict/verdict.h"

int tl_verdict_make(tl_store *store, int64_t run, tl_verdict *verdict, tl_error *error)
{
    (void)run;
    *verdict = (tl_verdict){0};
    return tl_store_check(store, error);
}
