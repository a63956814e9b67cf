/* import.c - reads a bundle from anywhere, and hands its pages to the collector. Nothing is
 * unpacked to the disk, and the names in the ZIP are never used as paths. */
#include <endian.h>
#include <jansson.h>
#include <sys/statvfs.h>
#include <zip.h>

#include "collector/bundle/bundle.h"
#include "collector/store/migration.h"
#include "collector/store/transfer.h"
#include "lazy/zip.h"
#include "proto/base/id.h"
#include "proto/rows/block.h"
#include "proto/wire/socket.h"
#include "proto/wire/wire.h"

enum {
    MANIFEST_MAX = 16 << 20,
    PAGE_MAX = TL_FRAME_MAX - 1024, /* it must fit a request */
    CELLS_MEMORY = 16 << 20,        /* what a page may take once unpacked, beyond its own size */
};

typedef struct {
    zip_t *zip;
    zip_file_t *entry;
    uint64_t left; /* of the size that the entry claims */
    tl_buffer bytes;
    tl_uuid run;
    tl_client *client;
    Tapline__Import order;
    tl_block_codec *codec;
    tl_builder rows;
} importer;

static int fail_damaged(const char *reason, tl_error *error)
{
    return tl_fail(error, -EBADMSG, "it is damaged (%s); ask for it again", reason);
}

static int open_entry(importer *self, const char *name, tl_error *error)
{
    zip_stat_t about;
    if (self->entry)
        zip_fclose(self->entry);
    self->entry = NULL;
    if (zip_stat(self->zip, name, 0, &about) < 0)
        return tl_fail(error, -EINVAL,
                       "it has no %s, so `tapline bundle` did not make it; if it is a ZIP of a "
                       "bundle, unpack it first",
                       name);
    self->left = about.size;
    self->entry = zip_fopen(self->zip, name, 0);
    return self->entry ? 0 : fail_damaged(zip_strerror(self->zip), error);
}

/* Replaces `bytes`. Reading the last of an entry has libzip verify its checksum. */
static int read_bytes(importer *self, size_t size, tl_error *error)
{
    if (size > self->left)
        return fail_damaged("it ends early", error);
    tl_buffer_clear(&self->bytes);
    char *room = tl_buffer_extend(&self->bytes, size), more;
    if (!room)
        return tl_fail_memory(error);
    self->left -= size;
    if (zip_fread(self->entry, room, size) == (zip_int64_t)size &&
        (self->left > 0 || zip_fread(self->entry, &more, 1) == 0))
        return 0;
    bool explained = zip_error_code_zip(zip_file_get_error(self->entry)) != ZIP_ER_OK;
    return fail_damaged(explained ? zip_file_strerror(self->entry) : "a size is wrong", error);
}

static int read_manifest(importer *self, tl_error *error)
{
    int result = open_entry(self, TL_BUNDLE_MANIFEST, error);
    if (result == 0 && self->left > MANIFEST_MAX)
        result = tl_fail(error, -EFBIG, "its manifest is over %d MiB", MANIFEST_MAX >> 20);
    if (result < 0 || (result = read_bytes(self, self->left, error)) < 0)
        return result;
    json_t *manifest = json_loadb(self->bytes.data, self->bytes.size, JSON_ALLOW_NUL, NULL);
    json_int_t format = json_integer_value(json_object_get(manifest, "tapline_bundle"));
    const char *status = json_string_value(json_object_get(manifest, "status")) ?: "";
    if (format <= 0)
        result = tl_fail(error, -EINVAL, "its manifest is not one that `tapline bundle` wrote");
    else if (format > TL_STORE_FORMAT)
        result = tl_fail(error, -ENOTSUP,
                         "it has format %lld, and this Tapline reads up to %d; upgrade it", format,
                         TL_STORE_FORMAT);
    else if (!tl_uuid_parse(json_string_value(json_object_get(manifest, "execution_uuid")) ?: "",
                            &self->run))
        result = fail_damaged("its run has no UUID", error);
    else if (strcmp(status, "running") == 0 || strcmp(status, "created") == 0)
        result = tl_fail(error, -EINVAL, "its run had not ended; bundle it again once it has");
    json_decref(manifest);
    return result;
}

/* Rows take more room in the store than in a page, and the job's own disk must not fill. */
static int check_room(const importer *self, const tl_home *home, tl_error *error)
{
    struct statvfs disk;
    if (statvfs(home->path, &disk) == 0 && self->left / disk.f_frsize > disk.f_bavail / 4)
        return tl_fail(error, -ENOSPC,
                       "it unpacks to %llu MiB, which is over a quarter of the room left in %s",
                       (unsigned long long)self->left >> 20, home->path);
    return 0;
}

/* The collector looks only at a block's directory, since decoding it would hold up live jobs. */
static bool has_sound_blocks(importer *self, const Tapline__StoredRows *page)
{
    if (tl_transfer_find(page->table) != TL_TRANSFER_BLOCKS || page->n_columns == 0)
        return true;
    for (size_t i = 0; i < page->n_cells; i++)
        if (strcmp(page->columns[i % page->n_columns], "data") == 0 &&
            page->cells[i]->kind_case == TAPLINE__CELL__KIND_DATA &&
            tl_block_decode(self->codec, tl_wire_span(page->cells[i]->data), &self->rows) < 0)
            return false;
    return true;
}

/* A page of format 1 has only a number for its table and columns. */
static void name_format_1_page(Tapline__StoredRows *page)
{
    /* clang-format off */
    static struct { char *table, *columns[24]; } tables[] = {
        {"tasks", {"key", "stream", "parent", "name", "package_path", "kind", "guid", "pass",
                   "status", "start_time", "start_clock", "duration", "exit_code", "signal"}},
        {"events", {"task", "clock", "time", "type", "code", "subcomponent", "message", "help_file",
                    "help_context", "percent", "count"}},
        {"task_values", {"task", "kind", "name", "value", "sensitive", "given"}},
        {"paths", {"key", "task", "id_string", "source", "output", "destination", "secondary",
                   "open_clock", "rows", "rows_clock", "rate", "last_batch", "bad_position",
                   "piped", "source_done_clock", "destination_done_clock"}},
        {"schemas", {"key", "path", "derived"}},
        {"fields", {"schema", "position", "name", "type", "scale", "masked"}},
        {"taps", {"key", "package", "path", "task", "max_rows", "columns", "mask", "filter",
                  "sample_every", "sample_share", "sample_key", "file", "exact", "viewer",
                  "window_bytes", "removed", "pruned", "dump_file", "dump_error"}},
        {"blocks", {"path", "tap", "schema", "clock", "first_position", "positioned", "rows",
                    "data"}},
        {"captures", {"tap", "path", "seen", "matched", "kept", "expired", "dropped", "error"}},
        {"runs", {"uuid", "status", "package", "logging", "created_time", "start_time", "end_time",
                  "duration", "start_clock", "seen_clock", "exit_code", "signal", "failed_tasks",
                  "lost_records", "damaged_records", "loss_reason", "host", "user", "pid", "owner",
                  "stopped_by", "caller", "last_rows_pruned"}},
    };
    /* clang-format on */
    if (page->table_number >= TL_COUNT(tables))
        return;
    page->table = tables[page->table_number].table;
    page->columns = tables[page->table_number].columns;
    for (page->n_columns = 0; page->columns[page->n_columns];)
        page->n_columns++;
}

static int ask(importer *self, Tapline__StoredRows *page, int64_t *run, tl_error *error)
{
    self->order.page = page;
    self->order.number += page != NULL;
    return tl_client_ask(self->client, &TL_REQUEST(IMPORT, import, &self->order), run, error);
}

static int send_page(importer *self, int64_t *run, tl_error *error)
{
    uint32_t size;
    int result = read_bytes(self, sizeof size, error);
    if (result < 0)
        return result;
    memcpy(&size, self->bytes.data, sizeof size);
    size = le32toh(size);
    result = size > PAGE_MAX ? fail_damaged("a page is too large", error)
                             : read_bytes(self, size, error);
    if (result < 0)
        return result;
    tl_arena arena = {.limit = (size_t)size * 2 + CELLS_MEMORY};
    Tapline__StoredRows *page =
        tl_wire_unpack(&tapline__stored_rows__descriptor, tl_buffer_span(&self->bytes), &arena);
    if (page && !*page->table)
        name_format_1_page(page);
    if (!page || (tl_transfer_find(page->table) == TL_TRANSFER_RUN) != (self->left == 0))
        result = fail_damaged("a page makes no sense", error);
    else if (!has_sound_blocks(self, page))
        result = fail_damaged("some rows cannot be read", error);
    else
        result = ask(self, page, run, error);
    tl_arena_free(&arena);
    return result;
}

static int load(importer *self, const tl_home *home, int64_t *run, bool *known, tl_error *error)
{
    int result = read_manifest(self, error);
    result = result ?: open_entry(self, TL_BUNDLE_PAGES, error);
    result = result ?: ask(self, NULL, run, error);
    *known = *run != 0;
    if (result < 0 || *known)
        return result;
    result = check_room(self, home, error);
    while (result == 0 && !*run)
        result = send_page(self, run, error);
    if (result < 0 && result != -ETIMEDOUT)
        (void)ask(self, NULL, NULL, NULL);
    return result;
}

int tl_bundle_import(const char *file, const tl_home *home, tl_client *client, int64_t *run,
                     bool *known, tl_error *error)
{
    int code = 0, result;
    importer self = {zip_open(file, ZIP_RDONLY, &code), .client = client,
                     .order = TAPLINE__IMPORT__INIT, .codec = tl_block_codec_new()};
    self.order.run = self.run.text;
    self.order.importer = tl_key_new();
    *run = 0;
    if (self.zip) {
        result = self.codec ? load(&self, home, run, known, error) : tl_fail_memory(error);
        if (self.entry)
            zip_fclose(self.entry);
        zip_discard(self.zip);
    } else {
        zip_error_t reason;
        zip_error_init_with_code(&reason, code);
        result = tl_fail(error, -EINVAL, "%s; give a whole file that `tapline bundle` made",
                         zip_error_strerror(&reason));
        zip_error_fini(&reason);
    }
    if (result < 0)
        tl_error_prefix(error, "cannot import %s", file);
    tl_block_codec_free(self.codec);
    tl_builder_free(&self.rows);
    tl_buffer_free(&self.bytes);
    return result;
}
