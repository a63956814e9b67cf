#include "collector/cli/options.h"

#include <assert.h>
#include <stdlib.h>
#include <sys/param.h>

#include "agent/include/tapline.h"
#include "agent/lib/recorder/config.h"
#include "agent/runtime/package.h"
#include "collector/cli/syntax.h"
#include "proto/base/clock.h"

/* ---- Collecting ---- */

enum { MOST_PARSERS = 16, HOME_KEY = 256, FIRST_KEY };

/* The process's one command line. argp needs a key for every option and a parser for every table,
 * so it is given a copy of the command's declaration that has them. */
static struct {
    const tl_command *command;
    char *name;
    tl_params *params;
    struct argp parsers[MOST_PARSERS];
    struct argp_child children[MOST_PARSERS][MOST_PARSERS];
    struct argp_option options[TL_MOST_OPTIONS];
    size_t parser_count, option_count;
} line;

static error_t collect(int key, char *text, struct argp_state *state)
{
    if (key == ARGP_KEY_ARG) {
        tl_params_add(line.params, (tl_param){"", text});
        while (line.command->arguments == TL_ARGUMENTS_ARE_COMMAND && state->next < state->argc)
            tl_params_add(line.params, (tl_param){"", state->argv[state->next++]});
        return 0;
    }
    for (size_t i = 0; i < line.option_count; i++) {
        if (line.options[i].key != key)
            continue;
        char *name =
            (char *)line.options[i].name ?: tl_arena_printf(&line.params->arena, "%c", key);
        tl_params_add(line.params, (tl_param){name, text});
        return 0;
    }
    return ARGP_ERR_UNKNOWN;
}

void tl_options_set_home(const char *folder)
{
    if (!*folder) {
        tl_say("--home needs a folder");
        exit(TL_EXIT_TROUBLE);
    }
    setenv("TAPLINE_HOME", folder, true);
}

static error_t collect_home(int key, char *text, struct argp_state *state)
{
    (void)state;
    if (key != HOME_KEY)
        return ARGP_ERR_UNKNOWN;
    tl_options_set_home(text);
    return 0;
}

static const struct argp *with_keys(const struct argp *declared)
{
    assert(line.parser_count < MOST_PARSERS);
    struct argp_child *children = line.children[line.parser_count];
    struct argp *copy = &line.parsers[line.parser_count++];
    /* argp's help leaks memory on a table with no options. */
    *copy = (struct argp){declared->options ? line.options + line.option_count : NULL, collect,
                          declared->args_doc, declared->doc, children};
    for (const struct argp_option *each = declared->options; each && (each->name || each->doc);
         each++) {
        assert(line.option_count + MOST_PARSERS < TL_MOST_OPTIONS);
        struct argp_option *option = &line.options[line.option_count++];
        *option = *each;
        if (option->name && !option->key)
            option->key = FIRST_KEY + (int)line.option_count;
    }
    line.option_count++; /* An entry of zeros ends the table. */
    for (const struct argp_child *child = declared->children; child && child->argp; child++)
        *children++ = (struct argp_child){with_keys(child->argp), 0, child->header, child->group};
    return copy;
}

void tl_options_collect(const tl_command *command, int argc, char **argv, tl_params *params)
{
    line.command = command;
    line.name = argv[0];
    line.params = params;
    /* A query that begins with a comment is no option, so that line is kept out of argp's sight. */
    for (int i = 1; command->arguments == TL_ARGUMENTS_ARE_SQL && i < argc; i++)
        if (strncmp(argv[i], "--", 2) == 0 && strchr(argv[i], '\n'))
            argv[i] = strchr(argv[i], '\n');
    unsigned flags = command->arguments == TL_ARGUMENTS_ARE_COMMAND ? ARGP_IN_ORDER : 0;
    /* Every command takes --home, so it is in the general help and in no command's own. */
    static const struct argp_option common[] = {{"home", HOME_KEY, "FOLDER", OPTION_HIDDEN}, {0}};
    const struct argp_child children[] = {{with_keys(command->argp)}, {0}};
    const struct argp whole = {common, collect_home, .children = children};
    error_t code = argp_parse(&whole, argc, argv, flags, NULL, NULL);
    if (code)
        argp_failure(NULL, TL_EXIT_TROUBLE, code, "cannot read the arguments");
}

void tl_options_end(tl_params *params)
{
    size_t count;
    char **words = tl_param_list(params, "", &count);
    bool too_many = count > params->words_read;
    if (!too_many && params->result == 0)
        return;
    if (too_many)
        tl_error_set(&params->error, "'%s' is one argument too many; quote any that has spaces",
                     words[params->words_read]);
    fprintf(stderr, "%s: %s\n", line.name, params->error.text);
    argp_help(line.command->argp, stderr, too_many ? ARGP_HELP_SHORT_USAGE : ARGP_HELP_SEE,
              line.name);
    exit(TL_EXIT_TROUBLE);
}

/* ---- Reading ---- */

char *tl_option_word(tl_params *params, size_t index, const char *missing)
{
    size_t count;
    char **words = tl_param_list(params, "", &count);
    params->words_read = MAX(params->words_read, index + 1);
    tl_refuse_if(params, missing && (index >= count || !*words[index]), "%s", missing);
    return index < count ? words[index] : NULL;
}

char **tl_option_words(tl_params *params, size_t first, size_t *count)
{
    char **words = tl_param_list(params, "", count);
    params->words_read = SIZE_MAX;
    *count -= MIN(first, *count);
    return *count ? words + first : NULL;
}

int64_t tl_option_seconds(tl_params *params, const char *name, int64_t usual, int64_t least)
{
    int64_t seconds = tl_param_number(params, name, -1, least, INT64_MAX);
    return seconds < 0 ? usual : MIN(seconds, INT32_MAX) * TL_SECOND;
}

int64_t tl_option_limit(tl_params *params, int64_t usual, bool *given)
{
    size_t all = tl_param_position(params, "all"), some = tl_param_position(params, "limit");
    int64_t limit = tl_param_count(params, "limit", usual);
    *given = all || some;
    return all > some ? INT64_MAX : limit;
}

int tl_option_last_rows(tl_params *params)
{
    int64_t count = tl_param_count(params, "last-rows", -1);
    tl_refuse_if(params, count > TL_MOST_LAST_ROWS, "--last-rows is at most %d; a tap keeps more",
                 TL_MOST_LAST_ROWS);
    return count == 0 ? TAPLINE_NO_LAST_ROWS : (int)MAX(count, 0);
}

const char *tl_option_output(const char *text)
{
    return text && strcmp(text, "-") == 0 ? "/dev/stdout" : text;
}

bool tl_names_package_file(const char *word)
{
    return strchr(word, '/') || tl_package_names_file(word) || tl_project_archive_end(word);
}

tl_catalog_place tl_option_place(tl_params *params, size_t index, int least, const char *form)
{
    tl_catalog_place place;
    int parts = tl_catalog_place_cut(tl_option_word(params, index, form), &place);
    tl_refuse_if(params, parts < least || parts > 2, "%s", form);
    return place;
}
