/* credentials.h - the secrets that a text gives away: `--token x`, `PASSWORD=x`, `;Pwd=x`,
 * `"password": "x"`, `Bearer x`, `scheme://user:x@host`, and those of login.h and tokens.h.
 *
 * These are the rules for every text: command lines, parameters, messages and lines of output. */
#ifndef TL_SECRETS_CREDENTIALS_H
#define TL_SECRETS_CREDENTIALS_H

#include "agent/lib/secrets/login.h"
#include "agent/lib/secrets/secret_names.h"

/* Set `text`, and `is_shell` if it applies. Leave the rest zero. */
typedef struct {
    tl_span text;
    bool is_shell; /* a shell has yet to read it, so `$x` is no value, and `;` or `|` ends one */

    size_t done;       /* where the latest credential ended */
    bool ends_in_key;  /* a private key has begun, and has not ended */
    size_t read;       /* the next three are as they stand at this place */
    const char *quote; /* the one that is open, or NULL */
    const tl_login *login;
    signed char names_oracle; /* 1 or -1, once that has been looked for */
} tl_credential_scan;

/* The next credential, as it is written. It has no bytes if there are no more. */
tl_span tl_credential_next(tl_credential_scan *self);

static inline bool tl_has_credential(const char *text)
{
    return tl_credential_next(&(tl_credential_scan){tl_span_of(text)}).size;
}

/* Fills an empty buffer with a credential as its user will see it: with no quotes or braces, and no
 * escapes of a URL. */
void tl_credential_decode(tl_span credential, tl_buffer *out);

#endif
