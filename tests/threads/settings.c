/* Linked into every program of `make test-threads`. A collector gets none of its starter's
 * environment, so ThreadSanitizer cannot be set up through that. */
#include <dlfcn.h>
#include <errno.h>
#include <string.h>
#include <zmq.h>

const char *tsan_options(void) __asm__("__tsan_default_options");
const char *tsan_suppressions(void) __asm__("__tsan_default_suppressions");
void tsan_acquire(void *address) __asm__("__tsan_acquire");
void tsan_release(void *address) __asm__("__tsan_release");

/* Each process that sees a race leaves a file, even if it is then killed. The check of memmem
 * covers all of a text at each call, which makes parsing it take minutes. */
const char *tsan_options(void)
{
    return "log_path=" REPORTS "/race:exitcode=0:die_after_fork=0:atexit_sleep_ms=0"
           ":intercept_memmem=0";
}

/* libzmq is not instrumented, so its threads' own calls of memcpy and free are seen, and not the
 * atomics that order them. This leaves out those calls, and no access that Tapline's code makes.
 * Only libzmq calls libsodium, to decrypt a frame. */
const char *tsan_suppressions(void)
{
    return "called_from_lib:libzmq.so.5\ncalled_from_lib:libsodium.so.23\n";
}

/* ---- For the same reason, it has to be told that a frame is written, read and then freed ---- */

void *find(const char *library, const char *symbol) __asm__("__wrap_tl_lazy_load");

static void *real_find(const char *library, const char *symbol)
{
    int callers_errno = errno;
    void *address = dlsym(dlopen(library, RTLD_LAZY), symbol);
    errno = callers_errno;
    return address;
}

#define REAL(symbol) ((__typeof__(&(symbol)))real_find("libzmq.so.5", #symbol))

static void free_frame(void *data, void *release)
{
    tsan_acquire(data);
    ((zmq_free_fn *)release)(data, NULL);
}

static int hand_over(zmq_msg_t *frame, void *data, size_t size, zmq_free_fn *release, void *unused)
{
    (void)unused;
    return REAL(zmq_msg_init_data)(frame, data, size, free_frame, (void *)release);
}

static int end_writing(zmq_msg_t *frame, void *socket, int flags)
{
    tsan_release(REAL(zmq_msg_data)(frame));
    return REAL(zmq_msg_send)(frame, socket, flags);
}

static void *begin_reading(zmq_msg_t *frame)
{
    void *data = REAL(zmq_msg_data)(frame);
    tsan_acquire(data);
    return data;
}

static int end_reading(zmq_msg_t *frame)
{
    tsan_release(REAL(zmq_msg_data)(frame));
    return REAL(zmq_msg_close)(frame);
}

void *find(const char *library, const char *symbol)
{
    return strcmp(symbol, "zmq_msg_init_data") == 0 ? (void *)hand_over
           : strcmp(symbol, "zmq_msg_send") == 0    ? (void *)end_writing
           : strcmp(symbol, "zmq_msg_data") == 0    ? (void *)begin_reading
           : strcmp(symbol, "zmq_msg_close") == 0   ? (void *)end_reading
                                                    : real_find(library, symbol);
}

/* ---- It takes every clone for a fork, but that of tl_home_wake shares the memory ---- */

int plain_clone(int (*work)(void *), void *stack, int flags, void *argument) __asm__("__clone");
int unseen_clone(int (*work)(void *), void *stack, int flags,
                 void *argument) __asm__("__wrap_clone");

int unseen_clone(int (*work)(void *), void *stack, int flags, void *argument)
{
    return plain_clone(work, stack, flags, argument);
}
