#include "proto/expr/letter_case.h"

#include "proto/base/characters.h"

/* The compiler uses the vector unit that every machine of the architecture has, or none. */
typedef uint8_t chunk __attribute__((vector_size(16)));

/* Changes ASCII letters up to the first byte that is not ASCII, and returns how far that is.
 * It may write further, but not past the size of the text. */
static size_t change_ascii(char *out, tl_span text, bool upper)
{
    uint8_t first = upper ? 'a' : 'A';
    size_t done = 0;
    for (; done + sizeof(chunk) <= text.size; done += sizeof(chunk)) {
        chunk bytes;
        memcpy(&bytes, text.data + done, sizeof bytes);
        bytes ^= (chunk)(bytes - first < 26) & 0x20;
        memcpy(out + done, &bytes, sizeof bytes);
        uint64_t halves[2];
        memcpy(halves, &bytes, sizeof halves);
        if ((halves[0] | halves[1]) & UINT64_C(0x8080808080808080))
            break;
    }
    for (; done < text.size && !(text.data[done] & 0x80); done++)
        out[done] = (char)(text.data[done] ^ ((uint8_t)(text.data[done] - first) < 26 ? 0x20 : 0));
    return done;
}

const char *tl_letter_case_row(tl_expr_call *call)
{
    bool upper = call->node->function->variant;
    tl_buffer *out = &call->node->values;
    for (tl_span text = call->arguments[0].text; text.size;) {
        char *room = tl_buffer_room(out, text.size), changed[TL_CHARACTER_MAX];
        if (!room)
            break;
        size_t done = change_ascii(room, text, upper);
        out->size += done;
        text = tl_span_after(text, done);
        if (text.size) {
            tl_span character = tl_character_take_in_case(&text, upper, changed);
            tl_buffer_add(out, character.data, character.size);
        }
    }
    return NULL;
}

/* Treats the column as one text. Gives up at the rare letter whose size changes with its case. */
bool tl_letter_case_column(tl_expr_call *call)
{
    tl_expr_node *node = call->node;
    const tl_column *column = &node->arguments[0]->result;
    size_t rows = call->pass->rows;
    int32_t base = column->offsets[0], *offsets = (int32_t *)node->offsets.data;
    tl_span all = {(const char *)column->values + base, (size_t)(column->offsets[rows] - base)};
    char *out = call->pass->text_size + all.size > TL_EXPR_TEXT_MAX
                    ? NULL
                    : tl_buffer_room(&node->values, all.size);
    if (!out)
        return false;
    if (base == 0)
        memcpy(offsets, column->offsets, (rows + 1) * sizeof *offsets);
    for (size_t row = 0; base && row <= rows; row++)
        offsets[row] = column->offsets[row] - base;

    bool upper = node->function->variant;
    const int32_t *end = offsets;
    for (size_t done = 0;;) {
        done += change_ascii(out + done, tl_span_after(all, done), upper);
        if (done == all.size)
            break;
        while ((size_t)*end <= done)
            end++;
        char room[TL_CHARACTER_MAX];
        tl_span rest = {all.data + done, (size_t)*end - done};
        tl_span changed = tl_character_take_in_case(&rest, upper, room);
        if (rest.data != all.data + done + changed.size)
            return false;
        for (size_t i = 0; i < changed.size; i++)
            out[done++] = changed.data[i];
    }
    node->values.size = all.size;
    return true;
}
