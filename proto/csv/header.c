/* Each column votes on whether the first row is a header. A first cell that differs in kind from
 * the cells below it is a name, and one that is like them is a value. */
#include "proto/csv/header.h"

#include <ctype.h>
#include <strings.h>

#include "proto/base/names.h"
#include "proto/value/reading.h"
#include "proto/value/time_text.h"

enum { CODE_DIGITS_MIN = 3 }; /* names such as `q1` and `line12` have fewer */

typedef enum {
    MISSING,
    WORD,
    CODE,   /* letters and digits, as in `A-1001` or `555-0100` */
    PERIOD, /* `2024` or `2024-03`, which can head a column of a pivot table */
    VALUE,  /* any other number, date or time, or an address */
} cell_kind;

typedef enum { NO_VOTE, FOR_NAME, FOR_VALUE, FOR_PERIOD, FOR_REPEAT, VOTE_COUNT } vote;

static bool is_period(tl_span text)
{
    if (text.size != 4 && (text.size != 7 || !strchr("-/", text.data[4])))
        return false;
    bool century = memcmp(text.data, "19", 2) == 0 || memcmp(text.data, "20", 2) == 0;
    bool month = text.size == 4 || (tl_is_digit(text.data[5]) && tl_is_digit(text.data[6]));
    return century && month && tl_is_digit(text.data[2]) && tl_is_digit(text.data[3]);
}

bool tl_csv_is_numeric(tl_span text)
{
    tl_evidence evidence = {0};
    tl_evidence_add(&evidence, text);
    return evidence.numbers || evidence.moments || is_period(text) ||
           tl_moment_parse(text, &(tl_moment){0}) == 0;
}

/* An email address or a URL. Names such as `@type` and `price@close` are neither. */
static bool is_address(tl_span text)
{
    const char *at = memchr(text.data + 1, '@', text.size - 1);
    return (at && memchr(at, '.', (size_t)(text.data + text.size - at))) ||
           memmem(text.data, text.size, "://", 3);
}

static cell_kind kind_of(tl_span text)
{
    if (!text.size || tl_word_is_among(text, "- \\N n/a na nan null none unknown", strncasecmp))
        return MISSING;
    if (tl_csv_is_numeric(text))
        return is_period(text) ? PERIOD : VALUE;
    if (is_address(text))
        return VALUE;
    size_t digits = 0;
    for (size_t i = 0; i < text.size; i++)
        digits += tl_is_digit(text.data[i]);
    return digits >= CODE_DIGITS_MIN ? CODE : WORD;
}

/* Takes off a run of letters and digits, which gives 'a', or any other byte, which gives itself. */
static char take_token(tl_span *text)
{
    size_t size = 0;
    while (size < text->size && isalnum((unsigned char)text->data[size]))
        size++;
    char token = size ? 'a' : *text->data;
    *text = tl_span_after(*text, size ?: 1);
    return token;
}

static bool have_same_pattern(tl_span one, tl_span other)
{
    while (one.size && other.size)
        if (take_token(&one) != take_token(&other))
            return false;
    return one.size == other.size;
}

static tl_span cell_at(const tl_column *cells, size_t index)
{
    return tl_trim_blanks(tl_column_text(cells, index));
}

/* Files that were joined end to end repeat their header, which then says nothing of the rows. */
static bool repeats_first_row(const tl_column *cells, size_t width, size_t row)
{
    for (size_t i = 0; i < width; i++)
        if (!tl_span_equal(cell_at(cells, i), cell_at(cells, row * width + i)))
            return false;
    return true;
}

typedef struct {
    size_t filled, values, periods, like_codes, repeats;
} cell_counts;

static vote decide(cell_kind first, size_t column, cell_counts below)
{
    if (first == MISSING)
        return NO_VOTE;
    if (first == PERIOD && column > 0 && (!below.filled || below.periods < below.filled))
        return FOR_PERIOD;
    if (first == PERIOD || first == VALUE)
        return FOR_VALUE;
    if (!below.filled)
        return NO_VOTE;
    if (below.values == below.filled)
        return FOR_NAME;
    if (first == CODE && below.like_codes == below.filled)
        return FOR_VALUE;
    return below.repeats > 1 && 4 * below.repeats >= below.filled ? FOR_REPEAT : NO_VOTE;
}

static void count_cell(cell_counts *self, tl_span first, tl_span cell)
{
    cell_kind kind = kind_of(cell);
    self->filled += kind != MISSING;
    self->values += kind == PERIOD || kind == VALUE;
    self->periods += kind == PERIOD;
    self->like_codes += kind == CODE && have_same_pattern(first, cell);
    self->repeats += tl_span_equal(first, cell);
}

tl_first_row tl_first_row_judge(const tl_column *cells, size_t width, size_t rows)
{
    bool is_repeat[TL_FIRST_ROW_SAMPLE];
    rows = rows < TL_FIRST_ROW_SAMPLE ? rows : TL_FIRST_ROW_SAMPLE;
    for (size_t row = 1; row < rows; row++)
        is_repeat[row] = repeats_first_row(cells, width, row);

    size_t votes[VOTE_COUNT] = {0};
    bool starts_with_name = false;
    for (size_t i = 0; i < width; i++) {
        tl_span first = cell_at(cells, i);
        cell_counts below = {0};
        for (size_t row = 1; row < rows; row++)
            if (!is_repeat[row])
                count_cell(&below, first, cell_at(cells, row * width + i));
        vote cast = decide(kind_of(first), i, below);
        votes[cast]++;
        starts_with_name |= i == 0 && cast == FOR_NAME;
    }
    if (votes[FOR_NAME] && !votes[FOR_VALUE])
        return TL_FIRST_ROW_EVIDENT_HEADER;
    if (votes[FOR_NAME] && (starts_with_name || votes[FOR_NAME] > votes[FOR_VALUE]))
        return TL_FIRST_ROW_DOUBTFUL_HEADER;
    if (votes[FOR_VALUE] || votes[FOR_REPEAT])
        return TL_FIRST_ROW_DATA;
    return votes[FOR_PERIOD] == 1 ? TL_FIRST_ROW_DOUBTFUL_HEADER : TL_FIRST_ROW_LIKELY_HEADER;
}

const char *tl_first_row_warning(tl_first_row self)
{
    if (self == TL_FIRST_ROW_DATA)
        return "the first line holds values, so it is taken as a row and not as the header; say "
               "which it is with `header`";
    if (self == TL_FIRST_ROW_DOUBTFUL_HEADER)
        return "the first line is taken as the header, though it could be a row; say which it is "
               "with `header`";
    return NULL;
}

/* ---- The names in a header ---- */

int tl_csv_check_header(tl_span header, tl_error *error)
{
    if (!header.size || !memchr(header.data, '\0', header.size))
        return 0;
    return tl_fail(error, -EINVAL,
                   "the header holds NUL bytes, so this is not UTF-8 text; if it is UTF-16, set "
                   "`encoding` to UTF-16LE or UTF-16BE, and if it is a workbook, save it as CSV");
}

bool tl_csv_is_padded(tl_span header, tl_span separator)
{
    bool padded = false;
    for (const char *at; (at = memmem(header.data, header.size, separator.data, separator.size));) {
        header = tl_span_after(header, (size_t)(at - header.data) + separator.size);
        if (header.size && *header.data != ' ')
            return false;
        padded |= header.size && *separator.data != ' ';
    }
    return padded;
}

int tl_csv_header_schema(const tl_column *cells, size_t width, tl_arena *arena, tl_schema *schema)
{
    tl_field *fields = tl_arena_array(arena, width + 1, sizeof *fields);
    if (!fields)
        return -ENOMEM;
    for (size_t i = 0; cells && i < width; i++) {
        tl_span name = tl_trim_blanks(tl_column_text(cells, i));
        if (name.size && *name.data &&
            !(fields[i].name = tl_arena_copy(arena, name.data, name.size)))
            return -ENOMEM;
    }
    *schema = (tl_schema){fields, width};
    return tl_fields_make_distinct(fields, width, arena);
}
