/* publish_quill MESSAGES LOG - with its default queue, which grows in memory. */
#include <quill/Backend.h>
#include <quill/Frontend.h>
#include <quill/LogMacros.h>
#include <quill/Logger.h>
#include <quill/sinks/FileSink.h>

#include "tests/bench/programs/messages.h"

static quill::Logger *logger;

static void publish(const char *text, int code)
{
    LOG_INFO(logger, "{} {} {}", MESSAGE_SOURCE, code, text);
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    quill::Backend::start();
    logger = quill::Frontend::create_or_get_logger(
        "bench", quill::Frontend::create_or_get_sink<quill::FileSink>(argv[2]));
    time_messages(argv[1], publish);
    logger->flush_log();
}
