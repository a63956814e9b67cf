/* catalog.h - finding what is in the catalog by its name, and launching a package from there. */
#ifndef TL_ANSWERS_HOME_CATALOG_H
#define TL_ANSWERS_HOME_CATALOG_H

#include "collector/app/launch.h"
#include "collector/store/store.h"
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

/* Whether PACKAGE has three parts, and is no file. */
bool tl_deployed_is_meant(const char *word);

/* Gives a launch the newest version of a package, and the server's logging level if it has none. */
int tl_deployed_find(tl_launch *launch, tl_store *store, tl_catalog_place place, tl_error *error);

/* Gives it the file and the text of its `deployed_file`. */
int tl_deployed_read(tl_launch *launch, tl_store *store, tl_error *error);

/* Adds the parameters that its `reference` supplies and that it has not been given. */
int tl_deployed_supply(tl_launch *launch, tl_store *store, tl_error *error);

/* All of that, for a launch whose `file` and `environment` are as the user typed them. */
int tl_deployed_resolve(tl_launch *launch, tl_error *error);

/* RuntimeLineage, which is the last of SSIS's levels, is taken as Basic. */
enum { TL_SSIS_LOGGING_MAX = 4 };
tapline_logging tl_logging_of_ssis(int64_t level);

/* Who is asking. It is valid until the next call. */
char *tl_user_name(void);

Tapline__CreateFolder tl_folder_order(const char *name);

#endif
