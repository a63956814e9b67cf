/* signals.h - catching signals as a well-behaved command does. */
#ifndef TL_BASE_SIGNALS_H
#define TL_BASE_SIGNALS_H

#include <signal.h>
#include <stddef.h>

/* A signal that the caller had ignored, as nohup does, stays ignored. */
static inline void tl_signals_catch(const int *numbers, size_t count, void (*handler)(int),
                                    unsigned flags)
{
    struct sigaction before, action = {.sa_handler = handler, .sa_flags = (int)flags};
    for (size_t i = 0; i < count; i++)
        if (sigaction(numbers[i], NULL, &before) == 0 && before.sa_handler != SIG_IGN)
            sigaction(numbers[i], &action, NULL);
}

#endif
