/* calls.h - the catalog's procedures, which the command line and `tsql` share.
 *
 * Each call finds the home, asks its collector, and returns once the change is committed. It
 * returns 0 or a negative errno, and a refusal changes nothing. */
#ifndef TL_APP_CATALOG_CALLS_H
#define TL_APP_CATALOG_CALLS_H

#include <stdbool.h>
#include <stdint.h>

#include "collector/answers/home/catalog.h"
#include "proto/base/error.h"

/* Why a call was refused. The values are SSIS's error numbers. */
typedef enum {
    TL_CAUSE_OTHER = 0, /* SSIS has no number for it, as for a collector that does not answer */
    TL_CAUSE_BAD_ARGUMENT = 27101,
    TL_CAUSE_NO_RUN = 27103,
    TL_CAUSE_STARTED_ALREADY = 27121,
    TL_CAUSE_NOT_RUNNING = 27124,
    TL_CAUSE_NO_PROCESS = 27125,
    TL_CAUSE_NULL_ARGUMENT = 27138,
    TL_CAUSE_NO_PACKAGE = 27146,
    TL_CAUSE_WRONG_TYPE = 27147,
    TL_CAUSE_VARIABLE_TYPE = 27148,
    TL_CAUSE_REDEPLOYED = 27150,
    TL_CAUSE_NO_PARAMETER = 27176,
    TL_CAUSE_VALUE_REQUIRED = 27184,
    TL_CAUSE_NULL_FOLDER = 27189,
    TL_CAUSE_FOLDER_EXISTS = 27190,
    TL_CAUSE_BAD_FOLDER_NAME = 27199,
    TL_CAUSE_NO_REFERENCE = 27208,
    TL_CAUSE_TAP_TOO_LATE = 27212,
    TL_CAUSE_TAPPED_ALREADY = 27213,
    TL_CAUSE_GUID_TAPPED_ALREADY = 27214,
    TL_CAUSE_NO_TAP = 27215,
    TL_CAUSE_NO_LOGGING_LEVEL = 27217,
    TL_CAUSE_VALUE_TOO_LATE = 27224,
} tl_cause;

/* Every failure fills in both. */
typedef struct {
    tl_cause cause;
    tl_error error;
} tl_refusal;

/* Unless a call says otherwise, it refuses a NULL text with the error that SSIS gives. */

int tl_catalog_create_folder(const char *name, int64_t *folder, tl_refusal *refusal);

/* Its kind says which of the names count, and none of those may be NULL. */
typedef struct {
    Tapline__Delete__Kind kind;
    tl_catalog_place place;
    const char *variable;
    int64_t reference;
} tl_catalog_object;

/* A folder must be empty. Any other object takes with it what is in it, and the references to it.
 */
int tl_catalog_delete(tl_catalog_object object, tl_refusal *refusal);

/* Makes or changes an environment, and makes its folder if that is missing. Refuses a secret. */
int tl_catalog_set_environment(tl_catalog_place place, Tapline__SetEnvironment order,
                               tl_error *error);

/* The next two are as strict as SSIS about what exists already. Only a description may be NULL. */
int tl_catalog_create_environment(tl_catalog_place place, const char *description, tl_error *error);

typedef struct {
    const char *name, *value;
    const char *type; /* of a new variable; NULL to change the value of one that exists */
    const char *description;
    bool sensitive;
} tl_catalog_variable;

int tl_catalog_set_variable(tl_catalog_place place, const tl_catalog_variable *variable,
                            tl_error *error);

/* These make and delete a project's reference to an environment. */
int tl_catalog_link(tl_catalog_place environment, tl_catalog_place project, bool absolute,
                    int64_t *reference, tl_refusal *refusal);
int tl_catalog_unlink(tl_catalog_place environment, tl_catalog_place project, tl_refusal *refusal);

/* `package` may have any ending, such as `.dtsx`, or none. `reference` is 0 for none. Required
 * parameters are looked for only at the start. */
int tl_catalog_create_run(const char *folder, const char *project, const char *package,
                          int64_t reference, int64_t *run, tl_refusal *refusal);

enum { TL_OF_PROJECT = 20, TL_OF_PACKAGE = 30, TL_OF_SYSTEM = 50 };

/* The value is text, as after --param: a Boolean is 1, 0, true or false. */
int tl_catalog_set_parameter(int64_t run, int64_t object_type, const char *name, const char *value,
                             tl_refusal *refusal);

/* Gives a parameter a value for all later runs, or with `referenced` the name of the variable that
 * supplies it. A NULL value takes that away. `place` has no package for the project's parameter. */
int tl_catalog_set_default(tl_catalog_place place, const char *name, const char *value,
                           bool referenced, tl_refusal *refusal);

typedef struct {
    const char *task; /* its package path, or its GUID */
    bool by_guid;
    const char *path;
    const char *file; /* a plain name, in the dumps folder */
    int64_t max_rows; /* negative for all */
} tl_data_tap;

/* Both are for a run that has yet to start. */
int tl_catalog_add_tap(int64_t run, const tl_data_tap *tap, int64_t *id, tl_refusal *refusal);
int tl_catalog_remove_tap(int64_t id, tl_refusal *refusal);

typedef enum { TL_WAIT_IF_SYNCHRONIZED, TL_WAIT, TL_DETACH } tl_waiting;

/* One that waits runs the package in this process, with its progress on stderr, and leaves SIGINT
 * and SIGTERM at their defaults. Returns 1 if that run failed or was canceled. */
int tl_catalog_start(int64_t run, tl_waiting waiting, tl_refusal *refusal);

/* Cancels a run that is created or running, and returns when it has ended. With `force`, one whose
 * process cannot be reached, or outlasts the wait, is recorded as canceled all the same. */
int tl_catalog_stop(int64_t run, bool force, tl_refusal *refusal);

/* Keeps a run, as the user named it, from being pruned, or lets it be pruned again. */
int tl_catalog_pin(const char *run, bool pinned, tl_error *error);

#endif
