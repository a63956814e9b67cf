/* packer.h - makes one envelope at a time out of frames, merging small batches into blocks. */
#ifndef TL_SHIPPER_PACKER_H
#define TL_SHIPPER_PACKER_H

#include "agent/lib/spool/delta_event.h"
#include "agent/shipper/link.h"

typedef struct tl_packer tl_packer;

tl_packer *tl_packer_new(void);
void tl_packer_free(tl_packer *self);

/* A failure to allocate sticks, for tl_packer_send to report. */
void tl_packer_add_packed(tl_packer *self, tl_span record);
void tl_packer_add_record(tl_packer *self, const Tapline__Record *record);

/* Takes rows in the form of plain.h. Returns -EBADMSG if they make no sense. */
int tl_packer_add_rows(tl_packer *self, tl_span plain);

/* As tl_delta_event_expand. Returns 0 or -EBADMSG. */
int tl_packer_add_delta_event(tl_packer *self, const tl_frames *frames, tl_span delta);

bool tl_packer_is_empty(const tl_packer *self);
bool tl_packer_is_full(const tl_packer *self);

/* Sends what was added under this envelope's header, and starts afresh whatever the result. */
int tl_packer_send(tl_packer *self, const Tapline__Envelope *header, tl_link *link,
                   tl_receipt receipt);

#endif
