/* archive.h - reading an .ispac, which is a ZIP file. Nothing of it is ever written to disk. */
#ifndef TL_RUNTIME_LOAD_DTSX_ARCHIVE_H
#define TL_RUNTIME_LOAD_DTSX_ARCHIVE_H

#include "agent/runtime/load/project.h"

/* Adds the packages, connection managers and parameters to an empty project, and names it. */
int tl_archive_read(const char *file, tl_project *project, tl_error *error);

#endif
