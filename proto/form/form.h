/* form.h - writes rows in the Form of tapline.proto, which is how a probe met them.
 *
 * The probe judges its input by these same rules, so it knows whether they give it back exactly. */
#ifndef TL_FORM_FORM_H
#define TL_FORM_FORM_H

#include "proto/rows/batch.h"
#include "proto/wire/wire.h"

typedef Tapline__Form tl_form;
typedef Tapline__Form__Column tl_form_column;
typedef Tapline__Form__Exception tl_form_exception;

#define TL_SYNTAX(NAME) TAPLINE__FORM__SYNTAX__##NAME

/* The kinds of text that some writer of CSV quotes and another does not. They are stored. */
typedef enum {
    TL_CELL_NEEDS_QUOTES = 0,
    TL_CELL_NUMBER = 1 << 0,
    TL_CELL_WORD = 1 << 1,
    TL_CELL_MISSING = 1 << 2, /* such as NA */
    TL_CELL_FOREIGN = 1 << 3, /* it has an apostrophe, a control byte or one that is not ASCII */
    TL_CELL_SPACED = 1 << 4,
    TL_CELL_PADDED = 1 << 5,
    TL_CELL_WITH_QUOTE = 1 << 6,
    TL_CELL_ANY = (1 << 7) - 1,
} tl_cell_class;

tl_cell_class tl_form_classify(const tl_form *self, tl_span text);

/* What some writer of JSON or of dumps escapes and another does not. They are stored too. */
typedef enum {
    TL_ESCAPED_SYNTAX = 1 << 0, /* a dump's tabs, line feeds and backslashes */
    TL_ESCAPED_RETURN = 1 << 1,
    TL_ESCAPED_FEED = 1 << 2, /* \b and \f, which JSON then spells with \u */
    TL_ESCAPED_VERTICAL_TAB = 1 << 3,
    TL_ESCAPED_NUL = 1 << 4,
    TL_ESCAPED_SEPARATOR = 1 << 5, /* U+2028 and U+2029 */
    TL_ESCAPED_NON_ASCII = 1 << 6,
    TL_ESCAPED_IN_CAPITALS = 1 << 7,
    TL_ESCAPED_APOSTROPHE = 1 << 8, /* these last are printable ASCII, or as good as */
    TL_ESCAPED_SLASH = 1 << 9,
    TL_ESCAPED_HTML = 1 << 10,
    TL_ESCAPED_DELETE = 1 << 11,
} tl_escape_class;

/* Adds the inside of a JSON string, or a dump's cell. */
void tl_form_escape(const tl_form *self, tl_span text, tl_buffer *out);

/* How many columns of a FIXED or PRINTED line a text fills. */
size_t tl_form_measure(const tl_form *self, tl_span text);

/* Whether a form that was read from a store is safe to write with, for rows of this width. */
bool tl_form_fits(const tl_form *self, size_t width);

/* Adds one row, with no line break. `fields` and `cells` have an entry for each of the form's
 * columns, and only JSON needs the first. `exception` may be NULL. In a FIXED or PRINTED row, its
 * `columns` have the spaces before each value. */
void tl_form_write_row(const tl_form *self, const tl_field *fields, const tl_value *cells,
                       const tl_form_exception *exception, tl_buffer *out);

#endif
