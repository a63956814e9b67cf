/* Each rule hangs on a mark, such as the `=` of `PASSWORD=x`. Marks are found sixteen bytes at a
 * time, and a rule looks at what stands round its mark. A message comes here only if it has a clue,
 * so a new rule needs one in prefilter.c. */
#include "agent/lib/secrets/credentials.h"

#include <strings.h>

#include "agent/lib/secrets/tokens.h"
#include "proto/base/escape.h"
#include "proto/base/names.h"
#include "proto/base/simd.h"
#include "proto/wire/wire.h"

#define BLANKS " \t\r\n"
#define QUOTES "'\""
#define NONE   ((tl_span){0})

enum { LONGEST_NAME = 128 }; /* which keeps the time linear */

typedef tl_credential_scan scan;

/* ---- Reading round a place ---- */

static const char *end_of(const scan *self)
{
    return self->text.data + self->text.size;
}

/* The byte at a distance from `at`, or NUL outside the text. */
static char peek(const scan *self, const char *at, ptrdiff_t distance)
{
    size_t place = (size_t)(at - self->text.data + distance);
    return place < self->text.size ? self->text.data[place] : '\0';
}

static tl_span between(const char *start, const char *end)
{
    return (tl_span){start, (size_t)(end - start)};
}

static bool is_one_of(char c, const char *set)
{
    return c && strchr(set, c);
}

static bool starts_with(const scan *self, const char *at, const char *start)
{
    return (size_t)(end_of(self) - at) >= strlen(start) && memcmp(at, start, strlen(start)) == 0;
}

static const char *skip(const scan *self, const char *at, const char *set)
{
    while (is_one_of(peek(self, at, 0), set))
        at++;
    return at;
}

static const char *skip_to(const scan *self, const char *at, const char *set)
{
    while (!strchr(set, peek(self, at, 0)))
        at++;
    return at;
}

static const char *skip_spaces_back(const scan *self, const char *at)
{
    while (peek(self, at, -1) == ' ')
        at--;
    return at;
}

static tl_span name_before(const scan *self, const char *end)
{
    const char *start = end;
    const char *first = end - self->text.data > LONGEST_NAME ? end - LONGEST_NAME : self->text.data;
    while (start > first && tl_is_name_letter(start[-1]))
        start--;
    return between(start, end);
}

static tl_span name_at(const scan *self, const char *start)
{
    const char *end = start;
    while (end - start < LONGEST_NAME && tl_is_name_letter(peek(self, end, 0)))
        end++;
    return between(start, end);
}

static bool is_among(tl_span word, const char *words)
{
    return tl_word_is_among(word, words, strncasecmp);
}

/* Follows the quotes and the commands up to `to`. Only a likely credential is worth this. */
static void read_up_to(scan *self, const char *to)
{
    const char *at = self->text.data + self->read;
    while (at < to) {
        tl_span word = name_at(self, at);
        bool is_apostrophe = *at == '\'' && !self->is_shell && tl_is_lower(peek(self, at, -1)) &&
                             tl_is_lower(peek(self, at, 1));
        if (word.size && is_one_of(peek(self, at, (ptrdiff_t)word.size), " \t" QUOTES))
            self->login = tl_login_of(word) ?: self->login;
        else if (self->quote && *at == *self->quote) /* Python writes: Command '['a', 'b']' */
            self->quote = !self->is_shell && at == self->quote + 2 && at[-1] == '[' ? at : NULL;
        else if (!self->quote && is_one_of(*at, QUOTES) && !is_apostrophe)
            self->quote = at;
        else if (!self->quote && is_one_of(*at, "|;&\n"))
            self->login = NULL;
        at += word.size ?: *at == '\\' && peek(self, at, 1) ? 2 : 1;
        at = at < to ? at : to;
    }
    self->read = (size_t)(at - self->text.data);
}

/* ---- Where a value ends ---- */

/* Steps over what is in quotes or braces. A closing sign that is doubled stands for itself. Gives
 * NULL if it is not closed. */
static const char *skip_enclosed(const scan *self, const char *open)
{
    char close = *open == '{' ? '}' : *open;
    for (const char *at = open + 1; peek(self, at, 0); at++) {
        if (*at == close && peek(self, at, 1) != close)
            return at + 1;
        at += (*at == close || (*at == '\\' && close == '"')) && peek(self, at, 1);
    }
    return NULL;
}

/* Whether the `;` or `&` at `at` parts two settings, and so is not within a password. */
static bool parts_settings(const scan *self, const char *at)
{
    if (!is_one_of(*at, ";&"))
        return false;
    const char *after = at + 1 + name_at(self, at + 1).size;
    if (after == at + 1)
        return strchr(BLANKS QUOTES "&", peek(self, after, 0));
    if (peek(self, after, 0) == ' ') /* as in `User ID=` */
        after += 1 + name_at(self, after + 1).size;
    return peek(self, after, 0) == '=';
}

/* As a shell reads a word, with any quotes in it. */
static const char *word_end(const scan *self, const char *value)
{
    const char *at = value, *stops = self->is_shell ? BLANKS ";&|()<>" : BLANKS;
    while (!strchr(stops, peek(self, at, 0)) && !parts_settings(self, at)) {
        const char *closed = is_one_of(*at, QUOTES) ? skip_enclosed(self, at) : NULL;
        if (closed && is_one_of(peek(self, closed, 0), ",;)]}"))
            return closed;
        at = closed ?: at + 1 + (*at == '\\' && peek(self, at, 1));
    }
    return at;
}

/* Inside the open quote, in which `set -x` writes a quote as '\''. */
static const char *quoted_end(const scan *self, const char *at, const char *stops)
{
    for (; !strchr(stops, peek(self, at, 0)) && !parts_settings(self, at); at++) {
        if (starts_with(self, at, "'\\''"))
            at += 3;
        else if (*at == *self->quote)
            break;
        else if (*at == '\\' && *self->quote == '"' && peek(self, at, 1))
            at++;
    }
    return at;
}

/* In a connection string a password may have spaces. */
static bool is_in_connection_string(const scan *self, const char *name, const char *value)
{
    if (self->is_shell && !self->quote)
        return false;
    if (name == self->text.data) {
        const char *end = skip_to(self, value, ";\r\n");
        return tl_is_lower(peek(self, name, 1)) && peek(self, end, 0) == ';';
    }
    return peek(self, skip_spaces_back(self, name), -1) == ';' &&
           (name[-1] == ';' || is_among(name_at(self, name), "pwd") ||
            starts_with(self, name, "Password") || starts_with(self, name, "password"));
}

/* `name` is where the setting or the option begins. */
static const char *value_end(const scan *self, const char *name, const char *value)
{
    char quote = self->quote ? *self->quote : '\0';
    bool is_connection = is_in_connection_string(self, name, value);
    if (*value == '{' || (is_one_of(*value, QUOTES) && (quote ? *value != quote : is_connection)))
        return skip_enclosed(self, value) ?: skip_to(self, value, "\r\n");
    if (is_connection)
        return skip_spaces_back(self, skip_to(self, value, (char[]){';', '\r', '\n', quote, 0}));
    if (!quote)
        return word_end(self, value);
    /* Quotes round just this argument are there for its spaces, unless it is a command. */
    bool is_whole = (self->quote + 1 == name || self->quote + 1 == value) &&
                    !(peek(self, self->quote, -2) == 'c' && peek(self, self->quote, -3) == '-');
    return quoted_end(self, value, is_whole ? "\r\n" : self->is_shell ? BLANKS ";|" : BLANKS);
}

/* Whether it only says where the secret is, as `$TOKEN` does, or has been hidden already. */
static bool is_reference(const scan *self, const char *value)
{
    bool is_literal = peek(self, value, 0) == '\'';
    value += is_one_of(peek(self, value, 0), QUOTES);
    char first = peek(self, value, 0), second = peek(self, value, 1);
    if (self->is_shell && !is_literal && is_one_of(first, "$`"))
        return true;
    if (first == '$')
        return second == '{' || second == '(' ||
               (!is_literal && (tl_is_upper(second) || peek(self, value, -1) == '"'));
    if (starts_with(self, value, TL_HIDDEN))
        return !tl_is_alphanumeric(peek(self, value, strlen(TL_HIDDEN)));
    return starts_with(self, value, "%(") ||
           (first == '@' && tl_name_is_sensitive(name_at(self, value + 1)));
}

/* Such as the `?` of SQL, or the next word of a sentence about an option. */
static bool is_no_value(const scan *self, tl_span value)
{
    static const char words[] =
        "null none nil true false undefined %s is was are and or not to for in on if with must "
        "needs requires required instead option flag argument token auth authentication";
    while (value.size && is_one_of(value.data[value.size - 1], ".,:)"))
        value.size--;
    return skip(self, value.data, "*?={}" QUOTES) >= value.data + value.size ||
           is_among(value, words);
}

static tl_span value_at(scan *self, const char *name, const char *value)
{
    if (strchr(BLANKS, peek(self, value, 0)) || is_reference(self, value))
        return NONE;
    read_up_to(self, value);
    const char *end = value_end(self, name, value);
    tl_span found = between(value, end > value ? end : value);
    return is_no_value(self, found) ? NONE : found;
}

/* ---- The rules ---- */

/* `user/password@database`, as Oracle has it. */
static tl_span in_oracle_url(const scan *self, const char *user)
{
    const char *slash = user + name_at(self, user).size;
    if (slash == user || peek(self, slash, 0) != '/' || is_reference(self, slash + 1))
        return NONE;
    const char *end = NULL;
    for (const char *at = slash; at - slash < LONGEST_NAME && !strchr(BLANKS, peek(self, at, 0));
         at++)
        end = *at == '@' ? at : end;
    return end ? between(slash + 1, end) : NONE;
}

/* With no password, a web address has either a user's name or a token before its host. */
static tl_span as_user_of_url(const scan *self, const char *colon, tl_span user)
{
    bool is_plain_name = true;
    for (size_t i = 0; i < user.size; i++)
        is_plain_name &= tl_is_lower(user.data[i]) || is_one_of(user.data[i], ".-_");
    bool is_web = is_among(name_before(self, colon), "http https");
    return is_web && (!is_plain_name || user.size >= TL_SHORTEST_TOKEN) &&
                   !is_reference(self, user.data)
               ? user
               : NONE;
}

/* People leave @ and / in a password unescaped, so it runs to the last @ of its URL, unless what
 * follows the user's colon is a port. */
static tl_span in_url(const scan *self, const char *colon)
{
    const char *user = colon + strlen("://"), *end = skip_to(self, user, ":/?#[\"" BLANKS);
    if (peek(self, end, 0) != ':' || starts_with(self, end, ":@") ||
        starts_with(self, end, ":x-oauth-basic@")) {
        const char *at = peek(self, end, 0) == ':' ? end : memrchr(user, '@', (size_t)(end - user));
        return at ? as_user_of_url(self, colon, between(user, at)) : NONE;
    }
    const char *start = end + 1, *after_port = skip(self, start, "0123456789"), *last = NULL;
    if ((after_port > start && is_one_of(peek(self, after_port, 0), "/?,;" QUOTES)) ||
        is_reference(self, start))
        return NONE;
    for (const char *at = start;
         !strchr(BLANKS "\"", peek(self, at, 0)) && !starts_with(self, at, "://"); at++)
        last = *at == '@' ? at : last;
    return last ? between(start, last) : NONE;
}

/* `"password": "x"`, as JSON and Python write it, perhaps inside another string. */
static tl_span after_quoted_key(const scan *self, const char *colon)
{
    const char *close = colon - 1 - (peek(self, colon, -2) == '\\');
    tl_span name = name_before(self, close), quote = between(close, colon);
    bool is_header = tl_span_is_word(name, "authorization");
    if (peek(self, name.data, -1) != colon[-1] || !(is_header || tl_name_is_sensitive(name)))
        return NONE;
    const char *open = skip(self, colon + 1, " ");
    open += peek(self, open, 0) == 'b' || (quote.size == 2 && peek(self, open, 0) == '\\');
    if (!is_one_of(peek(self, open, 0), QUOTES) || is_reference(self, open))
        return NONE;
    const char *end = quote.size == 2
                          ? memmem(open, (size_t)(end_of(self) - open), quote.data, quote.size)
                          : skip_enclosed(self, open);
    return between(open + 1, end ? end - (quote.size == 1) : end_of(self));
}

static bool is_last_word(const scan *self, const char *word)
{
    const char *end = skip_to(self, word, BLANKS);
    return strchr("\r\n", peek(self, skip(self, end, " "), 0)) || is_one_of(end[-1], QUOTES);
}

/* A header, or a line of YAML. Prose has colons too, as in "bad token: expired". */
static tl_span after_label(scan *self, const char *colon)
{
    tl_span name = name_before(self, colon);
    const char *value = skip(self, colon + 1, " \t");
    if (name.size >= strlen("authorization") &&
        is_among(name, "authorization proxy-authorization")) {
        tl_span scheme = name_at(self, value);
        if (is_among(scheme, "basic bearer token digest negotiate ntlm apikey key oauth splunk"))
            return value_at(self, colon, skip(self, value + scheme.size, " "));
        return value > colon + 1 && is_last_word(self, value) ? value_at(self, colon, value) : NONE;
    }
    if (!tl_name_is_sensitive(name) || peek(self, name.data, -1) == '/')
        return NONE;
    bool is_header = (*name.data | ' ') == 'x' && name.data[1] == '-';
    bool stands_alone = strchr("\n" QUOTES, peek(self, skip_spaces_back(self, name.data), -1)) &&
                        !tl_span_is_word(name, "token");
    if (!is_header && value == colon + 1)
        return NONE;
    if (is_header ||
        (stands_alone && (is_one_of(peek(self, value, 0), QUOTES) || is_last_word(self, value))))
        return value_at(self, colon, value);
    return tl_looks_random(between(value, skip_to(self, value, BLANKS)))
               ? value_at(self, colon, value)
               : NONE;
}

static tl_span at_colon(scan *self, const char *colon)
{
    if (starts_with(self, colon, "://"))
        return in_url(self, colon);
    char before = peek(self, colon, -1);
    if (before == '"' || before == '\'')
        return after_quoted_key(self, colon);
    if (before == 'c' && tl_span_is_word(name_before(self, colon), "jdbc") &&
        starts_with(self, colon, ":oracle:")) {
        const char *driver = colon + strlen(":oracle:");
        const char *end = driver + name_at(self, driver).size;
        return peek(self, end, 0) == ':' ? in_oracle_url(self, end + 1) : NONE;
    }
    return tl_is_lower((char)(before | ' ')) ? after_label(self, colon) : NONE;
}

/* The shell's PWD is a folder, and `sig` is a signature only in the query of a URL. */
static bool is_sensitive_key(const scan *self, tl_span name, const char *value)
{
    char before = peek(self, name.data, -1);
    if (before == '?' || before == '&')
        return tl_name_is_sensitive(name) ||
               is_among(name, "sig signature x-amz-signature x-goog-signature pwd");
    if (name.size == 3 && tl_span_is_word(name, "pwd"))
        return peek(self, value, 0) != '/' || before == ';';
    return tl_name_is_sensitive(name);
}

/* With spaces round it, `=` is more often code than a setting, unless a literal follows. */
static tl_span at_equals(scan *self, const char *equals)
{
    const char *name_end = skip_spaces_back(self, equals);
    const char *value = name_end < equals ? skip(self, equals + 1, " ") : equals + 1;
    tl_span name = name_before(self, name_end);
    if (!is_sensitive_key(self, name, value) || peek(self, value, 0) == '=')
        return NONE;
    char before = peek(self, skip_spaces_back(self, name.data), -1);
    bool is_setting = name_end == equals || before == ';' ||
                      is_one_of(peek(self, value, 0), QUOTES) ||
                      (strchr("\n", before) && is_last_word(self, value) &&
                       peek(self, skip_to(self, value, "([" BLANKS), 0) <= ' ');
    return is_setting ? value_at(self, name.data, value) : NONE;
}

/* SQL has `PASSWORD 'x'` and `IDENTIFIED BY 'x'`. Prose has "unexpected token 'x'" and "no secret
 * 'x'", where x is no credential. */
static tl_span in_sql(scan *self, const char *open)
{
    tl_span name = name_before(self, skip_spaces_back(self, open));
    bool is_prose = is_among(name, "token") || (is_among(name, "secret") && name.data[1] == 'e');
    if (is_among(name, "by")
            ? !is_among(name_before(self, skip_spaces_back(self, name.data)), "identified")
            : is_prose || !tl_name_is_sensitive(name))
        return NONE;
    read_up_to(self, open);
    if (starts_with(self, open, "'\\''")) /* as `set -x` writes it */
        open += 3;
    else if (self->quote && *self->quote == '\'')
        return NONE;
    const char *end = is_reference(self, open) ? NULL : skip_enclosed(self, open);
    return end ? between(open + 1, end - 1) : NONE;
}

/* The password in the argument at `argument`, of a program that takes one in a way of its own. */
static tl_span in_login(scan *self, const char *argument)
{
    read_up_to(self, argument);
    if (!self->login)
        return NONE;
    char copy[2 * LONGEST_NAME];
    tl_span start = tl_span_first(between(argument, end_of(self)), sizeof copy - 1);
    *(char *)mempcpy(copy, start.data, start.size) = '\0';
    /* Python shows a command as a list: ['sqlcmd', '-P', 'x']. */
    char *gap = copy + strspn(copy, TL_NAME_LETTERS);
    if (strncmp(gap, "', '", 4) == 0)
        memset(gap, ' ', 4);
    const tl_login *login = self->login;
    const char *password = tl_login_password(login, copy);
    return password ? tl_login_trim(login, value_at(self, argument, argument + (password - copy)))
                    : NONE;
}

static tl_span at_option(scan *self, const char *dash)
{
    tl_span body = tl_private_key_body(between(dash, end_of(self)));
    if (body.data) {
        self->ends_in_key = body.data + body.size == end_of(self);
        return skip(self, body.data, "*" BLANKS) == body.data + body.size ? NONE : body;
    }
    tl_span name = name_at(self, dash);
    const char *end = dash + name.size;
    const char *value = starts_with(self, end, "', '") ? end + 4 : skip(self, end, " \t");
    if (value > end && tl_name_is_sensitive(name))
        return peek(self, value, 0) == '-' ? NONE : value_at(self, dash, value);
    return tl_login_may_be_option(name) ? in_login(self, dash) : NONE;
}

/* Whether the text may name sqlplus, sqlldr, expdp or impdp. */
static bool may_name_oracle(tl_span text)
{
    for (size_t i = 1; i < text.size; i++)
        if (text.data[i] == 'q' || (text.data[i] == 'p' && text.data[i - 1] == 'd'))
            return true;
    return false;
}

/* Oracle's programs take `user/password` with no option before it. */
static tl_span at_slash(scan *self, const char *slash)
{
    if (!self->names_oracle)
        self->names_oracle = may_name_oracle(self->text) ? 1 : -1;
    if (self->names_oracle < 0)
        return NONE;
    tl_span user = name_before(self, slash);
    if (user.size && peek(self, user.data, -1) == '=')
        user = name_before(self, user.data - 1);
    return user.size && is_one_of(peek(self, user.data, -1), " \t" QUOTES)
               ? in_login(self, user.data)
               : NONE;
}

/* The mark is within the first few bytes of a token. */
static tl_span in_token(const scan *self, const char *mark)
{
    enum { FURTHEST_MARK = 6 };
    const char *start = mark;
    for (; tl_is_alphanumeric(peek(self, start, -1)); start--)
        if (mark - start == FURTHEST_MARK)
            return NONE;
    char before = peek(self, start, -1);
    if (start == mark || before == '-' || before == '_')
        return NONE;
    return (tl_span){start, tl_token_size(between(start, end_of(self)))};
}

static __attribute__((noinline)) tl_span at_mark(scan *self, const char *mark)
{
    switch (*mark) {
    case '=':
        return at_equals(self, mark);
    case ':':
        return at_colon(self, mark);
    case '/':
        return at_slash(self, mark);
    case '\'':
        return peek(self, mark, -1) == ' ' ? in_sql(self, mark) : NONE;
    case 'B':
        return starts_with(self, mark, "Bearer ")
                   ? value_at(self, mark - (mark > self->text.data), mark + strlen("Bearer "))
                   : NONE;
    case '-':
        if (peek(self, mark, 1) == '-' ? peek(self, mark, -1) != '-'
                                       : !tl_is_name_letter(peek(self, mark, -1)))
            return at_option(self, mark);
        return in_token(self, mark);
    case '_':
    case 'I':
    case 'J':
        return in_token(self, mark);
    default:
        return NONE;
    }
}

/* ---- Finding the marks ---- */

/* A bit for each mark among sixteen bytes. To save comparisons, `?` passes for one too. */
static unsigned marks_in(const char *bytes)
{
    tl_simd_bytes lanes = tl_simd_load(bytes);
    return tl_simd_bits(((lanes | 0x12) == '?') /* - / = */ | ((lanes | 0x08) == 'J') /* B J */ |
                        (lanes == ':') | (lanes == '_') | (lanes == 'I') | (lanes == '\''));
}

/* The same at any place in the text, however near to its end. */
static unsigned marks_at(tl_span text, size_t at)
{
    if (at + TL_SIMD_WIDTH <= text.size)
        return marks_in(text.data + at);
    if (text.size >= TL_SIMD_WIDTH)
        return marks_in(text.data + text.size - TL_SIMD_WIDTH) >> (at + TL_SIMD_WIDTH - text.size);
    char padded[TL_SIMD_WIDTH] = {0};
    memcpy(padded, text.data + at, text.size - at);
    return marks_in(padded);
}

tl_span tl_credential_next(scan *self)
{
    tl_span text = self->text;
    for (size_t at = self->done; at < text.size; at += TL_SIMD_WIDTH)
        for (unsigned marks = marks_at(text, at); marks; marks &= marks - 1) {
            const char *mark = text.data + at + __builtin_ctz(marks);
            /* Dates and times have most of the marks in a log. */
            if (*mark != '=' && tl_is_digit(peek(self, mark, -1)) &&
                tl_is_digit(peek(self, mark, 1)))
                continue;
            tl_span found = at_mark(self, mark);
            if (!found.size || found.data < text.data + self->done)
                continue;
            read_up_to(self, found.data);
            self->read = self->done = (size_t)(found.data + found.size - text.data);
            return found;
        }
    return NONE;
}

void tl_credential_decode(tl_span credential, tl_buffer *out)
{
    const char *at = credential.data, *end = at + credential.size;
    char close = *at == '{' ? '}' : *at;
    if (credential.size > 2 && strchr("{\"'", *at) && end[-1] == close) {
        for (at++; at < end - 1; at += 1 + (*at == close))
            tl_buffer_add_byte(out, *at);
        return;
    }
    tl_buffer_add(out, at, credential.size);
    if (*tl_buffer_text(out)) {
        tl_percent_decode(out->data);
        out->size = strlen(out->data);
    }
}
