/* script.h - finds the pipelines in a line of bash, and the text of their stages.
 *
 * What bash runs is always the line as it was typed. This only gives names to what bash reports, so
 * a line that it misreads loses nothing but those. */
#ifndef TL_EXEC_SCRIPT_H
#define TL_EXEC_SCRIPT_H

#include "proto/base/arena.h"
#include "proto/base/buffer.h"

typedef struct tl_stage {
    struct tl_stage *next;
    tl_span text;
    bool compound; /* a loop, a group or the like, and not a simple command */
} tl_stage;

/* A command that stands alone is a pipeline of one stage. */
typedef struct tl_pipeline {
    struct tl_pipeline *next;
    tl_stage *stages;
    size_t count;
    bool is_step; /* not a condition, nor in the background: its failure would be the job's */
    tl_span then_in_subshell; /* the first command of a subshell that comes next, if any */
} tl_pipeline;

/* Lists them in the order that they end in the line, those inside compound commands too. */
tl_pipeline *tl_script_read(const char *line, tl_arena *arena);

/* Whether the word that begins at `text` is among `words`, which have spaces between them. */
bool tl_script_word_is(const char *text, const char *words);

/* The end of the word that begins at `text`, which is `text` if none does. */
const char *tl_script_word_end(const char *text);

/* A word without its quotes and backslashes. Nothing is expanded. */
char *tl_script_unquote(tl_span word, tl_arena *arena);

#endif
