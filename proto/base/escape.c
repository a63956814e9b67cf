#include "proto/base/escape.h"

#include <utf8proc.h>

#include "proto/base/avx2.h"
#include "proto/base/simd.h"

enum { LOOK_BACK = 3, WIDE_SIZE_MIN = 64 };

/* Flags the bytes that cannot follow the three before them, by table 3-7 of Unicode. It is a macro
 * so that it takes vectors of either width. */
#define FAULTS(byte, first, second, third)                                                         \
    (BREAKS_SEQUENCE(byte, first, second, third) | IS_OVERLONG(byte, first) |                      \
     IS_NO_CHARACTER(byte, first))
#define BREAKS_SEQUENCE(byte, first, second, third)                                                \
    ((((first) >= 0xc0) | ((second) >= 0xe0) | ((third) >= 0xf0)) ^ (((byte)&0xc0) == 0x80))
#define IS_OVERLONG(byte, first)                                                                   \
    ((((byte)&0xfe) == 0xc0) | (((first) == 0xe0) & ((byte) < 0xa0)) |                             \
     (((first) == 0xf0) & ((byte) < 0x90)))

/* A surrogate, or what lies past U+10FFFF. */
#define IS_NO_CHARACTER(byte, first)                                                               \
    ((((first) == 0xed) & ((byte) >= 0xa0)) | ((byte) >= 0xf5) |                                   \
     (((first) == 0xf4) & ((byte) >= 0x90)))

static inline bool has_fault(const char *at)
{
    tl_simd_bytes byte = tl_simd_load(at), third = tl_simd_load(at - LOOK_BACK);
    if (!tl_simd_bits((byte | third) >= 0x80))
        return false;
    tl_simd_bytes first = tl_simd_load(at - 1), second = tl_simd_load(at - 2);
    return tl_simd_bits(FAULTS(byte, first, second, third)) != 0;
}

#ifdef TL_AVX2
/* Returns where it stopped: near the end, or before a fault. It has no short cut for ASCII, since
 * in text with scattered accents that branch costs more than it saves. */
TL_AVX2 static size_t skip_valid_avx2(tl_span text, size_t offset)
{
    for (; offset + sizeof(tl_avx2_bytes) <= text.size; offset += sizeof(tl_avx2_bytes)) {
        const char *at = text.data + offset;
        tl_avx2_bytes byte = tl_avx2_load(at), first = tl_avx2_load(at - 1);
        tl_avx2_bytes second = tl_avx2_load(at - 2), third = tl_avx2_load(at - LOOK_BACK);
        if (tl_avx2_bits(FAULTS(byte, first, second, third)))
            break;
    }
    return offset;
}
#endif

/* The same at either end of the text, with zeros for what lies outside it. */
static bool edge_has_fault(tl_span text, size_t offset)
{
    char padded[LOOK_BACK + TL_SIMD_WIDTH] = {0};
    size_t before = offset ? LOOK_BACK : 0;
    size_t size = text.size - offset < TL_SIMD_WIDTH ? text.size - offset : TL_SIMD_WIDTH;
    memcpy(padded + LOOK_BACK - before, text.data + offset - before, before + size);
    return has_fault(padded + LOOK_BACK);
}

bool tl_utf8_is_valid(tl_span text)
{
    if (text.size == 0)
        return true;
    if (edge_has_fault(text, 0))
        return false;
    size_t offset = TL_SIMD_WIDTH;
#ifdef TL_AVX2
    if (text.size >= WIDE_SIZE_MIN && tl_has_avx2())
        offset = skip_valid_avx2(text, offset);
#endif
    for (; offset + TL_SIMD_WIDTH <= text.size; offset += TL_SIMD_WIDTH)
        if (has_fault(text.data + offset))
            return false;
    return offset > text.size || !edge_has_fault(text, offset);
}

tl_span tl_utf8_first(tl_span text, size_t size)
{
    for (int i = 0; i < LOOK_BACK && size && size < text.size && tl_utf8_continues(text.data[size]);
         i++)
        size--;
    return tl_span_first(text, size);
}

size_t tl_utf8_mark_size(const char *text)
{
    return strncmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
}

static bool is_escaped(int32_t code, tl_escape_level level)
{
    if (code == '\t' || code == '\n')
        return level >= TL_ESCAPE_ONE_LINE;
    return level >= TL_ESCAPE_CONTROLS && (code < ' ' || (code >= 0x7f && code < 0xa0));
}

void tl_escape(tl_span text, tl_escape_level level, tl_buffer *out)
{
    static const char digits[] = "0123456789ABCDEF";
    if (text.size == 0 || (level == TL_ESCAPE_INVALID && tl_utf8_is_valid(text))) {
        tl_buffer_add(out, text.data, text.size);
        return;
    }
    const uint8_t *at = (const uint8_t *)text.data, *end = at + text.size, *added = at;
    while (at < end) {
        int32_t code = *at;
        utf8proc_ssize_t size = code < 0x80 ? 1 : utf8proc_iterate(at, end - at, &code);
        if (size > 0 && !is_escaped(code, level)) {
            at += size;
            continue;
        }
        /* The rest of a longer character is not valid alone, so it is escaped in its turn. */
        tl_buffer_add(out, added, (size_t)(at - added));
        tl_buffer_add(out, (char[]){'\\', 'x', digits[*at >> 4], digits[*at & 15]}, 4);
        added = ++at;
    }
    tl_buffer_add(out, added, (size_t)(end - added));
}

void tl_shell_quote(const char *word, tl_buffer *out)
{
    const char *quote = !*word || strpbrk(word, " \t\r\n;&|()<>'\"`\\$*?[]{}#~!") ? "'" : "";
    tl_buffer_add_text(out, quote);
    for (; *word; word++)
        tl_buffer_add(out, *word == '\'' ? "'\\''" : word, *word == '\'' ? 4 : 1);
    tl_buffer_add_text(out, quote);
}

void tl_percent_decode(char *text)
{
    for (const char *at = text; *at; at++) {
        int byte = *at == '%' ? tl_hex_byte(at + 1) : -1;
        *text++ = (char)(byte < 0 ? *at : byte);
        at += byte < 0 ? 0 : 2;
    }
    *text = '\0';
}
