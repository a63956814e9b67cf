#include "proto/profile/value_counts.h"

#include "proto/value/scalar.h"
#include "tests/unit/unit.h"

UNIT_TEST(value_counts_are_exact_and_then_close)
{
    enum { SLOTS = 4096 };
    for (uint64_t things = 8; things < 1000000; things *= 4) {
        tl_value_counts counts = {SLOTS, 1024};
        for (uint64_t i = 0; i < things; i++)
            unit_expect(tl_value_counts_add(&counts, tl_hash_mix(i + 1), 1, 2 * i) &&
                            tl_value_counts_add(&counts, tl_hash_mix(1), 1, 2 * i + 1),
                        "out of memory");
        bool exact = things <= SLOTS / 2;
        ck_assert_int_eq(tl_value_counts_are_exact(&counts), exact);
        ck_assert_double_eq_tol(tl_value_counts_distinct(&counts), things,
                                exact ? 0.5 : things * 0.06);
        tl_value_count commonest[3];
        ck_assert_uint_eq(tl_value_counts_commonest(&counts, 2, commonest, 3), 1);
        ck_assert_uint_eq(commonest->tag, 0);
        ck_assert(commonest->weight <= things + 1 && commonest->weight >= things * 0.98);
        tl_value_counts_free(&counts);
    }
}

UNIT_TEST(a_heavy_value_is_kept_whatever_the_unit_of_its_weight)
{
    enum { SLOTS = 256, VALUES = 20000 };
    static const double units[] = {1e-200, 0.3, 1, 1e200};
    for (size_t k = 0; k < TL_COUNT(units); k++) {
        tl_value_counts counts = {SLOTS, SLOTS};
        double heavy = VALUES / 10.0 * units[k], total = heavy;
        ck_assert_ptr_nonnull(tl_value_counts_add(&counts, tl_hash_mix(1), heavy, 7));
        for (uint64_t i = 2; i < VALUES; i++) {
            double weight = (double)(i % 3 + 1) / 2 * units[k];
            total += weight;
            unit_expect(tl_value_counts_add(&counts, tl_hash_mix(i), weight, i), "out of memory");
        }
        const tl_value_count *found = tl_value_counts_find(&counts, tl_hash_mix(1));
        ck_assert_uint_eq(found->tag, 7);
        ck_assert(found->weight < heavy && found->weight >= heavy - total * 8 / SLOTS);
        tl_value_counts_free(&counts);
    }
}
