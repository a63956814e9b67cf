/* fuzz.h - what the fuzz targets share. libFuzzer drives them in `make fuzz`, and `make test`
 * replays their seeds. For a target NAME:
 *
 *     targets/NAME.c   takes one input, and aborts if a promise does not hold for it
 *     seeds/NAME.txt   inputs to start from, then those that once failed. An empty line parts two
 *                      of them, a line that starts with ## is a comment, and \xNN is a byte
 *     words/NAME.txt   words for libFuzzer to put in, parted by spaces */
#ifndef TL_FUZZ_H
#define TL_FUZZ_H

#include "collector/store/store.h"
#include "proto/rows/batch.h"

typedef void fuzz_visit(tl_span input);

typedef struct {
    const char *name;
    void (*prepare)(const char *folder); /* if not NULL, called first, with an empty folder */
    fuzz_visit *take;
    void (*make_seeds)(fuzz_visit *visit); /* if not NULL, gives more, made by the real writers */
} fuzz_target;

/* The file in targets/ defines it. */
extern const fuzz_target fuzz_chosen;

/* Calls `visit` for each seed. Run from the top of the tree. */
void fuzz_each_seed(const fuzz_target *self, fuzz_visit *visit);

_Noreturn void fuzz_fail(const char *file, int line, const char *condition);

#define fuzz_expect(condition) ((condition) ? (void)0 : fuzz_fail(__FILE__, __LINE__, #condition))

/* Declares `instead_of_NAME`, which make/fuzz.mk has the linker put in the place of a function. */
#define FUZZ_REPLACE(name) __typeof__(name) instead_of_##name __asm__("__wrap_" #name)

/* A copy for the caller to free, with no room to spare, so that ASan sees a read past its end. */
void *fuzz_copy(tl_span bytes);

/* Takes a byte off the front; 0 if there is none. */
uint8_t fuzz_take_byte(tl_span *input);

/* Takes all up to the first `separator` off the front, and drops that. */
tl_span fuzz_take_until(tl_span *input, const char *separator);

void fuzz_read_file(const char *path, tl_buffer *out);
void fuzz_write_file(const char *path, tl_span bytes);

/* Rows with a column of every type, and values at the edges of each. */
extern const tl_schema fuzz_schema;
const tl_batch *fuzz_rows(void);

/* Adds the text of a cell, which reads all of it, and a mark that tells NULL from empty. */
void fuzz_print_cell(const tl_column *column, size_t row, tl_buffer *out);
void fuzz_print_batch(const tl_batch *batch, tl_buffer *out);

/* A request with an envelope that has a whole run: every kind of record, and the rows above. The
 * run fails unless `number` is odd. */
void fuzz_pack_run(int number, tl_buffer *out);

/* Makes `folder` a home whose store has runs 1 to `count`. Gives its writer. */
tl_store *fuzz_make_home(const char *folder, int count, tl_home *home);

static inline bool fuzz_same(tl_span left, tl_span right)
{
    return left.size == right.size && (!left.size || memcmp(left.data, right.data, left.size) == 0);
}

#endif
