/* translator.h - what the parts of the SSIS loader share.
 *
 * Translating never fails. A part that cannot be run is rejected, which adds a diagnostic to the
 * package, and the work goes on. So one message lists every problem, and the paths can still be
 * listed. A setting that no translator has read is rejected too, so that none is skipped unseen.
 * All memory is in the package's arena, and running out of it jumps back to the loader. */
#ifndef TL_RUNTIME_LOAD_DTSX_TRANSLATOR_H
#define TL_RUNTIME_LOAD_DTSX_TRANSLATOR_H

#include <setjmp.h>

#include "agent/runtime/load/dtsx/xml.h"
#include "agent/runtime/model/model.h"
#include "proto/base/hash_table.h"

#define TL_DEFAULT_LOCALE "1033" /* of a package that names none: English, United States */

/* The loading of a package and of those that it executes. */
typedef struct {
    tl_arena *arena;
    tl_project *project, *kept;
    tl_package **packages; /* for each file of the project, once it has been begun */
    tl_xml *managers;      /* the first of the project's connection managers */
    tl_xml *parameters;    /* the project's, or NULL */
    tl_diagnostic *diagnostics;
    size_t diagnostic_count, blocking_count;
    tl_buffer scratch;
    size_t depth; /* of the package that is being translated */
    jmp_buf out_of_memory;
} tl_dtsx_loading;

/* The translation of one package. */
typedef struct {
    tl_dtsx_loading *loading;
    tl_package *package;
    tl_xml *root;
    const char *package_path; /* of the executable that it has reached */
    bool disabled;            /* inside a disabled task, where nothing is rejected */
} tl_dtsx;

/* ---- Memory ---- */

void *tl_dtsx_array(tl_dtsx *self, size_t count, size_t size);
char *tl_dtsx_printf(tl_dtsx *self, const char *format, ...) TL_PRINTF(2);

/* Returns the array, or a larger copy of it, with room for one more. It must be from here. */
void *tl_dtsx_grow(tl_dtsx *self, void *items, size_t count, size_t size);

/* An index maps names to pointers. A name that it has already keeps its first item. */
tl_hash_table *tl_dtsx_index(tl_dtsx *self, bool ignore_case);
void tl_dtsx_index_add(tl_dtsx *self, tl_hash_table *index, const char *name, const void *item);
const void *tl_dtsx_index_find(const tl_hash_table *index, const char *name); /* or NULL */
/* An index of the elements in a collection of `owner`, by one of their attributes. */
tl_hash_table *tl_dtsx_index_by(tl_dtsx *self, const tl_xml *owner, const char *collection,
                                const char *key);
/* An empty buffer to build one text in, and then that text. */
tl_buffer *tl_dtsx_begin_text(tl_dtsx *self);
char *tl_dtsx_end_text(tl_dtsx *self);

/* ---- Diagnostics ---- */

/* A diagnostic names the task, component or connection manager that `at` is in. */
void tl_dtsx_reject(tl_dtsx *self, const tl_xml *at, const char *format, ...) TL_PRINTF(3);
void tl_dtsx_warn(tl_dtsx *self, const tl_xml *at, const char *text); /* does not stop a run */

/* `type` is that of a task which is not supported, or NULL for a script task. */
void tl_dtsx_want_script(tl_dtsx *self, const tl_xml *task, const char *type);

/* Rejects a setting's value. */
void tl_dtsx_reject_value(tl_dtsx *self, const tl_xml *setting);

/* Rejects each setting from `first` on that has not been read and is not off or empty. Settings
 * are attributes, elements or properties. Those listed as `harmless` pass. */
void tl_dtsx_reject_unread(tl_dtsx *self, const tl_xml *first, const char *harmless);

/* The same for the property expressions of `owner`. */
void tl_dtsx_reject_overrides(tl_dtsx *self, const tl_xml *owner, const char *harmless);

/* Adds to the paths that the package lists. */
void tl_dtsx_declare_path(tl_dtsx *self, tl_path_name name, tl_schema columns);

/* ---- Nodes ---- */

tl_node *tl_dtsx_text(tl_dtsx *self, const tl_xml *at, const char *text);
tl_node *tl_dtsx_flag(tl_dtsx *self, const tl_xml *at, bool value);
tl_node *tl_dtsx_expression(tl_dtsx *self, const tl_xml *at, const char *text);
tl_node *tl_dtsx_list(tl_dtsx *self, const tl_xml *at);
tl_node *tl_dtsx_map(tl_dtsx *self, const tl_xml *at);

/* To the runtime a column or a variable has 64 bits. Where its real width can matter, the loader
 * puts a cast in front of it. */
static inline bool tl_dtsx_counts_bits(const char *expression)
{
    return strchr(expression, '~') || strcasestr(expression, "HEX");
}

/* A setting's text; NULL for no setting or an empty one. */
tl_node *tl_dtsx_stored(tl_dtsx *self, const tl_xml *setting);

static inline tl_node *tl_dtsx_attribute(tl_dtsx *self, const tl_xml *owner, const char *name)
{
    return tl_dtsx_stored(self, tl_xml_attribute(owner, name));
}

/* The value of the variable that a setting names; NULL likewise. */
tl_node *tl_dtsx_variable(tl_dtsx *self, const tl_xml *setting);

/* The expression that `owner` has for a property, or else `stored`. */
tl_node *tl_dtsx_override(tl_dtsx *self, const tl_xml *owner, const char *property,
                          tl_node *stored);

/* Adds a copy of `item`, unless that is NULL. A list's items have no name. */
void tl_dtsx_add(tl_dtsx *self, tl_node *parent, const char *name, const tl_node *item);

/* Gives a task or a component a setting, unless `value` is NULL. The key must be among `keys`. */
void tl_element_set(tl_element *self, const tl_key *keys, const char *key, const tl_node *value);

static inline void tl_task_set(tl_task *self, const char *key, const tl_node *value)
{
    tl_element_set(&self->element, self->kind->keys, key, value);
}

/* Rejects each required key that has not been set, other than a list of tasks or components. */
void tl_dtsx_require(tl_dtsx *self, const tl_xml *at, const tl_element *element,
                     const tl_key *keys);

/* ---- Names ---- */

/* The variable that `owner` itself declares, by its name with or without a namespace; or NULL. */
tl_xml *tl_dtsx_own_variable(const tl_xml *owner, const char *name);

/* `list` has names with a space between each two. */
bool tl_dtsx_is_listed(const char *list, const char *name);

/* The word that tells a class apart, in any of its spellings: `Lookup` in `Microsoft.Lookup`,
 * `DTSTransform.Lookup.3` and `Microsoft.SqlServer.Dts.Lookup, Microsoft.Lookup, Version=11`. */
const char *tl_dtsx_class_word(tl_dtsx *self, const char *class_name);

#endif
