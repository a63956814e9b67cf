
#include "collector/render/profile_text.h"
#include "collector/answers/words.h"

static tl_colour show_nulls(const tl_value *row, size_t field, tl_buffer *text)
{
    int64_t count = row[field].integer;
    if (count)
        tl_profile_share_words(row, count, text);
    else
        tl_buffer_add_text(text, "0");
    return count == 0 ? TL_DIM : count == row[TL_PROFILE_ROWS].integer ? TL_YELLOW : TL_PLAIN;
}

static tl_colour show_empty(const tl_value *row, size_t field, tl_buffer *text)
{
    return row[field].integer ? show_nulls(row, field, text) : TL_PLAIN;
}

tl_colour tl_show_distinct(const tl_value *row, size_t field, tl_buffer *text)
{
    if (!row[field].null)
        tl_profile_distinct_words(row, text);
    return TL_PLAIN;
}

tl_colour tl_show_range(const tl_value *row, size_t field, tl_buffer *text)
{
    tl_profile_range_words(row, text);
    return row[field].null ? TL_DIM : TL_PLAIN;
}

tl_colour tl_show_commonest(const tl_value *row, size_t field, tl_buffer *text)
{
    tl_profile_commonest_words(row, row[field].text, text);
    return TL_PLAIN;
}

static bool share_path(const tl_value *one, const tl_value *other)
{
    return strcmp(one[TL_PROFILE_PATH].text.data, other[TL_PROFILE_PATH].text.data) == 0 &&
           strcmp(one[TL_PROFILE_TASK].text.data, other[TL_PROFILE_TASK].text.data) == 0;
}

void tl_profiles_grid(tl_page page, const char *type_heading, const tl_table *table)
{
    tl_grid_column columns[] = {
        {"COLUMN", TL_PROFILE_COLUMN, .most = 24},
        {type_heading, TL_PROFILE_READING},
        {"NULL", TL_PROFILE_NULLS, show_nulls, .right = true},
        {"EMPTY", TL_PROFILE_EMPTY, show_empty, .right = true},
        {"STRAY", TL_PROFILE_STRAYS, show_empty, .right = true},
        {"DISTINCT", TL_PROFILE_DISTINCT, tl_show_distinct, .right = true},
        {"RANGE", TL_PROFILE_LEAST, tl_show_range, .most = page.screen->columns * 2 / 7},
        {"COMMONEST", TL_PROFILE_COMMONEST, tl_show_commonest},
    };
    tl_page_fitted(page, columns, TL_COUNT(columns), table);
}

void tl_profiles_explain(tl_page page, size_t from)
{
    const char *drawn = page.out->failed ? "" : tl_buffer_text(page.out) + from;
    bool rounded = strchr(drawn, '~'), least = strstr(drawn, "≥");
    if (!rounded && !least)
        return;
    tl_page_put(page, TL_DIM, rounded ? "  ~ marks a rounded or estimated figure." : " ");
    tl_page_put(page, TL_DIM, least ? " ≥ marks the least that a figure can be." : "");
    tl_page_end_line(page);
}

static void draw_path(tl_page page, const tl_table *table)
{
    const tl_value *first = tl_table_row(table, 0);
    bool tapped = tl_profile_is_of_tap(first);
    uint64_t read = first[TL_PROFILE_ROWS].integer;
    uint64_t all = first[tapped ? TL_PROFILE_KEPT : TL_PROFILE_SENT].integer;
    tl_page_end_line(page);
    tl_page_put(page, TL_BOLD, "Columns of ");
    tl_page_put(page, TL_BOLD, first[TL_PROFILE_PATH].text.data);
    if (read < all)
        tl_buffer_printf(page.out, "  a sample of %s of the", tl_count_words(read).text);
    tl_buffer_printf(page.out, "%s%s %s\n", read < all ? " " : "  ", tl_rows_words(all).text,
                     tapped ? "tapped" : "that passed");
    tl_profiles_grid(page, "READ AS", table);
}

void tl_profiles_draw(tl_page page, const tl_table *table)
{
    size_t from = page.out->size;
    for (size_t first = 0, end = 0; first < table->rows; first = end) {
        while (end < table->rows &&
               share_path(tl_table_row(table, first), tl_table_row(table, end)))
            end++;
        tl_table part = tl_table_part(table, first, end - first);
        draw_path(page, &part);
    }
    tl_profiles_explain(page, from);
}
