#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#include "tests/bench/peers/lttng_provider.h"
#include "tests/bench/programs/messages.h"

static void publish(const char *text, int code)
{
    lttng_ust_tracepoint(bench, message, text, MESSAGE_SOURCE, code);
}

int main(int argc, char **argv)
{
    time_messages(argc == 2 ? argv[1] : NULL, publish);
    return 0;
}
