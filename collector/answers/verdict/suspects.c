#include "collector/answers/verdict/suspects.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static double to_digits(double value, int digits)
{
    char text[32];
    snprintf(text, sizeof text, "%.*e", digits - 1, value);
    return strtod(text, NULL);
}

tl_words tl_percent_words(double value)
{
    return value < 1e-9 ? (tl_words){"none"} : tl_share_words(value > 1 - 1e-9 ? 1 : value);
}

tl_words tl_whole_words(double value)
{
    return tl_number_words(value < 0.5 ? 0 : round(value));
}

tl_words tl_rounded_words(double value)
{
    return tl_number_words(to_digits(value, 3));
}

tl_words tl_seconds_words(double value)
{
    tl_words words;
    if (value < 2 * 86400)
        return tl_duration_words(llround(fmax(value, 0) * 1000));
    snprintf(words.text, sizeof words.text, "%.3g days", value / 86400);
    return words;
}

tl_words tl_day_words(double value)
{
    time_t time = (time_t)fmin(fmax(value, -1e15), 1e15);
    struct tm day = {0};
    gmtime_r(&time, &day);
    tl_words words;
    snprintf(words.text, sizeof words.text, "%04d-%02d-%02d", day.tm_year + 1900, day.tm_mon + 1,
             day.tm_mday);
    return words;
}

tl_words tl_times_words(double ratio)
{
    tl_words words;
    snprintf(words.text, sizeof words.text, ratio < 1 ? "about %.24s%% of" : "about %.24s times",
             tl_number_words(to_digits(ratio < 1 ? ratio * 100 : ratio, 2)).text);
    return words;
}

const char *tl_case_text(tl_path_case *self, const char *format, ...)
{
    tl_buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    tl_buffer_vprintf(&text, format, arguments);
    va_end(arguments);
    const char *copy = tl_arena_text(self->arena, tl_buffer_text(&text));
    self->suspects.failed |= text.failed || !copy;
    tl_buffer_free(&text);
    return copy ?: "";
}

tl_suspect tl_suspect_of(tl_path_case *self, double value, const tl_band *band, tl_wording *words)
{
    tl_words low = words(band->usual_low), high = words(band->usual_high);
    const char *usual = strcmp(low.text, high.text) == 0 ? tl_case_text(self, "%s", low.text)
                        : strcmp(low.text, "none") == 0
                            ? tl_case_text(self, "at most %s", high.text)
                            : tl_case_text(self, "%s to %s", low.text, high.text);
    return (tl_suspect){
        .finding = {.now = tl_case_text(self, "%s", words(value).text),
                    .usual = usual,
                    .value = value,
                    .low = band->low,
                    .high = band->high},
        .excess = band->excess,
    };
}

tl_suspect tl_suspect_in_words(const char *now, const char *usual)
{
    return (tl_suspect){
        .finding = {.now = now, .usual = usual, .value = NAN, .low = NAN, .high = NAN},
        .excess = 1,
    };
}

void tl_case_add(tl_path_case *self, tl_suspect suspect, tl_cause cause, const char *kind,
                 const char *figure, const char *column, const char *message)
{
    suspect.cause = cause;
    suspect.number = (int)(self->suspects.size / sizeof suspect);
    suspect.finding.kind = kind;
    suspect.finding.figure = figure;
    suspect.finding.message = message;
    suspect.finding.task = tl_case_text(self, "%s", self->now->task);
    suspect.finding.path = self->now->name ? tl_case_text(self, "%s", self->now->name) : NULL;
    suspect.finding.column = column ? tl_case_text(self, "%s", column) : NULL;
    tl_buffer_add(&self->suspects, &suspect, sizeof suspect);
}
