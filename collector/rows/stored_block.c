#include "collector/rows/stored_block.h"

#include "proto/value/value_text.h"

static int explain(const tl_stored_block *self, int result, tl_error *error)
{
    if (result == -ENOMEM)
        return tl_fail_memory(error);
    const char *file = sqlite3_db_filename(tl_store_connection(self->store), "main");
    if (result == -EBADMSG)
        return tl_fail(error, result,
                       "block %lld of %s is damaged, and its rows cannot be read; those in other "
                       "blocks can, with --limit or --offset",
                       (long long)self->id, file);
    if (result < 0)
        tl_error_set(error, "%s: %s", file, sqlite3_errmsg(tl_store_connection(self->store)));
    return result;
}

static int fetch(tl_stored_block *self, size_t offset, size_t size, tl_buffer *out)
{
    if (offset + size > (size_t)sqlite3_blob_bytes(self->blob))
        return -EBADMSG;
    tl_buffer_clear(out);
    void *room = tl_buffer_extend(out, size);
    if (!room)
        return -ENOMEM;
    return sqlite3_blob_read(self->blob, room, (int)size, (int)offset) == SQLITE_OK ? 0 : -EIO;
}

static int read_directory(tl_stored_block *self)
{
    if (!self->codec && !(self->codec = tl_block_codec_new()))
        return -ENOMEM;
    if (sqlite3_blob_open(tl_store_connection(self->store), "main", "blocks", "data", self->id, 0,
                          &self->blob) != SQLITE_OK)
        return -EIO;
    size_t expected = self->width + self->positioned, rows = 0, width = 0;
    int result = fetch(self, 0, tl_block_directory_size(expected), &self->directory);
    if (result == 0)
        result = tl_block_inspect_directory(tl_buffer_span(&self->directory),
                                            (size_t)sqlite3_blob_bytes(self->blob), &rows, &width);
    if (result < 0)
        return result;
    if (rows != self->rows || width != expected ||
        (self->positioned && tl_stored_block_column(self, self->width).type != TL_INT))
        return -EBADMSG;
    return 0;
}

int tl_stored_block_open(tl_stored_block *self, const tl_rowset *rowset, size_t index,
                         tl_error *error)
{
    const tl_rowset_block *block = &rowset->blocks[index];
    const tl_rowset_version *version = &rowset->versions[block->version];
    self->id = block->id;
    self->rows = block->rows;
    self->width = version->width;

    /* The id alone could by now be another block's. */
    self->row = tl_store_select(self->store,
                                "SELECT first_position, positioned FROM blocks"
                                " WHERE id = ? AND clock = ? AND schema = ?",
                                tl_sql_int(block->id), tl_sql_int(block->clock),
                                tl_sql_int(version->schema));
    if (!tl_store_step(self->store, self->row)) {
        int result = tl_store_check(self->store, error);
        return result < 0 ? result
                          : tl_fail(error, -ENOENT, "the rows were removed while they were read");
    }
    self->first_position = sqlite3_column_int64(self->row, 0);
    self->positioned = sqlite3_column_int(self->row, 1);
    return explain(self, read_directory(self), error);
}

int tl_stored_block_read(tl_stored_block *self, size_t place, const uint32_t *chosen, size_t count,
                         tl_column_builder *out, tl_error *error)
{
    tl_block_column column = tl_stored_block_column(self, place);
    int result = fetch(self, column.offset, column.size, &self->bytes);
    if (result == 0 && chosen && count < self->rows)
        result = tl_block_decode_chosen(self->codec, &column, self->rows, self->bytes.data, chosen,
                                        count, out);
    else if (result == 0)
        result = tl_block_decode_column(self->codec, &column, self->rows, self->bytes.data, out);
    return result < 0 ? explain(self, result, error) : 0;
}

int tl_stored_block_read_as(tl_stored_block *self, size_t place, const tl_reading *reading,
                            const uint32_t *chosen, size_t count, tl_column_builder *out,
                            tl_error *error)
{
    tl_block_column column = tl_stored_block_column(self, place);
    int result = fetch(self, column.offset, column.size, &self->bytes);
    if (result < 0)
        return explain(self, result, error);
    return tl_block_decode_as(self->codec, &column, self->rows, self->bytes.data, reading, chosen,
                              count, out);
}

int tl_stored_block_positions(tl_stored_block *self, const uint32_t *chosen, size_t count,
                              tl_column_builder *out, tl_error *error)
{
    if (self->positioned)
        return tl_stored_block_read(self, self->width, chosen, count, out, error);
    tl_column_builder_reset(out, TL_INT, 0);
    uint64_t *positions = tl_buffer_extend(&out->values, count * sizeof *positions);
    if (!positions)
        return tl_fail_memory(error);
    for (size_t i = 0; i < count; i++)
        positions[i] = (uint64_t)self->first_position + (chosen ? chosen[i] : i);
    out->rows = count;
    return 0;
}

int tl_stored_block_survey(tl_stored_block *self, size_t place, tl_evidence *evidence,
                           tl_error *error)
{
    tl_block_column column = tl_stored_block_column(self, place);
    if (tl_block_survey_directory(&column, self->rows, evidence))
        return 0;
    int result = fetch(self, column.offset, column.size, &self->bytes);
    if (result == 0)
        result =
            tl_block_survey_column(self->codec, &column, self->rows, self->bytes.data, evidence);
    return explain(self, result, error);
}

void tl_stored_block_close(tl_stored_block *self)
{
    sqlite3_blob_close(self->blob);
    if (self->row)
        tl_store_finish(self->store, self->row);
    self->blob = NULL;
    self->row = NULL;
}

void tl_stored_block_free(tl_stored_block *self)
{
    tl_stored_block_close(self);
    tl_block_codec_free(self->codec);
    tl_buffer_free(&self->directory);
    tl_buffer_free(&self->bytes);
    self->codec = NULL;
}

/* ---- What a block's ranges rule out ---- */

/* Keys and rounded numbers can be equal where the values are not, so a tie rules out nothing. */
static bool is_outside(const tl_bound *self, bool under_all, bool over_all)
{
    return (under_all && !self->above) || (over_all && !self->below);
}

static bool is_outside_keys(const tl_bound *self, const tl_block_column *column, tl_int128 key)
{
    return (column->ranges & TL_RANGE_KEYS) &&
           is_outside(self, column->least_key > key, key > column->greatest_key);
}

static bool is_outside_numbers(const tl_bound *self, const tl_block_column *column)
{
    tl_value number;
    return (column->ranges & TL_RANGE_NUMBERS) && tl_text_is_number(self->text) &&
           tl_value_parse(TL_DOUBLE, 0, self->text, &number) == 0 &&
           is_outside(self, column->least_number > number.real,
                      number.real > column->greatest_number);
}

bool tl_bound_rules_out(const tl_bound *self, const tl_block_column *column, size_t rows)
{
    if (column->nulls == rows)
        return true;
    tl_value value;
    switch (column->type) {
    case TL_TEXT:
        return self->numeric ? is_outside_numbers(self, column)
                             : is_outside_keys(self, column, tl_block_text_key(self->text));
    case TL_INT:
    case TL_UINT:
    case TL_DECIMAL:
    case TL_DOUBLE:
        return is_outside_numbers(self, column);
    case TL_DATE:
    case TL_TIME:
    case TL_TIMESTAMP:
        return tl_value_parse(column->type, column->scale, self->text, &value) == 0 &&
               is_outside_keys(self, column, column->type == TL_DATE ? value.days : value.integer);
    default: /* A float is compared as the digits that it prints as, which can lie outside. */
        return false;
    }
}
