/* requests.h - what tapline.read, tapline.runs and tapline.sql ask, in the command line's terms. */
#ifndef TL_PYTHON_REQUESTS_H
#define TL_PYTHON_REQUESTS_H

#include "collector/answers/request/params.h"
#include "collector/arrow/dataset.h"

typedef struct {
    tl_params params; /* its `error` also explains any later failure */
    bool (*is_interrupted)(void *context);
    void *context;

    tl_dataset *dataset;
    tl_buffer notes; /* a line for each warning */
} tl_python_request;

/* `question` is "read", "runs" or "sql". The caller frees the request even after a failure. */
int tl_python_answer(tl_python_request *self, const char *question);

#endif
