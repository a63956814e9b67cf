/* pages.h - the files that make/dashboards.mk builds, which are part of the program. */
#ifndef TL_WEB_PAGES_H
#define TL_WEB_PAGES_H

#include "proto/base/buffer.h"

typedef struct {
    const char *type;
    tl_span bytes;
} tl_page_file;

/* The script, the style sheet, or else the one page, which finds its view from the address. */
tl_page_file tl_page_file_at(const char *address);

#endif
