#include "agent/lib/tap/projection.h"

#include "proto/value/value_text.h"

int tl_projection_bind(tl_projection *self, const tl_shape *shape, char *const *names,
                       size_t name_count, tl_error *error)
{
    *self = (tl_projection){.width = name_count ?: shape->schema.width, .chosen = name_count > 0};
    if (self->width > TL_COLUMNS_MAX)
        return tl_fail(error, -E2BIG, "a tap can have at most %d columns", TL_COLUMNS_MAX);
    self->columns = tl_arena_array(shape->arena, self->width, sizeof *self->columns);
    self->shown = tl_arena_array(shape->arena, self->width, sizeof *self->shown);
    if (!self->columns || !self->shown)
        return tl_fail_memory(error);
    for (size_t i = 0; i < self->width; i++) {
        int source = name_count ? tl_schema_find(&shape->schema, names[i], error) : (int)i;
        if (source < 0)
            return source;
        const char *name = shape->schema.fields[source].name;
        bool masked = shape->masked[source] ||
                      (!name_count && tl_secrets_cover_name(&shape->recorder->secrets, name));
        self->columns[i] = (struct tl_projection_column){(uint32_t)source, masked};
        self->any_masked |= masked;
    }
    self->plain = !name_count && !self->any_masked;
    return 0;
}

int tl_projection_describe(const tl_projection *self, const tl_shape *shape, bool derived,
                           tl_arena *arena, Tapline__Schema *schema)
{
    tapline__schema__init(schema);
    schema->key = tl_recorder_new_key(shape->recorder);
    schema->path = shape->path;
    schema->derived = derived;
    schema->separator = (uint8_t)shape->schema.separator;
    if (!self->chosen)
        schema->form = tl_wire_bytes(shape->form);
    if (self->titled && self->plain)
        schema->title = tl_wire_bytes(shape->title);
    Tapline__Field *fields = tl_arena_array(arena, self->width, sizeof *fields);
    schema->fields = tl_arena_array(arena, self->width, sizeof *schema->fields);
    if (!fields || !schema->fields)
        return -ENOMEM;
    for (size_t i = 0; i < self->width; i++) {
        const tl_field *source = &shape->schema.fields[self->columns[i].source];
        bool as_text = self->columns[i].as_text || (self->columns[i].masked && schema->derived);
        Tapline__Field *field = schema->fields[schema->n_fields++] = &fields[i];
        tapline__field__init(field);
        field->name = tl_recorder_clean_name(shape->recorder, source->name, arena);
        field->type = as_text ? TAPLINE__TYPE__TEXT : (Tapline__Type)source->type;
        field->scale = as_text ? 0 : (uint32_t)source->scale;
        field->masked = self->columns[i].masked;
        field->redacted = self->columns[i].redacted;
    }
    return 0;
}

int tl_projection_announce(tl_projection *self, const tl_shape *shape, bool derived)
{
    if (self->schema)
        return 0;
    Tapline__Schema schema;
    tl_arena arena = {0};
    int result = tl_projection_describe(self, shape, derived, &arena, &schema);
    if (result == 0)
        result = tl_recorder_write(shape->recorder, TL_PRIORITY_STRUCTURE, 0,
                                   &TL_RECORD(SCHEMA, schema, &schema));
    tl_arena_free(&arena);
    if (result == 0)
        self->schema = schema.key;
    return result;
}

/* A masked cell is *** unless it is NULL: that a value is missing is often what went wrong. */
static int choose_columns(tl_projection *self, tl_slice *rows, tl_column_builder *stars)
{
    while (self->any_masked && stars->rows < rows->first + rows->count)
        tl_column_builder_add_text(stars, TL_HIDDEN, strlen(TL_HIDDEN));
    if (tl_column_builder_failed(stars)) {
        tl_column_builder_reset(stars, TL_TEXT, 0);
        return -ENOMEM;
    }
    for (size_t i = 0; i < self->width; i++) {
        const tl_column *source = &rows->batch.columns[self->columns[i].source];
        self->shown[i] = self->columns[i].masked ? tl_column_builder_view(stars) : *source;
        self->shown[i].validity = source->validity;
    }
    rows->batch.columns = self->shown;
    rows->batch.width = self->width;
    return 0;
}

/* `digits` holds the text of a cell that has none of its own. */
static tl_span text_of(const tl_column *column, size_t row, char digits[TL_VALUE_TEXT_MAX])
{
    if (tl_type_is_variable(column->type))
        return tl_column_text(column, row);
    tl_value value = tl_column_value(column, row);
    return (tl_span){digits, tl_value_format(column->type, column->scale, &value, digits)};
}

static bool has_secret_value(const tl_secrets *secrets, const tl_slice *rows, size_t index,
                             tl_buffer *cell)
{
    const tl_column *column = &rows->batch.columns[index];
    if (!(column->type == TL_GUID ? secrets->any_like_guid : secrets->any_like_number))
        return false;
    for (size_t row = rows->first; row < rows->first + rows->count; row++) {
        if (tl_column_is_null(column, row))
            continue;
        char digits[TL_VALUE_TEXT_MAX];
        tl_buffer_clear(cell);
        tl_secrets_hide(secrets, text_of(column, row, digits), cell);
        if (cell->failed || strstr(tl_buffer_text(cell), TL_HIDDEN))
            return true;
    }
    return false;
}

static bool needs_cleaning(tl_projection *self, const tl_secrets *secrets, const tl_slice *rows,
                           size_t index, tl_buffer *cell)
{
    const tl_column *column = &rows->batch.columns[index];
    if (tl_type_is_variable(column->type)) {
        const int32_t *offsets = column->offsets + rows->first;
        tl_span all = {(const char *)column->values + offsets[0],
                       (size_t)(offsets[rows->count] - offsets[0])};
        return tl_secrets_may_be_in(secrets, all);
    }
    if (!self->columns[index].as_text && has_secret_value(secrets, rows, index, cell)) {
        self->columns[index].as_text = true;
        self->schema = 0;
    }
    return self->columns[index].as_text;
}

/* Returns whether the cell had a secret. */
static bool add_cleaned(const tl_secrets *secrets, const tl_column *column, size_t row,
                        tl_column_builder *out, tl_buffer *cell)
{
    if (tl_column_is_null(column, row)) {
        tl_column_builder_add_null(out);
        return false;
    }
    char digits[TL_VALUE_TEXT_MAX];
    tl_span text = text_of(column, row, digits);
    tl_buffer_clear(cell);
    tl_secrets_hide(secrets, text, cell);
    tl_column_builder_add_text(out, cell->data, cell->size);
    out->values.failed |= cell->failed;
    return !tl_span_equal(tl_buffer_span(cell), text);
}

static int hide_secrets(tl_projection *self, const tl_secrets *secrets, tl_slice *rows,
                        tl_projection_scratch *scratch)
{
    size_t first_suspect = 0;
    while (first_suspect < rows->batch.width &&
           !needs_cleaning(self, secrets, rows, first_suspect, &scratch->cell))
        first_suspect++;
    if (first_suspect == rows->batch.width)
        return 0;
    if (tl_builder_reset_like(&scratch->cleaned, &rows->batch) < 0)
        return -ENOMEM;
    for (size_t i = 0; i < rows->batch.width; i++) {
        const tl_column *column = &rows->batch.columns[i];
        tl_column_builder *out = &scratch->cleaned.columns[i];
        if (i < first_suspect || !needs_cleaning(self, secrets, rows, i, &scratch->cell)) {
            tl_column_builder_append(out, column, rows->first, rows->count);
            continue;
        }
        if (self->columns[i].as_text)
            tl_column_builder_reset(out, TL_TEXT, 0);
        bool redacted = false;
        for (size_t row = rows->first; row < rows->first + rows->count; row++)
            redacted |= add_cleaned(secrets, column, row, out, &scratch->cell);
        if (redacted && !self->columns[i].redacted) {
            self->columns[i].redacted = true;
            self->schema = 0;
        }
    }
    rows->first = 0;
    return tl_builder_view(&scratch->cleaned, &rows->batch);
}

int tl_projection_show(tl_projection *self, const tl_secrets *secrets, tl_slice *rows,
                       tl_projection_scratch *scratch)
{
    int result = self->plain ? 0 : choose_columns(self, rows, &scratch->stars);
    return result == 0 && secrets->first ? hide_secrets(self, secrets, rows, scratch) : result;
}

void tl_projection_scratch_free(tl_projection_scratch *self)
{
    tl_column_builder_free(&self->stars);
    tl_builder_free(&self->cleaned);
    tl_buffer_free(&self->cell);
}
