#include "collector/app/after/step.h"

#include "proto/base/clock.h"
#include "proto/wire/wire.h"

#define RETRY_INTERVAL (500 * TL_MILLISECOND)

/* A store that is locked or full may recover. */
int tl_worker_ask(const tl_worker *self, Tapline__Request *request)
{
    int result;
    while ((result = tl_client_ask(self->client, request, NULL, NULL)) < 0 && !*self->stopping)
        tl_sleep(RETRY_INTERVAL);
    return result;
}

int tl_worker_finish(const tl_worker *self, Tapline__StepDone *done)
{
    return tl_worker_ask(self, &TL_REQUEST(STEP_DONE, step_done, done));
}
