#include "collector/web/site.h"

#include <regex.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

/* The path goes into a page and a header as it is, so it may hold nothing that needs escaping. */
#define URL_PATTERN                                                                                \
    "^(https?://([a-z0-9._-]+|\\[[0-9a-f:]+\\]))(:[0-9]{1,5})?((/[a-z0-9_~-][a-z0-9._~-]*)*)/?$"

enum { SCHEME_AND_HOST = 1, HOST, PORT, PATH, PARTS };

static void copy_part(char *out, size_t size, const char *url, regoff_t start, regoff_t end)
{
    snprintf(out, size, "%.*s", (int)(end - start), url + start);
}

int tl_site_parse(const char *url, tl_site *site, tl_error *error)
{
    regex_t pattern;
    regmatch_t parts[PARTS];
    if (regcomp(&pattern, URL_PATTERN, REG_EXTENDED | REG_ICASE) != 0)
        return tl_fail_memory(error);
    bool fits = strlen(url) < sizeof site->path && regexec(&pattern, url, PARTS, parts, 0) == 0;
    regfree(&pattern);
    if (!fits)
        return tl_fail(error, -EINVAL,
                       "'%s' is no address for the dashboard; write it as "
                       "https://HOST[:PORT]/PATH/, with only letters, digits, "
                       "dots, dashes and underscores in the path",
                       url);

    /* A browser leaves the scheme's usual port out of an origin. */
    const char *usual = strncasecmp(url, "https", strlen("https")) == 0 ? ":443" : ":80";
    char port[8];
    copy_part(port, sizeof port, url, parts[SCHEME_AND_HOST].rm_eo, parts[PATH].rm_so);
    copy_part(site->origin, sizeof site->origin, url, 0,
              strcmp(port, usual) == 0 ? parts[SCHEME_AND_HOST].rm_eo : parts[PATH].rm_so);
    copy_part(site->host, sizeof site->host, url, parts[HOST].rm_so, parts[HOST].rm_eo);
    copy_part(site->path, sizeof site->path, url, parts[PATH].rm_so, parts[PATH].rm_eo);
    return 0;
}

const char *tl_site_strip(const tl_site *self, const char *path)
{
    size_t size = strlen(self->path);
    bool under = strncmp(path, self->path, size) == 0 && (!path[size] || path[size] == '/');
    return under ? path + size : path;
}
