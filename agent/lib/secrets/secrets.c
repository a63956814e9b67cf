#include "agent/lib/secrets/secrets.h"

#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>
#include <utf8proc.h>

#include "agent/lib/secrets/wrapper.h"
#include "proto/base/names.h"
#include "proto/base/simd.h"

enum {
    LONG_TEXT = 1024,
    PIECE = sizeof(uint32_t), /* what the Bloom filter looks at */
    SHORTEST_ANCHOR = 6,
    LONGEST_ANCHOR = 20,    /* bytes of one anchor */
    VARIABLE_OVERHEAD = 48, /* its name, and its place in the environment */
    GUESSES_MAX = 200,
};

struct tl_secret_name {
    struct tl_secret_name *next;
    const char *text;
};

static tl_span longest_plain_run(tl_span value)
{
    tl_span longest = {value.data, 0};
    for (size_t i = 0, run = 0; i < value.size; i++) {
        run = tl_is_alphanumeric(value.data[i]) ? run + 1 : 0;
        if (run > longest.size)
            longest = (tl_span){value.data + i + 1 - run, run};
    }
    return longest;
}

static uint32_t bloom_place(const char *piece)
{
    uint32_t bytes;
    memcpy(&bytes, piece, PIECE);
    return bytes * UINT32_C(2654435761) >> (32 - TL_BLOOM_BITS);
}

static void add_to_bloom(tl_secrets *self, tl_span anchor)
{
    if (anchor.size < SHORTEST_ANCHOR) {
        self->any_short_anchor = true;
        return;
    }
    size_t pieces = MIN(anchor.size, (size_t)LONGEST_ANCHOR) - PIECE + 1;
    self->bloom_step = MIN(self->bloom_step ?: pieces, pieces);
    for (size_t i = 0; i < self->bloom_step; i++) {
        uint32_t place = bloom_place(anchor.data + i);
        self->bloom[place / 8] |= 1 << place % 8;
    }
}

static void count(tl_secrets *self, const tl_secret *secret, int sign)
{
    if (secret->origin != TL_SECRET_IMPLIED)
        self->size += sign * (secret->value.size + VARIABLE_OVERHEAD);
    if (secret->origin == TL_SECRET_GUESSED)
        self->guesses += sign;
}

/* A job may get a new token for each page that it fetches. Its lasting secrets are among the first
 * that it had, and those that it may still mention among the latest. */
static void forget_middle_guess(tl_secrets *self)
{
    size_t newer = 0;
    for (tl_secret **link = &self->first, *each; (each = *link); link = &each->next) {
        if (each->origin != TL_SECRET_GUESSED || newer++ < GUESSES_MAX / 2)
            continue;
        *link = each->next;
        count(self, each, -1);
        free(each);
        return;
    }
}

/* Returns 1 if the secret is new, or was only a guess until now. */
static int add_one(tl_secrets *self, tl_span value, tl_secret_origin origin)
{
    for (tl_secret *known = self->first; known; known = known->next) {
        if (!tl_span_equal(known->value, value))
            continue;
        if (known->origin != TL_SECRET_GUESSED || origin != TL_SECRET_DECLARED)
            return 0;
        known->origin = origin;
        self->guesses--;
        return 1;
    }
    if (origin != TL_SECRET_IMPLIED &&
        (value.size > TL_SECRET_SIZE_MAX || self->size + value.size > TL_SECRETS_SIZE_MAX))
        return -E2BIG;
    tl_secret *secret = malloc(sizeof *secret + value.size + 1);
    if (!secret)
        return -ENOMEM;
    *(char *)mempcpy(secret + 1, value.data, value.size) = '\0';
    value.data = (char *)(secret + 1);
    *secret = (tl_secret){self->first, value, longest_plain_run(value), origin};
    self->first = secret;
    add_to_bloom(self, secret->anchor);
    self->any_like_number |= !value.data[strspn(value.data, "0123456789+-.:Te")];
    self->any_like_guid |= !value.data[strspn(value.data, "0123456789abcdef-")];
    count(self, secret, 1);
    if (self->guesses > GUESSES_MAX)
        forget_middle_guess(self);
    return 1;
}

/* Output is recorded a line at a time, so each line of a long secret is one too. */
static int add(tl_secrets *self, tl_span value, size_t shortest, tl_secret_origin origin)
{
    int result = value.size < shortest ? 0 : add_one(self, value, origin);
    if (result == 0)
        return 0;
    tl_tell_wrapper(secure_getenv(TL_WRAPPER_VARIABLE),
                    origin == TL_SECRET_GUESSED ? TL_GUESS_NOTE : TL_SECRET_NOTE, value);
    for (size_t start = 0, end = 0; result >= 0 && end <= value.size; end++) {
        if (end < value.size && value.data[end] != '\r' && value.data[end] != '\n')
            continue;
        if (end - start >= TL_SHORTEST_GUESS)
            result = add_one(self, (tl_span){value.data + start, end - start}, TL_SECRET_IMPLIED);
        start = end + 1;
    }
    return result < 0 ? result : 0;
}

static int guess(tl_secrets *self, tl_span value, tl_secret_origin origin)
{
    return add(self, tl_span_first(value, TL_SECRET_SIZE_MAX), TL_SHORTEST_GUESS, origin);
}

static int guess_credential(tl_secrets *self, tl_span credential, tl_secret_origin origin)
{
    tl_buffer decoded = {0};
    tl_credential_decode(credential, &decoded);
    int result = decoded.failed ? -ENOMEM : guess(self, credential, origin);
    result = result ?: guess(self, tl_buffer_span(&decoded), origin);
    tl_buffer_free(&decoded);
    return result;
}

/* Adds the text from `from` up to a secret, and *** for that. Returns the secret's end. */
static const char *add_without(tl_buffer *out, const char *from, tl_span secret)
{
    tl_buffer_add(out, from, (size_t)(secret.data - from));
    tl_buffer_add_text(out, TL_HIDDEN);
    return secret.data + secret.size;
}

static int guess_within(tl_secrets *self, const char *text, tl_secret_origin origin, tl_buffer *out)
{
    tl_credential_scan scan = {tl_span_of(text)};
    const char *from = text;
    int result = 0;
    for (tl_span found; result == 0 && (found = tl_credential_next(&scan)).size;) {
        result = guess_credential(self, found, origin);
        if (out)
            from = add_without(out, from, found);
    }
    if (out)
        tl_buffer_add_text(out, from);
    return out && out->failed ? -ENOMEM : result;
}

/* A credential is hidden from now on too, unless it may be a mere word: the `password=password` of
 * a traceback must not take that word out of every later line. What `set -x` prints is no such
 * code, but a command with its real values. */
bool tl_secrets_scan_message(tl_secrets *self, tl_span text, tl_open_key *key, tl_buffer *out)
{
    tl_span of_key = key->patience ? tl_open_key_take(key, text) : (tl_span){0};
    tl_credential_scan scan = {of_key.size ? tl_span_first(text, (size_t)(of_key.data - text.data))
                                           : text};
    tl_span found = tl_credential_next(&scan);
    bool any = found.size || of_key.size;
    if (any)
        tl_buffer_clear(out);
    const char *from = text.data;
    for (; found.size; found = tl_credential_next(&scan)) {
        /* If there is no room for it, it is still hidden wherever a rule finds it. */
        if (*text.data == '+' || tl_looks_random(found))
            (void)guess_credential(self, found, TL_SECRET_GUESSED);
        from = add_without(out, from, found);
    }
    if (of_key.size)
        from = add_without(out, from, of_key);
    if (any)
        tl_buffer_add(out, from, (size_t)(text.data + text.size - from));
    if (scan.ends_in_key)
        *key = (tl_open_key){TL_KEY_PATIENCE};
    return any;
}

int tl_secrets_declare(tl_secrets *self, const char *name, const char *value)
{
    if (name) {
        struct tl_secret_name *entry = tl_arena_take(&self->arena, sizeof *entry);
        const char *text = tl_arena_text(&self->arena, name);
        if (!entry || !text)
            return -ENOMEM;
        *entry = (struct tl_secret_name){self->names, text};
        self->names = entry;
    }
    return add(self, tl_span_of(value), 1, TL_SECRET_DECLARED);
}

int tl_secrets_guess(tl_secrets *self, const char *value)
{
    return guess(self, tl_span_of(value), TL_SECRET_GUESSED);
}

int tl_secrets_guess_within(tl_secrets *self, const char *text, tl_buffer *out)
{
    /* The known secrets go first, since a rule may see only a part of one. */
    tl_buffer rest = {0};
    tl_secrets_hide(self, tl_span_of(text), &rest);
    int result =
        rest.failed ? -ENOMEM : guess_within(self, tl_buffer_text(&rest), TL_SECRET_GUESSED, out);
    tl_buffer_free(&rest);
    return result;
}

int tl_secrets_read_environment(tl_secrets *self)
{
    for (char **entry = environ; entry && *entry; entry++) {
        const char *equals = strchr(*entry, '=');
        if (!equals)
            continue;
        bool declared = strncmp(*entry, TL_SECRET_VARIABLE, strlen(TL_SECRET_VARIABLE)) == 0;
        int result = 0;
        if (declared || tl_name_is_sensitive((tl_span){*entry, (size_t)(equals - *entry)}))
            result = add(self, tl_span_of(equals + 1), declared ? 1 : TL_SHORTEST_GUESS,
                         TL_SECRET_IMPLIED);
        if (result == 0 && !declared)
            result = guess_within(self, equals + 1, TL_SECRET_IMPLIED, NULL);
        if (result < 0)
            return result;
    }
    return 0;
}

bool tl_secrets_cover_name(const tl_secrets *self, const char *name)
{
    for (const struct tl_secret_name *entry = self->names; entry; entry = entry->next)
        if (tl_name_equal(entry->text, name))
            return true;
    return tl_name_suggests_secret(name);
}

/* memmem builds a table on each call, which only a long text repays. In a short one, look for the
 * word's first and last bytes at the right distance. */
static bool holds(tl_span text, tl_span word)
{
    if (word.size == 0 || text.size < word.size - 1 + TL_SIMD_WIDTH || text.size > LONG_TEXT)
        return memmem(text.data, text.size, word.data, word.size) != NULL;
    size_t reach = word.size - 1, last = text.size - reach - TL_SIMD_WIDTH;
    for (size_t at = 0; at < last + TL_SIMD_WIDTH; at += TL_SIMD_WIDTH) {
        const char *start = text.data + (at < last ? at : last);
        unsigned found = tl_simd_bits(tl_simd_load(start) == word.data[0]) &
                         tl_simd_bits(tl_simd_load(start + reach) == word.data[reach]);
        for (; found; found &= found - 1)
            if (memcmp(start + __builtin_ctz(found), word.data, word.size) == 0)
                return true;
    }
    return false;
}

static bool holds_anchor(const tl_secrets *self, tl_span text, bool in_bloom)
{
    for (const tl_secret *secret = self->first; secret; secret = secret->next)
        if ((secret->anchor.size >= SHORTEST_ANCHOR) == in_bloom && holds(text, secret->anchor))
            return true;
    return false;
}

bool tl_secrets_may_be_in(const tl_secrets *self, tl_span text)
{
    if (self->any_short_anchor && holds_anchor(self, text, false))
        return true;
    size_t step = self->bloom_step;
    for (size_t at = step - 1; step && at + PIECE <= text.size; at += step) {
        uint32_t place = bloom_place(text.data + at);
        if (self->bloom[place / 8] >> place % 8 & 1)
            return holds_anchor(self, tl_span_after(text, at + 1 - step), true);
    }
    return false;
}

static bool starts_with(const char *text, const char *end, const char *start, size_t size)
{
    return (size_t)(end - text) >= size && memcmp(text, start, size) == 0;
}

/* The size of `prefix` and then `number` in so many hexadecimal digits, if `text` starts so. */
static size_t hex_escape_size(const char *text, const char *end, const char *prefix, size_t digits,
                              unsigned number)
{
    size_t size = strlen(prefix) + digits;
    if ((size_t)(end - text) < size || !starts_with(text, end, prefix, size - digits))
        return 0;
    for (size_t i = 1; i <= digits; i++, number >>= 4)
        if ((text[size - i] | 0x20) != "0123456789abcdef"[number & 15])
            return 0;
    return size;
}

/* As JSON spells a character, which past U+FFFF takes a pair of surrogates. */
static size_t unicode_escape_size(const char *text, const char *end, unsigned character)
{
    if (character <= 0xffff)
        return hex_escape_size(text, end, "\\u", 4, character);
    size_t high = hex_escape_size(text, end, "\\u", 4, 0xd800 + ((character - 0x10000) >> 10));
    size_t low =
        high ? hex_escape_size(text + high, end, "\\u", 4, 0xdc00 + (character & 0x3ff)) : 0;
    return low ? high + low : 0;
}

/* How many bytes at `text` are an escaped spelling of `byte`; 0 if none are. */
static size_t escape_size(const char *text, const char *end, char byte)
{
    if (tl_is_alphanumeric(byte))
        return 0;
    size_t size = hex_escape_size(text, end, "%", 2, (unsigned char)byte)
                      ?: hex_escape_size(text, end, "\\x", 2, (unsigned char)byte);
    if (size)
        return size;
    if (byte == ' ' && *text == '+')
        return 1;
    if (byte == '\'' && starts_with(text, end, "'\\''", 4))
        return 4;
    char letter = byte == '\n' ? 'n' : byte == '\r' ? 'r' : byte == '\t' ? 't' : byte;
    bool doubled = (byte == '"' || byte == '\'') && starts_with(text, end, (char[]){byte, byte}, 2);
    return doubled || starts_with(text, end, (char[]){'\\', letter}, 2) ? 2 : 0;
}

/* The size of the secret's spelling at `text`, or 0. */
static size_t match(const tl_secret *secret, const char *text, const char *end)
{
    if (starts_with(text, end, secret->value.data, secret->value.size))
        return secret->value.size;
    const char *next = text;
    for (tl_span rest = secret->value; rest.size;) {
        if (next == end)
            return 0;
        utf8proc_int32_t character = -1;
        utf8proc_ssize_t bytes = *next == '\\'
                                     ? utf8proc_iterate((const uint8_t *)rest.data,
                                                        (utf8proc_ssize_t)rest.size, &character)
                                     : 0;
        size_t size = bytes > 0 ? unicode_escape_size(next, end, (unsigned)character) : 0;
        if (size == 0) {
            bytes = 1;
            size = escape_size(next, end, *rest.data) ?: *next == *rest.data;
        }
        if (size == 0)
            return 0;
        next += size;
        rest = tl_span_after(rest, (size_t)bytes);
    }
    return (size_t)(next - text);
}

void tl_secrets_hide_start(const tl_secrets *self, tl_span text, size_t size, tl_buffer *out)
{
    if (!tl_secrets_may_be_in(self, text)) {
        tl_buffer_add(out, text.data, size);
        return;
    }
    /* Every position is tried, even inside a match, since two secrets may overlap. */
    const char *end = text.data + text.size, *hidden_to = text.data;
    for (const char *at = text.data; at < text.data + size; at++) {
        bool was_hidden = at < hidden_to;
        for (const tl_secret *secret = self->first; secret; secret = secret->next) {
            /* Every spelling starts with the secret's own first byte, or with an escape. */
            if (*at != *secret->value.data && *at != '%' && *at != '\\' && *at != '+')
                continue;
            const char *match_end = at + match(secret, at, end);
            hidden_to = match_end > hidden_to ? match_end : hidden_to;
        }
        if (at >= hidden_to)
            tl_buffer_add_byte(out, *at);
        else if (!was_hidden)
            tl_buffer_add_text(out, TL_HIDDEN);
    }
}

void tl_secrets_hide(const tl_secrets *self, tl_span text, tl_buffer *out)
{
    tl_secrets_hide_start(self, text, text.size, out);
}

char *tl_secrets_hide_text(const tl_secrets *self, const char *text, tl_arena *arena)
{
    if (!text || !tl_secrets_may_be_in(self, tl_span_of(text)))
        return tl_arena_text(arena, text);
    tl_buffer hidden = {0};
    tl_secrets_hide(self, tl_span_of(text), &hidden);
    char *copy = hidden.failed ? NULL : tl_arena_copy(arena, hidden.data, hidden.size);
    tl_buffer_free(&hidden);
    return copy;
}

bool tl_secrets_of_environment_are_in(const char *text)
{
    tl_secrets secrets = {0};
    const char *shown = tl_secrets_read_environment(&secrets) < 0
                            ? NULL
                            : tl_secrets_hide_text(&secrets, text, &secrets.arena);
    bool has = !shown || strcmp(shown, text) != 0;
    tl_secrets_free(&secrets);
    return has;
}

void tl_secrets_free(tl_secrets *self)
{
    for (tl_secret *secret = self->first, *next; secret; secret = next) {
        next = secret->next;
        free(secret);
    }
    tl_arena_free(&self->arena);
    *self = (tl_secrets){0};
}
