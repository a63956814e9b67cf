/* quoting.h - putting recorded text into a message that leaves the machine. */
#ifndef TL_APP_NOTIFY_QUOTING_H
#define TL_APP_NOTIFY_QUOTING_H

#include "proto/base/buffer.h"

/* Adds the start of a cause, with `…` for what may come from a row. In a finding, that is what
 * stands in quotes. A job's own error may also have lists, records, addresses and long numbers. */
void tl_quote_without_values(const char *cause, bool from_job, tl_buffer *out);

/* Adds a span of code, in which neither Slack nor Mattermost finds a mention, a link or markup. */
void tl_quote_for_chat(const char *text, tl_buffer *out);

#endif
