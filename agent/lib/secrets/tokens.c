#include "agent/lib/secrets/tokens.h"

#include "agent/lib/secrets/secret_names.h"

enum { FULL_LINE = 40 }; /* of base64; tools write 64 to 76 bytes */

/* credentials.c finds a prefix by its first `_`, `-`, `I` or `J`, so each must have one. It
 * needs a clue in prefilter.c too. */
static const struct {
    char prefix[12];
    uint8_t shortest;  /* with the prefix */
    const char *signs; /* that it may have, beside letters and digits */
} kinds[] = {
    /* clang-format off */
    {"ghp_", 24, ""}, {"gho_", 24, ""}, {"ghu_", 24, ""}, {"ghs_", 24, ""}, {"ghr_", 24, ""},
    {"github_pat_", 31, "_"},
    {"glpat-", 26, "_-."},                                         /* GitLab */
    {"xoxb-", 20, "-"}, {"xoxp-", 20, "-"}, {"xapp-", 20, "-"},    /* Slack */
    {"sk_live_", 24, ""}, {"sk_test_", 24, ""}, {"rk_live_", 24, ""}, {"whsec_", 24, ""}, /* Stripe */
    {"sk-", 32, "_-"},                                             /* OpenAI, Anthropic */
    {"AKIA", 20, ""}, {"ASIA", 20, ""},                            /* AWS */
    {"AIza", 39, "_-"},                                            /* Google */
    {"hf_", 32, ""}, {"npm_", 36, ""}, {"pypi-", 50, "_-"}, {"shpat_", 32, ""},
    {"dckr_pat_", 30, "_-"},
    {"eyJ", 40, "_-."},                                            /* a JSON Web Token */
    /* clang-format on */
};

/* A name such as `sk-learn-nightly-training-results` has no long run of letters and digits. */
static size_t random_size(tl_span text, const char *signs)
{
    enum { LONG_RUN = 12 };
    size_t size = 0, run = 0;
    bool has_long_run = false;
    for (; size < text.size && text.data[size]; size++) {
        run = tl_is_alphanumeric(text.data[size]) ? run + 1 : 0;
        if (!run && !strchr(signs, text.data[size]))
            break;
        has_long_run |= run >= LONG_RUN;
    }
    return has_long_run ? size - (text.data[size - 1] == '.') : 0;
}

size_t tl_token_size(tl_span text)
{
    for (size_t i = 0; text.size >= TL_SHORTEST_TOKEN && i < TL_COUNT(kinds); i++) {
        const char *prefix = kinds[i].prefix;
        if (*text.data != *prefix || memcmp(text.data, prefix, strlen(prefix)) != 0)
            continue;
        size_t size =
            strlen(prefix) + random_size(tl_span_after(text, strlen(prefix)), kinds[i].signs);
        /* Any JSON in base64 starts as a web token does, but has no dots. */
        bool is_plain_json = *prefix == 'e' && !memchr(text.data, '.', size);
        return size >= kinds[i].shortest && !is_plain_json ? size : 0;
    }
    return 0;
}

bool tl_looks_random(tl_span word)
{
    enum { SHORTEST = 8 };
    size_t letters = 0, digits = 0;
    for (size_t i = 0; i < word.size; i++) {
        letters += tl_is_lower((char)(word.data[i] | ' '));
        digits += tl_is_digit(word.data[i]);
    }
    /* A time has a T and a Z. */
    return word.size >= SHORTEST && letters > 2 && digits > 0;
}

static const char *find(tl_span text, const char *part)
{
    return memmem(text.data, text.size, part, strlen(part));
}

tl_span tl_private_key_body(tl_span text)
{
    enum { LONGEST_LABEL = 40 };
    if (!find(tl_span_first(text, strlen("-----BEGIN ")), "-----BEGIN "))
        return (tl_span){0};
    text = tl_span_after(text, strlen("-----BEGIN "));
    const char *dashes = find(tl_span_first(text, LONGEST_LABEL), "-----");
    if (!dashes || !find(tl_span_first(text, (size_t)(dashes - text.data)), "PRIVATE KEY"))
        return (tl_span){0};
    text = tl_span_after(text, (size_t)(dashes - text.data) + strlen("-----"));
    const char *end = find(text, "-----END ");
    return end ? tl_span_first(text, (size_t)(end - text.data)) : text;
}

static bool is_base64(char c)
{
    return tl_is_alphanumeric(c) || c == '+' || c == '/' || c == '=';
}

/* A logger may have put something of its own before each line. */
tl_span tl_open_key_take(tl_open_key *self, tl_span line)
{
    if (find(line, "-----END ")) {
        *self = (tl_open_key){0};
        return (tl_span){0};
    }
    const char *end = line.data + line.size;
    while (end > line.data && !is_base64(end[-1]))
        end--;
    const char *start = end;
    while (start > line.data && is_base64(start[-1]))
        start--;
    size_t size = (size_t)(end - start);
    bool is_full = size >= FULL_LINE, is_last = self->after_full_line && size % 4 == 0;
    *self = (tl_open_key){is_full ? TL_KEY_PATIENCE : self->patience - 1, is_full};
    return (tl_span){start, is_full || is_last ? size : 0};
}
