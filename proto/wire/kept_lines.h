/* kept_lines.h - the detail in which a probe says what lines of its input its last rows were. */
#ifndef TL_WIRE_KEPT_LINES_H
#define TL_WIRE_KEPT_LINES_H

#include <inttypes.h>

#define TL_KEPT_LINES_DETAIL "kept by probe " /* and then its name */
#define TL_KEPT_LINES_FORMAT "rows %" PRIu64 " to %" PRIu64 ", from lines %" PRIu64 " to %" PRIu64
#define TL_KEPT_FOR_SEVERAL  ", for several stages" /* follows that, if it is so */

/* Begins the warning with which `exec` repeats the job's first complaint about a line of its input.
 */
#define TL_BAD_LINE_WARNING "a line of the input is bad: "

#endif
