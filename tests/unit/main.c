#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/unit/unit.h"

enum { TIMEOUT_SECONDS = 120 };

static SRunner *runner;
static char scratch[] = "/tmp/tapline-unit-XXXXXX";

/* A file's constructors run together, so a new file name starts a new suite. */
void unit_register(const char *file, const TTest *test)
{
    static const char *current_file = "";
    static TCase *current_case;
    if (strcmp(file, current_file) != 0) {
        current_file = file;
        current_case = tcase_create("all");
        tcase_set_timeout(current_case, TIMEOUT_SECONDS);
        Suite *suite = suite_create(strrchr(file, '/') + 1);
        suite_add_tcase(suite, current_case);
        runner = runner ? runner : srunner_create(NULL);
        srunner_add_suite(runner, suite);
    }
    tcase_add_test(current_case, test);
}

const char *unit_folder(void)
{
    static char folder[sizeof scratch + 16];
    snprintf(folder, sizeof folder, "%s/%d", scratch, getpid());
    mkdir(folder, 0700);
    return folder;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

int main(void)
{
    if (!mkdtemp(scratch))
        return EXIT_FAILURE;
    srunner_run_all(runner, CK_ENV);
    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    nftw(scratch, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
