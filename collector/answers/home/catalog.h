/* catalog.h - finding what is in the catalog by its name, and reading what a launch needs from it.
 */
#ifndef TL_ANSWERS_HOME_CATALOG_H
#define TL_ANSWERS_HOME_CATALOG_H

#include "collector/store/store.h"
#include "proto/base/arena.h"
#include "proto/base/id.h"
#include "proto/tapline.pb-c.h"

/* Those at the end are NULL where the name is shorter. */
typedef struct {
    const char *folder;
    const char *member; /* a project or an environment */
    const char *package;
} tl_catalog_place;

/* Cuts FOLDER/MEMBER/PACKAGE in place. Returns how many parts it has; 0 if one is empty or there
 * are over three. */
int tl_catalog_place_cut(char *text, tl_catalog_place *place);

/* Each gives an id. A miss is -ENOENT, and names the nearest. */
int tl_deployed_folder(tl_store *store, tl_catalog_place place, int64_t *id, tl_error *error);
int tl_deployed_project(tl_store *store, tl_catalog_place place, int64_t *id, tl_error *error);
int tl_deployed_environment(tl_store *store, tl_catalog_place place, int64_t *id, tl_error *error);
int tl_deployed_variable(tl_store *store, int64_t environment, const char *name, int64_t *id,
                         tl_error *error);

/* Finds a file of a project's newest version, by its own name or its package's. */
int tl_deployed_package(tl_store *store, int64_t project, const char *name, int64_t *file,
                        tl_error *error);

/* Returns any .dtsx file of a project's newest version, or 0. */
int64_t tl_deployed_ssis_package(tl_store *store, int64_t project);

/* Whether there is a folder that the store would not tell from one of this name. */
bool tl_deployed_has_folder(tl_store *store, const char *name);

/* Whether any deployed package has a sensitive parameter that a variable of this name supplies. */
bool tl_deployed_is_sensitive(tl_store *store, const char *variable);
bool tl_deployed_variable_is_sensitive(tl_store *store, int64_t variable);

/* Returns the id of a project's reference to an environment, or 0. */
int64_t tl_deployed_reference(tl_store *store, int64_t project, int64_t environment);

/* Returns the environment that a reference names, or 0. Unless `file` is 0, the reference must
 * belong to the project of that file. */
int64_t tl_deployed_referenced(tl_store *store, int64_t reference, int64_t file);

/* Calls `visit` for one deployed file, or with `whole_version` for every file of its version, until
 * it fails. */
typedef int tl_deployed_visitor(void *context, const char *directory, const char *name,
                                tl_span data, tl_error *error);
int tl_deployed_visit(tl_store *store, int64_t file, bool whole_version, tl_deployed_visitor *visit,
                      void *context, tl_error *error);

/* ---- Parameters ---- */

/* The numbers are those of SetEnvironment.Variable.Origin. */
typedef enum { TL_FROM_TEXT, TL_FROM_VARIABLE, TL_FROM_FILE, TL_ORIGIN_COUNT } tl_origin;

/* A parameter as the user gave it. One that comes from a variable or a file is sensitive. */
typedef struct {
    const char *name;
    tl_origin origin;
    const char *text; /* the value, or the name of what has it */
} tl_given;

/* A created run records where a sensitive value is to be found as a detail. Its name is one of
 * these prefixes, followed by the name of the parameter. */
extern const char *const tl_origin_prefixes[TL_ORIGIN_COUNT];

/* Each adds tl_given items to `list`, with their texts in `arena`. The first gives what the catalog
 * supplies to a file's parameters, with an environment that may be 0. The second gives what a run
 * was created with. */
int tl_deployed_values(tl_store *store, int64_t file, int64_t environment, tl_arena *arena,
                       tl_buffer *list, tl_error *error);
int tl_created_values(tl_store *store, int64_t run, tl_arena *arena, tl_buffer *list,
                      tl_error *error);

/* ---- Runs that were created ---- */

typedef struct {
    tl_uuid uuid;
    const char *source, *folder, *mask;
    int last_rows;
    Tapline__Logging logging;
    int64_t deployed_file;
} tl_created_settings;

/* Returns -ENOENT for a run that has no package. The texts are in `arena`. */
int tl_created_settings_read(tl_store *store, int64_t run, tl_arena *arena,
                             tl_created_settings *settings, tl_error *error);

/* Whether the run's project has been deployed again since the run was created. */
bool tl_created_is_outdated(tl_store *store, int64_t run);

/* Whether the run has the system parameter SYNCHRONIZED. */
bool tl_created_is_synchronized(tl_store *store, int64_t run);

#endif
