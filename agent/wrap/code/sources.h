/* sources.h - finds the files that make up a job's code, without running or tracing it.
 *
 * The code is the script, each file of code that it or the command line names, each that those name
 * in turn, and all of a dbt project or of a folder called `sql`. A name is looked for in every
 * folder that the job is known to use, and a variable in a name stands for any text. A file is code
 * by its extension or its `#!` line, so data and logs never are. */
#ifndef TL_CODE_SOURCES_H
#define TL_CODE_SOURCES_H

#include "proto/base/hash_table.h"

#define TL_CODE_EXTENSIONS                                                                         \
    "sql|SQL|psql|hql|ddl|py|sh|bash|zsh|ksh|R|r|pl|pm|rb|js|ts|php|lua|jl|awk|sed|jq|ps1|dtsx|"   \
    "yml|yaml|toml|ini|cfg|conf|j2"

typedef struct {
    const char *path; /* with no link in it */
    const char *name; /* from the script's folder or the working folder, if it is in one */
    uint64_t hash;
    int64_t modified;
} tl_source;

/* All zeros is an empty one. The keys of the tables are paths, and for `words` what the code says.
 */
typedef struct {
    tl_hash_table files;   /* of tl_source; the script is first */
    tl_hash_table folders; /* of tl_source_folder; the working folder is first */
    tl_hash_table words;
    const tl_hash_table
        *earlier; /* may be set first, to the files of a search that outlasts this */
    bool has_script;
    bool mentions_dbt;
    bool incomplete;                  /* the search reached one of its limits */
    tl_buffer dbt_targets;            /* what is given as dbt's target path; each ends with a NUL */
    size_t lookups, guesses, entries; /* how much work has been done */
    size_t bytes;
    tl_arena arena;
} tl_sources;

typedef struct {
    const char *path;
    int steps;    /* how many names led to it from a folder that is surely the job's */
    size_t tried; /* how many of the words have been looked for in it */
} tl_source_folder;

/* `command` ends with NULL. */
void tl_sources_find(tl_sources *self, char *const *command);
void tl_sources_free(tl_sources *self);

static inline const tl_source *tl_sources_file(const tl_sources *self, size_t index)
{
    return (const tl_source *)self->files.values.data + index;
}

static inline tl_source_folder *tl_sources_folder(const tl_sources *self, size_t index)
{
    return (tl_source_folder *)self->folders.values.data + index;
}

/* The nearest folder that has a file called `name`, from `folder` upwards; or NULL. */
const char *tl_folder_holding(const char *folder, const char *name, tl_arena *arena);

#endif
