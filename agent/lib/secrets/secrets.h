/* secrets.h - the values that must never reach the spool, and finding them in text. */
#ifndef TL_SECRETS_H
#define TL_SECRETS_H

#include "agent/lib/secrets/credentials.h"
#include "agent/lib/secrets/prefilter.h"
#include "agent/lib/secrets/tokens.h"
#include "proto/base/arena.h"
#include "proto/base/buffer.h"
#include "proto/wire/wire.h"

/* A variable with this prefix hands a secret to a child process. */
#define TL_SECRET_VARIABLE "TAPLINE_SECRET_"

/* "<inode>:<path>" of a pipe to the `tapline exec` that records this process's output, and so must
 * know its secrets. Each is sent as one of these letters, the value and a NUL. */
#define TL_WRAPPER_VARIABLE "TAPLINE_WRAPPER"
#define TL_SECRET_NOTE      'S'
#define TL_GUESS_NOTE       'G'

enum {
    TL_SHORTEST_GUESS = 8,
    TL_BLOOM_BITS = 15,
    /* Children get them in their environment, and could not start if that were too large. */
    TL_SECRET_SIZE_MAX = 64 << 10,
    TL_SECRETS_SIZE_MAX = 512 << 10,
};

typedef enum {
    TL_SECRET_IMPLIED, /* by the environment or by a longer secret, so children know it too */
    TL_SECRET_GUESSED,
    TL_SECRET_DECLARED,
} tl_secret_origin;

typedef struct tl_secret {
    struct tl_secret *next;
    tl_span value;
    tl_span anchor; /* its longest run of letters and digits, which no escaping changes */
    tl_secret_origin origin;
} tl_secret;

/* All zeros is none. */
typedef struct {
    tl_secret *first;
    struct tl_secret_name *names;
    size_t guesses, size; /* of those that are not implied */
    bool any_like_number; /* or like a date or time */
    bool any_like_guid;
    tl_prefilter prefilter;
    tl_open_key open_keys[2]; /* on stderr, and in the other messages */
    tl_arena arena;

    /* A bit for each four bytes of the anchors, so that a text costs the same however many secrets
     * there are. It need be tried only at every `bloom_step` bytes. Short anchors are left out. */
    size_t bloom_step;
    bool any_short_anchor;
    uint8_t bloom[(1 << TL_BLOOM_BITS) / 8];
} tl_secrets;

/* Adds what the user declared; either may be NULL. These return 0, -ENOMEM or -E2BIG. */
int tl_secrets_declare(tl_secrets *self, const char *name, const char *value);

/* Adds a value that only its name gave away. One under 8 bytes is left out: it would be found all
 * over, and so be easy to work out. */
int tl_secrets_guess(tl_secrets *self, const char *value);

/* Guesses the credentials in a text, and adds to `out`, unless that is NULL, the text without them.
 */
int tl_secrets_guess_within(tl_secrets *self, const char *text, tl_buffer *out);

/* The slow half of tl_secrets_find_in_message. */
bool tl_secrets_scan_message(tl_secrets *self, tl_span text, tl_open_key *key, tl_buffer *out);

/* Whether a message has credentials, or a line of a private key that an earlier one began. If so,
 * `out` is filled with the message without them. */
static inline bool tl_secrets_find_in_message(tl_secrets *self, tl_span text, bool on_stderr,
                                              tl_buffer *out)
{
    tl_open_key *key = &self->open_keys[on_stderr];
    return (key->patience || tl_prefilter_matches(&self->prefilter, text)) &&
           tl_secrets_scan_message(self, text, key, out);
}

int tl_secrets_read_environment(tl_secrets *self);

/* Whether a name was declared, or suggests a secret. */
bool tl_secrets_cover_name(const tl_secrets *self, const char *name);

/* False if there is certainly no secret in the text. */
bool tl_secrets_may_be_in(const tl_secrets *self, tl_span text);

/* Adds the text with *** for each secret, plain or escaped as in a URL, JSON, CSV or a shell. */
void tl_secrets_hide(const tl_secrets *self, tl_span text, tl_buffer *out);

/* The same for the first `size` bytes. A secret that begins in them is hidden wherever it ends. */
void tl_secrets_hide_start(const tl_secrets *self, tl_span text, size_t size, tl_buffer *out);

/* tl_secrets_hide as a string in `arena`. NULL gives NULL, and so does a lack of memory. */
char *tl_secrets_hide_text(const tl_secrets *self, const char *text, tl_arena *arena);

static inline bool tl_secrets_would_guess(const char *name, const char *value)
{
    return strlen(value) >= TL_SHORTEST_GUESS && tl_name_suggests_secret(name);
}

/* For a text that has to be stored as it is, or not at all. */
bool tl_secrets_of_environment_are_in(const char *text);

void tl_secrets_free(tl_secrets *self);

#endif
