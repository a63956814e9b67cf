/* options.h - the command line as a tl_params, and readers for what only a command line has. */
#ifndef TL_CLI_OPTIONS_H
#define TL_CLI_OPTIONS_H

#include "collector/answers/home/catalog.h"
#include "collector/cli/command.h"

#define TL_NAME_A_RUN  "name a run: its id or UUID, `last`, or a package for its newest run"
#define TL_NAME_A_PATH "name a run and one of its paths; `tapline paths RUN` lists them"

/* Adds each option under its long name, or its letter if it has none, and each other argument under
 * an empty name. It ends the program for --help and for an unknown option. */
void tl_options_collect(const tl_command *command, int argc, char **argv, tl_params *params);

/* Does what --home does: it stands for TAPLINE_HOME, for this process and the jobs it starts. */
void tl_options_set_home(const char *folder);

/* Ends the program with a usage error if anything was refused, or an argument was left unread. */
void tl_options_end(tl_params *params);

/* Returns the argument at `index` among those that are no options. If there is none, it returns
 * NULL, and refuses with the message `missing` unless that is NULL too. */
char *tl_option_word(tl_params *params, size_t index, const char *missing);

/* Returns all such arguments from `first` on, followed by NULL. If there are none, it returns NULL.
 */
char **tl_option_words(tl_params *params, size_t first, size_t *count);

/* Reads whole seconds, and returns nanoseconds, which is what `usual` is in. */
int64_t tl_option_seconds(tl_params *params, const char *name, int64_t usual, int64_t least);

/* Reads --limit and --all, of which the later counts. `given` gets whether there was either. */
int64_t tl_option_limit(tl_params *params, int64_t usual, bool *given);

/* Reads --last-rows, as tapline_run_options takes it. */
int tl_option_last_rows(tl_params *params);

/* Returns the name of a file to write, where `-` is stdout. It accepts NULL. */
const char *tl_option_output(const char *text);

/* Whether a word that could be a package's name is meant as its file, or as a deployed one. */
bool tl_names_package_file(const char *word);

/* Reads an argument that names something in the catalog in `least` to two parts, such as
 * FOLDER/NAME. */
tl_catalog_place tl_option_place(tl_params *params, size_t index, int least, const char *form);

#endif
