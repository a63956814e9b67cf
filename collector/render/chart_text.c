#include "collector/render/chart_text.h"

#include <math.h>
#include <stdio.h>
#include <sys/param.h>

#include "collector/answers/words.h"
#include "collector/render/grid.h"
#include "proto/value/value_text.h"

enum {
    HEAD_LINES = 3,
    FOOT_LINES = 2,
    Y_LABEL_ROOM = 24,
    FIGURE_ROOM = 26, /* after a bar */
};

static const tl_screen plain = {.terminal = true};

static size_t room(size_t all, size_t taken)
{
    return all > taken + 2 ? all - taken : 2;
}

void tl_chart_text_fit(tl_chart_request *request, size_t width, size_t height)
{
    request->y_bins = room(height, HEAD_LINES + FOOT_LINES);
    request->x_bins =
        request->kind == TL_SCATTER ? room(width, Y_LABEL_ROOM) : room(height, HEAD_LINES + 1);
}

static void repeat(const char *text, size_t times, tl_buffer *out)
{
    while (times-- > 0)
        tl_buffer_add_text(out, text);
}

/* Adds it at the right of `width` columns, or with `out` NULL only measures it. */
static size_t add_label(const tl_axis *axis, size_t edge, size_t width, tl_buffer *out)
{
    tl_buffer label = {0};
    tl_axis_label(axis, axis->edges[edge], &label);
    size_t size = label.size;
    if (out) {
        tl_screen_pad(out, width > size ? width - size : 0);
        tl_buffer_add_text(out, tl_buffer_text(&label));
    }
    tl_buffer_free(&label);
    return size;
}

static size_t widest_label(const tl_axis *axis)
{
    size_t widest = 0;
    for (size_t i = 0; i <= axis->bins; i++)
        widest = MAX(widest, add_label(axis, i, 0, NULL));
    return widest;
}

/* Anything at all gets a sliver. A negative sum is shaded. */
static void add_bar(double value, double tallest, size_t width, tl_buffer *out)
{
    static const char *const eighths[] = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
    size_t length =
        value == 0 ? 0 : (size_t)fmax(1, fmin(1, fabs(value) / tallest) * 8 * (double)width);
    tl_buffer_add_text(out, " │");
    repeat(value < 0 ? "░" : "█", value < 0 ? (length + 7) / 8 : length / 8, out);
    tl_buffer_add_text(out, value < 0 ? "" : eighths[length % 8]);
}

static void add_histogram(const tl_chart *chart, size_t width, tl_buffer *out)
{
    const tl_axis *axis = &chart->x;
    size_t label_width = widest_label(axis);
    uint64_t tallest = 0;
    for (size_t i = 0; i < axis->bins; i++)
        tallest = MAX(tallest, chart->counts[i]);
    for (size_t i = 0; i < axis->bins; i++) {
        add_label(axis, i, label_width + 1, out);
        tl_buffer_add_text(out, " to < ");
        add_label(axis, i + 1, label_width, out);
        add_bar((double)chart->counts[i], (double)tallest, room(width, 2 * label_width + 22), out);
        if (chart->counts[i])
            tl_buffer_printf(out, " %s", tl_count_words(chart->counts[i]).text);
        tl_buffer_add_byte(out, '\n');
    }
}

static void add_figure(const tl_chart *chart, const tl_bar *bar, tl_buffer *out)
{
    tl_buffer_add_byte(out, ' ');
    if (chart->has_y)
        tl_value_print(bar->total.type, bar->total.scale, &bar->total.value, out);
    else
        tl_buffer_printf(out, "%s  %.1f%%", tl_count_words(bar->rows).text,
                         100 * (double)bar->rows / (double)chart->drawn);
    tl_buffer_add_byte(out, '\n');
}

static size_t add_name(tl_span label, size_t most, tl_buffer *out)
{
    return tl_screen_add(&plain, out, TL_PLAIN, label.size ? label : tl_span_of("\"\""), most);
}

static void add_columns(const tl_chart *chart, size_t width, tl_buffer *out)
{
    tl_buffer scratch = {0};
    size_t label_width = 0;
    for (size_t i = 0; i < chart->bar_count; i++)
        label_width = MAX(label_width, add_name(chart->bars[i].label, width / 3 + 1, &scratch));
    tl_buffer_free(&scratch);
    for (const tl_bar *bar = chart->bars; bar < chart->bars + chart->bar_count; bar++) {
        tl_buffer_add_byte(out, ' ');
        tl_screen_pad(out, label_width - add_name(bar->label, width / 3 + 1, out));
        add_bar(bar->sum, fabs(chart->bars[0].sum), room(width, label_width + FIGURE_ROOM), out);
        add_figure(chart, bar, out);
    }
    if (chart->rest.rows) {
        tl_buffer_printf(
            out, " All other values%s:", chart->crowded ? " (too many to rank the rare ones)" : "");
        add_figure(chart, &chart->rest, out);
    }
}

/* Labels as many edges as have room. */
static void add_x_axis(const tl_axis *axis, size_t margin, size_t stretch, size_t width,
                       tl_buffer *out)
{
    size_t label_width = widest_label(axis), every = (label_width + 2) / stretch + 1;
    while (every > 2 && every % 5)
        every++;
    tl_screen_pad(out, margin);
    tl_buffer_add_text(out, " └");
    for (size_t i = 0; i < axis->bins * stretch; i++)
        tl_buffer_add_text(out, i % (every * stretch) ? "─" : "┬");
    tl_buffer_add_byte(out, '\n');
    for (size_t i = 0, used = 0; i < axis->bins; i += every) {
        size_t at = margin + 2 + i * stretch;
        if (at + label_width > width)
            break;
        tl_screen_pad(out, at - used);
        used = at + add_label(axis, i, 0, out);
    }
    tl_buffer_add_byte(out, '\n');
}

/* Darker is denser. */
static void add_scatter(const tl_chart *chart, size_t width, size_t height, tl_buffer *out)
{
    static const char *const shades[] = {"░", "▒", "▓", "█"};
    const tl_axis *x = &chart->x, *y = &chart->y;
    size_t margin = widest_label(y) + 1;
    size_t across = MAX(1, room(width, margin + 3) / x->bins);
    size_t down = MAX(1, room(height, HEAD_LINES + FOOT_LINES) / y->bins);
    uint64_t densest = 1;
    for (size_t i = 0; i < x->bins * y->bins; i++)
        densest = MAX(densest, chart->counts[i]);
    for (size_t line = y->bins * down; line-- > 0;) {
        if (line % down == 0)
            add_label(y, line / down, margin, out);
        else
            tl_screen_pad(out, margin);
        tl_buffer_add_text(out, line % down ? " │" : " ┤");
        for (size_t i = 0; i < x->bins; i++) {
            uint64_t count = chart->counts[line / down * x->bins + i];
            double share = sqrt((double)count / (double)densest);
            repeat(count ? shades[(size_t)(share * 3.99)] : " ", across, out);
        }
        tl_buffer_add_byte(out, '\n');
    }
    add_x_axis(x, margin, across, width, out);
}

static void add_left_out(const tl_axis *axis, bool named, tl_buffer *out)
{
    const uint64_t counts[] = {axis->nulls, axis->nans, axis->infinities, axis->others};
    const char *words[] = {"NULL", "NaN", "infinite",
                           axis->unit == TL_DOUBLE ? "not a number" : "not a date"};
    for (size_t i = 0, said = 0; i < TL_COUNT(counts); i++) {
        if (counts[i] && said++ == 0) {
            tl_buffer_add_text(out, named ? "; " : "; not drawn");
            if (named)
                add_name(tl_span_of(axis->field.name), 24, out);
        }
        if (counts[i])
            tl_buffer_printf(out, "%s %s %s", said > 1 ? "," : ":", tl_count_words(counts[i]).text,
                             words[i]);
    }
}

static void add_head(const tl_chart *chart, tl_buffer *out)
{
    tl_buffer_add_text(out, chart->kind == TL_SCATTER ? " " : chart->has_y ? " Sum of " : " Rows");
    if (chart->has_y)
        add_name(tl_span_of(chart->y.field.name), 32, out);
    tl_buffer_add_text(out, chart->kind == TL_SCATTER ? " (up) against " : " by ");
    add_name(tl_span_of(chart->x.field.name), 32, out);
    if (chart->kind == TL_HISTOGRAM && chart->drawn) {
        tl_buffer_add_text(out, ", from ");
        tl_axis_label(&chart->x, chart->x.least, out);
        tl_buffer_add_text(out, " to ");
        tl_axis_label(&chart->x, chart->x.most, out);
    }
    tl_buffer_printf(out, "\n %s of %s rows drawn", tl_count_words(chart->drawn).text,
                     tl_count_words(chart->rows).text);
    add_left_out(&chart->x, chart->has_y, out);
    if (chart->has_y)
        add_left_out(&chart->y, true, out);
    tl_buffer_add_text(out, "\n\n");
}

void tl_chart_text(const tl_chart *chart, size_t width, size_t height, tl_buffer *out)
{
    add_head(chart, out);
    if (chart->drawn == 0)
        tl_buffer_add_text(out, " There is nothing to draw.\n");
    else if (chart->kind == TL_HISTOGRAM)
        add_histogram(chart, width, out);
    else if (chart->kind == TL_SCATTER)
        add_scatter(chart, width, height, out);
    else
        add_columns(chart, width, out);
    for (size_t i = 0; i < chart->notes.rows; i++) {
        tl_buffer_add_byte(out, ' ');
        add_name(tl_table_row(&chart->notes, i)->text, 0, out);
        tl_buffer_add_byte(out, '\n');
    }
}
