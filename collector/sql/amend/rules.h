/* rules.h - the words that are added to a query, by what its terms hold. They are the functions and
 * collations of order.h and sums.h. */
#ifndef TL_SQL_AMEND_RULES_H
#define TL_SQL_AMEND_RULES_H

#include "collector/sql/amend/draft.h"
#include "collector/sql/amend/term.h"

/* For an operand of arithmetic, where a stray value is NULL. */
void tl_amend_operand(tl_draft *draft, const tl_term *operand);

/* For the sides of `<` and its kin, or the three of BETWEEN. With a stray value it is NULL, and so
 * it is not true under NOT either. Returns whether they are compared as numbers. */
bool tl_amend_order(tl_draft *draft, const tl_term *sides, size_t count);

/* Tells a table what such a comparison, `whole`, needs of its column, so that it can skip blocks.
 */
void tl_amend_bounds(tl_draft *draft, const tl_term *whole, const tl_term *lesser,
                     const tl_term *greater);

/* For `=`, IN and CASE: against a number, only the value counts. */
void tl_amend_equality(tl_draft *draft, const tl_term *subject, const tl_term *others,
                       size_t count);

/* For a key of ORDER BY that has DESC after it, so that a stray value still sorts last. */
void tl_amend_descent(tl_draft *draft, const tl_term *key, const tl_term *sorted);

/* Gives a term that passes values on, as CASE does, the order that their column had. */
void tl_amend_result(tl_draft *draft, const tl_term *result);

/* For what one part of a UNION puts in a column: beside numerals, a number becomes one too. */
void tl_amend_part(tl_draft *draft, const tl_term *part, const tl_term *column);

/* Both set what the call holds. Its first token is its name, and the last of a cast closes it. */
void tl_amend_call(tl_draft *draft, tl_term *call, const tl_term *arguments, size_t count);
void tl_amend_cast(tl_draft *draft, tl_term *cast, const tl_term *value);

/* What a function of which nothing is known makes of such values. */
unsigned tl_amend_derived(unsigned holds);

#endif
