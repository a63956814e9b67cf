/* secret_names.h - which names stand for a secret. One rule serves environment variables,
 * parameters, options, keys and columns. */
#ifndef TL_SECRETS_SECRET_NAMES_H
#define TL_SECRETS_SECRET_NAMES_H

#include "proto/base/buffer.h"
#include "proto/value/digits.h"

#define TL_NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-."

/* Not <ctype.h>, whose answers follow the job's locale. */
static inline bool tl_is_lower(char c)
{
    return (uint8_t)(c - 'a') < 26;
}

static inline bool tl_is_upper(char c)
{
    return (uint8_t)(c - 'A') < 26;
}

static inline bool tl_is_alphanumeric(char c)
{
    return tl_is_lower((char)(c | ' ')) || tl_is_digit(c);
}

static inline bool tl_is_name_letter(char c)
{
    return tl_is_alphanumeric(c) || c == '_' || c == '-' || c == '.';
}

/* Whether a name has a word such as password, secret or token, and does not merely describe that
 * secret, as `token_count`, `--password-file` and `has_password` do. */
bool tl_name_is_sensitive(tl_span name);

static inline bool tl_name_suggests_secret(const char *name)
{
    return tl_name_is_sensitive(tl_span_of(name));
}

#endif
