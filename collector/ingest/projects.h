/* projects.h - the requests that change folders, projects and environments.
 *
 * Each runs inside the writer's transaction, gives the id of what it made, and gives the same id
 * if it is repeated. A refusal changes nothing. */
#ifndef TL_INGEST_PROJECTS_H
#define TL_INGEST_PROJECTS_H

#include "collector/store/store.h"
#include "proto/wire/wire.h"

enum { TL_PROJECT_FILES_MAX = 2000 };

/* Refuses what cannot be the name of a folder, project or environment. `what` says which. */
int tl_projects_check_name(const char *name, const char *what, tl_error *error);

int tl_projects_add_folder(tl_store *store, const Tapline__CreateFolder *order, int64_t *id,
                           tl_error *error);

/* Also removes the project's oldest versions, beyond MAX_PROJECT_VERSIONS. */
int tl_projects_deploy(tl_store *store, const Tapline__Deploy *order, int64_t *id, tl_error *error);

int tl_projects_set_environment(tl_store *store, const Tapline__SetEnvironment *order, int64_t *id,
                                tl_error *error);
int tl_projects_add_reference(tl_store *store, const Tapline__AddReference *order, int64_t *id,
                              tl_error *error);
int tl_projects_set_default(tl_store *store, const Tapline__SetDefault *order, tl_error *error);

/* What is gone already is no failure. */
int tl_projects_delete(tl_store *store, const Tapline__Delete *order, tl_error *error);

#endif
