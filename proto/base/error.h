/* error.h - a failure's explanation, in a place that the caller owns.
 *
 * Functions return 0 or a negative errno. Those that can say more take a `tl_error *` last and
 * fill it when, and only when, they fail. The pointer may be NULL. */
#ifndef TL_BASE_ERROR_H
#define TL_BASE_ERROR_H

#include <errno.h>

#define TL_PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

typedef struct {
    char text[1024]; /* for the user: the cause, then the next step, with no final full stop */
} tl_error;

void tl_error_set(tl_error *self, const char *format, ...) TL_PRINTF(2);

/* Puts "<format>: " in front of what is there, to say where the failure happened. */
void tl_error_prefix(tl_error *self, const char *format, ...) TL_PRINTF(2);

/* Adds to the end of what is there. */
void tl_error_append(tl_error *self, const char *format, ...) TL_PRINTF(2);

/* Writes "<format>: <text of code>". `code` is a negative errno. */
void tl_error_set_system(tl_error *self, int code, const char *format, ...) TL_PRINTF(3);

/* -errno, and never zero. */
static inline int tl_errno(void)
{
    int code = -errno;
    return code < 0 ? code : -EIO;
}

/* These explain a failure and yield its code: `return tl_fail(error, -EINVAL, "no such key")`.
 * They are macros so that the compiler and the analyser can see that the result is negative. */
#define tl_fail(error, code, ...) (tl_error_set(error, __VA_ARGS__), (code))
#define tl_fail_memory(error)     tl_fail(error, -ENOMEM, "out of memory")
#define tl_fail_errno(error, ...)                                                                  \
    __extension__({                                                                                \
        int tl_code_ = tl_errno();                                                                 \
        tl_error_set_system(error, tl_code_, __VA_ARGS__);                                         \
        tl_code_;                                                                                  \
    })

#endif
