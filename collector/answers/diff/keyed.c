#include "collector/answers/diff/keyed.h"

#include <stdlib.h>

#include "collector/answers/diff/keyed_job.h"

static const tl_field fields[TL_CELL_FIELDS] = {
    {"change", TL_TEXT}, {"key", TL_TEXT},    {"baseline_row", TL_INT},
    {"row", TL_INT},     {"column", TL_TEXT}, {"baseline_value", TL_TEXT},
    {"value", TL_TEXT},
};
const tl_schema tl_cell_schema = {fields, TL_CELL_FIELDS};

int tl_keyed_compare(tl_store *store, const tl_keyed_request *request, tl_keyed_counts *counts,
                     tl_error *error)
{
    tl_keyed_job job = {request, counts};
    int result = tl_keyed_match(&job, store, error);
    if (result == 0)
        result = tl_keyed_list(&job, store, error);
    for (tl_keyed_side *side = job.sides; side < job.sides + TL_SIDES; side++) {
        counts->spilled += side->prints.spilled + side->errands.spilled + side->cells.spilled;
        tl_buckets_close(&side->prints);
        tl_buckets_close(&side->errands);
        tl_buckets_close(&side->cells);
    }
    free(job.listed);
    return result;
}
