#include "proto/base/small_file.h"

#include "proto/base/escape.h"
#include "proto/base/file.h"

int tl_typed_file_read(const char *path, const char *shown, size_t most, tl_buffer *text,
                       tl_error *error)
{
    int result = tl_read_file(path, most, text);
    if (result == -EFBIG)
        return tl_fail(error, result, "%s is over %zu KiB", shown, most >> 10);
    if (result < 0) {
        tl_error_set_system(error, result, "cannot read %s", shown);
        return result;
    }
    if (memchr(tl_buffer_text(text), '\0', text->size))
        return tl_fail(error, -EINVAL, "%s holds a NUL byte; save it as UTF-8", shown);
    tl_buffer_drop(text, tl_utf8_mark_size(tl_buffer_text(text)));
    return text->failed ? tl_fail_memory(error) : 0;
}
