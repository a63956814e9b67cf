#include "collector/answers/profile/profile.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "collector/answers/words.h"
#include "proto/profile/quantiles.h"

static const tl_field fields[TL_PROFILE_FIELDS] = {
    {"execution_id", TL_INT},
    {"package_path", TL_TEXT},
    {"dataflow_path_id_string", TL_TEXT},
    {"column", TL_TEXT},
    {"type", TL_TEXT},
    {"rows_kept", TL_INT},
    {"rows_profiled", TL_INT},
    {"nulls", TL_INT},
    {"masked", TL_BOOL},
    {"empty", TL_INT},
    {"distinct", TL_INT},
    {"approximate", TL_BOOL},
    {"min", TL_TEXT},
    {"max", TL_TEXT},
    {"sum", TL_DOUBLE},
    {"commonest", TL_TEXT, TL_LIST},
    {"commonest_counts", TL_TEXT, TL_LIST},
    {"reading", TL_TEXT},
    {"strays", TL_INT},
    {"mean", TL_DOUBLE},
    {"quartiles", TL_TEXT, TL_LIST},
    {"exact_sum", TL_TEXT},
    {"rows_sent", TL_INT},
};
const tl_schema tl_profile_schema = {fields, TL_PROFILE_FIELDS};

/* ---- From a job's profile ---- */

/* The table counts among the rows that were read. A count that is not 0 stays so. */
static tl_value among_sampled(const tl_column_profile *column, uint64_t count)
{
    double share = count ? (double)count / (double)column->rows : 0;
    return (tl_value){.integer = (int64_t)fmax(round(share * (double)column->sampled), count > 0)};
}

static void list_labels(const tl_column_profile *column, tl_profile_texts *texts)
{
    for (size_t i = 0, listed = 0; i < column->n_group_ids && listed < TL_PROFILE_LISTED; i++) {
        int64_t rows = among_sampled(column, column->group_counts[i]).integer;
        if (rows < 2 || !*column->group_labels[i])
            continue;
        tl_buffer_printf(&texts->commonest, "%s%c", column->group_labels[i], 0);
        tl_buffer_printf(&texts->counts, "%lld%c", (long long)rows, 0);
        listed++;
    }
}

static void list_column(int64_t run, const tl_path_profile *path, const tl_column_profile *column,
                        tl_table *table)
{
    tl_type type = (tl_type)column->read_as;
    tl_profile_texts texts = {0};
    list_labels(column, &texts);
    if (column->n_quantiles) {
        tl_quantile_print(type, column->quantiles[0], &texts.least);
        tl_quantile_print(type, column->quantiles[TL_QUANTILES - 1], &texts.greatest);
        tl_profile_list_quartiles(type, column->quantiles, &texts);
    }
    tl_value row[TL_PROFILE_FIELDS] = {
        {.integer = run},
        tl_text_value(path->package_path),
        tl_text_value(path->id_string),
        tl_text_value(column->name),
        tl_text_value(tl_type_name((tl_type)column->type)),
        [TL_PROFILE_KEPT] = {.null = true},
        {.unsigned_integer = column->sampled},
        among_sampled(column, column->nulls),
        {.boolean = column->masked},
        among_sampled(column, column->empty),
        {.unsigned_integer = column->distinct + (type == TL_TEXT && column->empty)},
        {.boolean = column->distinct_estimated},
        [TL_PROFILE_SUM] = {.null = true},
        [TL_PROFILE_READING] =
            tl_text_value(*column->reading ? column->reading : tl_type_name(type)),
        among_sampled(column, column->strays),
        {.real = column->mean, .null = !column->n_quantiles || !tl_type_is_number(type)},
        [TL_PROFILE_SENT] = {.unsigned_integer = column->rows},
    };
    tl_profile_add_row(table, row, &texts);
}

void tl_profile_list(int64_t run, const tl_path_profile *path, size_t width, tl_table *table)
{
    for (size_t i = 0; i < MIN(width, path->profile->n_columns); i++)
        list_column(run, path, path->profile->columns[i], table);
}

/* ---- A row from either source ---- */

void tl_profile_list_quartiles(tl_type type, const double *quantiles, tl_profile_texts *texts)
{
    for (size_t i = TL_MEDIAN - 1; i <= TL_MEDIAN + 1; i++) {
        tl_quantile_print(type, quantiles[i], &texts->quartiles);
        tl_buffer_add_byte(&texts->quartiles, 0);
    }
}

void tl_profile_add_row(tl_table *table, tl_value *row, tl_profile_texts *texts)
{
    const struct {
        size_t field;
        tl_buffer *text;
    } cells[] = {
        {TL_PROFILE_LEAST, &texts->least},         {TL_PROFILE_GREATEST, &texts->greatest},
        {TL_PROFILE_COMMONEST, &texts->commonest}, {TL_PROFILE_COUNTS, &texts->counts},
        {TL_PROFILE_QUARTILES, &texts->quartiles}, {TL_PROFILE_EXACT_SUM, &texts->exact_sum}};
    for (size_t i = 0; i < TL_COUNT(cells); i++) {
        bool is_list = fields[cells[i].field].scale == TL_LIST;
        row[cells[i].field] = (tl_value){.text = tl_buffer_span(cells[i].text),
                                         .null = !is_list && !cells[i].text->size};
    }
    for (size_t i = TL_PROFILE_MASKED + 1; i < TL_PROFILE_SENT; i++)
        row[i].null |= row[TL_PROFILE_MASKED].boolean;
    tl_table_add(table, row);
    for (size_t i = 0; i < TL_COUNT(cells); i++) {
        table->cells.failed |= cells[i].text->failed;
        tl_buffer_free(cells[i].text);
    }
}

/* ---- In words ---- */

void tl_profile_share_words(const tl_value *profile, int64_t rows, tl_buffer *out)
{
    tl_words share = tl_share_words(tl_profile_share(profile, rows));
    bool marked = !tl_is_digit(*share.text);
    tl_buffer_printf(out, "%s%s", tl_profile_is_of_sample(profile) && !marked ? "~" : "",
                     share.text);
}

/* An estimate gets no more digits than it deserves. */
void tl_profile_distinct_words(const tl_value *profile, tl_buffer *out)
{
    bool estimated = profile[TL_PROFILE_APPROXIMATE].boolean;
    uint64_t count = profile[TL_PROFILE_DISTINCT].unsigned_integer, unit = 1;
    while (estimated && count / unit >= 100)
        unit *= 10;

    /* A job saw only some rows, and the others may have more values. */
    bool at_least = !tl_profile_is_of_tap(profile) && tl_profile_is_of_sample(profile);
    tl_buffer_printf(out, "%s%s",
                     at_least    ? "≥"
                     : estimated ? "~"
                                 : "",
                     tl_count_words((count + unit / 2) / unit * unit).text);
}

void tl_profile_range_words(const tl_value *profile, tl_buffer *out)
{
    tl_span least = profile[TL_PROFILE_LEAST].text, greatest = profile[TL_PROFILE_GREATEST].text;
    tl_buffer_add_text(out, profile[TL_PROFILE_MASKED].boolean ? "(masked)" : "");
    tl_buffer_add_text(out, least.size && !tl_profile_is_of_tap(profile) ? "~" : "");
    tl_buffer_add(out, least.data, least.size);
    if (strcmp(least.data, greatest.data) == 0)
        return;
    tl_buffer_add_text(out, " … ");
    tl_buffer_add(out, greatest.data, greatest.size);
}

void tl_profile_commonest_words(const tl_value *profile, tl_span values, tl_buffer *out)
{
    tl_span counts = profile[TL_PROFILE_COUNTS].text, value, count;
    const char *comma = "";
    for (; tl_list_next(&values, &value) && tl_list_next(&counts, &count); comma = ", ") {
        int64_t rows = strtoll(count.data, NULL, 10);
        if (tl_profile_share(profile, rows) < 0.005) /* A rarer value is not worth the room. */
            break;
        tl_buffer_add_text(out, comma);
        tl_cell_quote(&(tl_value){.text = value}, out);
        tl_buffer_add_text(out, " (");
        if (profile[TL_PROFILE_APPROXIMATE].boolean)
            tl_buffer_printf(out, "≥%s", tl_share_words(tl_profile_share(profile, rows)).text);
        else
            tl_profile_share_words(profile, rows, out);
        tl_buffer_add_byte(out, ')');
    }
}
