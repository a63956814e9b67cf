/* catalog_call.c - makes one call of catalog_calls.h, and prints its id or SSIS's error number.
 * The word NULL stands for a NULL. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "collector/app/catalog/calls.h"

static int64_t number(const char *word)
{
    return word ? strtoll(word, NULL, 10) : 0;
}

static int call(const char *name, char **word, int64_t *id, tl_refusal *refusal)
{
    if (strcmp(name, "folder") == 0)
        return tl_catalog_create_folder(word[0], id, refusal);
    if (strcmp(name, "create") == 0)
        return tl_catalog_create_run(word[0], word[1], word[2], number(word[3]), id, refusal);
    int64_t target = number(word[0]);
    if (strcmp(name, "set") == 0)
        return tl_catalog_set_parameter(target, number(word[1]), word[2], word[3], refusal);
    if (strcmp(name, "tap") == 0) {
        tl_data_tap tap = {word[1], word[1] && *word[1] == '{', word[2], word[3], number(word[4])};
        return tl_catalog_add_tap(target, &tap, id, refusal);
    }
    if (strcmp(name, "untap") == 0)
        return tl_catalog_remove_tap(target, refusal);
    if (strcmp(name, "start") == 0)
        return tl_catalog_start(target, TL_WAIT_IF_SYNCHRONIZED, refusal);
    return tl_catalog_stop(target, false, refusal);
}

int main(int argc, char **argv)
{
    for (int i = 2; i < argc; i++)
        if (strcmp(argv[i], "NULL") == 0)
            argv[i] = NULL;
    tl_refusal refusal;
    int64_t id = 0;
    int result = call(argv[1], argv + 2, &id, &refusal);
    if (result < 0)
        fprintf(stderr, "%s\n", refusal.error.text);
    printf("%" PRId64 "\n", result < 0 ? -(int64_t)refusal.cause : id);
    return result < 0;
}
