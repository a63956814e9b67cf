/* window.h - a viewer's tap keeps only its newest rows, so that it can be left on for ever. */
#ifndef TL_STORE_WINDOW_H
#define TL_STORE_WINDOW_H

#include "collector/store/store.h"

/* Call it after adding a block of this size to any tap. */
void tl_window_slide(tl_store *store, int64_t tap, size_t block_size);

#endif
