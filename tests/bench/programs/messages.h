/* messages.h - the loop that every publisher times.
 *
 * PROGRAM FILE publishes each line of FILE, and prints the seconds that this took. */
#ifndef BENCH_MESSAGES_H
#define BENCH_MESSAGES_H

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define MESSAGE_SIZE   80
#define MESSAGE_SOURCE "customers.Data Flow Task1"

static inline double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static inline void time_messages(const char *path, void (*publish)(const char *text, int code))
{
    char *lines = NULL;
    size_t capacity = 0;
    FILE *file = path ? fopen(path, "r") : NULL;
    ssize_t size = file ? getdelim(&lines, &capacity, '\0', file) : -1;
    if (size < 0)
        err(2, "cannot read the messages");
    fclose(file);
    for (ssize_t end = MESSAGE_SIZE; end < size; end += MESSAGE_SIZE + 1)
        lines[end] = '\0';

    double start = seconds_now();
    int code = 0;
    for (ssize_t at = 0; at < size; at += MESSAGE_SIZE + 1)
        publish(lines + at, code++);
    printf("%.9f\n", seconds_now() - start);
    free(lines);
}

#endif
