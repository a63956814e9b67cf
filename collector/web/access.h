/* access.h - decides who may use the server: by the token, by a single-use ticket that stands in
 * for the token, by the site that asks, or by the user at the other end. */
#ifndef TL_WEB_ACCESS_H
#define TL_WEB_ACCESS_H

#include <pthread.h>

#include "collector/web/site.h"
#include "proto/base/buffer.h"
#include "proto/wire/home.h"

typedef struct {
    char text[33]; /* 128 random bits in hexadecimal */
} tl_access_token;

enum { TL_TICKETS_MAX = 64 };

typedef enum { TL_TO_DOWNLOAD, TL_TO_ENTER } tl_ticket_use;

typedef struct {
    tl_access_token token, read_only_token;

    pthread_mutex_t lock; /* of the rest */
    struct {
        tl_access_token token;
        tl_ticket_use use;
        int64_t expiry;
    } tickets[TL_TICKETS_MAX];
    size_t issued;
} tl_access;

void tl_access_open(tl_access *self);

/* Takes the tokens that the home keeps, or has it keep these if it has none. */
int tl_access_keep_tokens(tl_access *self, const tl_home *home, tl_error *error);

/* In all of these, what the client did not send is NULL. */
bool tl_access_bears(const char *authorization, const char *token);

tl_access_token tl_access_issue_ticket(tl_access *self, tl_ticket_use use);
bool tl_access_spend_ticket(tl_access *self, tl_ticket_use use, const char *ticket);

/* Refuses, with -EPERM, a name that another site has pointed at loopback, and that site's pages. */
int tl_access_check_site(const char *host, const char *origin, tl_error *error);

/* The same, but it also accepts the host and the pages of a reverse proxy. */
int tl_access_check_site_behind(const tl_site *site, const char *host, const char *origin,
                                tl_error *error);

/* Whether the kernel says that the client is a process of this user, on this machine. Any local
 * user can reach the loopback. */
struct MHD_Connection;
bool tl_access_is_this_user(struct MHD_Connection *connection);

#endif
