/* package.h - loading a package, checking it and running it. docs/packages.md has the format. */
#ifndef TL_RUNTIME_PACKAGE_H
#define TL_RUNTIME_PACKAGE_H

#include "agent/runtime/load/project_reader.h"
#include "agent/runtime/model/model.h"

/* Refuses what is wrong whatever the parameters and the data are. Messages give file and line. */
int tl_package_load(const char *file, tl_span text, tl_package **package, tl_error *error);

/* The same for a package whose project is not the folder that `file` is in. */
int tl_package_load_from(tl_project *project, const char *file, tl_span text, tl_package **package,
                         tl_error *error);

/* Spells the argument's name as the package does, and marks it if its parameter is sensitive. */
int tl_package_identify(const tl_package *self, tl_argument *argument, tl_error *error);

/* Refuses a value that is not of its parameter's type. */
int tl_package_check_argument(const tl_package *self, const tl_argument *argument, tl_error *error);

/* Lists the paths of a package, even if it cannot run for want of a parameter or an input.
 * `arguments` may be NULL. The result lives in `arena`. */
int tl_package_list_paths(const tl_package *self, const tl_arguments *arguments, tl_arena *arena,
                          tl_package_paths *paths, tl_error *error);

/* Refuses all that can be seen to be wrong without moving a row, and lists the paths. It changes
 * no file, and reads nothing from a pipe. */
int tl_package_check(const tl_package *self, const tl_arguments *arguments, tl_arena *arena,
                     tl_package_paths *paths, tl_error *error);

/* Refuses what would be refused whatever its files, databases and script tasks turn out to be. */
int tl_package_check_anywhere(const tl_package *self, const tl_arguments *arguments,
                              tl_error *error);

/* Runs the tasks, and leaves the run for the caller to end. A failure's cause is an error event. */
tapline_outcome tl_package_run(const tl_package *self, const tl_arguments *arguments,
                               const tl_execution *execution);

#endif
