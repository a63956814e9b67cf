#include "collector/rows/readings.h"

#include "collector/rows/stored_block.h"

int tl_overrides_add(tl_overrides *self, const char *text, tl_arena *arena, tl_error *error)
{
    const char *equals = strrchr(text, '=');
    if (!equals || equals == text)
        return tl_fail(error, -EINVAL, "'%s' is not COLUMN=READING, such as zip=text", text);
    tl_as as;
    int result = tl_as_parse(equals + 1, &as, error);
    if (result < 0)
        return result;
    const char *column = tl_arena_copy(arena, text, (size_t)(equals - text));
    tl_override *items = tl_arena_grow(arena, self->items, self->count, sizeof *items);
    if (!column || !items)
        return tl_fail_memory(error);
    self->items = items;
    self->items[self->count++] = (tl_override){column, as};
    return 0;
}

int tl_overrides_check(const tl_overrides *self, const tl_schema *schemas, size_t count,
                       tl_error *error)
{
    for (size_t i = 0; count && i < self->count; i++) {
        int found = -ENOENT;
        for (size_t j = 0; found < 0 && j < count; j++)
            found = tl_schema_find(&schemas[j], self->items[i].column, error);
        if (found < 0) {
            tl_error_prefix(error, "--as");
            return found;
        }
    }
    return 0;
}

void tl_rowset_override(tl_rowset *self, const tl_overrides *overrides)
{
    for (size_t i = 0; self->readings && i < overrides->count; i++) {
        int column = tl_schema_find(&self->schema, overrides->items[i].column, NULL);
        if (column >= 0)
            self->readings->columns[column] = (tl_rowset_column){.as = overrides->items[i].as};
    }
}

void tl_rowset_set_reading(tl_rowset *self, size_t column, const tl_reading *reading)
{
    self->readings->columns[column].reading = *reading;
    self->readings->columns[column].known = true;
}

static int add_block(const tl_rowset *rowset, size_t index, size_t column, tl_stored_block *block,
                     tl_evidence *evidence, tl_error *error)
{
    int place = tl_rowset_place(rowset, index, column);
    if (place < 0)
        return 0;
    int result = tl_stored_block_open(block, rowset, index, error);
    if (result == 0)
        result = tl_stored_block_survey(block, (size_t)place, evidence, error);
    tl_stored_block_close(block);
    /* Whoever reads a damaged block's rows is told, and the other blocks stay readable. */
    return result == -EBADMSG ? 0 : result;
}

/* The blocks are taken in an order that is spread over all of them from the start, so that words
 * at the top of a sorted column do not pass for the whole of it. */
static size_t spread(size_t step, int bits)
{
    size_t index = 0;
    for (int bit = 0; bit < bits; bit++)
        index = index << 1 | (step >> bit & 1);
    return index;
}

int tl_rowset_evidence(const tl_rowset *self, tl_store *store, size_t column, tl_evidence *evidence,
                       tl_error *error)
{
    const tl_rowset_readings *readings = self->readings;
    tl_rowset whole = {self->schema, 0, readings->blocks, readings->block_count, self->versions};
    tl_stored_block block = {store};
    tl_evidence own = {0};
    bool overridden = readings->columns[column].as;
    int bits = 0, result = 0;
    while ((size_t)1 << bits < whole.block_count)
        bits++;
    for (size_t step = 0; result == 0 && step < (size_t)1 << bits; step++) {
        if (spread(step, bits) < whole.block_count)
            result = add_block(&whole, spread(step, bits), column, &block, &own, error);
        if (step >= 3 && !overridden && tl_evidence_is_plainly_text(&own))
            break;
    }
    tl_evidence_merge(evidence, &own);
    tl_stored_block_free(&block);
    return result;
}

static int decide(const tl_rowset *self, tl_store *store, size_t column, tl_rowset_column *own,
                  tl_error *error)
{
    const tl_field *field = &self->schema.fields[column];
    tl_evidence evidence = {0};
    bool is_read = field->type == TL_TEXT && own->as != TL_AS_TEXT;
    int result = is_read ? tl_rowset_evidence(self, store, column, &evidence, error) : 0;
    if (result < 0)
        return result;
    own->reading = field->type == TL_TEXT || own->as == TL_AS_TEXT
                       ? tl_reading_as(&evidence, self->schema.separator, own->as)
                       : tl_reading_of_type(field->type, field->scale);
    if (own->as && own->reading.type == TL_TEXT && own->reading.doubt) {
        tl_reading_explain(&own->reading, field->name, error);
        return -EINVAL;
    }
    own->known = true;
    return 0;
}

int tl_rowset_reading(const tl_rowset *self, tl_store *store, size_t column, tl_reading *reading,
                      tl_error *error)
{
    tl_rowset_readings *readings = self->readings;
    pthread_mutex_lock(&readings->lock);
    tl_rowset_column own = readings->columns[column];
    pthread_mutex_unlock(&readings->lock);
    /* No lock is held for the pass, so that threads can read different columns at once. Two that
     * read the same one come to the same answer. */
    int result = own.known ? 0 : decide(self, store, column, &own, error);
    pthread_mutex_lock(&readings->lock);
    if (own.known && !readings->columns[column].known)
        readings->columns[column] = own;
    pthread_mutex_unlock(&readings->lock);
    *reading = own.reading;
    return result;
}

static void add_note(const tl_error *note, tl_buffer *notes)
{
    if (!strstr(tl_buffer_text(notes), note->text))
        tl_buffer_printf(notes, "%s\n", note->text);
}

void tl_reading_note(const tl_reading *self, const char *column, unsigned uses, tl_buffer *notes)
{
    tl_error note;
    if (self->doubt && uses & (self->doubt == TL_DOUBT_VERSIONS ? TL_USE_MATCH : TL_USE_MEASURE)) {
        tl_reading_explain(self, column, &note);
        add_note(&note, notes);
    }
    if (self->strays && uses & TL_USE_MEASURE) {
        bool one = self->strays == 1;
        const char *kind = self->type == TL_BOOL           ? "true or false"
                           : tl_type_is_number(self->type) ? (one ? "a number" : "numbers")
                                                           : (one ? "a date" : "dates");
        tl_error_set(&note, "%s has %llu %s not %s, and %s as NULL", column,
                     (unsigned long long)self->strays, one ? "value that is" : "values that are",
                     kind, one ? "counts" : "count");
        add_note(&note, notes);
    }
}

typedef struct {
    const tl_rowset *rowset;
    tl_store *store;
} filtered_rows;

static int reading_of(void *context, size_t column, tl_reading *reading, tl_error *error)
{
    const filtered_rows *rows = context;
    return tl_rowset_reading(rows->rowset, rows->store, column, reading, error);
}

int tl_rowset_filter(const tl_rowset *self, tl_store *store, const char *where, tl_expr **filter,
                     tl_error *error)
{
    tl_expr_scope scope = {self->schema, .reading_of = reading_of,
                           .context = &(filtered_rows){self, store}};
    int result = tl_expr_compile_condition(where, &scope, filter, error);
    return result == -EAGAIN ? -EINVAL : result;
}

void tl_rowset_note_filter(const tl_rowset *self, tl_store *store, const char *where,
                           tl_buffer *notes)
{
    tl_expr *filter;
    if (!where || tl_rowset_filter(self, store, where, &filter, NULL) < 0)
        return;
    for (size_t i = 0; i < self->schema.width; i++) {
        tl_reading reading;
        if (tl_expr_measures(filter, i) && tl_rowset_reading(self, store, i, &reading, NULL) == 0)
            tl_reading_note(&reading, self->schema.fields[i].name, TL_USE_MATCH | TL_USE_MEASURE,
                            notes);
    }
    tl_expr_free(filter);
}
