#include "proto/base/lazy_load.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

enum { EXIT_NOT_LOADED = 127 };

void *tl_lazy_load(const char *library, const char *symbol)
{
    int callers_errno = errno; /* it may be about to be explained */
    void *handle = dlopen(library, RTLD_LAZY);
    void *address = handle ? dlsym(handle, symbol) : NULL;
    if (!address) {
        fprintf(stderr, "tapline: %s; install the package that has %s\n", dlerror(), library);
        _exit(EXIT_NOT_LOADED);
    }
    errno = callers_errno;
    return address;
}
