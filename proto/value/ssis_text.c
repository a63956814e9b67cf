#include "proto/value/ssis_text.h"

#include "proto/value/value_text.h"

void tl_value_spell(tl_type type, int scale, const tl_value *value, tl_spelling spelling,
                    tl_buffer *out)
{
    bool respelled = type == TL_BOOL || type == TL_GUID || tl_type_is_temporal(type);
    if (!(spelling.as_ssis && respelled) && !spelling.without_zeros && !spelling.decimal_comma) {
        tl_value_print(type, scale, value, out);
        return;
    }
    size_t start = out->size;
    bool braced = spelling.as_ssis && type == TL_GUID;
    tl_buffer_add(out, "{", braced);
    tl_value_print(type, scale, value, out);
    tl_buffer_add(out, "}", braced);
    if (out->failed)
        return;
    char *text = out->data + start;
    size_t size = out->size - start;
    size_t capitals = braced ? size : spelling.as_ssis && type == TL_BOOL;
    for (size_t i = 0; i < capitals; i++)
        text[i] ^= text[i] >= 'a' && text[i] <= 'z' ? 0x20 : 0;
    char *middle = spelling.as_ssis && tl_type_is_temporal(type) ? memchr(text, 'T', size) : NULL;
    if (middle)
        *middle = ' ';

    char *point = spelling.without_zeros || spelling.decimal_comma ? memchr(text, '.', size) : NULL;
    if (point && spelling.without_zeros) {
        while (text[size - 1] == '0')
            size--;
        out->size = start + size - (&text[size - 1] == point);
    }
    if (point && spelling.decimal_comma && !tl_type_is_temporal(type))
        *point = ',';
}
