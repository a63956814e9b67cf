#include "collector/render/original.h"

#include <stdio.h>

#include "collector/answers/words.h"
#include "collector/rows/forms.h"
#include "collector/rows/row_source.h"
#include "proto/csv/syntax.h"

enum { WRITTEN_AT_ONCE = 256 << 10, TITLE_LINES_MAX = 1 << 20 };

static const tl_csv_style plain_csv = {.exact = true};

/* ---- What comes before and after the rows ---- */

static void add(tl_buffer *out, ProtobufCBinaryData bytes)
{
    tl_buffer_add(out, bytes.data, bytes.len);
}

static size_t version_count(const tl_rowset *rowset)
{
    return rowset->version_list.size / sizeof *rowset->versions;
}

/* Finds whether every version has a form, and notes what the forms cannot give back. */
static void survey(tl_original *self, const tl_form *first, const tl_form *last, tl_buffer *notes)
{
    const tl_rowset *rowset = &self->rowset;
    bool inexact = last && last->inexact, mixed = false;
    self->known = first;
    for (size_t i = 0; i < rowset->schema.width; i++)
        self->known &= rowset->schema.fields[i].type == TL_TEXT;
    for (size_t i = 0; self->known && i < version_count(rowset); i++) {
        const tl_form *form =
            tl_stored_form(self->store, rowset->versions[i].schema, &self->version_arena);
        self->known = form && tl_form_fits(form, rowset->versions[i].width);
        inexact |= form && form->inexact;
        mixed |= form && !tl_span_equal(tl_wire_span(form->header), tl_wire_span(first->header));
        tl_arena_clear(&self->version_arena);
    }
    bool several = false;
    for (size_t i = 1; i < rowset->block_count; i++)
        several |= rowset->blocks[i].opening != rowset->blocks->opening;
    if (!self->known && rowset->schema.width)
        tl_buffer_add_text(notes, "the original form of these rows is not known, so they are CSV; "
                                  "it is recorded for all the columns of a probe\n");
    else if (inexact)
        tl_buffer_add_text(notes,
                           "the input was not written consistently, so its quotes, spaces or "
                           "line ends may differ from these\n");
    if (self->known && several)
        tl_buffer_printf(notes,
                         "the path was opened several times%s, and all its rows follow the first "
                         "header; --pass gives one input\n",
                         mixed ? " with different headers" : "");
}

static void add_head(tl_original *self, const tl_form *form, tl_buffer *notes)
{
    tl_buffer *head = &self->head_text;
    if (form->byte_order_mark)
        tl_buffer_add_text(head, TL_CSV_BYTE_ORDER_MARK);
    if (!tl_stored_title(self->store, self->rowset.versions->schema, head) && form->title_lines) {
        for (size_t i = 0; i < form->title_lines && i < TITLE_LINES_MAX; i++)
            add(head, form->gap);
        tl_buffer_add_text(notes, "the lines above the table are left empty: only an unmasked tap "
                                  "keeps them\n");
    }
    add(head, form->header);
    add(head, form->first_gap.len || !form->header.len ? form->first_gap : form->gap);
    snprintf(self->encoding, sizeof self->encoding, "%s", form->encoding);
    self->compression = (tl_compression)form->compression;
}

static void describe(tl_original *self, const tl_row_source *source, tl_buffer *notes)
{
    const tl_rowset *rowset = &self->rowset;
    const tl_form *first = tl_stored_form(self->store, rowset->versions->schema, &self->arena);
    int64_t schema = rowset->rows
                         ? rowset->versions[rowset->blocks[rowset->block_count - 1].version].schema
                         : rowset->versions->schema;
    const tl_form *last =
        tl_stored_form(self->store, tl_last_schema_beside(self->store, schema), &self->arena)
            ?: first;
    survey(self, first, last, notes);
    self->ending = self->line_end = tl_span_of("\n");
    if (!self->known) {
        if (rowset->schema.width)
            tl_csv_write_header(&plain_csv, &rowset->schema, &self->head_text);
        self->ending.size = rowset->rows > 0;
        return;
    }
    add_head(self, first, notes);
    self->line_end = tl_wire_span(last->gap);
    self->ending = last->ended ? tl_wire_span(last->ending) : self->line_end;
    if (rowset->rows == 0 && tl_row_source_passed(source, self->store))
        self->ending.size = 0;
    else if (rowset->rows == 0 && first->header.len && !first->first_gap.len)
        self->head_text.size -= self->head_text.failed ? 0 : first->gap.len; /* the ending has it */
}

int tl_original_open(tl_original *self, tl_store *store, const tl_row_source *source,
                     const tl_export_options *options, tl_buffer *notes, tl_error *error)
{
    *self = (tl_original){.store = store};
    tl_row_query query = options->rows;
    query.positions = true;
    int result = tl_row_source_notes(source, store, notes, error)
                     ?: tl_rowset_open(&self->rowset, store, source, error)
                        ?: tl_overrides_check(&options->overrides, &self->rowset.schema, 1, error);
    if (result < 0)
        return result;
    tl_rowset_override(&self->rowset, &options->overrides);
    tl_rowset_note_filter(&self->rowset, store, query.where, notes);
    uint64_t passed = (uint64_t)tl_row_source_passed(source, store);
    if (!source->tap && self->rowset.rows < passed)
        tl_buffer_printf(notes, "these are only the last rows of the path: %s of %s\n",
                         tl_count_words(self->rowset.rows).text, tl_count_words(passed).text);
    describe(self, source, notes);
    self->head = tl_buffer_span(&self->head_text);
    if (self->head_text.failed)
        return tl_fail_memory(error);
    return tl_store_check(store, error)
               ?: tl_cursor_open(store, &self->rowset, &query, &self->cursor, error);
}

/* ---- Rows ---- */

static int load_version(tl_original *self, const tl_rowset_version *version, tl_error *error)
{
    tl_arena *arena = &self->version_arena;
    tl_arena_clear(arena);
    self->version = version;
    self->form = tl_stored_form(self->store, version->schema, arena);
    self->sources = tl_arena_array(arena, version->width + 1, sizeof *self->sources);
    self->cells = tl_arena_array(arena, version->width + 1, sizeof *self->cells);
    tl_schema own;
    if (!self->form || !self->sources || !self->cells ||
        !tl_stored_schema_read(self->store, version->schema, arena, &own) ||
        own.width != version->width)
        return tl_store_check(self->store, error)
                   ?: tl_fail(error, -ENOENT, "the rows were pruned while they were being read");
    self->fields = (tl_field *)own.fields;
    memset(self->sources, -1, version->width * sizeof *self->sources);
    for (size_t column = 0; column < version->known; column++) {
        int place = version->columns[column];
        if (place < 0)
            continue;
        self->sources[place] = (int)column;
        if (self->rowset.schema.fields[column].scale == TL_JSON_VALUES_SCALE)
            self->fields[place].scale = TL_JSON_VALUES_SCALE; /* the cursor quotes its strings */
    }
    return 0;
}

static const tl_form_exception *find_exception(tl_original *self)
{
    const tl_form *form = self->form;
    for (; self->next_exception < form->n_exceptions; self->next_exception++) {
        const tl_form_exception *next = form->exceptions[self->next_exception];
        if (next->position >= self->position)
            return next->position == self->position ? next : NULL;
    }
    return NULL;
}

static void write_in_form(tl_original *self, size_t row)
{
    const tl_form_exception *exception = find_exception(self);
    self->gap = tl_wire_span(exception ? exception->gap : self->form->gap);
    for (size_t i = 0; i < self->version->width; i++)
        self->cells[i] = self->sources[i] < 0
                             ? (tl_value){.null = true}
                             : tl_column_value(&self->rows.batch.columns[self->sources[i]], row);
    const tl_value *raw = &self->cells[self->form->n_columns];
    if (self->version->width > self->form->n_columns && !raw->null)
        tl_buffer_add(&self->text, raw->text.data, raw->text.size);
    else
        tl_form_write_row(self->form, self->fields, self->cells, exception, &self->text);
}

/* The writer of CSV takes batches, so each column is narrowed to the one row. */
static void write_as_csv(tl_original *self, size_t row)
{
    const tl_batch *batch = &self->rows.batch;
    tl_builder_reset_like(&self->single, batch);
    tl_builder_gather(&self->single, batch, &(uint32_t){(uint32_t)row}, 1);
    tl_batch single;
    if (tl_builder_view(&self->single, &single) < 0)
        self->text.failed = true;
    else
        tl_csv_write_rows(&plain_csv, &single, &self->text);
    self->text.size -= self->text.size > 0;
    self->gap = self->line_end;
}

int tl_original_next(tl_original *self, tl_error *error)
{
    const tl_rowset *rowset = &self->rowset;
    while (self->next_row == self->rows.batch.rows) {
        if (self->next_block == rowset->block_count)
            return 0;
        const tl_rowset_version *version =
            &rowset->versions[rowset->blocks[self->next_block].version];
        self->next_row = self->next_exception = 0;
        int result = tl_cursor_read(self->cursor, self->next_block++, &self->rows, error);
        if (result == 0 && self->known && self->rows.batch.rows && version != self->version)
            result = load_version(self, version, error);
        if (result < 0)
            return result;
    }
    tl_buffer_clear(&self->text);
    self->position = (uint64_t)self->rows.positions[self->next_row];
    (self->known ? write_in_form : write_as_csv)(self, self->next_row++);
    self->row = tl_buffer_span(&self->text);
    return self->text.failed ? tl_fail_memory(error) : 1;
}

void tl_original_close(tl_original *self)
{
    tl_cursor_close(self->cursor);
    tl_rowset_close(&self->rowset);
    tl_builder_free(&self->single);
    tl_buffer_free(&self->text);
    tl_buffer_free(&self->head_text);
    tl_arena_free(&self->arena);
    tl_arena_free(&self->version_arena);
}

/* ---- Bytes ---- */

/* The probe kept as they were the bytes that its encoding does not have, and so does this. */
static void encode(iconv_t converter, tl_span text, tl_buffer *out)
{
    while (text.size) {
        size_t room = 4 * text.size + 64;
        char *to = tl_buffer_room(out, room), *from = (char *)text.data;
        if (!to)
            return;
        bool stuck =
            iconv(converter, &from, &text.size, &to, &room) == (size_t)-1 && errno != E2BIG;
        out->size = (size_t)(to - out->data);
        tl_buffer_add(out, from, stuck);
        text = (tl_span){from + stuck, text.size - stuck};
    }
}

static int flush(tl_original_writer *self, bool last, tl_error *error)
{
    tl_span text = tl_buffer_span(&self->text);
    tl_buffer_clear(&self->encoded);
    if (self->screen.terminal) {
        self->compressor.compression = TL_UNCOMPRESSED;
        tl_screen_add_lines(&self->screen, &self->encoded, TL_PLAIN, text, 0);
        tl_buffer_add(&self->encoded, "\n",
                      text.size && (last || text.data[text.size - 1] == '\n'));
    } else if (*self->encoding) {
        iconv_t converter = self->converter ?: iconv_open(self->encoding, "UTF-8");
        if (converter == (iconv_t)-1)
            return tl_fail(error, -EINVAL, "this machine has no encoding '%s'", self->encoding);
        encode(self->converter = converter, text, &self->encoded);
    }
    if (self->text.failed || self->encoded.failed)
        return tl_fail_memory(error);
    tl_buffer_clear(&self->text);
    return tl_compressor_write(
        &self->compressor, self->encoded.size ? tl_buffer_span(&self->encoded) : text, last, error);
}

int tl_original_write(tl_original_writer *self, tl_span text, tl_error *error)
{
    tl_buffer_add(&self->text, text.data, text.size);
    return self->text.size < WRITTEN_AT_ONCE ? 0 : flush(self, false, error);
}

int tl_original_finish(tl_original_writer *self, tl_span ending, int result, tl_error *error)
{
    tl_buffer_add(&self->text, ending.data, ending.size);
    result = result ?: flush(self, true, error);
    if (self->converter)
        iconv_close(self->converter);
    tl_compressor_free(&self->compressor);
    tl_buffer_free(&self->text);
    tl_buffer_free(&self->encoded);
    return result;
}

static int write_all(tl_original *rows, const tl_row_query *query, tl_original_writer *writer,
                     tl_error *error)
{
    uint64_t count = 0;
    int result = tl_original_write(writer, rows->head, error);
    while (result == 0 && (result = tl_original_next(rows, error)) > 0)
        result = tl_original_write(writer, tl_span_first(rows->gap, count++ ? SIZE_MAX : 0), error)
                     ?: tl_original_write(writer, rows->row, error);
    bool to_the_end = count == rows->rowset.rows || !(query->where || query->limited);
    tl_span ending = to_the_end ? rows->ending : rows->line_end;
    return tl_original_finish(writer, count || !rows->rowset.rows ? ending : tl_span_of(""), result,
                              error);
}

int tl_export_original(tl_store *store, const tl_row_source *source,
                       const tl_export_options *options, bool as_met, tl_output *output,
                       tl_buffer *notes, tl_error *error)
{
    tl_original rows;
    int result = tl_original_open(&rows, store, source, options, notes, error);
    tl_original_writer writer = {
        {output, as_met ? rows.compression : options->compression}, rows.encoding, options->screen};
    if (as_met && rows.compression && !options->screen.terminal)
        tl_buffer_add_text(notes, "the input was compressed, so these rows are compressed anew\n");
    result = result ?: write_all(&rows, &options->rows, &writer, error);
    tl_original_close(&rows);
    return result;
}
