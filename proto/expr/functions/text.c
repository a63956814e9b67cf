/* The text functions. Positions and lengths count characters, from 1. */
#include "proto/base/characters.h"
#include "proto/base/simd.h"
#include "proto/expr/cast.h"

enum { AT_START = 1, AT_END = 2 };

/* Past these, the time would be the product of two lengths. */
enum { DELIMITERS_MAX = 1024, MATCHED_MAX = 64 << 20 };

static const char negative_length[] = "the length is negative";
static const char too_many_delimiters[] = "there are over 1,024 bytes of delimiters";
static const char occurrence_below_one[] = "occurrences count from 1";

static const char *length_row(tl_expr_call *call)
{
    call->result.integer = tl_characters_count(call->arguments[0].text);
    return NULL;
}

static tl_span after_characters(tl_span text, int64_t count)
{
    return tl_span_after(text, tl_characters_first(text, count).size);
}

static const char *substring_row(tl_expr_call *call)
{
    int64_t start = call->arguments[1].integer, count = call->arguments[2].integer;
    if (start < 1 || count < 0)
        return start < 1 ? "positions count from 1" : negative_length;
    tl_span rest = after_characters(call->arguments[0].text, start - 1);
    return tl_expr_call_add(call, tl_characters_first(rest, count));
}

static const char *end_row(tl_expr_call *call)
{
    tl_span text = call->arguments[0].text;
    int64_t count = call->arguments[1].integer;
    if (count < 0)
        return negative_length;
    if (call->node->function->variant == AT_START)
        return tl_expr_call_add(call, tl_characters_first(text, count));
    int64_t extra = tl_characters_count(text) - count;
    return tl_expr_call_add(call, after_characters(text, extra > 0 ? extra : 0));
}

static const char *trim_row(tl_expr_call *call)
{
    tl_span text = call->arguments[0].text;
    int ends = call->node->function->variant;
    while ((ends & AT_START) && text.size && *text.data == ' ')
        text = tl_span_after(text, 1);
    while ((ends & AT_END) && text.size && text.data[text.size - 1] == ' ')
        text.size--;
    return tl_expr_call_add(call, text);
}

/* Where `wanted` first is, or the size of the text. */
static size_t find(tl_span text, tl_span wanted)
{
    const char *found = wanted.size && wanted.size <= text.size
                            ? memmem(text.data, text.size, wanted.data, wanted.size)
                            : NULL;
    return found ? (size_t)(found - text.data) : text.size;
}

/* Occurrences may overlap. */
static const char *find_row(tl_expr_call *call)
{
    tl_span text = call->arguments[0].text, wanted = call->arguments[1].text;
    int64_t left = call->arguments[2].integer;
    if (left < 1)
        return occurrence_below_one;
    size_t at = find(text, wanted);
    for (size_t matched = 0; --left && at < text.size; matched += wanted.size) {
        if (matched > text.size + MATCHED_MAX)
            return "the occurrences overlap by more than 64 MiB in all";
        at += 1 + find(tl_span_after(text, at + 1), wanted);
    }
    call->result.integer = at < text.size ? tl_characters_count((tl_span){text.data, at}) + 1 : 0;
    return NULL;
}

static const char *replace_row(tl_expr_call *call)
{
    tl_span text = call->arguments[0].text, wanted = call->arguments[1].text;
    if (!wanted.size)
        return "the text to replace is empty";
    for (size_t at; (at = find(text, wanted)) < text.size;) {
        if (tl_expr_call_add(call, (tl_span){text.data, at}) ||
            tl_expr_call_add(call, call->arguments[2].text))
            return tl_too_much_text;
        text = tl_span_after(text, at + wanted.size);
    }
    return tl_expr_call_add(call, text);
}

static bool has_character(tl_span text, tl_span wanted)
{
    for (int32_t code; text.size;) {
        tl_span character = tl_character_take(&text, &code);
        if (character.size == wanted.size && *character.data == *wanted.data &&
            memcmp(character.data, wanted.data, wanted.size) == 0)
            return true;
    }
    return false;
}

/* Takes the next token, which is empty only if there is none. */
static tl_span take_token(tl_span *text, tl_span delimiters)
{
    tl_span token = {text->data, 0};
    for (int32_t code; text->size;) {
        tl_span character = tl_character_take(text, &code);
        if (!has_character(delimiters, character))
            token.size += character.size;
        else if (token.size)
            break;
        else
            token.data = text->data;
    }
    return token;
}

static const char *token_row(tl_expr_call *call)
{
    tl_span text = call->arguments[0].text, token;
    int64_t left = call->arguments[2].integer;
    if (left < 1)
        return occurrence_below_one;
    if (call->arguments[1].text.size > DELIMITERS_MAX)
        return too_many_delimiters;
    do
        token = take_token(&text, call->arguments[1].text);
    while (--left && token.size);
    return tl_expr_call_add(call, token);
}

static const char *token_count_row(tl_expr_call *call)
{
    if (call->arguments[1].text.size > DELIMITERS_MAX)
        return too_many_delimiters;
    call->result.integer = 0;
    for (tl_span text = call->arguments[0].text; take_token(&text, call->arguments[1].text).size;)
        call->result.integer++;
    return NULL;
}

static const char *reverse_row(tl_expr_call *call)
{
    tl_characters_reverse(call->arguments[0].text, &call->node->values);
    return NULL;
}

static const char *replicate_row(tl_expr_call *call)
{
    tl_span text = call->arguments[0].text;
    size_t size;
    if (call->arguments[1].integer < 0)
        return "the count is negative";
    if (__builtin_mul_overflow(text.size, call->arguments[1].integer, &size) ||
        !tl_expr_call_fits(call, size))
        return tl_too_much_text;
    char *out = size ? tl_buffer_extend(&call->node->values, size) : NULL;
    if (!out)
        return NULL;
    memcpy(out, text.data, text.size);
    for (size_t done = text.size; done < size; done *= 2)
        memcpy(out + done, out, done < size - done ? done : size - done);
    return NULL;
}

static const char *codepoint_row(tl_expr_call *call)
{
    tl_span text = call->arguments[0].text;
    if (!text.size)
        return tl_gives_null;
    int32_t code;
    tl_span character = tl_character_take(&text, &code);
    call->result.integer = code < 0 ? (uint8_t)*character.data : code;
    return NULL;
}

/* A negative number has as many digits as its type, unless arithmetic has outgrown that. */
static const char *hex_row(tl_expr_call *call)
{
    unsigned long long bits = call->arguments[0].unsigned_integer;
    int width = (int)call->node->detail;
    if (width < 64 && call->arguments[0].integer >> (width - 1) == -1)
        bits &= (1ULL << width) - 1;
    tl_buffer_printf(&call->node->values, "%llX", bits);
    return NULL;
}

static bool bind_hex(tl_tree *tree, tl_expr_node *node)
{
    tl_expr_node **argument = node->arguments;
    if ((*argument)->type != TL_UINT && !tl_tree_convert(tree, argument, TL_INT, 0))
        return false;
    node->detail = tl_integer_width(*argument);
    return true;
}

/* ---- UPPER and LOWER. The variant is true for UPPER. ---- */

/* Changes ASCII letters up to the first byte that is not ASCII, and returns how far that is.
 * It may write further, but not past the size of the text. */
static size_t change_ascii(char *out, tl_span text, bool upper)
{
    uint8_t first = upper ? 'a' : 'A';
    size_t done = 0;
    for (; done + TL_SIMD_WIDTH <= text.size; done += TL_SIMD_WIDTH) {
        tl_simd_bytes bytes = tl_simd_load(text.data + done);
        bytes ^= (tl_simd_bytes)(bytes - first < 26) & 0x20;
        memcpy(out + done, &bytes, sizeof bytes);
        if (tl_simd_bits((tl_simd_flags)bytes < 0))
            break;
    }
    for (; done < text.size && !(text.data[done] & 0x80); done++)
        out[done] = (char)(text.data[done] ^ ((uint8_t)(text.data[done] - first) < 26 ? 0x20 : 0));
    return done;
}

static const char *letter_case_row(tl_expr_call *call)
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
static bool letter_case_column(tl_expr_call *call)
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

const tl_function tl_text_functions[] = {
    {"UPPER", "t", TL_TEXT, letter_case_row, .column = letter_case_column, .variant = true},
    {"LOWER", "t", TL_TEXT, letter_case_row, .column = letter_case_column, .variant = false},
    {"LEN", "t", TL_INT, length_row},
    {"SUBSTRING", "tii", TL_TEXT, substring_row},
    {"LEFT", "ti", TL_TEXT, end_row, .variant = AT_START},
    {"RIGHT", "ti", TL_TEXT, end_row, .variant = AT_END},
    {"TRIM", "t", TL_TEXT, trim_row, .variant = AT_START | AT_END},
    {"LTRIM", "t", TL_TEXT, trim_row, .variant = AT_START},
    {"RTRIM", "t", TL_TEXT, trim_row, .variant = AT_END},
    {"FINDSTRING", "tti", TL_INT, find_row},
    {"REPLACE", "ttt", TL_TEXT, replace_row},
    {"TOKEN", "tti", TL_TEXT, token_row},
    {"TOKENCOUNT", "tt", TL_INT, token_count_row},
    {"REVERSE", "t", TL_TEXT, reverse_row},
    {"REPLICATE", "ti", TL_TEXT, replicate_row},
    {"CODEPOINT", "t", TL_INT, codepoint_row},
    {"HEX", "n", TL_TEXT, hex_row, bind_hex},
    {0},
};
