/* site.h - the address at which people reach the server, when a reverse proxy stands in front. */
#ifndef TL_WEB_SITE_H
#define TL_WEB_SITE_H

#include "proto/base/error.h"

/* All zeros is no proxy. */
typedef struct {
    char origin[288]; /* as a browser sends it: "https://example.org:8443" */
    char host[256];   /* "example.org" */
    char path[256];   /* "/tapline", or empty for the root */
} tl_site;

int tl_site_parse(const char *url, tl_site *site, tl_error *error);

/* What follows the site's path in a request's. A proxy may have taken that off, or left it on. */
const char *tl_site_strip(const tl_site *self, const char *path);

#endif
