/* search_index.h - tells which stretches of `events` may hold a text, so that the rest go unread.
 * Unlike a full-text index, it finds any part of a word and reads past a NUL.
 *
 * Events are taken by id in chunks of about a thousand. A chunk has a filter of 2^17 bits, with one
 * set for the hash of every 3 and every 5 consecutive bytes of its messages, folded to one case. A
 * segment stores the filters of 64 chunks crosswise, one word for each hash and one bit of it for
 * each chunk, so a search reads only a word for each piece of its text. A filter could confirm a
 * guess at a pruned message, so a segment goes with any of its events, and the rest are indexed
 * again. */
#ifndef TL_STORE_SEARCH_INDEX_H
#define TL_STORE_SEARCH_INDEX_H

#include "collector/store/store.h"

enum { TL_SEGMENT_CHUNKS = 64 };

/* Replaces `out` with the text in the one case that searches compare. */
void tl_search_fold(tl_span text, tl_buffer *out);

/* An indexer that is all zeros has begun no segment. */
typedef struct {
    struct tl_segment_data *segment;
    int chunks;
    int64_t last_event; /* that the segment may take */
    bool has_no_gap;    /* between the segments */
    tl_buffer folded;
} tl_indexer;

/* For the collector: takes in one chunk, and stores the segment if that fills it. Returns false if
 * too few events are waiting to make a segment. */
bool tl_indexer_step(tl_indexer *self, tl_store *store);

/* Also makes it start afresh, as it must once events have been deleted. */
void tl_indexer_free(tl_indexer *self);

typedef struct {
    int64_t bounds[TL_SEGMENT_CHUNKS + 1]; /* chunk i is above bounds[i], up to bounds[i + 1] */
    uint64_t chunks;                       /* a bit for each that may hold the text */
} tl_candidates;

/* Asks the newest segment that ends at or before an id about a folded text. False if there is no
 * such segment. */
bool tl_search_index_ask(tl_store *store, int64_t id, tl_span folded, tl_candidates *candidates);

#endif
