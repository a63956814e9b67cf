/* report_html.h - a report as one page, which runs no script and fetches nothing. */
#ifndef TL_RENDER_REPORT_HTML_H
#define TL_RENDER_REPORT_HTML_H

#include "collector/answers/runs/report.h"
#include "collector/answers/why/why.h"

/* If the run went wrong, the page begins with the answer to "why". */
void tl_report_html(const tl_report *report, const tl_why *why, tl_buffer *out);

#endif
