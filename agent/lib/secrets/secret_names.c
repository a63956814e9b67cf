#include "agent/lib/secrets/secret_names.h"

#include <strings.h>

#include "proto/base/names.h"

/* What comes before one of these does not matter: think of PGPASSWORD. A space stands for any
 * separator, or none. */
static const char *const sensitive_words[] = {
    "password",       "passwords", "passwd",      "pass phrase",     "secret",
    "secrets",        "token",     "api key",     "access key",      "private key",
    "secret key",     "db pass",   "account key", "encryption key",  "signing key",
    "ssh pass",       "db pwd",    "license key", "vault secret id", "subscription key",
    "clickhouse key",
};

/* After a sensitive word, each of these makes the name that of a fact about the secret. The list is
 * of these, and not of what may follow a real secret, so that an unknown word errs towards hiding.
 */
static const char facts[] =
    "file filename path dir directory folder url uri endpoint host port stdin env var variable "
    "name names id ids arn ref type kind format prefix header field column table label version "
    "source provider backend store manager namespace region scope scopes issuer audience owner "
    "method mode algorithm policy command cmd prompt "
    "count counts total length len size limit max min index position offset range usage cost price "
    "rate "
    "amount balance budget symbol address strength score attempts retries failures errors "
    "at on date time timestamp ts ttl timeout lifetime age duration interval expiry expires "
    "expiration expired ms sec secs seconds minutes hours days "
    "changed created updated modified issued used rotated revoked "
    "enabled disabled required valid status state flag set authentication";

/* The same, as the first word of a name. */
static const char leading_facts[] = "no is has use ask need needs require requires skip num";

/* `pass` and `pwd` are sensitive only as the last of several words, and not after one of these. */
static const char other_passes[] =
    "first second third last next this current previous prev old single multi one two per each by "
    "loop forward backward high low band qc qa test tests check is did boarding season day bus";

static bool is_letter(char c)
{
    return tl_is_lower((char)(c | ' '));
}

/* Words are parted by anything but a letter, and by a capital that follows a small letter. */
static bool continues_word(tl_span name, size_t at)
{
    return at < name.size && (tl_is_lower(name.data[at]) ||
                              (tl_is_upper(name.data[at]) && tl_is_upper(name.data[at - 1])));
}

/* Takes the next word off the front. It has no bytes if there is none. */
static tl_span take_word(tl_span *rest)
{
    while (rest->size && !is_letter(*rest->data))
        *rest = tl_span_after(*rest, 1);
    size_t size = rest->size > 0;
    while (continues_word(*rest, size))
        size++;
    tl_span word = tl_span_first(*rest, size);
    *rest = tl_span_after(*rest, size);
    return word;
}

/* How many bytes at the start of `name` spell `word`, if a word of the name ends there; or 0. */
static size_t spelling_size(tl_span name, const char *word)
{
    size_t at = 0;
    for (; *word; word++) {
        if (*word == ' ')
            while (at < name.size && name.data[at] && strchr("_-. ", name.data[at]))
                at++;
        else if (at == name.size || (name.data[at++] | ' ') != *word)
            return 0;
    }
    return continues_word(name, at) ? 0 : at;
}

static bool names_fact(tl_span rest)
{
    for (tl_span word; (word = take_word(&rest)).size;)
        if (tl_word_is_among(word, facts, strncasecmp))
            return true;
    return false;
}

static bool has_sensitive_word(tl_span name)
{
    for (; name.size; name = tl_span_after(name, 1))
        for (size_t i = 0; i < TL_COUNT(sensitive_words); i++) {
            size_t size = (*name.data | ' ') == *sensitive_words[i]
                              ? spelling_size(name, sensitive_words[i])
                              : 0;
            if (size && !names_fact(tl_span_after(name, size)))
                return true;
        }
    return false;
}

static bool ends_in_short_word(tl_span name)
{
    tl_span before = {0}, last = {0};
    for (tl_span word; (word = take_word(&name)).size; last = word)
        before = last;
    return before.size && tl_word_is_among(last, "pass pwd", strncasecmp) &&
           !tl_word_is_among(before, other_passes, strncasecmp);
}

#define STEM(a, b, c) ((a) << 16 | (b) << 8 | (c))

/* Every `name=` in a job's output is asked about, so most names must be turned away quickly. Each
 * sensitive word has one of these stems. */
static bool has_stem(tl_span name)
{
    uint32_t latest = 0;
    for (size_t i = 0; i < name.size; i++) {
        latest = (latest << 8 | (uint8_t)name.data[i] | ' ') & 0xffffff;
        if (latest == STEM('p', 'a', 's') || latest == STEM('p', 'w', 'd') ||
            latest == STEM('e', 'c', 'r') || latest == STEM('t', 'o', 'k') ||
            latest == STEM('k', 'e', 'y'))
            return true;
    }
    return false;
}

bool tl_name_is_sensitive(tl_span name)
{
    if (!has_stem(name) || !(has_sensitive_word(name) || ends_in_short_word(name)))
        return false;
    return !tl_word_is_among(take_word(&name), leading_facts, strncasecmp);
}
