/* project_reader.h - opening a project from a folder or from an .ispac. */
#ifndef TL_RUNTIME_LOAD_PROJECT_READER_H
#define TL_RUNTIME_LOAD_PROJECT_READER_H

#include "agent/runtime/model/project.h"

/* Reads an .ispac, or lists a folder. */
int tl_project_open(tl_project *self, const char *source, tl_error *error);

/* Where `.ispac` ends in `a.ispac` or `a.ispac/Package.dtsx`; NULL for any other name. */
const char *tl_project_archive_end(const char *name);

/* Opens the archive of such a name, and finds the package. An archive of one needs no name. */
int tl_project_open_at(tl_project *self, const char *name, tl_project_file **package,
                       tl_error *error);

#endif
