/* window.h - the latest text that a probe has passed on, in a ring in its memory.
 *
 * The probe reads straight into the ring and parses none of it, so the window costs next to nothing
 * unless a stage fails. Nothing in it is masked, and it must never reach a disk as it is. */
#ifndef TL_PROBE_WINDOW_H
#define TL_PROBE_WINDOW_H

#include "proto/base/buffer.h"

enum {
    TL_WINDOW_USUAL = 8 << 20, /* several times what the pipes and a reader's buffers hold */
    TL_WINDOW_WIDE = 128 << 20,
    TL_WINDOW_STEP = 64 << 10, /* the least distance between two marks */
    TL_WINDOW_MARKS = TL_WINDOW_WIDE / TL_WINDOW_STEP + 1,
};

/* A place between two records, as what has come before it. */
typedef struct {
    uint64_t bytes, lines, rows;
} tl_window_mark;

typedef struct {
    char *data;
    size_t size;
    uint64_t bytes, lines; /* that have been added */
    bool (*widens)(void);  /* is asked once, when the usual size is about to be used up */
    size_t mark_count;
    tl_window_mark marks[TL_WINDOW_MARKS]; /* also a ring */
} tl_window;

/* Takes all zeros but for `widens`, and returns false for lack of memory. */
bool tl_window_open(tl_window *self);
void tl_window_close(tl_window *self);

/* Where the next bytes go, so that adding them needs no copy. It may lower `size`. */
char *tl_window_room(tl_window *self, size_t *size);

void tl_window_add(tl_window *self, tl_span text);

/* Notes that so many rows have ended, and that the window's last bytes begin another. */
void tl_window_note_rows(tl_window *self, uint64_t rows, tl_span unfinished);

/* The earliest mark among the last `size` bytes, or NULL. */
const tl_window_mark *tl_window_first(const tl_window *self, size_t size);

/* Some of the text that follows this many bytes; none only at the end. */
tl_span tl_window_text(const tl_window *self, uint64_t bytes);

#endif
