/* event_types.h - types of event in tapline.proto, for the text of a statement. They are not bound
 * as values, because SQLite must see the number to choose a partial index. */
#ifndef TL_STORE_EVENT_TYPES_H
#define TL_STORE_EVENT_TYPES_H

#define TL_SQL_ERROR_EVENT "120"

#endif
