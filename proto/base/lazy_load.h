/* lazy_load.h - libraries that are loaded at their first call, so that other commands do not pay.
 *
 * For each of LAZY_LIBRARIES in make/build.mk, the build writes a header such as "lazy/zmq.h".
 * Included after the library's own, it sends every call of its functions through TL_LAZY. */
#ifndef TL_BASE_LAZY_LOAD_H
#define TL_BASE_LAZY_LOAD_H

#include <stdatomic.h>

/* If there is no such symbol it says so and exits with 127, as the system's loader would have. So
 * it is not for libtapline. */
void *tl_lazy_load(const char *library, const char *symbol);

/* A library's function or variable, with the type that its header gives it. */
#define TL_LAZY(library, symbol)                                                                   \
    (*({                                                                                           \
        static void *_Atomic lazy_address;                                                         \
        if (!lazy_address)                                                                         \
            lazy_address = tl_lazy_load(library, #symbol);                                         \
        (__typeof__(&(symbol)))lazy_address;                                                       \
    }))

#endif
