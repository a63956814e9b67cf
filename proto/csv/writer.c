/* Rows are written 64 at a time. Each text column's share of them is first searched as one run of
 * bytes, which leaves a bit for each cell that needs more than copying.
 *
 * A batch has more columns than the processor will follow by itself, and often comes from another
 * core. So each tile asks for what lies after it. */
#include "proto/csv/writer.h"

#include <stdlib.h>

#include "proto/base/avx2.h"
#include "proto/base/escape.h"
#include "proto/base/simd.h"
#include "proto/csv/syntax.h"
#include "proto/value/value_text.h"

/* ---- The cells that a spreadsheet would run as formulas ---- */

enum { FULL_WIDTH_LEAD = 0xef, FULL_WIDTH_SIZE = 3, PHONE_DIGITS_MIN = 5 };

const bool tl_csv_formula_starts[256] = {
    ['='] = true,  ['+'] = true,  ['-'] = true,  ['@'] = true,
    ['\t'] = true, ['\r'] = true, ['\n'] = true, [FULL_WIDTH_LEAD] = true,
};

static bool starts_with_full_width_sign(tl_span text)
{
    static const char *const signs[] = {"＝", "＋", "－", "＠"};
    for (size_t i = 0; text.size > FULL_WIDTH_SIZE && i < TL_COUNT(signs); i++)
        if (memcmp(text.data, signs[i], FULL_WIDTH_SIZE) == 0)
            return true;
    return false;
}

/* What follows the sign in `-12`, `-1,234.50`, `-1 234,5` or `+3%`. */
static bool is_amount(const char *at, const char *end)
{
    bool digits = false;
    for (end -= end[-1] == '%'; at < end; at++) {
        if (tl_is_digit(*at))
            digits = true;
        else if (*at != '.' && *at != ',' && *at != ' ')
            return false;
    }
    return digits;
}

/* What follows the plus in `+44 (0)20 7946-0000` or `+1-555-0100x12`. */
static bool is_phone_number(const char *at, const char *end)
{
    size_t digits = 0;
    for (; at < end; at++) {
        bool extension =
            *at == 'x' && digits >= PHONE_DIGITS_MIN && (tl_is_digit(at[-1]) || at[-1] == ' ');
        if (tl_is_digit(*at))
            digits++;
        else if (!extension && (*at == '\0' || !strchr(" -()./", *at)))
            return false;
    }
    return digits >= PHONE_DIGITS_MIN;
}

bool tl_csv_is_formula(tl_span text)
{
    if (text.size < 2 || !tl_csv_formula_starts[(uint8_t)text.data[0]])
        return false;
    const char *rest = text.data + 1, *end = text.data + text.size;
    switch ((uint8_t)text.data[0]) {
    case FULL_WIDTH_LEAD:
        return starts_with_full_width_sign(text);
    case '-':
        return !is_amount(rest, end) && !tl_text_is_number(text);
    case '+':
        return !is_phone_number(rest, end) && !is_amount(rest, end) && !tl_text_is_number(text);
    default:
        return true;
    }
}

/* ---- Writing ---- */

enum { TILE_ROWS = 64, WRITE_AHEAD = 2048, CACHE_LINE = 64 };

/* One column's share of a tile. The masks have a bit for each row. */
typedef struct {
    const char *text;
    const int32_t *offsets;
    uint64_t special; /* cannot simply be copied */
    uint64_t careful; /* and needs more than quoting */
} strip;

typedef struct {
    tl_buffer *out;
    char separator;
    bool exact;
    bool crlf;
    bool plain_values; /* the text of a typed value never needs quotes */
    tl_span null;
    size_t guarded;
    tl_buffer value, shown; /* scratch */
} writer;

static writer writer_open(const tl_csv_style *style, size_t width, tl_buffer *out)
{
    writer self = {.out = out, .exact = style->exact, .crlf = style->excel};
    self.separator = style->separator ? style->separator : ',';
    self.null = tl_span_of(style->null ? style->null : width == 1 ? TL_CSV_LONE_NULL : "");
    self.plain_values = strchr(TL_CSV_SEPARATORS, self.separator) && !style->null;
    return self;
}

static size_t writer_close(writer *self)
{
    self->out->failed |= self->value.failed || self->shown.failed;
    tl_buffer_free(&self->value);
    tl_buffer_free(&self->shown);
    return self->guarded;
}

static bool is_null_text(const writer *self, tl_span text)
{
    return tl_span_equal(text, self->null);
}

/* What TL_SIMD_SLACK bytes hold, a bit for each. */
typedef struct {
    uint32_t syntax; /* a separator, a quote or a line break */
    uint32_t quotes, not_ascii, suspect;
} marks;

/* These two have a portable form and a wide one. The second is tl_simd_copy. */
typedef marks marker(const char *at, uint8_t separator);
typedef void copier(char *to, const char *from, size_t size);

static inline marks mark_portably(const char *at, uint8_t separator)
{
    marks found = {0};
#pragma GCC unroll 2
    for (int lane = 0; lane < TL_SIMD_SLACK; lane += TL_SIMD_WIDTH) {
        tl_simd_bytes bytes = tl_simd_load(at + lane);
        found.syntax |=
            tl_simd_bits((bytes == separator) | (bytes == '"') | (bytes == '\n') | (bytes == '\r'))
            << lane;
        found.quotes |= tl_simd_bits(bytes == '"') << lane;
        found.suspect |= tl_simd_bits(TL_CSV_IS_SUSPECT((tl_simd_flags)bytes)) << lane;
        found.not_ascii |= tl_simd_bits((tl_simd_flags)bytes < 0) << lane;
    }
    return found;
}

static bool holds_syntax(const writer *self, tl_span text)
{
    for (; text.size >= TL_SIMD_SLACK; text = tl_span_after(text, TL_SIMD_SLACK))
        if (mark_portably(text.data, (uint8_t)self->separator).syntax)
            return true;
    for (const char *at = text.data; at < text.data + text.size; at++)
        if (*at == self->separator || *at == '"' || tl_csv_is_break(*at))
            return true;
    return false;
}

static void add_quoted(tl_buffer *out, tl_span text)
{
    char *to = tl_buffer_room(out, 2 * text.size + 2);
    if (!to)
        return;
    *to++ = '"';
    for (char *after; (after = memccpy(to, text.data, '"', text.size)); to = after + 1) {
        text = tl_span_after(text, (size_t)(after - to));
        *after = '"';
    }
    to += text.size;
    *to++ = '"';
    out->size = (size_t)(to - out->data);
}

static void add_field(writer *self, tl_span text)
{
    if (text.size == 0 || holds_syntax(self, text) || is_null_text(self, text))
        add_quoted(self->out, text);
    else
        tl_buffer_add(self->out, text.data, text.size);
}

static void add_text(writer *self, tl_span text)
{
    if (!self->exact) {
        self->shown.size = 0; /* a failure stays, for writer_close */
        if (tl_csv_is_formula(text)) {
            tl_buffer_add_byte(&self->shown, '\'');
            self->guarded++;
        }
        tl_escape(text, TL_ESCAPE_INVALID, &self->shown);
        text = tl_buffer_span(&self->shown);
    }
    add_field(self, text);
}

static void add_null(writer *self)
{
    if (holds_syntax(self, self->null))
        add_quoted(self->out, self->null);
    else
        tl_buffer_add(self->out, self->null.data, self->null.size);
}

static void add_value(writer *self, const tl_column *column, size_t row)
{
    tl_value value = tl_column_value(column, row);
    if (self->plain_values && column->type != TL_BYTES) {
        char *room = tl_buffer_room(self->out, TL_VALUE_TEXT_MAX);
        if (room)
            self->out->size += tl_value_format(column->type, column->scale, &value, room);
        return;
    }
    self->value.size = 0; /* a failure stays, for writer_close */
    tl_value_print(column->type, column->scale, &value, &self->value);
    add_field(self, tl_buffer_span(&self->value));
}

static void add_cell(writer *self, const tl_column *column, size_t row)
{
    if (tl_column_is_null(column, row))
        add_null(self);
    else if (column->type == TL_TEXT)
        add_text(self, tl_column_text(column, row));
    else
        add_value(self, column, row);
}

static inline tl_span strip_text(const strip *cells, size_t first, size_t rows)
{
    const int32_t *offsets = cells->offsets + first;
    return (tl_span){cells->text + offsets[0], (uint32_t)(offsets[rows] - offsets[0])};
}

/* The bits for those of the marked bytes that are within the text. */
static inline uint32_t within(uint32_t bits, tl_span text)
{
    return bits & (uint32_t)((UINT64_C(1) << tl_span_first(text, TL_SIMD_SLACK).size) - 1);
}

/* The marks of all of a text, and of a few bytes after it, laid over each other. */
TL_ALWAYS_INLINE marks mark_all(const writer *self, tl_span text, marker *mark)
{
    marks any = {0};
    for (size_t at = 0; at < text.size; at += TL_SIMD_SLACK) {
        marks found = mark(text.data + at, (uint8_t)self->separator);
        any.syntax |= found.syntax;
        any.not_ascii |= found.not_ascii;
        any.suspect |= found.suspect;
        tl_prefetch(text.data, at + text.size);
    }
    return any;
}

TL_ALWAYS_INLINE uint64_t rows_with_syntax(const writer *self, const strip *cells, size_t rows,
                                           marker *mark)
{
    const uint8_t separator = (uint8_t)self->separator;
    uint64_t found = 0;
    for (size_t row = 0; row < rows; row++) {
        tl_span rest = strip_text(cells, row, rows - row);
        uint32_t hits;
        while (!(hits = mark(rest.data, separator).syntax) && rest.size > TL_SIMD_SLACK)
            rest = tl_span_after(rest, TL_SIMD_SLACK);
        if (!within(hits, rest))
            break;
        while (cells->text + cells->offsets[row + 1] <= rest.data + __builtin_ctz(hits))
            row++;
        found |= UINT64_C(1) << row;
    }
    return found;
}

TL_ALWAYS_INLINE uint64_t rows_of_size(const strip *cells, size_t rows, size_t size)
{
    uint64_t found = 0;
    size_t row = 0;
    for (; row + TL_SIMD_WIDTH <= rows; row += TL_SIMD_WIDTH) {
        const int32_t *offsets = cells->offsets + row;
        signed char same[TL_SIMD_WIDTH];
        for (size_t i = 0; i < TL_SIMD_WIDTH; i++)
            same[i] = (signed char)-(offsets[i + 1] - offsets[i] == (int32_t)size);
        found |= (uint64_t)tl_simd_bits((tl_simd_flags)tl_simd_load((char *)same)) << row;
    }
    for (; row < rows; row++)
        found |= (uint64_t)(strip_text(cells, row, 1).size == size) << row;
    return found;
}

static uint64_t null_rows(const tl_column *column, size_t first, size_t rows)
{
    uint64_t found = 0;
    for (size_t i = 0; column->validity && i < tl_bitmap_size(rows); i++)
        found |= (uint64_t)(uint8_t)~column->validity[first / 8 + i] << (8 * i);
    return found;
}

/* The rows that are NULL or could be taken for it, but for NULLs that copy as they should. */
TL_ALWAYS_INLINE uint64_t rows_like_null(const writer *self, const strip *cells, size_t rows,
                                         uint64_t nulls)
{
    uint64_t empty = rows_of_size(cells, rows, 0), found = nulls | empty;
    if (self->null.size == 0)
        return nulls ^ empty;
    for (uint64_t left = rows_of_size(cells, rows, self->null.size); left; left &= left - 1)
        if (is_null_text(self, strip_text(cells, (size_t)__builtin_ctzll(left), 1)))
            found |= left & -left;
    return found;
}

/* The rows that need a guard or an escape; all, if any needs the second. */
static uint64_t unsafe_rows(const strip *cells, size_t rows, bool ascii)
{
    if (!ascii && !tl_utf8_is_valid(strip_text(cells, 0, rows)))
        return UINT64_MAX;
    /* Valid text can still be cut into cells in the middle of a character. */
    for (size_t row = 1; !ascii && row < rows; row++)
        if ((cells->text[cells->offsets[row]] & 0xc0) == 0x80)
            return UINT64_MAX;
    bool suspect = false;
#pragma GCC unroll 8
    for (size_t row = 0; row < rows; row++)
        suspect |= tl_csv_formula_starts[(uint8_t)cells->text[cells->offsets[row]]];
    uint64_t found = 0;
    for (size_t row = 0; suspect && row < rows; row++)
        found |= (uint64_t)tl_csv_is_formula(strip_text(cells, row, 1)) << row;
    return found;
}

/* Sorts the cells of rows `first` to `first + rows`. Returns the most bytes that their text takes.
 */
TL_ALWAYS_INLINE size_t survey(const writer *self, const tl_column *column, size_t first,
                               size_t rows, size_t all_rows, strip *cells, marker *mark)
{
    *cells = (strip){.special = UINT64_MAX, .careful = UINT64_MAX};
    if (column->type != TL_TEXT)
        return 0;
    cells->text = column->values;
    cells->offsets = column->offsets + first;

    /* Searching and copying read past a cell, so the column's last bytes are left out. */
    while (rows && column->offsets[all_rows] - cells->offsets[rows] < TL_SIMD_SLACK)
        rows--;
    tl_span text = strip_text(cells, 0, rows);
    for (size_t row = 0; row < TILE_ROWS; row += CACHE_LINE / sizeof(int32_t))
        tl_prefetch(cells->offsets, (2 * TILE_ROWS + row) * sizeof(int32_t));

    marks any = mark_all(self, text, mark);
    uint64_t quoted = any.syntax ? rows_with_syntax(self, cells, rows, mark) : 0;
    cells->careful = rows_like_null(self, cells, rows, null_rows(column, first, rows));
    if (!self->exact && any.suspect)
        cells->careful |= unsafe_rows(cells, rows, !any.not_ascii);
    if (rows < TILE_ROWS)
        cells->careful |= UINT64_MAX << rows;
    cells->special = cells->careful | quoted;
    return text.size * (quoted ? 2 : 1);
}

/* Like add_quoted, where there is room and both sides have bytes to spare. */
TL_ALWAYS_INLINE char *copy_quoted(char *to, tl_span text, marker *mark)
{
    *to++ = '"';
    while (text.size) {
        size_t step = tl_span_first(text, TL_SIMD_SLACK).size;
        uint32_t quotes = within(mark(text.data, 0).quotes, text);
        tl_simd_copy(to, text.data, TL_SIMD_SLACK);
        if (quotes) {
            step = (size_t)__builtin_ctz(quotes) + 1;
            to++[step] = '"';
        }
        to += step;
        text = tl_span_after(text, step);
    }
    *to++ = '"';
    return to;
}

/* Turns the separator after a line's last cell into a line break. There is room for it. */
static char *end_line(const writer *self, char *to)
{
    if (self->crlf)
        (to++)[-1] = '\r';
    to[-1] = '\n';
    return to;
}

/* `room` covers everything but the careful cells, which make their own. */
TL_ALWAYS_INLINE void add_lines(writer *self, const tl_batch *batch, size_t first, size_t rows,
                                const strip *strips, size_t room, marker *mark, copier *copy)
{
    tl_buffer *out = self->out;
    const char separator = self->separator;
    const strip *last = strips + batch->width;
    char *to = tl_buffer_room(out, room);
    if (!to)
        return;
    for (size_t row = 0; row < rows; row++) {
        uint64_t bit = UINT64_C(1) << row;
        for (const strip *cells = strips; cells < last; cells++) {
            if (__builtin_expect(!(cells->special & bit), 1)) {
                tl_span text = strip_text(cells, row, 1);
                copy(to, text.data, text.size);
                to += text.size;
            } else if (!(cells->careful & bit)) {
                to = copy_quoted(to, strip_text(cells, row, 1), mark);
            } else {
                out->size = (size_t)(to - out->data);
                add_cell(self, &batch->columns[cells - strips], first + row);
                if (!(to = tl_buffer_room(out, room)))
                    return;
            }
            *to++ = separator;
        }
        to = end_line(self, to);
        tl_prefetch(to, WRITE_AHEAD);
        tl_prefetch(to, WRITE_AHEAD + CACHE_LINE);
    }
    out->size = (size_t)(to - out->data);
}

TL_ALWAYS_INLINE void survey_and_add(writer *self, const tl_batch *batch, size_t first, size_t rows,
                                     strip *strips, marker *mark, copier *copy)
{
    size_t room = rows * (batch->width * strlen("\"\",") + 1) + TL_SIMD_SLACK;
    for (size_t i = 0; i < batch->width; i++)
        room += survey(self, &batch->columns[i], first, rows, batch->rows, &strips[i], mark);
    add_lines(self, batch, first, rows, strips, room, mark, copy);
}

#ifdef TL_AVX2
TL_AVX2 static inline marks mark_avx2(const char *at, uint8_t separator)
{
    tl_avx2_bytes bytes = tl_avx2_load(at);
    return (marks){
        tl_avx2_bits((bytes == separator) | (bytes == '"') | (bytes == '\n') | (bytes == '\r')),
        tl_avx2_bits(bytes == '"'), tl_avx2_bits((tl_avx2_flags)bytes),
        tl_avx2_bits(TL_CSV_IS_SUSPECT((tl_avx2_flags)bytes))};
}

TL_AVX2 static inline void copy_avx2(char *to, const char *from, size_t size)
{
    if (__builtin_expect(size <= TL_SIMD_SLACK, 1))
        tl_avx2_store(to, (tl_avx2_words)tl_avx2_load(from));
    else
        memcpy(to, from, size);
}

TL_AVX2 static void add_tile_avx2(writer *self, const tl_batch *batch, size_t first, strip *strips)
{
    survey_and_add(self, batch, first, TILE_ROWS, strips, mark_avx2, copy_avx2);
}
#endif

static void add_tile(writer *self, const tl_batch *batch, size_t first, strip *strips)
{
    size_t rows = batch->rows - first < TILE_ROWS ? batch->rows - first : TILE_ROWS;
#ifdef TL_AVX2
    if (rows == TILE_ROWS && tl_has_avx2()) {
        add_tile_avx2(self, batch, first, strips);
        return;
    }
#endif
    survey_and_add(self, batch, first, rows, strips, mark_portably, tl_simd_copy);
}

size_t tl_csv_write_rows(const tl_csv_style *style, const tl_batch *batch, tl_buffer *out)
{
    if (batch->width == 0)
        return 0;
    writer self = writer_open(style, batch->width, out);
    strip *strips = malloc(batch->width * sizeof *strips);
    out->failed |= !strips;
    for (size_t first = 0; strips && first < batch->rows; first += TILE_ROWS)
        add_tile(&self, batch, first, strips);
    free(strips);
    return writer_close(&self);
}

size_t tl_csv_write_header(const tl_csv_style *style, const tl_schema *schema, tl_buffer *out)
{
    if (schema->width == 0)
        return 0;
    writer self = writer_open(style, schema->width, out);
    if (style->excel)
        tl_buffer_add_text(out, TL_CSV_BYTE_ORDER_MARK);
    for (size_t i = 0; i < schema->width; i++) {
        if (i)
            tl_buffer_add_byte(out, self.separator);
        add_text(&self, tl_span_of(schema->fields[i].name));
    }
    tl_buffer_add_text(out, self.crlf ? "\r\n" : "\n");
    return writer_close(&self);
}
