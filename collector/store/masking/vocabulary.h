/* vocabulary.h - the words of a message that can be let through when any other might be a value. */
#ifndef TL_STORE_MASKING_VOCABULARY_H
#define TL_STORE_MASKING_VOCABULARY_H

#include "proto/base/buffer.h"

/* Whether a word is one that errors are made of, or an exception's name. Only the word that
 * `begins` a sentence may have a capital, since many a name is a word too. */
bool tl_vocabulary_has(tl_span word, bool begins);

#endif
