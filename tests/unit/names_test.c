#include "proto/base/names.h"
#include "proto/rows/batch.h"
#include "proto/wire/path_match.h"
#include "tests/unit/unit.h"

UNIT_TEST(names_are_equal_whatever_their_case_and_outer_spaces)
{
    ck_assert(tl_name_equal(" Größe ", "GRÖßE"));
    ck_assert(!tl_name_equal("a b", "ab"));
    ck_assert(!tl_name_equal("ab", "a"));
    ck_assert(!tl_name_equal("\xff", "\xfe"));
}

UNIT_TEST(an_exact_column_name_wins_and_a_miss_names_the_nearest)
{
    tl_field fields[] = {{"a"}, {"A"}, {"CustomerName"}};
    tl_schema schema = {fields, TL_COUNT(fields)};
    tl_error error;
    ck_assert_int_eq(tl_schema_find(&schema, "A", &error), 1);
    ck_assert_int_eq(tl_schema_find(&schema, "customername", &error), 2);
    ck_assert_int_eq(tl_schema_find(&schema, " a", &error), -ENOENT);
    ck_assert_int_eq(tl_schema_find(&schema, "CustmerName", &error), -ENOENT);
    ck_assert_str_eq(error.text, "there is no column 'CustmerName'; the nearest is 'CustomerName'");
}

static const tl_path_name paths[] = {
    {"\\Package\\One", NULL, "Paths[Read.Error Output]", "Read", true},
    {"\\Package\\One", NULL, "Paths[Read.Output]", "Read", false},
    {"\\Package\\One", NULL, "Paths[Sort.Sort Output]", "Sort", false},
    {"\\Package\\Two", NULL, "Paths[Sort.Sort Output]", "Sort", false},
};

UNIT_TEST(a_path_is_chosen_by_its_string_then_its_source_then_a_part)
{
    tl_error error;
    ck_assert_int_eq(tl_path_choose(paths, 4, "paths[read.error output]", NULL, &error), 0);
    ck_assert_int_eq(tl_path_choose(paths, 4, "read", NULL, &error), 1);
    ck_assert_int_eq(tl_path_choose(paths, 4, "error", NULL, &error), 0);
    ck_assert_int_eq(tl_path_choose(paths, 4, "sort", "two", &error), 3);
    ck_assert_int_eq(tl_path_choose(paths, 4, "sort", NULL, &error), -ENOENT);
    ck_assert_ptr_nonnull(strstr(error.text, "--task"));
    ck_assert_int_eq(tl_path_choose(paths, 4, "Raed", NULL, &error), -ENOENT);
    ck_assert_ptr_nonnull(strstr(error.text, "the nearest is 'Read'"));
}

UNIT_TEST(a_waiting_tap_never_matches_by_a_part)
{
    ck_assert(tl_path_matches(&paths[1], "READ", ""));
    ck_assert(tl_path_matches(&paths[0], "*", "\\Package\\One"));
    ck_assert(!tl_path_matches(&paths[0], "Read", NULL));
    ck_assert(!tl_path_matches(&paths[0], "Error", NULL));
}
