/* The input is a line of a log. Colours must change neither its pattern nor its severity. */
#include <math.h>

#include "collector/answers/log/pattern.h"
#include "tests/fuzz/fuzz.h"

static void take(tl_span input)
{
    tl_plain_line line, again;
    tl_pattern pattern;
    tl_plain_line_read(&line, input);
    tl_pattern_read(&pattern, &line);
    fuzz_expect(pattern.size <= line.size && strlen(line.text) == line.size);
    for (size_t i = 0; i < pattern.value_count; i++) {
        fuzz_expect(pattern.text[pattern.values[i].at] == '*');
        fuzz_expect(!isinf(tl_count_of(&line, pattern.values[i].text)));
    }

    tl_buffer red = {0};
    tl_buffer_printf(&red, "\033[1;31m%s\033[0m", line.text);
    tl_plain_line_read(&again, tl_buffer_span(&red));
    fuzz_expect(tl_severity_of(&again) == tl_severity_of(&line));
    fuzz_expect(tl_pattern_of_error(tl_buffer_span(&red)) == tl_pattern_of_error(input));
    tl_buffer_free(&red);
}

const fuzz_target fuzz_chosen = {"log", .take = take};
