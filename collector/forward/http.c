#include "collector/forward/http.h"

#define CURL_DISABLE_TYPECHECK /* its macros would take the place of those that load it lazily */
#include <curl/curl.h>
#include <signal.h>
#include <stdlib.h>
#include <zlib.h>

#include "lazy/curl.h"
#include "lazy/z.h"
#include "proto/base/clock.h"
#include "proto/base/escape.h"
#include "proto/base/file.h"
#include "proto/base/names.h"
#include "proto/value/digits.h"

enum { CONNECT_SECONDS = 10, REQUEST_SECONDS = 300, ANSWER_BYTES_MAX = 256 << 20, QUOTED = 400 };

enum { HEADERS_SIZE_MAX = 64 << 10 };

struct tl_http {
    CURL *curl;
    struct curl_slist *headers;
    tl_buffer given; /* the user's headers, with a NUL after each */
    tl_buffer url, address, answer;
    tl_buffer webhook; /* its whole URL, of which `url` has the start */
    const char *if_missing, *headers_source;
    bool gzip;
    tl_buffer packed; /* the body, if it is compressed */
    char reason[CURL_ERROR_SIZE];
};

static bool has_part(CURLU *url, CURLUPart part)
{
    char *text = NULL;
    bool found = curl_url_get(url, part, &text, 0) == CURLUE_OK;
    curl_free(text);
    return found;
}

static int take_webhook(tl_http *self, const char *text, tl_error *error)
{
    const char *server = strstr(text, "://") + 3, *end = server + strcspn(server, "/?#");
    const char *user_end = memrchr(server, '@', (size_t)(end - server));
    const char *host = user_end ? user_end + 1 : server;
    if (host == end)
        return tl_fail(error, -EINVAL, "the URL has no host; it must be like https://HOST/PATH");
    tl_buffer_printf(&self->url, "%.*s%.*s/…", (int)(server - text), text, (int)(end - host), host);
    tl_buffer_add_text(&self->webhook, text);
    tl_buffer_text(&self->url);
    tl_buffer_text(&self->webhook);
    return self->url.failed || self->webhook.failed ? tl_fail_memory(error) : 0;
}

/* A URL that is refused is never repeated: it may hold a password. */
static int take_url(tl_http *self, const tl_http_options *options, tl_error *error)
{
    const char *text = options->url;
    CURLU *url = curl_url();
    bool valid = (strncasecmp(text, "http://", 7) == 0 || strncasecmp(text, "https://", 8) == 0) &&
                 curl_url_set(url, CURLUPART_URL, text, 0) == CURLUE_OK;
    bool secretive = valid && (has_part(url, CURLUPART_USER) || strpbrk(text, "?#"));
    curl_url_cleanup(url);
    if (!valid)
        return tl_fail(error, -EINVAL,
                       "the URL must be like http://HOST:PORT or https://HOST/PATH");
    if (options->is_webhook)
        return take_webhook(self, text, error);
    if (secretive)
        return tl_fail(error, -EINVAL,
                       "the URL cannot have a user, a password, `?` or `#`; put credentials "
                       "in " TL_HEADERS_VARIABLE ", as `Authorization: Bearer TOKEN`");
    size_t size = strlen(text);
    while (!options->is_endpoint && text[size - 1] == '/')
        size--;
    tl_buffer_add(&self->url, text, size);
    tl_buffer_text(&self->url);
    return self->url.failed ? tl_fail_memory(error) : 0;
}

static int add_header(tl_http *self, const char *line, tl_error *error)
{
    struct curl_slist *longer = curl_slist_append(self->headers, line);
    if (!longer)
        return tl_fail_memory(error);
    self->headers = longer;
    return 0;
}

/* Turns `name=value,name=value` into lines. */
static int add_header_pairs(const tl_http_options *options, tl_buffer *lines, tl_error *error)
{
    for (const char *pair = options->header_pairs; *(pair += strspn(pair, ", \t"));) {
        size_t size = strcspn(pair, ","), name = strcspn(pair, "=,");
        int value_size = 0;
        char *value = size > name + 1 ? curl_easy_unescape(NULL, pair + name + 1,
                                                           (int)(size - name - 1), &value_size)
                                      : NULL;
        tl_span key = tl_span_trimmed((tl_span){pair, name});
        bool valid = value && key.size && strcspn(value, "\r\n") == (size_t)value_size &&
                     strcspn(key.data, ": \t\r\n") >= key.size;
        tl_buffer_printf(lines, "%.*s: %s\n", (int)key.size, key.data, value ?: "");
        curl_free(value);
        if (!valid)
            return tl_fail(error, -EINVAL, "%s must be like `name=value,name=value`",
                           options->header_pairs_name);
        pair += size;
    }
    return 0;
}

static int take_headers(tl_http *self, const tl_http_options *options, tl_error *error)
{
    const char *file = options->headers_file;
    /* The file's name is not repeated, since a header may have been given in its place. */
    const char *source = file ? "the file of headers" : TL_HEADERS_VARIABLE;
    tl_buffer text = {0};
    int result = file ? tl_typed_file_read(file, source, HEADERS_SIZE_MAX, &text, error) : 0;
    tl_buffer_add_text(&text, file ? "" : getenv(TL_HEADERS_VARIABLE) ?: "");
    if (!file && !text.size && options->header_pairs) {
        source = options->header_pairs_name;
        result = add_header_pairs(options, &text, error);
    }
    self->headers_source = source;
    tl_buffer_text(&text);
    char *rest = text.failed ? NULL : text.data;
    for (char *line; result == 0 && (line = strsep(&rest, "\r\n"));) {
        line += strspn(line, " \t");
        size_t size = strlen(line), name = strcspn(line, ": \t=");
        while (size > 0 && strchr(" \t", line[size - 1]))
            line[--size] = '\0';
        if (size == 0)
            continue;
        tl_buffer_add(&self->given, line, size + 1);
        result = name > 0 && line[name] == ':' && size > name + 1
                     ? add_header(self, line, error)
                     : tl_fail(error, -EINVAL, "each line of %s must be `Name: value`", source);
    }
    if (text.failed || self->given.failed)
        result = tl_fail_memory(error);
    tl_buffer_free(&text);
    return result;
}

static size_t take_answer(char *bytes, size_t size, size_t count, void *context)
{
    tl_buffer *answer = context;
    tl_buffer_add(answer, bytes, size * count);
    return answer->failed || answer->size > ANSWER_BYTES_MAX ? 0 : size * count;
}

static void set_answer_buffers(tl_http *self)
{
    curl_easy_setopt(self->curl, CURLOPT_ERRORBUFFER, self->reason);
    curl_easy_setopt(self->curl, CURLOPT_WRITEFUNCTION, take_answer);
    curl_easy_setopt(self->curl, CURLOPT_WRITEDATA, &self->answer);
}

static int is_stopping(void *stopping, curl_off_t a, curl_off_t b, curl_off_t c, curl_off_t d)
{
    (void)a, (void)b, (void)c, (void)d;
    return *(const atomic_bool *)stopping;
}

static int set_up(tl_http *self, const tl_http_options *options, tl_error *error)
{
    const char *ca_file = options->ca_file ?: getenv(TL_CA_VARIABLE);
    ca_file = ca_file && *ca_file ? ca_file : options->other_ca_file;
    CURL *curl = self->curl = curl_easy_init();
    if (!curl)
        return tl_fail_memory(error);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, self->headers);
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "tapline");
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L); /* requests are made on several threads */
    set_answer_buffers(self);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_SECONDS);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS,
                     (long)(options->milliseconds ?: REQUEST_SECONDS * 1000L));
    curl_easy_setopt(curl, CURLOPT_SSLCERT, options->client_certificate);
    curl_easy_setopt(curl, CURLOPT_SSLKEY, options->client_key);
    curl_easy_setopt(curl, CURLOPT_PROXY, options->proxy);
    curl_easy_setopt(curl, CURLOPT_NOPROXY, options->no_proxy);
    if (options->stopping) {
        curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, is_stopping);
        curl_easy_setopt(curl, CURLOPT_XFERINFODATA, options->stopping);
        curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
    }
    if (ca_file) {
        curl_easy_setopt(curl, CURLOPT_CAINFO, ca_file);
        curl_easy_setopt(curl, CURLOPT_CAPATH, NULL); /* or the system's would be trusted too */
    }
    return 0;
}

int tl_http_open(const tl_http_options *options, const char *content_type, tl_http **http,
                 tl_error *error)
{
    if (curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK)
        return tl_fail(error, -EIO, "libcurl cannot be started");
    signal(SIGPIPE, SIG_IGN); /* with CURLOPT_NOSIGNAL, a target that hangs up can raise it */
    tl_http *self = calloc(1, sizeof *self);
    if (!self)
        return tl_fail_memory(error);
    self->if_missing = options->if_missing;
    self->gzip = options->gzip;
    char type[128];
    snprintf(type, sizeof type, "Content-Type: %s", content_type);
    int result = take_url(self, options, error);
    if (!options->is_webhook)
        result = result ?: take_headers(self, options, error);
    if (options->gzip)
        result = result ?: add_header(self, "Content-Encoding: gzip", error);
    result = result ?: add_header(self, type, error);
    result = result ?: add_header(self, "Expect:", error); /* saves a round trip */
    result = result ?: set_up(self, options, error);
    if (result < 0)
        tl_http_close(self);
    else
        *http = self;
    return result;
}

tl_http *tl_http_clone(const tl_http *first)
{
    tl_http *self = calloc(1, sizeof *self);
    if (!self)
        return NULL;
    tl_buffer_add(&self->given, first->given.data, first->given.size);
    tl_buffer_add(&self->url, first->url.data, first->url.size);
    tl_buffer_text(&self->url);
    self->if_missing = first->if_missing;
    self->headers_source = first->headers_source;
    self->gzip = first->gzip;
    self->curl = curl_easy_duphandle(first->curl);
    if (!self->curl || self->given.failed || self->url.failed) {
        tl_http_close(self);
        return NULL;
    }
    set_answer_buffers(self);
    return self;
}

void tl_http_close(tl_http *self)
{
    if (!self)
        return;
    curl_easy_cleanup(self->curl);
    curl_slist_free_all(self->headers);
    tl_buffer_free(&self->given);
    tl_buffer_free(&self->url);
    tl_buffer_free(&self->webhook);
    tl_buffer_free(&self->address);
    tl_buffer_free(&self->answer);
    tl_buffer_free(&self->packed);
    free(self);
}

const char *tl_http_url(const tl_http *self)
{
    return self->url.data;
}

tl_span tl_http_answer(const tl_http *self)
{
    return tl_buffer_span(&self->answer);
}

int64_t tl_http_retry_after(const tl_http *self)
{
    enum { LONGEST_SECONDS = 3600 };
    curl_off_t seconds = 0;
    curl_easy_getinfo(self->curl, CURLINFO_RETRY_AFTER, &seconds);
    return (seconds < 0 ? 0 : seconds < LONGEST_SECONDS ? seconds : LONGEST_SECONDS) * TL_SECOND;
}

/* Any header may be a credential, unless the last word of its name says that it names something. */
static bool is_only_a_name(const char *header)
{
    const char *end = strchr(header, ':'), *dash = memrchr(header, '-', (size_t)(end - header));
    const char *word = dash ? dash + 1 : header;
    return tl_word_is_among((tl_span){word, (size_t)(end - word)},
                            "user username database dataset tenant orgid", strncasecmp);
}

void tl_http_quote(const tl_http *self, tl_span words, tl_error *error)
{
    /* A page of error often repeats the path. Slack answers with a word, such as no_service. */
    for (size_t i = 0; self->webhook.size && i < words.size; i++)
        if (!strchr("abcdefghijklmnopqrstuvwxyz_", words.data[i]) ||
            memmem(self->webhook.data, self->webhook.size, words.data, words.size))
            return;
    for (size_t at = 0; at < self->given.size; at += strlen(self->given.data + at) + 1) {
        const char *value = strchr(self->given.data + at, ':') + 1, *space = strrchr(value, ' ');
        const char *secret = space ? space + 1 : value;
        if (!is_only_a_name(self->given.data + at) &&
            memmem(words.data, words.size, secret, strlen(secret)))
            return;
    }
    const char *end = memchr(words.data, '\n', words.size);
    words = tl_span_first(words, end ? (size_t)(end - words.data) : words.size);
    if (words.size > 0)
        tl_error_append(error, ": %.*s", (int)tl_utf8_first(words, QUOTED).size, words.data);
}

static int explain_failure(const tl_http *self, CURLcode code, tl_error *error)
{
    tl_error_set(error, "no answer from %s: %s", self->url.data,
                 *self->reason ? self->reason : curl_easy_strerror(code));
    switch (code) {
    case CURLE_PEER_FAILED_VERIFICATION:
    case CURLE_SSL_CACERT_BADFILE:
        tl_error_append(error, "; " TL_CA_VARIABLE " names a file of certificates to trust");
        return -EKEYREJECTED;
    case CURLE_SSL_CERTPROBLEM: /* the client's own */
        return -EKEYREJECTED;
    case CURLE_WRITE_ERROR:
        return tl_fail(error, -E2BIG, "the answer of %s is over %d MiB; ask for less",
                       self->url.data, ANSWER_BYTES_MAX >> 20);
    default:
        return -EAGAIN;
    }
}

static int explain_status(const tl_http *self, const char *path, long status, tl_error *error)
{
    tl_error_set(error, "%s%.*s answered %ld", self->url.data, (int)strcspn(path, "?"), path,
                 status);
    tl_http_quote(self, tl_http_answer(self), error);
    if ((status == 401 || status == 403) && !self->webhook.size) {
        tl_error_append(error, "; check the credentials, as in %s", self->headers_source);
        return -EACCES;
    }
    if (status == 429 || (status >= 502 && status <= 504))
        return -EAGAIN;
    if (status == 400 || status == 413 || status == 422)
        return status == 413 ? -EMSGSIZE : -ENOMSG;
    if (status < 400 || status == 404 || status == 405)
        tl_error_append(error, "; check the URL");
    if (status == 404 && self->if_missing)
        tl_error_append(error, ", and that %s", self->if_missing);
    return status == 408 || status == 500 ? -EREMOTEIO : -EPROTO;
}

static int perform(tl_http *self, const char *path, const char *rest, tl_error *error)
{
    tl_buffer_clear(&self->answer);
    tl_buffer_clear(&self->address);
    tl_buffer_printf(&self->address, "%s%s%s", self->webhook.data ?: self->url.data, path, rest);
    curl_easy_setopt(self->curl, CURLOPT_URL, tl_buffer_text(&self->address));
    CURLcode code = curl_easy_perform(self->curl);
    long status = 0;
    const char *type = NULL;
    curl_easy_getinfo(self->curl, CURLINFO_RESPONSE_CODE, &status);
    curl_easy_getinfo(self->curl, CURLINFO_CONTENT_TYPE, &type);
    if (code != CURLE_OK && status < 400) /* a server may refuse a body, and hang up in mid-send */
        return explain_failure(self, code, error);
    if (status / 100 != 2)
        return explain_status(self, path, status, error);
    /* A sign-in page, or the target's own pages on its other port, say 200 to anything. */
    if (type && strcasestr(type, "text/html") && strchr(tl_buffer_text(&self->answer), '<'))
        return tl_fail(error, -EPROTO, "%s answered with a web page; check the URL and its port",
                       self->url.data);
    return 0;
}

/* Returns a span with no data for lack of memory. */
static tl_span compress_body(tl_span body, tl_buffer *room)
{
    enum { GZIP_WINDOW = 16 + MAX_WBITS, GZIP_MEMORY = 8 };
    z_stream stream = {.next_in = (Bytef *)body.data, .avail_in = (uInt)body.size};
    if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW, GZIP_MEMORY,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        return (tl_span){0};
    stream.avail_out = (uInt)deflateBound(&stream, body.size);
    char *packed = tl_buffer_room(room, stream.avail_out);
    stream.next_out = (Bytef *)packed;
    bool whole = packed && deflate(&stream, Z_FINISH) == Z_STREAM_END;
    deflateEnd(&stream);
    return (tl_span){whole ? packed : NULL, stream.total_out};
}

int tl_http_post(tl_http *self, const char *path, tl_span body, tl_error *error)
{
    if (self->gzip && !(body = compress_body(body, &self->packed)).data)
        return tl_fail_memory(error);
    curl_easy_setopt(self->curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)body.size);
    curl_easy_setopt(self->curl, CURLOPT_POSTFIELDS, body.data);
    return perform(self, path, "", error);
}

int tl_http_get(tl_http *self, const char *path, tl_span text, tl_error *error)
{
    char *encoded = curl_easy_escape(self->curl, text.data, (int)text.size);
    curl_easy_setopt(self->curl, CURLOPT_HTTPGET, 1L);
    int result = encoded ? perform(self, path, encoded, error) : tl_fail_memory(error);
    curl_free(encoded);
    return result;
}

int tl_http_post_expect_empty(tl_http *self, const char *path, tl_span body, tl_error *error)
{
    int result = tl_http_post(self, path, body, error);
    tl_span words = tl_span_trimmed(tl_http_answer(self));
    if (result < 0 || words.size == 0)
        return result;
    tl_error_set(error, "%s did not take it", self->url.data);
    tl_http_quote(self, words, error);
    return -EREMOTEIO;
}
