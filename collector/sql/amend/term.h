/* term.h - an expression of a query, and the sorts of value that it may hold. */
#ifndef TL_SQL_AMEND_TERM_H
#define TL_SQL_AMEND_TERM_H

#include <stdbool.h>
#include <stddef.h>

enum {
    TL_HOLDS_NUMBERS = 1,
    TL_HOLDS_REALS = 2, /* of a tapped column, where NaN is text */
    TL_HOLDS_UNSIGNED = 4,
    TL_HOLDS_NUMERALS = 8, /* and perhaps strays */
    TL_HOLDS_INSTANTS = 16,
    TL_HOLDS_TEXT = 32,    /* other tapped text, or whatever a function made of some */
    TL_HOLDS_UNKNOWN = 64, /* nothing that was tapped, so it is left to SQLite */
};

typedef enum {
    TL_TERM_OTHER,
    TL_TERM_COLUMN,   /* of a tapped table, so it has that column's affinity */
    TL_TERM_NAME,     /* any other column, or an alias */
    TL_TERM_NUMBER,   /* a literal, with any sign */
    TL_TERM_WORD,     /* a string that is no number */
    TL_TERM_COLLATED, /* the user chose its order */
    TL_TERM_ROW,
    TL_TERM_QUERY,
} tl_term_form;

typedef struct tl_term {
    size_t first, last; /* its tokens */
    unsigned holds;     /* 0 for NULL */
    tl_term_form form;
    size_t name;           /* of a query's column: the token that names it, or 0 */
    bool is_selected;      /* it is a column of a SELECT, and so can be given a name */
    struct tl_term *items; /* of a row or a query */
    size_t count;
} tl_term;

static inline bool tl_term_is_name(const tl_term *self)
{
    return self->form == TL_TERM_COLUMN || self->form == TL_TERM_NAME;
}

static inline bool tl_term_is_number(const tl_term *self)
{
    return self->holds && !(self->holds & ~(TL_HOLDS_NUMBERS | TL_HOLDS_REALS));
}

static inline bool tl_term_is_tapped_text(const tl_term *self)
{
    return self->holds & (TL_HOLDS_UNSIGNED | TL_HOLDS_NUMERALS | TL_HOLDS_TEXT);
}

static inline bool tl_term_is_numerals(const tl_term *self)
{
    return tl_term_is_tapped_text(self) && !(self->holds & (TL_HOLDS_INSTANTS | TL_HOLDS_TEXT));
}

#endif
