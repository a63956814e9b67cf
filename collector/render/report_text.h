/* report_text.h - a report for people to read. */
#ifndef TL_RENDER_REPORT_TEXT_H
#define TL_RENDER_REPORT_TEXT_H

#include "collector/answers/runs/report.h"
#include "collector/render/page.h"

void tl_report_draw(const tl_report *self, const tl_screen *screen, tl_buffer *out);

/* The parts that move while a run goes on: its tasks, row counts, taps and newest messages. */
void tl_report_draw_progress(const tl_report *self, const tl_screen *screen, tl_buffer *out);

/* Two lines on a run: how it went, and who started it. */
void tl_report_draw_head(tl_page self, const tl_value *run);

/* Adds the tasks to `lines` with their names on the branches of a tree. Returns how they look. */
tl_grid tl_report_task_tree(const tl_table *tasks, tl_table *lines);

tl_cell_format tl_show_value;        /* for TL_VALUE_TEXT */
tl_cell_format tl_show_path_remarks; /* for TL_PATH_MASKED */

#endif
