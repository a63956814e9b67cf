/* api.h - the API's endpoints. Each reads its parameters, gets an answer and writes it as JSON. */
#ifndef TL_WEB_API_H
#define TL_WEB_API_H

#include "collector/web/call.h"

#define TL_API_PREFIX "/api/"

/* Finds the endpoint for what follows the prefix, and has it answer. */
void tl_api_answer(tl_api_call *call, const char *method, const char *address);

typedef void tl_endpoint(tl_api_call *call);

/* A line for each file of api/. */
tl_endpoint tl_api_runs, tl_api_packages, tl_api_health, tl_api_live, tl_api_report, tl_api_graph,
    tl_api_why, tl_api_tasks;
tl_endpoint tl_api_figures, tl_api_series, tl_api_finding, tl_api_standing, tl_api_expect,
    tl_api_mark;
tl_endpoint tl_api_log, tl_api_message, tl_api_search;
tl_endpoint tl_api_rows, tl_api_rows_csv, tl_api_profile, tl_api_chart;
tl_endpoint tl_api_path, tl_api_add_tap, tl_api_remove_tap, tl_api_attach, tl_api_steer;
tl_endpoint tl_api_diff, tl_api_side_by_side, tl_api_side_by_side_csv, tl_api_trace;
tl_endpoint tl_api_sql, tl_api_sql_csv;

#endif
