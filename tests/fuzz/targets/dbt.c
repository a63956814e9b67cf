/* The input is dbt's run_results.json. It is either recorded, or refused with a reason. */
#include <stdlib.h>

#include "agent/wrap/dbt/results.h"
#include "proto/base/clock.h"
#include "tests/fuzz/fuzz.h"

static tapline_task *run;

/* With no usable home the run takes every call, and no spool fills up. */
static void prepare(const char *folder)
{
    (void)folder;
    setenv("TAPLINE_HOME", "/dev/null/home", 1);
    run = tapline_run("dbt", NULL);
    fuzz_expect(run);
}

static void take(tl_span input)
{
    tl_error error = {0};
    int nodes = tl_dbt_record_results(run, input, 0, 0, &error);
    fuzz_expect(nodes >= 0 ? !*error.text : nodes == -EINVAL && *error.text);
    fuzz_expect(tl_dbt_record_results(run, input, 0, tl_wall_time(), &error) == nodes);
}

const fuzz_target fuzz_chosen = {"dbt", prepare, take};
