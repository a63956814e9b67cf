/* syntax.h - what a command takes, gathered from its argp and all of that one's children. */
#ifndef TL_CLI_SYNTAX_H
#define TL_CLI_SYNTAX_H

#include <argp.h>

enum { TL_MOST_OPTIONS = 128 };

typedef struct {
    const char *forms; /* the arguments, a line for each way to give them: "RUN\nPACKAGE" */
    const struct argp_option *options[TL_MOST_OPTIONS];
    const char *headings[TL_MOST_OPTIONS]; /* that each is under, or NULL */
    size_t count;
} tl_syntax;

/* Leaves out hidden options. */
tl_syntax tl_syntax_of(const struct argp *argp);

/* An option's short form, or 0. */
int tl_syntax_letter(const struct argp_option *option);

#endif
