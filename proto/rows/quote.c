#include "proto/rows/quote.h"

#include "proto/base/escape.h"

enum {
    SHOWN_MAX = 100,
    CENSORED_MAX = 1 << 20, /* room for any secret that begins in what is shown */
};

static tl_censor *current_censor;
static void *censor_context;

void tl_quote_set_censor(tl_censor *censor, void *context)
{
    current_censor = censor;
    censor_context = context;
}

void tl_quote(tl_schema columns, tl_span value, tl_error *error)
{
    tl_buffer allowed = {0}, shown = {0};
    if (current_censor) {
        current_censor(censor_context, columns, tl_span_first(value, CENSORED_MAX), &allowed);
        value = tl_buffer_span(&allowed);
    }
    tl_span start = tl_utf8_first(value, SHOWN_MAX);
    tl_escape(start, TL_ESCAPE_ONE_LINE, &shown);
    tl_error_append(error, "'%s%s'", tl_buffer_text(&shown), start.size < value.size ? "..." : "");
    tl_buffer_free(&allowed);
    tl_buffer_free(&shown);
}
