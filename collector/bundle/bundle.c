/* libzip reads its sources only when the archive is closed, so each part is first written to a file
 * in the home's folder `bundling`. One bundle at a time has that folder, and empties it. */
#include "collector/bundle/bundle.h"

#include <ctype.h>
#include <dirent.h>
#include <endian.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zip.h>

#include "collector/render/export.h"
#include "collector/render/listing.h"
#include "collector/render/report_html.h"
#include "collector/rows/row_source.h"
#include "collector/rows/table_json.h"
#include "collector/store/masking/masked_copy.h"
#include "collector/store/migration.h"
#include "collector/store/transfer.h"
#include "lazy/zip.h"
#include "proto/wire/wire.h"

enum { FASTEST = 1, LONGEST_NAME = 80 };

enum { FILE_NAME, FILE_TASK, FILE_PATH, FILE_TAP, FILE_ROWS, FILE_NOTES, FILE_FIELDS };
static const tl_field file_fields[FILE_FIELDS] = {
    {"file", TL_TEXT},  {"package_path", TL_TEXT}, {"dataflow_path_id_string", TL_TEXT},
    {"tap_id", TL_INT}, {"rows", TL_INT},          {"notes", TL_TEXT, TL_LIST},
};
static const tl_schema file_schema = {file_fields, FILE_FIELDS};

typedef struct {
    tl_store *store;
    int64_t run;
    tl_bundle_masks masks;
    tl_buffer withheld; /* the names of columns */
    tl_home folder;
    zip_t *zip;
    size_t parts;
    tl_table files; /* of rows */
    tl_report report;
    tl_buffer *notes;
    tl_row_source source; /* of the file of rows that is being written */
    tl_buffer source_notes;
} packer;

typedef int part_writer(packer *self, tl_output *part, tl_error *error);

static int fail_zip(packer *self, tl_error *error)
{
    return tl_fail(error, -EIO, "cannot make the ZIP in %s: %s", self->folder.path,
                   zip_strerror(self->zip));
}

static int add_part(packer *self, const char *name, part_writer *writer, tl_error *error)
{
    tl_file_name file = tl_home_file(&self->folder, "%zu", self->parts++);
    tl_output part = {open(file.text, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644), file.text,
                      .direct = true};
    if (part.fd < 0)
        return tl_fail_errno(error, "cannot write %s", file.text);
    int result = writer(self, &part, error);
    close(part.fd);
    if (result < 0)
        return result;
    zip_source_t *source = zip_source_file(self->zip, file.text, 0, 0);
    zip_int64_t index = source ? zip_file_add(self->zip, name, source, 0) : -1;
    if (index < 0)
        zip_source_free(source);
    return index < 0 || zip_set_file_compression(self->zip, index, ZIP_CM_DEFLATE, FASTEST) < 0
               ? fail_zip(self, error)
               : 0;
}

/* Frees the text. */
static int write_text(tl_buffer *text, tl_output *part, tl_error *error)
{
    int result =
        text->failed ? tl_fail_memory(error) : tl_output_write(part, text->data, text->size, error);
    tl_buffer_free(text);
    return result;
}

/* ---- The parts ---- */

static int write_report(packer *self, tl_output *part, tl_error *error)
{
    tl_why why;
    tl_buffer text = {0};
    int result = tl_why_read(&why, self->store, self->run, error);
    if (result == 0)
        tl_report_html(&self->report, &why, &text);
    tl_why_free(&why);
    return result ?: write_text(&text, part, error);
}

static int write_messages(packer *self, tl_output *part, tl_error *error)
{
    tl_listing listing;
    tl_listing_open(&listing, &(tl_listing_style){TL_FORMAT_CSV, .fd = part->fd}, &tl_event_schema,
                    (tl_grid){0});
    tl_event_filter filter = {self->run, .limit = INT64_MAX};
    return tl_listing_close(&listing, tl_events_list(self->store, &filter, &listing.sink, error),
                            error);
}

static int write_rows(packer *self, tl_output *part, tl_error *error)
{
    return tl_export(self->store, &self->source, &(tl_export_options){0}, part, &self->source_notes,
                     error);
}

/* A name that is safe wherever the ZIP is unpacked, and that its number makes unique. */
static void name_rows(const packer *self, int64_t tap, tl_span source, tl_buffer *name)
{
    tl_buffer_printf(name, "rows/%02zu-", self->files.rows + 1);
    for (size_t i = 0; i < source.size && i < LONGEST_NAME; i++)
        tl_buffer_add_byte(name, isalnum((uint8_t)source.data[i]) ? source.data[i] : '_');
    if (tap)
        tl_buffer_printf(name, "-tap-%lld.csv", (long long)tap);
    else
        tl_buffer_add_text(name, "-last-rows.csv");
}

/* `file` comes with the name of the path's source in the place of its own. */
static int add_rows(packer *self, tl_value *file, tl_error *error)
{
    tl_buffer name = {0}, *notes = &self->source_notes;
    self->source = (tl_row_source){self->run,
                                   {file[FILE_TASK].text.data, NULL, file[FILE_PATH].text.data},
                                   file[FILE_TAP].integer};
    name_rows(self, file[FILE_TAP].integer, file[FILE_NAME].text, &name);
    int result = add_part(self, tl_buffer_text(&name), write_rows, error);
    for (size_t start = 0, i = 0; i < notes->size; i++)
        if (notes->data[i] == '\n') {
            notes->data[i] = '\0';
            tl_buffer_printf(self->notes, "%s: %s\n", name.data, notes->data + start);
            start = i + 1;
        }
    file[FILE_NAME].text = tl_buffer_span(&name);
    file[FILE_NOTES] = (tl_value){.text = tl_buffer_span(notes)};
    tl_table_add(&self->files, file);
    tl_buffer_free(&name);
    tl_buffer_free(notes);
    return result;
}

static int add_all_rows(packer *self, tl_error *error)
{
    tl_table found = {&file_schema};
    tl_table_read(&found, self->store, tl_transfer_select_row_sets(self->store, self->run));
    int result = tl_table_check(&found, self->store, error);
    for (size_t i = 0; i < found.rows && result == 0; i++)
        result = add_rows(self, tl_table_row(&found, i), error);
    tl_table_free(&found);
    return result ?: tl_table_check(&self->files, self->store, error);
}

static int write_page(void *context, const Tapline__StoredRows *page, tl_error *error)
{
    uint32_t size = htole32(tapline__stored_rows__get_packed_size(page));
    tl_buffer bytes = {0};
    tl_buffer_add(&bytes, &size, sizeof size);
    tl_wire_pack(&page->base, &bytes);
    return write_text(&bytes, context, error);
}

static int write_pages(packer *self, tl_output *part, tl_error *error)
{
    return tl_transfer_read(self->store, self->run, write_page, part, error);
}

static int write_manifest(packer *self, tl_output *part, tl_error *error)
{
    const tl_table *sections = self->report.sections;
    tl_buffer text = {0};
    tl_json_begin_object(&text, NULL);
    tl_json_int(&text, "tapline_bundle", TL_STORE_FORMAT);
    tl_json_members(&tl_run_schema, tl_table_row(&self->report.run, 0), &text);
    tl_json_begin_array(&text, "masked");
    for (size_t i = 0; i < self->masks.hidden.count; i++)
        tl_json_text(&text, NULL, self->masks.hidden.names[i]);
    tl_json_end_array(&text);
    tl_json_table("files", &self->files, &text);
    tl_json_table("paths", &sections[TL_REPORT_PATHS], &text);
    tl_json_table("taps", &sections[TL_REPORT_TAPS], &text);
    tl_json_table("notes", &sections[TL_REPORT_NOTES], &text);
    tl_json_end_object(&text);
    tl_buffer_add_byte(&text, '\n');
    return write_text(&text, part, error);
}

static void note_bundle(packer *self)
{
    tl_table *notes = &self->report.sections[TL_REPORT_NOTES];
    const tl_value *run = tl_table_row(&self->report.run, 0);
    size_t first = notes->rows;
    if (!tl_run_has_ended(run))
        tl_note(notes, "warning",
                "the run had not ended, so this bundle can be read but not imported");
    tl_buffer text = {0};
    for (size_t i = 0; i < self->masks.hidden.count; i++)
        tl_buffer_printf(&text, "%s%s", i ? ", " : "masked: ", self->masks.hidden.names[i]);
    if (self->masks.hidden.count)
        tl_buffer_add_text(&text, "; messages and parameters keep only common words, and lines of "
                                  "stdout and unparsed records are withheld");
    tl_note_take(notes, "info", &text);
    if (self->withheld.size)
        tl_buffer_printf(
            &text, "withheld too, as they may hold masked values: %s; --keep lets a column through",
            tl_buffer_text(&self->withheld));
    tl_note_take(notes, "info", &text);
    for (size_t i = first; i < notes->rows; i++)
        tl_buffer_printf(self->notes, "%s\n", tl_table_row(notes, i)[TL_NOTE_TEXT].text.data);
    tl_run_explain_loss(run, &text);
    tl_buffer_printf(self->notes, "%s%s", tl_buffer_text(&text), text.size ? "\n" : "");
    tl_buffer_free(&text);
}

/* ---- The whole ---- */

static int pack(packer *self, const char *file, tl_error *error)
{
    int result = tl_report_read(&self->report, self->store, self->run, TL_REPORT_BRIEF, error);
    if (result < 0)
        return result;
    note_bundle(self);
    if (!(self->zip = zip_open(file, ZIP_CREATE | ZIP_TRUNCATE, NULL)))
        return tl_fail(error, -EIO, "cannot make %s", file);
    result = add_part(self, "report.html", write_report, error);
    result = result ?: add_part(self, "messages.csv", write_messages, error);
    result = result ?: add_all_rows(self, error);
    result = result ?: add_part(self, TL_BUNDLE_MANIFEST, write_manifest, error);
    result = result ?: add_part(self, TL_BUNDLE_PAGES, write_pages, error);
    if (result == 0 && zip_close(self->zip) < 0)
        result = fail_zip(self, error);
    if (result < 0)
        zip_discard(self->zip);
    return result;
}

static int deliver(const char *file, tl_output *output, tl_error *error)
{
    int fd = open(file, O_RDONLY | O_CLOEXEC);
    int result = fd < 0 ? tl_fail_errno(error, "cannot read %s", file) : 0;
    char bytes[1 << 16];
    for (ssize_t size; result == 0 && (size = read(fd, bytes, sizeof bytes)) != 0;)
        result = size < 0 ? tl_fail_errno(error, "cannot read %s", file)
                          : tl_output_write(output, bytes, size, error);
    if (fd >= 0)
        close(fd);
    return result;
}

static void empty(DIR *folder)
{
    rewinddir(folder);
    for (struct dirent *entry; (entry = readdir(folder));)
        unlinkat(dirfd(folder), entry->d_name, 0);
}

/* Someone who cannot write in the home gives NULL, and gets a temporary folder. */
static DIR *open_work_folder(tl_home *folder, const tl_home *home)
{
    snprintf(folder->path, sizeof folder->path, "%.*s/%s", PATH_MAX / 2,
             home ? home->path : tl_scratch_folder(), home ? "bundling" : "tapline-XXXXXX");
    if (home)
        mkdir(folder->path, 0700);
    return home || mkdtemp(folder->path) ? opendir(folder->path) : NULL;
}

int tl_bundle_write(tl_store *store, int64_t run, tl_bundle_masks masks, tl_output *output,
                    tl_buffer *notes, tl_error *error)
{
    packer self = {store, run, masks, .files = {&file_schema}, .notes = notes};
    bool elsewhere = tl_home_is_read_only(tl_store_home(store));
    DIR *folder = open_work_folder(&self.folder, elsewhere ? NULL : tl_store_home(store));
    if (!folder)
        return tl_fail_errno(error, "cannot use %s", self.folder.path);
    flock(dirfd(folder), LOCK_EX);
    empty(folder);

    tl_store *copy = NULL;
    int result = 0;
    if (masks.hidden.count) {
        result = tl_store_open_writer(&self.folder, &copy, error);
        result = result ?: tl_mask_copy(store, run, masks, copy, &self.withheld, error);
        self.store = copy;
    }
    tl_file_name zip = tl_home_file(&self.folder, "bundle.zip");
    result = result ?: pack(&self, zip.text, error);
    result = result ?: deliver(zip.text, output, error);
    tl_store_close(copy);
    tl_report_free(&self.report);
    tl_table_free(&self.files);
    tl_buffer_free(&self.withheld);
    empty(folder);
    closedir(folder);
    if (elsewhere)
        rmdir(self.folder.path);
    return result;
}
