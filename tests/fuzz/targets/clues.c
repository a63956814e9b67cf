/* The input is the text of an error. Its start is also looked for in it, as a value. */
#include "collector/answers/why/clues.h"
#include "tests/fuzz/fuzz.h"

static void take(tl_span input)
{
    tl_clues clues = {0};
    tl_clues_add(&clues, input);
    for (size_t size = 0; size < 8; size++) {
        tl_span value = tl_span_first(input, size);
        if (tl_clues_mention(&clues, "id", value) && value.size)
            fuzz_expect(memmem(clues.text.data, clues.text.size, value.data, value.size));
    }
    tl_buffer_free(&clues.text);
}

const fuzz_target fuzz_chosen = {"clues", .take = take};
