/* Runs a target's seeds, or the files named, without libFuzzer. */
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>

#include "proto/base/file.h"
#include "tests/fuzz/fuzz.h"

static size_t count;

static void take(tl_span input)
{
    count++;
    fuzz_chosen.take(input);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

int main(int argc, char **argv)
{
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s/tapline-fuzz-XXXXXX", tl_scratch_folder());
    fuzz_expect(mkdtemp(folder));
    if (fuzz_chosen.prepare)
        fuzz_chosen.prepare(folder);
    if (argc == 1)
        fuzz_each_seed(&fuzz_chosen, take);
    for (int i = 1; i < argc; i++) {
        tl_buffer input = {0};
        fuzz_read_file(argv[i], &input);
        take(tl_buffer_span(&input));
        tl_buffer_free(&input);
    }
    printf("%s: %zu inputs passed\n", fuzz_chosen.name, count);
    return nftw(folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS) != 0 || count == 0;
}
