#include <utf8proc.h>

#include "proto/base/escape.h"
#include "tests/unit/unit.h"

static void expect_escaped(tl_span text, tl_escape_level level, const char *expected)
{
    tl_buffer out = {0};
    tl_escape(text, level, &out);
    ck_assert_str_eq(tl_buffer_text(&out), expected);
    tl_buffer_free(&out);
}

UNIT_TEST(bytes_that_are_not_utf8_are_escaped_and_their_neighbours_kept)
{
    expect_escaped(tl_span_of("é\xa2z\xff\xfe\n"), TL_ESCAPE_INVALID, "é\\xA2z\\xFF\\xFE\n");
    expect_escaped(tl_span_of("\xe2\x82"), TL_ESCAPE_INVALID, "\\xE2\\x82");
    expect_escaped(tl_span_of("\xed\xa0\x80"), TL_ESCAPE_INVALID, "\\xED\\xA0\\x80");
}

UNIT_TEST(controls_are_escaped_by_level)
{
    tl_span text = {"\0\033[m\t\r\n\x7f\xc2\x9b€", 13};
    expect_escaped(text, TL_ESCAPE_CONTROLS, "\\x00\\x1B[m\t\\x0D\n\\x7F\\xC2\\x9B€");
    expect_escaped(text, TL_ESCAPE_ONE_LINE, "\\x00\\x1B[m\\x09\\x0D\\x0A\\x7F\\xC2\\x9B€");
}

static bool utf8proc_accepts(const uint8_t *text, size_t size)
{
    int32_t code;
    for (utf8proc_ssize_t step; size; text += step, size -= step)
        if ((step = utf8proc_iterate(text, size, &code)) < 0)
            return false;
    return true;
}

UNIT_TEST(validity_agrees_with_utf8proc_at_every_position)
{
    static const uint8_t edges[] = {0,    0x7f, 0x80, 0x8f, 0x90, 0x9f, 0xa0, 0xbf, 0xc0, 0xc1,
                                    0xc2, 0xdf, 0xe0, 0xe1, 0xed, 0xef, 0xf0, 0xf1, 0xf4, 0xf5};
    uint64_t seed = 1;
    tl_buffer out = {0};
    for (int round = 0; round < 300000; round++) {
        uint8_t text[128];
        memset(text, 'a', sizeof text);
        size_t size = 1 + unit_below(&seed, 120), at = unit_below(&seed, size);
        for (size_t left = 1 + unit_below(&seed, 4); left; left--)
            text[at++] = edges[unit_below(&seed, sizeof edges)];
        tl_span span = {(const char *)text, size};
        unit_expect(tl_utf8_is_valid(span) == utf8proc_accepts(text, size), "round %d", round);
        tl_buffer_clear(&out);
        tl_escape(span, TL_ESCAPE_INVALID, &out);
        unit_expect(tl_utf8_is_valid(tl_buffer_span(&out)), "round %d", round);
    }
    tl_buffer_free(&out);
}
