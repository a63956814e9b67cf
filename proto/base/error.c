#include "proto/base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static void append(tl_error *self, const char *format, va_list arguments)
{
    size_t used = strlen(self->text);
    vsnprintf(self->text + used, sizeof self->text - used, format, arguments);
}

/* Goes through a copy, so that an argument may be the old text. */
static void replace(tl_error *self, const char *cause, const char *format, va_list arguments)
{
    tl_error fresh = {""};
    append(&fresh, format, arguments);
    if (cause)
        tl_error_append(&fresh, ": %s", cause);
    *self = fresh;
}

void tl_error_set(tl_error *self, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (self)
        replace(self, NULL, format, arguments);
    va_end(arguments);
}

void tl_error_prefix(tl_error *self, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (self)
        replace(self, self->text, format, arguments);
    va_end(arguments);
}

void tl_error_append(tl_error *self, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (self)
        append(self, format, arguments);
    va_end(arguments);
}

void tl_error_set_system(tl_error *self, int code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (self)
        replace(self, strerrordesc_np(-code), format, arguments);
    va_end(arguments);
}
