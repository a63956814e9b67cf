/* report_text.h - a report for people to read. */
#ifndef TL_REPORT_TEXT_H
#define TL_REPORT_TEXT_H

#include "collector/query/report.h"
#include "collector/query/screen.h"

void tl_report_draw(const tl_report *self, const tl_screen *screen, tl_buffer *out);

/* The parts that move while a run goes on: its tasks, row counts, taps and newest messages. */
void tl_report_draw_progress(const tl_report *self, const tl_screen *screen, tl_buffer *out);

#endif
