/* report_data.h - a report for programs to read. */
#ifndef TL_RENDER_REPORT_DATA_H
#define TL_RENDER_REPORT_DATA_H

#include "collector/answers/runs/report.h"

/* One line: an object with the run's fields, and an array for each section. */
void tl_report_json(const tl_report *self, tl_buffer *out);

/* The report as one table, with a line for the run and for each row of each section. */
enum {
    TL_LINE_SECTION,
    TL_LINE_TASK,
    TL_LINE_NAME,
    TL_LINE_STATUS,
    TL_LINE_TIME,
    TL_LINE_DURATION,
    TL_LINE_ROWS,
    TL_LINE_VALUE,
    TL_LINE_FIELDS
};
extern const tl_schema tl_report_line_schema;

int tl_report_lines(const tl_report *self, tl_sink *sink, tl_error *error);

/* Only the lines of the tasks whose status, and the paths whose row count, is not what it was in
 * `earlier`, which may be all zeros. */
int tl_report_changes(const tl_report *self, const tl_report *earlier, tl_sink *sink,
                      tl_error *error);

#endif
