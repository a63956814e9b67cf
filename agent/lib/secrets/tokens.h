/* tokens.h - the secrets that are known by their own shape: the tokens of well-known services, and
 * private keys. */
#ifndef TL_SECRETS_TOKENS_H
#define TL_SECRETS_TOKENS_H

#include "proto/base/buffer.h"

enum {
    TL_SHORTEST_TOKEN = 20,
    TL_KEY_PATIENCE = 8, /* enough for a key's headers, and for a few lines of another process */
};

/* The size of the token that `text` starts with, or 0. */
size_t tl_token_size(tl_span text);

/* Whether a word is unlike those of a sentence or a program: it is long, and mixes letters with
 * digits. */
bool tl_looks_random(tl_span word);

/* If `text` starts with the BEGIN line of a private key, the rest of the key, up to its END line or
 * the end of the text. Otherwise `data` is NULL. */
tl_span tl_private_key_body(tl_span text);

/* A private key whose lines come as separate messages. All zeros is none. */
typedef struct {
    uint8_t patience; /* how many more lines that are not the key's it takes to give up on it */
    bool after_full_line;
} tl_open_key;

/* The part of the next message that belongs to the key. It has no bytes if none does. */
tl_span tl_open_key_take(tl_open_key *self, tl_span line);

#endif
