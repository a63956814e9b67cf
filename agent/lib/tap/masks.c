#include "agent/lib/tap/masks.h"

#include "agent/lib/recorder/config.h"
#include "proto/base/names.h"

bool tl_masks_cover(const tl_buffer *self, const char *column)
{
    for (size_t at = 0; at < self->size; at += strlen(self->data + at) + 1)
        if (tl_name_equal(self->data + at, column) || strcmp(self->data + at, TL_EVERY_COLUMN) == 0)
            return true;
    return self->size && strcmp(column, TL_RECORD_COLUMN) == 0;
}

static bool add(tl_buffer *self, const char *name)
{
    if (tl_masks_cover(self, name))
        return false;
    tl_buffer_add(self, name, strlen(name) + 1);
    return true;
}

bool tl_masks_add_all(tl_buffer *self, const tl_buffer *other)
{
    if (other->failed)
        return add(self, TL_EVERY_COLUMN);
    bool added = false;
    for (size_t at = 0; at < other->size; at += strlen(other->data + at) + 1)
        added |= add(self, other->data + at);
    return added;
}

bool tl_masks_add_of_taps(tl_buffer *self, const tl_recorder *recorder)
{
    const tl_tap_file *lists[] = {recorder->withdrawn_taps, recorder->taps};
    bool added = false;
    for (size_t list = 0; list < TL_COUNT(lists); list++)
        for (const tl_tap_file *file = lists[list]; file; file = file->next)
            for (size_t i = 0; i < file->order->tap->n_mask; i++)
                added |= add(self, file->order->tap->mask[i]);
    return added;
}
