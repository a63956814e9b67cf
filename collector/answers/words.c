#include "collector/answers/words.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static tl_words join_words(const char *before, uint64_t count, const char *after)
{
    tl_words words;
    char digits[24], *end = stpcpy(words.text, before);
    int size = sprintf(digits, "%llu", (unsigned long long)count);
    for (int i = 0; i < size; i++) {
        if (i > 0 && (size - i) % 3 == 0)
            *end++ = ',';
        *end++ = digits[i];
    }
    snprintf(end, sizeof words.text - (size_t)(end - words.text), "%s", after);
    return words;
}

tl_words tl_count_words(uint64_t count)
{
    return join_words("", count, "");
}

tl_words tl_rows_words(uint64_t count)
{
    return join_words("", count, count == 1 ? " row" : " rows");
}

tl_words tl_number_words(double number)
{
    tl_words words;
    snprintf(words.text, sizeof words.text, "%.12g", number);
    if (strpbrk(words.text, "en"))
        return words;
    double whole = trunc(fabs(strtod(words.text, NULL)));
    return join_words(number < 0 ? "-" : "", (uint64_t)whole, strchr(words.text, '.') ?: "");
}

tl_words tl_share_words(double share)
{
    if (share > 0 && share < 0.001)
        return (tl_words){"<0.1%"};
    if (share > 0.999 && share < 1)
        return (tl_words){">99.9%"};
    tl_words words;
    snprintf(words.text, sizeof words.text, "%.10g%%", round(share * 1000) / 10);
    return words;
}

tl_words tl_duration_words(long long milliseconds)
{
    long long seconds = milliseconds / 1000;
    tl_words words = {"<1 ms"};
    if (seconds >= 3600)
        sprintf(words.text, "%lldh %02lldm", seconds / 3600, seconds / 60 % 60);
    else if (seconds >= 60)
        sprintf(words.text, "%lldm %02llds", seconds / 60, seconds % 60);
    else if (seconds)
        sprintf(words.text, "%lld.%lld s", seconds, milliseconds / 100 % 10);
    else if (milliseconds)
        sprintf(words.text, "%lld ms", milliseconds);
    return words;
}

tl_words tl_period_words(long long seconds)
{
    static const int units[] = {86400, 3600, 60, 1};
    tl_words words = {"0s"};
    char *end = words.text;
    for (size_t i = 0; i < TL_COUNT(units); seconds %= units[i++])
        if (seconds >= units[i])
            end += sprintf(end, "%lld%c", seconds / units[i], "dhms"[i]);
    return words;
}

void tl_exit_words(const tl_value *exit, tl_buffer *out)
{
    int code = (int)exit[0].integer, signal = (int)exit[1].integer;
    const char *name = sigabbrev_np(signal);
    if (signal && name)
        tl_buffer_printf(out, "SIG%s", name);
    else if (signal)
        tl_buffer_printf(out, "signal %d", signal);
    else if (code)
        tl_buffer_printf(out, "exit %d", code);
}
