/* script_writer.h - a launch as the T-SQL script that Management Studio would write for it. */
#ifndef TL_APP_CATALOG_SCRIPT_WRITER_H
#define TL_APP_CATALOG_SCRIPT_WRITER_H

#include "collector/app/launch.h"

/* Checks a launch that is as the user typed it, and prints the script on stdout. */
int tl_script_write(tl_launch *launch, tl_error *error);

#endif
