#include <stdio.h>

#include "agent/runtime/package.h"
#include "tests/unit/unit.h"

static const char *write_file(tl_arena *arena, const char *name, const char *text)
{
    const char *path = tl_arena_printf(arena, "%s/%s", unit_folder(), name);
    FILE *file = fopen(path, "w");
    ck_assert_ptr_nonnull(file);
    fputs(text, file);
    fclose(file);
    return path;
}

static const char package[] = "parameters: {input: {}}\n"
                              "tasks:\n"
                              "- name: Load\n"
                              "  type: data flow\n"
                              "  components:\n"
                              "  - {name: Count, type: row count, from: Add}\n"
                              "  - {name: Read, type: flat file source, file: =@input}\n"
                              "  - {name: Add, type: derived column, columns: {n: LEN(a)}}\n";

static int list_paths(const tl_arguments *arguments, tl_arena *arena, tl_package_paths *paths)
{
    tl_package *loaded;
    ck_assert_int_eq(tl_package_load("job.yaml", tl_span_of(package), &loaded, NULL), 0);
    int result = tl_package_list_paths(loaded, arguments, arena, paths, &(tl_error){""});
    tl_package_free(loaded);
    return result;
}

UNIT_TEST(paths_are_listed_from_the_source_down_with_their_columns)
{
    tl_arena arena = {0};
    tl_argument input = {"input", write_file(&arena, "in.csv", "a,b\n1,2\n")};
    tl_package_paths paths;
    ck_assert_int_eq(list_paths(&(tl_arguments){&input, 1}, &arena, &paths), 0);
    ck_assert_uint_eq(paths.count, 2);
    ck_assert_str_eq(paths.names[0].id_string, "Paths[Read.Flat File Source Output]");
    ck_assert_str_eq(paths.names[1].id_string, "Paths[Add.Derived Column Output]");
    ck_assert_str_eq(paths.names[1].package_path, "\\Package\\Load");
    ck_assert_uint_eq(paths.columns[1].width, 3);
    ck_assert_str_eq(paths.columns[1].fields[1].name, "b");
    ck_assert_str_eq(paths.columns[1].fields[2].name, "n");
    ck_assert_int_eq(paths.columns[1].fields[2].type, TL_INT);
    tl_arena_free(&arena);
}

UNIT_TEST(a_package_that_lacks_its_parameter_or_its_input_still_has_paths)
{
    tl_arena arena = {0};
    tl_argument missing = {"input", "missing.csv"};
    for (size_t count = 0; count <= 1; count++) {
        tl_arguments arguments = {&missing, count, unit_folder()};
        tl_package_paths paths;
        ck_assert_int_eq(list_paths(&arguments, &arena, &paths), 0);
        ck_assert_uint_eq(paths.count, 2);
        ck_assert_uint_eq(paths.columns[1].width, 0);
    }
    tl_arena_free(&arena);
}
