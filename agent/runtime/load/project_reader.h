/* project_reader.h - reading an .ispac, which is a ZIP file. Nothing of it is ever written to disk.
 */
#ifndef TL_RUNTIME_LOAD_PROJECT_READER_H
#define TL_RUNTIME_LOAD_PROJECT_READER_H

#include "agent/runtime/model/project.h"

/* Adds the packages, connection managers and parameters to an empty project, and names it. */
int tl_archive_read(const char *file, tl_project *project, tl_error *error);

#endif
