#include "proto/profile/value_counts.h"

#include "collector/rows/cells.h"
#include "tests/unit/unit.h"

UNIT_TEST(a_tally_is_exact_and_then_close)
{
    enum { SLOTS = 4096 };
    for (uint64_t things = 8; things < 1000000; things *= 4) {
        tl_tally tally = {SLOTS};
        for (uint64_t i = 0; i < things; i++)
            unit_expect(tl_tally_add(&tally, (uint64_t[]){tl_hash_mix(i + 1), tl_hash_mix(1)}, 2,
                                     2 * i) == 0,
                        "out of memory");
        bool exact = things <= SLOTS / 2;
        ck_assert_int_eq(tl_tally_is_exact(&tally), exact);
        ck_assert_double_eq_tol(tl_tally_distinct(&tally), things, exact ? 0.5 : things * 0.06);
        tl_tally_entry commonest[3];
        ck_assert_uint_eq(tl_tally_commonest(&tally, commonest, 3), 1);
        ck_assert_uint_eq(commonest->row, 0);
        ck_assert(commonest->count <= things + 1 && commonest->count >= things - things / 50);
        tl_tally_free(&tally);
    }
}
