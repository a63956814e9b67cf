/* strings.c - text as SQL Server's usual collation has it: by letters, and in either case. */
#include <sys/param.h>
#include <utf8proc.h>

#include "collector/tsql/functions/functions.h"
#include "proto/base/characters.h"
#include "proto/base/names.h"

static tl_span after_letters(tl_span text, int64_t count)
{
    return tl_span_after(text, tl_characters_first(text, MAX(count, 0)).size);
}

static tl_span without_padding(tl_span text)
{
    while (text.size && text.data[text.size - 1] == ' ')
        text.size--;
    return text;
}

/* An accent only breaks a tie, so that É sorts with E. */
static int32_t base_letter(int32_t letter)
{
    int32_t parts[4];
    utf8proc_ssize_t count = letter < 0x80 ? 0
                                           : utf8proc_decompose_char(letter, parts, TL_COUNT(parts),
                                                                     UTF8PROC_DECOMPOSE, &(int){0});
    return count > 0 && count <= (utf8proc_ssize_t)TL_COUNT(parts) ? parts[0] : letter;
}

int tsql_compare_text(tl_span left, tl_span right)
{
    left = without_padding(left);
    right = without_padding(right);
    if (left.size == right.size && (!left.size || memcmp(left.data, right.data, left.size) == 0))
        return 0;
    int tie = 0;
    while (left.size && right.size) {
        int32_t one = tl_name_take_folded(&left), other = tl_name_take_folded(&right);
        if (one != other && base_letter(one) != base_letter(other))
            return base_letter(one) - base_letter(other);
        tie = tie ? tie : one - other;
    }
    return left.size ? 1 : right.size ? -1 : tie;
}

static int add_text(tsql_call *call, tl_span text)
{
    tl_buffer_add(&call->text, text.data, text.size);
    return 0;
}

int tsql_run_length(tsql_call *call)
{
    return tsql_give(call,
                     tl_sql_int(tl_characters_count(without_padding(call->arguments[0].bytes))));
}

int tsql_run_case(tsql_call *call)
{
    char room[TL_CHARACTER_MAX];
    for (tl_span text = call->arguments[0].bytes; text.size;)
        add_text(call, tl_character_take_in_case(&text, call->arguments[1].integer, room));
    return 0;
}

int tsql_run_reverse(tsql_call *call)
{
    tl_characters_reverse(call->arguments[0].bytes, &call->text);
    return 0;
}

static int fail_length(tsql_call *call)
{
    return tsql_fail(call, 537, "LEFT, RIGHT or SUBSTRING was given a negative length");
}

/* Positions before the first count towards the length. */
int tsql_run_substring(tsql_call *call)
{
    int64_t start = call->arguments[1].integer, length = call->arguments[2].integer;
    if (length < 0)
        return fail_length(call);
    tl_span rest = after_letters(call->arguments[0].bytes, MAX(start, 1) - 1);
    return add_text(call,
                    tl_characters_first(rest, start < 1 ? MAX(length + start, 1) - 1 : length));
}

int tsql_run_right(tsql_call *call)
{
    tl_span text = call->arguments[0].bytes;
    int64_t length = call->arguments[1].integer;
    return length < 0 ? fail_length(call)
                      : add_text(call, after_letters(text, tl_characters_count(text) - length));
}

int tsql_run_find(tsql_call *call)
{
    tl_span wanted = call->arguments[0].bytes;
    int64_t position = MAX(call->arguments[2].integer, 1);
    tl_span text = after_letters(call->arguments[1].bytes, position - 1);
    for (; wanted.size && text.size; text = after_letters(text, 1), position++) {
        tl_span rest = text;
        if (tl_name_take_start(&rest, wanted))
            return tsql_give(call, tl_sql_int(position));
    }
    return tsql_give(call, tl_sql_int(0));
}

int tsql_run_replace(tsql_call *call)
{
    enum { RESULT_MAX = 256 << 20 };
    tl_span text = call->arguments[0].bytes, wanted = call->arguments[1].bytes;
    while (text.size) {
        tl_span rest = text;
        bool found = wanted.size && tl_name_take_start(&rest, wanted);
        add_text(call, found ? call->arguments[2].bytes : tl_characters_first(text, 1));
        text = found ? rest : after_letters(text, 1);
        if (call->text.size > RESULT_MAX)
            return tsql_fail(call, 7119, "REPLACE would make more than 256 MiB of text");
    }
    return 0;
}

/* Takes what follows a `[`. A class that is never closed matches nothing. */
static bool take_class(tl_span *pattern, int32_t letter)
{
    bool opposite = pattern->size && *pattern->data == '^', found = false;
    *pattern = tl_span_after(*pattern, opposite);
    while (pattern->size) {
        int32_t low = tl_name_take_folded(pattern);
        if (low == ']')
            return found != opposite;
        if (pattern->size > 1 && pattern->data[0] == '-' && pattern->data[1] != ']') {
            *pattern = tl_span_after(*pattern, 1);
            int32_t high = tl_name_take_folded(pattern);
            found |= base_letter(letter) >= low && base_letter(letter) <= high;
            found |= letter >= low && letter <= high;
        }
        found |= letter == low;
    }
    return false;
}

/* Only the last % ever needs to take more, so there is no recursion. */
static bool is_like(tl_span text, tl_span pattern, int32_t escape)
{
    tl_span retry_text = {0}, retry_pattern = {0};
    while (text.size || pattern.size) {
        bool matched = false;
        if (pattern.size) {
            int32_t wanted = tl_name_take_folded(&pattern);
            bool escaped = wanted == escape && pattern.size;
            if (escaped)
                wanted = tl_name_take_folded(&pattern);
            if (!escaped && wanted == '%') {
                if (!pattern.size)
                    return true;
                retry_text = text;
                retry_pattern = pattern;
                continue;
            }
            if (!text.size)
                return false;
            int32_t letter = tl_name_take_folded(&text);
            matched = !escaped && wanted == '[' ? take_class(&pattern, letter)
                                                : letter == wanted || (!escaped && wanted == '_');
        }
        if (matched)
            continue;
        if (!retry_text.size)
            return false;
        tl_name_take_folded(&retry_text);
        text = retry_text;
        pattern = retry_pattern;
    }
    return true;
}

int tsql_run_like(tsql_call *call)
{
    tl_span rest = call->arguments[2].bytes;
    int32_t escape = rest.size ? tl_name_take_folded(&rest) : INT32_MIN;
    if (rest.size)
        return tsql_fail(call, 506, "ESCAPE takes one character");
    return tsql_give(
        call, tl_sql_int(is_like(call->arguments[0].bytes, call->arguments[1].bytes, escape)));
}
