/* reading.h - what the text in a column means. docs/values.md has the rules.
 *
 * Evidence is gathered from a column's values, a reading is decided from the evidence, and the
 * reading gives each text its value. Nothing here allocates. proto/rows/typed.h does the same for
 * whole columns. */
#ifndef TL_VALUE_READING_H
#define TL_VALUE_READING_H

#include "proto/base/error.h"
#include "proto/value/value.h"

/* Why the user might have expected another reading. */
typedef enum {
    TL_DOUBT_NONE,
    TL_DOUBT_CODES,      /* text, although it looks like numbers: 007, +47, 1E3 */
    TL_DOUBT_UNITS,      /* text, because its numbers have different signs: $5, €5 */
    TL_DOUBT_MARK,       /* text, because 1.234 fits both decimal marks */
    TL_DOUBT_DATE_ORDER, /* text, because 03/04/2026 fits both orders */
    TL_DOUBT_GROUPING,   /* numbers, in which 12,426 was taken as grouped with no evidence */
    TL_DOUBT_VERSIONS,   /* numbers, written in mixed ways: 3.9, 3.10 */
} tl_doubt;

/* All zeros is text. */
typedef struct {
    tl_type type; /* TEXT, BOOL, INT, DECIMAL, DOUBLE, DATE, TIMESTAMP or TIMESTAMPTZ */
    int scale;    /* the most places that any value has */

    bool decimal_comma;
    bool month_first;  /* in dates that end with the year */
    bool year_last;    /* some dates do */
    bool grouped;      /* some numbers have their thousands marked */
    bool mixed_places; /* some numbers have fewer places than `scale` */
    char unit[4];      /* a currency sign or %, which does not change the value; or empty */

    int digits; /* the most significant digits in any number; a double is sure to hold 15 */
    tl_doubt doubt;
    uint64_t strays; /* among the values of the evidence */
} tl_reading;

/* What one decimal mark would make of a column's numbers. */
typedef struct {
    uint64_t fits;
    uint32_t places; /* bit N is set if a number has N places; the last bit stands for more too */
    uint16_t traits;
    uint8_t most_places, padded_places, whole_digits, digits;
} tl_number_evidence;

/* All zeros has seen nothing. Its members are for proto/value, and the order of values is of no
 * account. */
typedef struct {
    uint64_t values;  /* that are not blank */
    uint64_t missing; /* n/a, NULL and their like */
    uint64_t words;   /* that are nothing else below, or are booleans */
    uint64_t word_hashes[3];
    bool quoted; /* the source has numbers and booleans of its own, and gave these as text */

    uint64_t numbers, addresses;
    tl_number_evidence marks[2]; /* for a point, then a comma */
    char unit[4];
    bool mixed_units;

    uint64_t booleans, lone_fs;

    uint64_t moments, day_first_only, month_first_only, either_order, far_moments;
    uint8_t second_places;
    bool has_clock, has_zone, year_last;
} tl_evidence;

void tl_evidence_add(tl_evidence *self, tl_span text);

/* The same for a text that came `count` times. */
void tl_evidence_add_repeated(tl_evidence *self, tl_span text, uint64_t count);

void tl_evidence_merge(tl_evidence *self, const tl_evidence *other);

/* Whether it has seen so many words, and nothing else, that a reader need look no further. */
static inline bool tl_evidence_is_plainly_text(const tl_evidence *self)
{
    return self->word_hashes[2] && self->words - self->booleans >= 1000 && !self->moments &&
           self->numbers < self->words / 100;
}

/* `separator` is the one between the fields of the file that the text came from, or 0. */
tl_reading tl_reading_of(const tl_evidence *evidence, char separator);

/* What a user may ask for in place of that. */
typedef enum {
    TL_AS_FOUND,
    TL_AS_TEXT,
    TL_AS_NUMBER,
    TL_AS_INTEGER,
    TL_AS_DECIMAL,
    TL_AS_REAL,
    TL_AS_DECIMAL_POINT,
    TL_AS_DECIMAL_COMMA,
    TL_AS_DATE,
    TL_AS_TIMESTAMP,
    TL_AS_DAY_FIRST,
    TL_AS_MONTH_FIRST,
    TL_AS_BOOLEAN,
} tl_as;

/* Reads "text", "decimal-comma" and so on. Returns 0, or -EINVAL with a list of the names. */
int tl_as_parse(const char *name, tl_as *as, tl_error *error);

/* The evidence still settles what `as` leaves open, such as the places. If it cannot settle the
 * decimal mark or the order of a date, the result is text with that doubt. */
tl_reading tl_reading_as(const tl_evidence *evidence, char separator, tl_as as);

/* A name that tl_as_parse accepts, and that gives this reading again. */
const char *tl_reading_name(const tl_reading *self);

/* Gives the value of a text, of the reading's type and scale. Returns false for a stray, whose
 * value is NULL. Unless the reading is text, a blank is NULL too, but is no stray. */
bool tl_reading_read(const tl_reading *self, tl_span text, tl_value *value);

/* Reads true and false in any case, and PostgreSQL's t and f. */
static inline bool tl_truth_read(tl_span text, bool *truth)
{
    bool letter = text.size == 1;
    *truth = letter ? *text.data == 't' : text.size == 4 && tl_span_is_word(text, "true");
    return *truth ||
           (letter ? *text.data == 'f' : text.size == 5 && tl_span_is_word(text, "false"));
}

/* Writes a sentence that explains the doubt and names the override, with no full stop. */
void tl_reading_explain(const tl_reading *self, const char *column, tl_error *out);

#endif
