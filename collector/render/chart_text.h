/* chart_text.h - a chart as lines of text, with no escape sequences. */
#ifndef TL_RENDER_CHART_TEXT_H
#define TL_RENDER_CHART_TEXT_H

#include "collector/answers/chart/chart.h"

/* Asks for as many bins as there is room for. */
void tl_chart_text_fit(tl_chart_request *request, size_t width, size_t height);

/* A title, a line on what is not drawn, and the chart. */
void tl_chart_text(const tl_chart *chart, size_t width, size_t height, tl_buffer *out);

#endif
