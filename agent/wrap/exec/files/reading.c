#include "agent/wrap/exec/files/reading.h"

#define XXH_STATIC_LINKING_ONLY
#include <ctype.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <poll.h>
#include <sys/param.h>
#include <time.h>
#include <xxhash.h>

#include "agent/lib/api/routing.h"
#include "agent/wrap/probe/unpack.h"

enum {
    CHUNK = 256 << 10,
    HEAD = 64 << 10,
    TOP_LINES_MAX = 16,      /* of a title and a header */
    BYTES_TO_A_CONTROL = 32, /* one random byte in ten is a control character */
};

/* ---- Whether it is a table ---- */

static void add_to_head(void *context, tl_span bytes)
{
    tl_buffer *head = context;
    tl_buffer_add(head, bytes.data, MIN(bytes.size, HEAD - head->size));
}

/* Adds the start of the file's text to `text`. Returns false if it has a binary format. */
static bool read_head(tl_seen_file *file, tl_buffer *text)
{
    char bytes[4096];
    tl_buffer head = {0};
    tl_unpacker unpacker = {.observe = add_to_head, .context = &head};
    for (off_t at = 0; at < file->about.st_size && head.size < HEAD && !unpacker.stopped;
         at += sizeof bytes) {
        size_t size = MIN((size_t)(file->about.st_size - at), sizeof bytes);
        if (tl_seen_file_read(file, at, bytes, size) < 0)
            break;
        tl_unpacker_add(&unpacker, (tl_span){bytes, size});
    }
    tl_unpacker_end(&unpacker, true);
    tl_csv_decoder decoder = {.keep_bad_bytes = true};
    if (head.size)
        (void)tl_csv_decode(&decoder, tl_buffer_span(&head), text, NULL);
    (void)tl_csv_decode(&decoder, tl_span_of(""), text, NULL);
    tl_csv_decoder_free(&decoder);
    tl_buffer_free(&head);
    return text->size || !unpacker.stopped;
}

static bool is_named(const tl_seen_file *file, const char *pattern)
{
    return fnmatch(pattern, file->name, FNM_CASEFOLD | FNM_EXTMATCH) == 0;
}

/* A probe is put where there are rows, and so finds a table in whatever it can. A file may as well
 * be an image, a document with a table far down, or a log or a sentence with a comma in each line.
 */
static bool is_doubtful(tl_span head, const tl_input_format *format, const tl_row_buffer *guess)
{
    tl_span top = tl_span_first(head, format->start);
    size_t controls = 0;
    for (size_t i = 0; i < head.size; i++)
        controls += iscntrl((uint8_t)head.data[i]) && !isspace((uint8_t)head.data[i]);
    return controls > head.size / BYTES_TO_A_CONTROL ||
           tl_csv_count_byte(top, '\n') > TOP_LINES_MAX ||
           (format->separator == ',' && guess->table.width == 2 &&
            (guess->names == TL_NAMES_MADE_UP || memmem(top.data, top.size, ", ", 2)));
}

/* What to tell a probe about the file, or LINES if it is no table. A table of one column, or with
 * nothing in it, can be told from other text only by its name. */
static tl_input input_of(const tl_file_reading *self, tl_seen_file *file)
{
    tl_buffer text = {0};
    bool is_text = read_head(file, &text);
    tl_span head = tl_buffer_span(&text);
    tl_row_buffer guess = {self->task, NULL, &(tl_probe_options){self->options}, .draft = true};
    tl_input_format format = {TL_INPUT_LINES};
    if (head.size)
        tl_sniff(head, true, &guess, &format);
    bool is_csv = is_text && is_named(file, "*.@(csv|tsv)?(.gz|.zst)");
    bool is_json = is_text && is_named(file, "*.@(jsonl|ndjson)?(.gz|.zst)");
    tl_input input = TL_INPUT_LINES;
    if (format.input != TL_INPUT_LINES &&
        (is_csv || is_json || !is_doubtful(head, &format, &guess)))
        input = TL_INPUT_ANY;
    else if (is_csv && tl_trim_blanks(head).size)
        input = TL_INPUT_CSV;
    else if (is_csv || is_json) /* as JSON Lines, a file of blank lines has no rows */
        input = TL_INPUT_JSONL;
    tl_row_buffer_free(&guess);
    tl_buffer_free(&text);
    return input;
}

static void open_path(tl_file_reading *self)
{
    self->options.from_file = true;
    self->path = self->path ?: tl_probing_open(self->task, &self->options);
    self->has_path |= self->path != NULL;
}

void tl_file_reading_begin(tl_file_reading *self, tl_seen_file *first)
{
    if (S_ISREG(first->about.st_mode) && input_of(self, first) != TL_INPUT_LINES)
        open_path(self);
}

/* ---- Its bytes ---- */

typedef struct {
    XXH3_state_t state;
    uint64_t size;
} digest;

static void add_to_digest(void *context, tl_span bytes)
{
    digest *self = context;
    XXH3_128bits_update(&self->state, bytes.data, bytes.size);
    self->size += bytes.size;
}

/* As xxh128sum prints it. */
static void add_hash(tl_buffer *facts, const char *name, const digest *bytes)
{
    XXH128_hash_t hash = XXH3_128bits_digest(&bytes->state);
    tl_buffer_printf(facts, ", %s %016" PRIx64 "%016" PRIx64, name, hash.high64, hash.low64);
}

static int read_bytes(const tl_file_reading *self, tl_seen_file *file, digest *stored,
                      tl_unpacker *unpacker)
{
    static char chunk[CHUNK];
    for (off_t at = 0; at < file->about.st_size; at += CHUNK) {
        tl_span bytes = {chunk, MIN((size_t)(file->about.st_size - at), sizeof chunk)};
        if (poll(&(struct pollfd){self->stop, POLLIN}, 1, 0) > 0)
            return -ECANCELED;
        int result = tl_seen_file_read(file, at, chunk, bytes.size);
        if (result < 0)
            return result;
        add_to_digest(stored, bytes);
        tl_unpacker_add(unpacker, bytes);
    }
    return 0;
}

static void explain(const tl_file_reading *self, const tl_seen_file *file, int result)
{
    tl_error reason;
    tl_error_set(&reason, "%s: %s was not read to its end: %s", self->options.name, file->name,
                 result == -ESTALE      ? "it changed meanwhile"
                 : result == -ECANCELED ? "the job was told to end"
                                        : strerror(-result));
    tapline_warning(self->task, "%s", reason.text);
    tl_path_note_uncounted(self->path, reason.text);
}

static void add_size_and_time(tl_buffer *facts, const char *status, const tl_seen_file *file)
{
    char modified[32] = "unknown";
    struct tm time;
    if (gmtime_r(&file->about.st_mtime, &time))
        strftime(modified, sizeof modified, "%FT%TZ", &time);
    tl_buffer_printf(facts, "status %s, bytes %lld, modified %s", status,
                     (long long)file->about.st_size, modified);
}

static void read_file(tl_file_reading *self, tl_seen_file *file, tl_buffer *facts)
{
    tl_probe_options options = {self->options, input_of(self, file), .implicit = true};
    options.path.name = file->name; /* for messages about its rows */
    if (options.input != TL_INPUT_LINES)
        open_path(self);
    digest stored = {0}, unpacked = {0};
    XXH3_128bits_reset(&stored.state);
    XXH3_128bits_reset(&unpacked.state);
    tl_records records = {.buffer = {self->task, self->path, &options}};
    tl_unpacker unpacker = {self->path ? &records : NULL, add_to_digest, &unpacked};
    int result = read_bytes(self, file, &stored, &unpacker);
    tl_unpacker_end(&unpacker, result == 0);

    add_size_and_time(facts, result < 0 ? "unread" : self->path ? "table" : "file", file);
    bool whole = result == 0 && !unpacker.stopped && !unpacker.in_member;
    if (whole && self->path)
        tl_buffer_printf(facts, ", rows %" PRIu64, records.buffer.position);
    if (result == 0)
        add_hash(facts, "hash", &stored);
    if (whole && unpacker.outer.format) {
        tl_buffer_printf(facts, ", unpacked_bytes %" PRIu64, unpacked.size);
        add_hash(facts, "unpacked_hash", &unpacked);
    }
    if (result < 0 && self->has_path) /* the other files' rows are not the whole count */
        open_path(self);
    if (result < 0)
        explain(self, file, result);
    tl_records_free(&records);
}

void tl_file_reading_add(tl_file_reading *self, tl_seen_file *file)
{
    tl_buffer name = {0}, facts = {0};
    if (S_ISREG(file->about.st_mode)) {
        read_file(self, file, &facts);
    } else if (file->error == ENOENT || file->error == ENOTDIR) {
        tl_buffer_add_text(&facts, "status missing");
    } else if (file->error) {
        tl_buffer_add_text(&facts, "status unread");
        explain(self, file, -file->error);
    } else {
        tl_buffer_add_text(&facts, "status special");
    }
    tapline_path_close(self->path);
    self->path = NULL;
    tl_seen_file_close(file);
    tl_buffer_printf(&name, "%s %s=%s", self->verb, self->options.name, file->name);
    tapline_detail(self->task, tl_buffer_text(&name), tl_buffer_text(&facts));
    tl_buffer_free(&name);
    tl_buffer_free(&facts);
}
