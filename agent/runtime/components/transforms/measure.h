/* measure.h - one column of an aggregate: a running count, sum or extreme for every group. */
#ifndef TL_RUNTIME_COMPONENTS_TRANSFORMS_MEASURE_H
#define TL_RUNTIME_COMPONENTS_TRANSFORMS_MEASURE_H

#include "agent/runtime/components/common/keys.h"
#include "proto/base/hash_table.h"

typedef enum {
    TL_MEASURE_COUNT,
    TL_MEASURE_COUNT_DISTINCT,
    TL_MEASURE_SUM,
    TL_MEASURE_AVERAGE,
    TL_MEASURE_MIN,
    TL_MEASURE_MAX,
} tl_measure_kind;

typedef struct {
    tl_measure_kind kind;
    int column; /* of the input; negative to count rows */
    tl_field input, result;
    tl_buffer states; /* one for each group */
    tl_keys keys;     /* to compare values by */
    tl_hash_table seen;
} tl_measure;

int tl_measure_open(tl_measure *self, const tl_step *step, tl_measure_kind kind, int column,
                    tl_error *error);

/* Makes an average of exact numbers a double, or gives it the places of a decimal, as near as it
 * can. */
void tl_measure_aim_at(tl_measure *self, tl_field wanted);

/* `groups` has each row's group, which is below `group_count`. Returns 0 or -ENOMEM. */
int tl_measure_add(tl_measure *self, const tl_batch *batch, const uint32_t *groups,
                   size_t group_count);

/* False if the result does not fit its type. Text lasts as long as the measure. */
bool tl_measure_result(const tl_measure *self, size_t group, tl_value *value);

void tl_measure_free(tl_measure *self);

#endif
