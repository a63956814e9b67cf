/* properties.h - the store's settings, under SSIS's names where it has one.
 *
 * They are rows of `properties`, and migrations/1.sql gives their defaults. */
#ifndef TL_STORE_PROPERTIES_H
#define TL_STORE_PROPERTIES_H

#include "collector/store/store.h"

/* A setting as the store spells it. */
typedef struct {
    const char *name;
    char value[24];
} tl_property;

/* Checks a name and a value as a user typed them. Returns -ENOENT for an unknown name, and -EINVAL
 * for a value that it cannot take. */
int tl_property_parse(const char *name, const char *value, tl_property *property, tl_error *error);

/* For the collector. Others use tl_client_set_property. */
int tl_property_set(tl_store *store, const char *name, const char *value, tl_error *error);

/* TRUE is 1 and FALSE is 0. */
int64_t tl_property_number(tl_store *store, const char *name);

#endif
