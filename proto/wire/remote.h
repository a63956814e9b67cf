/* remote.h - the keys by which hosts know each other, and where a home sends its spool. */
#ifndef TL_WIRE_REMOTE_H
#define TL_WIRE_REMOTE_H

#include <stdint.h>

#include "proto/wire/home.h"

/* A CURVE key. It is written as 64 hexadecimal digits, which need no quoting anywhere. */
typedef struct {
    uint8_t bytes[32];
} tl_curve_key;

typedef struct {
    char text[65];
} tl_curve_text;

bool tl_curve_key_parse(const char *text, size_t size, tl_curve_key *key);
tl_curve_text tl_curve_key_text(const tl_curve_key *key);

typedef struct {
    tl_curve_key public_key;
    tl_curve_key private_key;
} tl_key_pair;

/* From TAPLINE_PRIVATE_KEY, else the file that TAPLINE_KEY_FILE names, else the home's `key`. */
int tl_key_pair_load(const tl_home *home, tl_key_pair *pair, tl_error *error);

/* Reads the private key in this file, first making one there if there is none. */
int tl_key_pair_keep(const char *path, tl_key_pair *pair, bool *made, tl_error *error);

typedef struct {
    char text[320];
} tl_address;

/* Takes `tcp://HOST:PORT` or `HOST:PORT`, and gives the first. */
int tl_address_parse(const char *text, tl_address *address, tl_error *error);

typedef struct {
    tl_address address;
    tl_curve_key collector;
    uint64_t shipper; /* random: it tells this home from others that have the same key */
} tl_destination;

/* Returns -ENOENT, with no message, for a home that keeps its own store. */
int tl_destination_read(const tl_home *home, tl_destination *destination, tl_error *error);

/* Returns -EREMOTE, and says where to ask, if the home has a destination. */
int tl_home_check_local(const tl_home *home, tl_error *error);

/* Sets `shipper` and records it. Refuses a home that has a store or another destination, since a
 * stream's records must all go to one place. */
int tl_destination_record(const tl_home *home, tl_destination *destination, tl_error *error);

#endif
