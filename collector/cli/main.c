/* main.c - finds the command that was asked for, and looks after the standard streams. */
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "agent/include/tapline.h"
#include "collector/cli/command.h"
#include "collector/cli/completion.h"
#include "collector/cli/manual.h"
#include "collector/cli/options.h"
#include "proto/base/buffer.h"
#include "proto/base/names.h"

#define COMMAND(name) extern const tl_command tl_command_##name;
#include "commands.def"
#undef COMMAND

static const tl_command *const commands[] = {
#define COMMAND(name) &tl_command_##name,
#include "commands.def"
#undef COMMAND
    NULL,
};

/* What follows `word` in a name of two words, or NULL if the name does not begin with it. */
static const char *second_word(const tl_command *command, const char *word)
{
    size_t size = strlen(word);
    bool begins = strncmp(command->name, word, size) == 0 && command->name[size] == ' ';
    return begins ? command->name + size + 1 : NULL;
}

/* `words` ends with NULL. `used` gets how many of them make up the name. */
static const tl_command *find_command(char **words, int *used)
{
    for (const tl_command *const *each = commands; *each; each++) {
        const char *second = second_word(*each, words[0]);
        *used = second ? 2 : 1;
        if (second ? words[1] && strcmp(second, words[1]) == 0
                   : strcmp((*each)->name, words[0]) == 0)
            return *each;
    }
    return NULL;
}

/* Whether `word` is like `tap`, which needs a second word. */
static bool is_family(const char *word)
{
    for (const tl_command *const *each = commands; *each; each++)
        if (second_word(*each, word))
            return true;
    return false;
}

/* Lists the commands of one family, or all of them for NULL. */
static void print_help(FILE *out, const char *family)
{
    fputs("Usage: tapline COMMAND [OPTION...]\nA flight recorder for data jobs.\n", out);
    for (size_t group = 0; tl_group_headings[group]; group++) {
        size_t listed = 0;
        for (const tl_command *const *each = commands; *each; each++) {
            if ((*each)->group != group || (family && !second_word(*each, family)))
                continue;
            if (listed++ == 0)
                fprintf(out, "\n%s:\n", tl_group_headings[group]);
            fprintf(out, "  %-12s%s\n", (*each)->name, (*each)->summary);
        }
    }
    fputs("\nEvery command takes --home FOLDER, to use another home than the usual one.\n"
          "`tapline help COMMAND` shows a command's options and an example.\n",
          out);
}

static int refuse_unknown(char **words)
{
    char wanted[128];
    bool two = words[1] && is_family(words[0]);
    snprintf(wanted, sizeof wanted, "%s%s%s", words[0], two ? " " : "", two ? words[1] : "");
    tl_nearest nearest = {.wanted = wanted};
    for (const tl_command *const *each = commands; *each; each++)
        tl_nearest_offer(&nearest, (*each)->name);
    tl_error error;
    tl_nearest_explain(&nearest, "command", &error);
    tl_say("%s. `tapline help` lists them all", error.text);
    return TL_EXIT_TROUBLE;
}

static bool asks_for_help(const char *word)
{
    static const char *const spellings[] = {"help", "--help", "-h", "-?"};
    for (size_t i = 0; word && i < TL_COUNT(spellings); i++)
        if (strcmp(word, spellings[i]) == 0)
            return true;
    return false;
}

/* The last of `words` is the one that is being typed. */
static int complete(int count, char **words)
{
    bool help = count > 1 && strcmp(words[0], "help") == 0;
    words += help;
    count -= help;
    int used = 0;
    const tl_command *command = find_command(words, &used);
    if (command && count > used)
        return tl_complete_arguments(command, words + used);
    if (count <= 2)
        tl_complete_name(commands, count == 2 ? words[0] : NULL, words[count - 1]);
    return TL_EXIT_DONE;
}

/* --home may come before the command too. Returns how many words it took. */
static int take_leading_home(char **words)
{
    static const char joined[] = "--home=";
    if (words[0] && strncmp(words[0], joined, strlen(joined)) == 0) {
        tl_options_set_home(words[0] + strlen(joined));
        return 1;
    }
    if (!words[0] || strcmp(words[0], "--home") != 0)
        return 0;
    tl_options_set_home(words[1] ?: "");
    return 2;
}

static int dispatch(int count, char **words)
{
    tl_error error;
    if (count > 1 && strcmp(words[0], "--complete") == 0)
        return complete(count - 1, words + 1);
    if (count == 2 && strcmp(words[0], "--manual") == 0)
        return tl_exit_status(tl_manual_write(commands, words[1], &error), &error);
    if (count == 1 && strcmp(words[0], "--reference") == 0) {
        tl_manual_print_reference(commands, stdout);
        return TL_EXIT_DONE;
    }

    int skipped = take_leading_home(words);
    words += skipped;
    count -= skipped;

    bool help = asks_for_help(words[0]);
    words += help;
    count -= help;

    if (count == 0 || (is_family(words[0]) && (count == 1 || asks_for_help(words[1])))) {
        help = help || count > 1;
        print_help(help ? stdout : stderr, words[0]);
        return help ? TL_EXIT_DONE : TL_EXIT_TROUBLE;
    }
    if (strcmp(words[0], "--version") == 0 || strcmp(words[0], "version") == 0) {
        puts("tapline " TAPLINE_VERSION);
        return TL_EXIT_DONE;
    }

    int used = 0;
    const tl_command *command = find_command(words, &used);
    if (!command)
        return refuse_unknown(words);
    static char name[64];
    snprintf(name, sizeof name, "tapline %s", command->name);
    if (help || (count == used + 1 && strcmp(words[used], "-h") == 0)) {
        argp_help(command->argp, stdout, ARGP_HELP_STD_HELP, name);
        return TL_EXIT_DONE;
    }
    words[used - 1] = name;
    tl_params params = {.command_line = true};
    tl_options_collect(command, count - used + 1, words + used - 1, &params);
    int status = command->main(&params);
    tl_params_free(&params);
    return status;
}

/* A closed standard stream's number would go to the next file opened, and so would what is meant
 * for the stream. Its stand-in fails as the closed one would, and no child inherits it. */
static void hold_closed_streams(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0)
            (void)open("/dev/null", O_PATH | O_CLOEXEC);
}

/* Runs at exit, since argp leaves that way. A reader that has gone is no fault of the command's. */
static void check_stdout(void)
{
    int code = fflush(stdout) == 0 ? 0 : errno;
    struct pollfd out = {.fd = STDOUT_FILENO};
    if (!ferror(stdout) || (poll(&out, 1, 0) == 1 && out.revents & (POLLERR | POLLHUP)))
        return;
    tl_say("cannot write to standard output: %s", strerror(code ? code : EIO));
    _exit(TL_EXIT_TROUBLE);
}

int main(int argc, char **argv)
{
    hold_closed_streams();
    atexit(check_stdout);
    argp_err_exit_status = TL_EXIT_TROUBLE;
    return argc > 0 ? dispatch(argc - 1, argv + 1) : TL_EXIT_TROUBLE;
}
