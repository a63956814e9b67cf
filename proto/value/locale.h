/* locale.h - numbers and dates as people write them, spelled again as Tapline reads them. */
#ifndef TL_VALUE_LOCALE_H
#define TL_VALUE_LOCALE_H

#include "proto/base/buffer.h"

enum { TL_MONTH_FORMS = 4, TL_MONTH_NAME_MAX = 48 };

/* All zeros is no locale: it reads only what means the same everywhere, and English months. */
typedef struct {
    char decimal;  /* '.' or ',' */
    char order[4]; /* "dmy", "mdy" or "ymd" */
    char months[TL_MONTH_FORMS * 12][TL_MONTH_NAME_MAX];
} tl_locale;

/* By a name such as `de-DE`, or by a Windows number. */
int tl_locale_load(tl_locale *self, const char *name, tl_error *error);

/* Each adds the plain spelling of text that is not blank. Returns NULL, or why it cannot. Text that
 * they pass may still be no number or date, as 2024-02-31 is not. */
const char *tl_locale_respell_number(const tl_locale *self, tl_span text, tl_buffer *out);
const char *tl_locale_respell_moment(const tl_locale *self, tl_span text, tl_buffer *out);

#endif
