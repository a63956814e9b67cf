/* check.h - looking for damage in the store. */
#ifndef TL_ANSWERS_HOME_CHECK_H
#define TL_ANSWERS_HOME_CHECK_H

#include "collector/rows/table.h"

enum {
    TL_DAMAGE_KIND, /* file, reference, count, block or index */
    TL_DAMAGE_RUN,
    TL_DAMAGE_TEXT,
    TL_DAMAGE_REMEDY,
    TL_DAMAGE_FIELDS
};
extern const tl_schema tl_damage_schema;

/* Reads the whole store as it is at one moment, and adds what is wrong to a table: at most 100
 * findings of each kind. Damage is no failure. */
int tl_check_store(tl_store *store, tl_table *damage, tl_error *error);

/* Adds the finding that SQLite cannot read the file. */
void tl_check_add_unreadable(tl_table *damage, const char *reason);

#endif
