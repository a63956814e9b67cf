#include "tests/fuzz/fuzz.h"

#include <ctype.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "proto/base/file.h"

/* No target starts a collector. */
FUZZ_REPLACE(tl_home_wake);
int instead_of_tl_home_wake(const tl_home *self)
{
    (void)self;
    return -ECONNREFUSED;
}

void fuzz_fail(const char *file, int line, const char *condition)
{
    fprintf(stderr, "%s:%d: expected %s\n", file, line, condition);
    abort();
}

void *fuzz_copy(tl_span bytes)
{
    void *copy = malloc(bytes.size ? bytes.size : 1);
    fuzz_expect(copy);
    return bytes.size ? memcpy(copy, bytes.data, bytes.size) : copy;
}

uint8_t fuzz_take_byte(tl_span *input)
{
    if (!input->size)
        return 0;
    *input = tl_span_after(*input, 1);
    return (uint8_t)input->data[-1];
}

tl_span fuzz_take_until(tl_span *input, const char *separator)
{
    const char *end = memmem(input->data, input->size, separator, strlen(separator));
    tl_span taken = end ? tl_span_first(*input, (size_t)(end - input->data)) : *input;
    *input = tl_span_after(*input, taken.size + (end ? strlen(separator) : 0));
    return taken;
}

void fuzz_read_file(const char *path, tl_buffer *out)
{
    fuzz_expect(tl_read_file(path, SIZE_MAX, out) == 0);
}

void fuzz_write_file(const char *path, tl_span bytes)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    fuzz_expect(fd >= 0 && tl_write_all(fd, bytes.data, bytes.size) == 0);
    close(fd);
}

static void unescape(tl_span text, tl_buffer *out)
{
    while (text.size) {
        const char *at = text.data;
        bool escape = text.size >= 4 && at[0] == '\\' && at[1] == 'x' && isxdigit((uint8_t)at[2]) &&
                      isxdigit((uint8_t)at[3]);
        tl_buffer_add_byte(out, escape ? (char)strtol((char[]){at[2], at[3], 0}, NULL, 16) : *at);
        text = tl_span_after(text, escape ? 4 : 1);
    }
}

void fuzz_each_seed(const fuzz_target *self, fuzz_visit *visit)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "tests/fuzz/seeds/%s.txt", self->name);
    tl_buffer file = {0}, seed = {0};
    fuzz_read_file(path, &file);

    for (tl_span rest = tl_span_first(tl_buffer_span(&file), file.size - 1); rest.size;) {
        tl_span text = fuzz_take_until(&rest, "\n\n");
        while (fuzz_same(tl_span_first(text, 2), tl_span_of("##")))
            fuzz_take_until(&text, "\n");
        tl_buffer_clear(&seed);
        unescape(text, &seed);
        char *exact = fuzz_copy(tl_buffer_span(&seed));
        visit((tl_span){exact, seed.size});
        free(exact);
    }
    tl_buffer_free(&file);
    tl_buffer_free(&seed);
    if (self->make_seeds)
        self->make_seeds(visit);
}
