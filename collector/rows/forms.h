/* forms.h - what the store knows of how a schema's rows were written. */
#ifndef TL_ROWS_FORMS_H
#define TL_ROWS_FORMS_H

#include "collector/store/store.h"
#include "proto/form/form.h"

/* The form lives in `arena`. It is NULL if there is none, and must be checked with tl_form_fits. */
tl_form *tl_stored_form(tl_store *store, int64_t schema, tl_arena *arena);

/* Adds the lines above the header, and returns whether they were kept. */
bool tl_stored_title(tl_store *store, int64_t schema, tl_buffer *out);

/* The last schema with a form on the same opening of the path, which says how the input ended. */
int64_t tl_last_schema_beside(tl_store *store, int64_t schema);

#endif
