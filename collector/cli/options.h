/* options.h - the values that options take. Each reader ends the program with a usage error that
 * names `option` if the text is no such value. */
#ifndef TL_CLI_OPTIONS_H
#define TL_CLI_OPTIONS_H

#include <argp.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "proto/base/arena.h"

/* All of the parser of a command that takes one argument, and says `missing` if there is none. Its
 * input is a `char **`. */
error_t tl_parse_only_argument(int key, char *text, struct argp_state *state, const char *missing);

/* The same where that is a run. */
error_t tl_parse_only_run(int key, char *text, struct argp_state *state);

int64_t tl_option_number(struct argp_state *state, const char *option, const char *text,
                         int64_t least, int64_t most);

/* Any whole number from 0. */
int64_t tl_option_count(struct argp_state *state, const char *option, const char *text);

/* The same from 1. */
int64_t tl_option_id(struct argp_state *state, const char *option, const char *text);

/* Whole seconds, as nanoseconds. */
int64_t tl_option_seconds(struct argp_state *state, const char *option, const char *text,
                          int64_t least);

/* The value of --limit, or INT64_MAX for --all, which has no text. */
int64_t tl_option_limit(struct argp_state *state, const char *text);

/* An expression whose syntax is sound. `before` is what the option has already, if anything. */
char *tl_option_condition(struct argp_state *state, const char *option, const char *before,
                          char *text);

/* The value of --last-rows, as tapline_run_options takes it. */
int tl_option_last_rows(struct argp_state *state, const char *text);

/* A time, in the forms that tl_local_time_parse reads. Never 0. */
int64_t tl_option_time(struct argp_state *state, const char *option, const char *text);

/* A file to write, where `-` is stdout. */
const char *tl_option_output(const char *text);

/* Cuts NAME=VALUE in two, leaving the name in `text`. Returns the value. */
char *tl_option_pair(struct argp_state *state, const char *option, char *text);

/* One of `count` words, in any case. Returns its index. NULL entries are gaps. */
int tl_option_choice(struct argp_state *state, const char *option, const char *text,
                     const char *const *words, size_t count);

/* The tl_level that --level names. */
int tl_option_level(struct argp_state *state, const char *text);

/* Adds the names of `A,B` to a list. One that holds a comma is quoted, as in CSV. */
void tl_option_names(struct argp_state *state, const char *option, const char *text,
                     tl_arena *arena, char ***names, size_t *count);

/* Whether a word that could be a package's name is meant as its file, or as a deployed one. */
bool tl_names_package_file(const char *word);

#endif
