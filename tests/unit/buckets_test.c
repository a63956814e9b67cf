#include "collector/rows/buckets.h"

#include "tests/unit/unit.h"

UNIT_TEST(buckets_keep_their_order_across_spills)
{
    enum { COUNT = 7, NUMBERS = 100000, BUDGET = 16 << 10 };
    tl_buckets buckets;
    ck_assert_int_eq(tl_buckets_open(&buckets, COUNT, BUDGET, NULL), 0);
    for (uint32_t number = 0; number < NUMBERS; number++) {
        tl_buckets_add(&buckets, number % COUNT, &number, sizeof number);
        unit_expect(tl_buckets_settle(&buckets, NULL) == 0 && buckets.held <= BUDGET,
                    "over budget");
    }
    ck_assert_uint_gt(buckets.spilled, 0);
    tl_buffer out = {0};
    for (size_t index = 0; index < COUNT; index++) {
        ck_assert_int_eq(tl_buckets_take(&buckets, index, &out, NULL), 0);
        ck_assert_uint_eq(out.size / sizeof(uint32_t), (NUMBERS - index + COUNT - 1) / COUNT);
        for (size_t i = 0; i < out.size / sizeof(uint32_t); i++)
            unit_expect(((uint32_t *)out.data)[i] == i * COUNT + index, "number %zu", i);
    }
    tl_buffer_free(&out);
    tl_buckets_close(&buckets);
}
