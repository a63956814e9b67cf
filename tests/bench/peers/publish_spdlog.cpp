/* publish_spdlog MESSAGES LOG - a logger with no lock, which writes through a buffer. */
#include <spdlog/sinks/basic_file_sink.h>
#include <spdlog/spdlog.h>

#include "tests/bench/programs/messages.h"

static std::shared_ptr<spdlog::logger> logger;

static void publish(const char *text, int code)
{
    logger->info("{} {} {}", MESSAGE_SOURCE, code, text);
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    logger = spdlog::basic_logger_st("bench", argv[2]);
    time_messages(argv[1], publish);
    logger->flush();
}
