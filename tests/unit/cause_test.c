#include "collector/answers/why/cause.h"
#include "tests/unit/unit.h"

static bool same(const char *left, const char *right)
{
    return tl_cause_is_same(tl_span_of(left), tl_span_of(right));
}

UNIT_TEST(errors_are_the_same_whatever_their_numbers_and_quoted_values)
{
    ck_assert(same("row 7: 'n/a' is no number", "row 73,412: \"it's\" is no number"));
    ck_assert(same("cannot open day_2026-03-31.csv", "cannot open day_2026-04-01.csv"));
    ck_assert(same("object at 0x7fa3 is -1.5", "object at 0xb2 is 3"));
    ck_assert(same("job e3b0c442-98fc-1c14 is gone", "job 0afbf4c8-996f-b924 is gone"));
    ck_assert(!same("can't read, won't go", "can't write, won't go"));
    ck_assert(!same("column \"a\" does not exist", "column \"b\" does not exist"));
    ck_assert(!same("bad face", "bad deed"));
    ck_assert(!same("KeyError: 'a'", "ValueError: 'a'"));
    ck_assert(!same("timed out", "timed out again"));
    ck_assert(!same("", "1"));
}

UNIT_TEST(the_cause_in_a_traceback_is_its_last_exception)
{
    tl_span cause = tl_cause_in(tl_span_of("Traceback:\n  File \"a\"\nKeyError: 1\n\nThen:\n"
                                           "  File \"a\"\n    f()\nOSError: full\nmore"));
    ck_assert_int_eq(cause.size, strlen("OSError: full"));
    ck_assert_mem_eq(cause.data, "OSError: full", cause.size);
    ck_assert_int_eq(tl_cause_in(tl_span_of("\nfirst\nand second")).size, strlen("first"));
}
