#include "agent/lib/secrets/secrets.h"
#include "tests/unit/unit.h"

UNIT_TEST(a_secret_is_found_at_every_place_in_a_text_of_any_size)
{
    static const char value[] = "hunter2h";
    tl_secrets secrets = {0};
    ck_assert_int_eq(tl_secrets_declare(&secrets, NULL, value), 0);
    char text[80];
    for (size_t size = strlen(value); size <= sizeof text; size++)
        for (size_t at = 0; at + strlen(value) <= size; at++) {
            memset(text, 'h', sizeof text);
            memcpy(text + at, value, sizeof value - 1);
            ck_assert(tl_secrets_may_be_in(&secrets, (tl_span){text, size}));
            ck_assert(!tl_secrets_may_be_in(&secrets, (tl_span){text, at + strlen(value) - 1}));
        }
    tl_secrets_free(&secrets);
}

UNIT_TEST(any_of_several_secrets_of_any_sizes_is_found_and_nothing_else)
{
    uint64_t seed = 1;
    for (int round = 0; round < 3000; round++) {
        tl_secrets secrets = {0};
        char values[4][32] = {0}, text[100] = {0};
        for (size_t i = 0; i < sizeof text - 1; i++)
            text[i] = "abc"[unit_below(&seed, 3)];
        bool present = false;
        for (size_t i = 0; i < TL_COUNT(values); i++) {
            size_t size = 3 + unit_below(&seed, 28);
            memcpy(values[i], text + unit_below(&seed, sizeof text - size), size);
            if (unit_below(&seed, 5))
                values[i][unit_below(&seed, size)] = 'x';
            present |= strstr(text, values[i]) != NULL;
            unit_expect(tl_secrets_declare(&secrets, NULL, values[i]) == 0, "no memory");
            unit_expect(tl_secrets_may_be_in(&secrets, tl_span_of(text)) == present,
                        "round %d, secret %zu", round, i);
        }
        tl_secrets_free(&secrets);
    }
}
