#include "collector/store/masking/value_filter.h"
#include "tests/unit/unit.h"

#define LONG "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"

static void expect(const char *text, bool lenient, const char *hidden)
{
    static const char *const values[] = {"O'Brien", "123-45-6789", "Ann Lee",    "Lee Park",
                                         "42",      "--",          (LONG "tail")};
    tl_value_filter *filter = tl_value_filter_new();
    for (size_t i = 0; i < TL_COUNT(values); i++)
        tl_value_filter_add(filter, tl_span_of(values[i]));
    tl_buffer out = {0};
    tl_value_filter_hide(filter, tl_span_of(text), lenient, &out);
    ck_assert_str_eq(tl_buffer_text(&out), hidden);
    tl_buffer_free(&out);
    tl_value_filter_free(filter);
}

UNIT_TEST(a_value_is_hidden_however_it_is_spelt)
{
    expect("for O\\'BRIEN, id=123456789.", false, "for ***, id=***.");
    expect("Ann Lee Park -- Ann", false, "*** -- Ann");
    expect("see " LONG "tail, and more", false, "see ***");
    expect("42 of 420", false, "*** of 420");
    expect("42 of 123456789", true, "42 of ***");
}
