/* routing.h - what the runtime records about a path, beyond what tapline.h offers. */
#ifndef TL_ROUTING_H
#define TL_ROUTING_H

#include "agent/include/tapline.h"

typedef enum { TL_AT_SOURCE, TL_AT_DESTINATION } tl_path_end;

/* Records that the component at one end has done all its work. Accepts NULL. */
void tl_path_note_done(tapline_path *self, tl_path_end end);

#endif
