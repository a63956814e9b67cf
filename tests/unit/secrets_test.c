#include "agent/lib/secrets.h"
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
