#include "collector/cli/command.h"

#include <stdlib.h>
#include <unistd.h>

void tl_parse_arguments(const struct argp *argp, int argc, char **argv, unsigned flags, void *input)
{
    int unused = argc;
    error_t code = argp_parse(argp, argc, argv, flags, &unused, input);
    if (code)
        argp_failure(NULL, TL_EXIT_TROUBLE, code, "cannot read the arguments");
    if (unused < argc) {
        fprintf(stderr, "%s: '%s' is one argument too many; quote any that has spaces\n", argv[0],
                argv[unused]);
        argp_help(argp, stderr, ARGP_HELP_SHORT_USAGE, argv[0]);
        exit(TL_EXIT_TROUBLE);
    }
}

int tl_exit_status(int result, const tl_error *error)
{
    /* Where SIGPIPE is ignored, this is how a command learns that its reader has had enough. */
    if (result >= 0 || result == -EPIPE)
        return TL_EXIT_DONE;
    tl_say("%s", error->text);
    return TL_EXIT_TROUBLE;
}
