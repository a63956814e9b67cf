#include <stdio.h>

#include "collector/answers/verdict/judge.h"
#include "proto/profile/sample.h"
#include "proto/rows/builder.h"
#include "tests/unit/unit.h"

enum { ID, DAY, MONTH, REGION, AMOUNT, ITEMS, SKU, SENT, CARRIER, WIDTH };
enum { NIGHTS = 24, ROWS = 400, CELL = 24 };

typedef struct {
    const char *names[WIDTH];
    char cells[2 * ROWS][WIDTH][CELL];
    size_t rows, width;
} table;

typedef struct {
    tl_arena arena;
    tl_run_facts runs[TL_CANDIDATE_RUNS];
    tl_path_facts paths[TL_CANDIDATE_RUNS][2];
    tl_number_facts numbers[TL_CANDIDATE_RUNS];
    size_t count;
    tl_verdict verdict;
} job;

static table night;
static job past;

#define SET(row, column, ...) snprintf(night.cells[row][column], CELL, __VA_ARGS__)

/* Orders that are not sent have neither a time nor a carrier. `unsent` is their share in percent.
 */
static void make_night(int number, size_t rows, uint64_t unsent)
{
    static const char *const regions[] = {"North", "North", "South", "South", "East", "West"};
    night = (table){{"id", "day", "month", "region", "amount", "items", "sku", "sent", "carrier"},
                    .rows = rows,
                    .width = WIDTH};
    uint64_t seed = (uint64_t)number;
    for (size_t i = 0; i < rows; i++) {
        SET(i, ID, "%zu", (size_t)number * 1000 + i);
        SET(i, DAY, "2026-%02d-%02d", 1 + number / NIGHTS, 1 + number % NIGHTS);
        SET(i, MONTH, "%d", 1 + number / NIGHTS);
        SET(i, REGION, "%s", regions[unit_below(&seed, TL_COUNT(regions))]);
        SET(i, AMOUNT, "%.2f", 10 * exp((double)unit_below(&seed, 3000) / 1000));
        SET(i, ITEMS, "%d", 1 + (int)unit_below(&seed, 6));
        SET(i, SKU, "SKU-%05d", (int)unit_below(&seed, 100000));
        if (unit_below(&seed, 100) < unsent)
            continue;
        SET(i, SENT, "%d", 600 + (int)unit_below(&seed, 1200));
        SET(i, CARRIER, "%s", unit_below(&seed, 2) ? "Post" : "Van");
    }
}

static const tl_profile *profile_night(void)
{
    tl_field fields[WIDTH] = {0};
    for (size_t i = 0; i < night.width; i++)
        fields[i].name = night.names[i];
    tl_schema schema = {fields, night.width};
    tl_builder builder = {0};
    ck_assert_int_eq(tl_builder_reset(&builder, &schema), 0);
    for (size_t i = 0; i < night.rows * night.width; i++) {
        const char *cell = night.cells[i / night.width][i % night.width];
        tl_column_builder_add_text(&builder.columns[i % night.width], cell, strlen(cell));
    }
    tl_sampled_rows sample = {&schema, .separator = ',', .rows = night.rows};
    ck_assert_int_eq(tl_builder_view(&builder, &sample.batch), 0);
    tl_examples examples;
    const tl_profile *profile = tl_profile_of_sample(&sample, &past.arena, &examples);
    tl_builder_free(&builder);
    return profile;
}

/* The next run. It has a path of so many rows, which feeds a second if the caller counts that in.
 */
static tl_run_facts *next_run(double rows, const tl_profile *profile)
{
    static const size_t first = 0;
    size_t at = past.count;
    past.paths[at][0] = (tl_path_facts){"\\Package", "in", rows, profile, "in"};
    past.paths[at][1] = (tl_path_facts){"\\Package", "out", rows, profile, "out", &first, 1};
    past.runs[at] =
        (tl_run_facts){(int64_t)at + 1, (int64_t)at * 86400 * 1000000000, .paths = past.paths[at],
                       .path_count = 1, .numbers = &past.numbers[at]};
    return &past.runs[at];
}

/* Returns the kind and column of each finding. Only a usual run joins the past. */
static const char *judge(const tl_run_facts *run)
{
    static char text[400];
    tl_baseline baseline;
    tl_baseline_choose_runs(&baseline, past.runs, past.count, run->time);
    tl_verdict_free(&past.verdict);
    ck_assert_int_eq(tl_judge(run, &baseline, &past.verdict), 0);
    char *end = text;
    *end = 0;
    for (size_t i = 0; i < past.verdict.count; i++) {
        const tl_finding *each = &past.verdict.findings[i];
        unit_expect(isnan(each->value) || each->value < each->low || each->value > each->high,
                    "%s: %g is within %g to %g", each->message, each->value, each->low, each->high);
        end += sprintf(end, "%s%s %s", i ? ", " : "", each->kind, each->column ?: each->path ?: "-");
    }
    past.count += past.verdict.count == 0;
    return text;
}

static const char *judge_night(void)
{
    tl_run_facts *run = next_run((double)night.rows, profile_night());
    run->path_count = 2;
    return judge(run);
}

static void forget(void)
{
    tl_verdict_free(&past.verdict);
    tl_arena_free(&past.arena);
    past = (job){0};
}

static void learn_nights(size_t rows)
{
    static const uint64_t unsent[] = {1, 3, 0, 1, 9, 2, 0, 5};
    for (int i = 0; i < NIGHTS; i++) {
        make_night(i, rows - (size_t)i % 5, unsent[i % TL_COUNT(unsent)]);
        ck_assert_str_eq(judge_night(), "");
    }
}

UNIT_TEST(each_fault_in_a_column_is_one_finding_at_the_first_path_that_has_it)
{
    static const struct {
        int column, every;
        const char *before, *after; /* round the old text, or in its place if `after` is NULL */
        const char *findings;
    } faults[] = {
        {AMOUNT, 1, "99", "", "scale amount"},
        {SKU, 5, "", NULL, "nulls sku"},
        {ITEMS, 5, "0", NULL, "zeros items"},
        {AMOUNT, 2, "-", "", "sign amount"},
        {REGION, 100, "unknown", NULL, "placeholder region"},
        {AMOUNT, 100, "free", NULL, "strays amount"},
        {ID, 50, "1", NULL, "repeats id"},
        {REGION, 20, "Nrth", NULL, "spelling region"},
        {REGION, 20, "Inland", NULL, "value region"},
        {ITEMS, 3, "9", NULL, "value items"},
        {REGION, 10, "NORTH", NULL, "case region"},
        {SKU, 10, "", " ", "padding sku"},
        {SKU, 1, "", "00", "length sku"},
        {SKU, 10, "1/", "", "format sku"},
        {DAY, 1, "1970-01-01", NULL, "dates day"},
        {CARRIER, 100, "Ã©", "", "encoding carrier"},
    };
    learn_nights(ROWS);
    for (size_t i = 0; i < TL_COUNT(faults); i++) {
        make_night(NIGHTS, ROWS, 0);
        for (size_t row = 0; row < ROWS; row += (size_t)faults[i].every) {
            char old[CELL];
            memcpy(old, night.cells[row][faults[i].column], CELL);
            SET(row, faults[i].column, "%s%s%s", faults[i].before, faults[i].after ? old : "",
                faults[i].after ?: "");
        }
        ck_assert_str_eq(judge_night(), faults[i].findings);
    }
    make_night(NIGHTS, ROWS, 0);
    ck_assert_msg(!*judge_night(), "a new month and higher ids are usual");
    forget();
}

UNIT_TEST(more_rows_of_a_known_category_are_no_change_of_case)
{
    for (int i = 0; i <= NIGHTS; i++) {
        make_night(i, ROWS, 0);
        for (size_t row = 0; row < ROWS; row += i < NIGHTS ? 100 : 9)
            SET(row, REGION, "USA");
        ck_assert_str_eq(judge_night(), "");
    }
    make_night(NIGHTS + 1, ROWS, 0);
    for (size_t row = 0; row < ROWS; row += 4)
        SET(row, REGION, "NORTH");
    ck_assert_str_eq(judge_night(), "case region");
    forget();
}

UNIT_TEST(a_day_and_a_month_that_change_places_are_another_format)
{
    for (int i = 0; i <= NIGHTS; i++) {
        make_night(i, ROWS, 0);
        for (size_t row = 0; row < ROWS; row++)
            SET(row, DAY, i < NIGHTS ? "%02zu/03/2026" : "03/%02zu/2026", 1 + row % 28);
        ck_assert_str_eq(judge_night(), i < NIGHTS ? "" : "format day");
    }
    forget();
}

UNIT_TEST(columns_that_come_go_and_change_places)
{
    learn_nights(ROWS);
    make_night(NIGHTS, ROWS, 0);
    night.names[SKU] = "article";
    ck_assert_str_eq(judge_night(), "renamed sku");
    night.names[SKU] = "sku";
    night.width--;
    ck_assert_str_eq(judge_night(), "removed carrier");
    make_night(NIGHTS, ROWS, 0);
    for (size_t i = 0; i < ROWS; i++) {
        char old[CELL];
        memcpy(old, night.cells[i][AMOUNT], CELL);
        memcpy(night.cells[i][AMOUNT], night.cells[i][ITEMS], CELL);
        memcpy(night.cells[i][ITEMS], old, CELL);
    }
    ck_assert_str_eq(judge_night(), "swapped amount");
    night.names[AMOUNT] = "items";
    night.names[ITEMS] = "amount";
    ck_assert_str_eq(judge_night(), "order items");
    forget();

    for (int i = 0; i <= TL_VERDICT_RUNS_NEEDED; i++) {
        make_night(i, ROWS, 0);
        night.width -= i < TL_VERDICT_RUNS_NEEDED;
        ck_assert_str_eq(judge_night(), i < TL_VERDICT_RUNS_NEEDED ? "" : "added carrier");
    }
    forget();
}

UNIT_TEST(a_fault_in_whole_rows_hides_the_figures_that_it_shifts_but_not_a_new_form)
{
    learn_nights(ROWS);
    make_night(3, ROWS - 3, 1);
    ck_assert_str_eq(judge_night(), "stale in");
    make_night(NIGHTS, ROWS, 0);
    memcpy(night.cells[ROWS], night.cells[0], sizeof night.cells[0] * ROWS);
    night.rows *= 2;
    ck_assert_str_eq(judge_night(), "doubled in");
    night.rows = 0;
    for (size_t i = 0; i < ROWS; i++)
        if (strcmp(night.cells[i][REGION], "North") != 0)
            memmove(night.cells[night.rows++], night.cells[i], sizeof night.cells[0]);
    ck_assert_str_eq(judge_night(), "group region");
    night.rows = 30;
    ck_assert_str_eq(judge_night(), "rows in");
    for (size_t i = 0; i < 10; i++)
        SET(i, SKU, "n/a");
    ck_assert_str_eq(judge_night(), "rows in, placeholder sku");
    night.rows = 0;
    ck_assert_str_eq(judge_night(), "rows in");
    forget();
}

UNIT_TEST(columns_that_are_empty_together_may_swing_together_but_not_alone)
{
    learn_nights(ROWS);
    make_night(NIGHTS, ROWS, 1);
    for (size_t i = 0; i < ROWS; i += 6)
        night.cells[i][SENT][0] = 0;
    ck_assert_str_eq(judge_night(), "nulls sent");
    make_night(NIGHTS, ROWS, 95);
    ck_assert_ptr_nonnull(strstr(judge_night(), "nulls sent"));
    make_night(NIGHTS, ROWS, 35);
    ck_assert_str_eq(judge_night(), "");
    forget();
}

UNIT_TEST(a_new_spelling_shows_in_three_rows_of_sixty_but_not_in_one)
{
    learn_nights(60);
    make_night(NIGHTS, 60, 0);
    for (size_t i = 0; i < 3; i++)
        SET(i, REGION, "Nrth");
    ck_assert_str_eq(judge_night(), "value region");
    make_night(NIGHTS, 60, 0);
    SET(0, REGION, "Centre");
    ck_assert_str_eq(judge_night(), "");
    forget();
}

UNIT_TEST(clean_nights_of_any_size_are_seldom_unusual)
{
    uint64_t seed = 1;
    int unusual = 0;
    for (int i = 0; i < 400; i++) {
        if (i % 80 == 0)
            forget();
        size_t most = i < 160 ? 20 : i < 320 ? 100 : ROWS;
        make_night(i % 80 + i / 80 * NIGHTS / 2, most / 4 + unit_below(&seed, most * 3 / 4), 3);
        unusual += *judge_night() != 0;
    }
    ck_assert_int_le(unusual, 2);
    forget();
}

UNIT_TEST(a_count_follows_its_trend)
{
    for (int i = 0; i < 30; i++)
        ck_assert_str_eq(judge(next_run(100000 + 2000 * i + i % 3 * 100, NULL)), "");
    ck_assert_msg(*judge(next_run(125000, NULL)), "it had this many rows, but weeks ago");
    ck_assert_str_eq(judge(next_run(160000, NULL)), "");
    forget();
}

static const char *judge_step(double in, double out)
{
    tl_run_facts *run = next_run(in, NULL);
    run->paths[run->path_count++].rows = out;
    return judge(run);
}

UNIT_TEST(a_step_is_judged_by_its_ratio_unless_it_gives_a_fixed_number_of_rows)
{
    for (int i = 0; i < 20; i++)
        ck_assert_str_eq(judge_step(10000 + i % 4 * 5000, 9000 + i % 4 * 4500 + i), "");
    ck_assert_str_eq(judge_step(20000, 15000), "step out");
    ck_assert_str_eq(judge_step(20000, 23000), "step out");
    forget();
    for (int i = 0; i < 20; i++)
        ck_assert_str_eq(judge_step(100 + i % 4 * 10, 50), "");
    ck_assert_str_eq(judge_step(180, 50), "");
    forget();
}

static const char *judge_number(const char *name, double value)
{
    tl_run_facts *run = next_run(0, NULL);
    run->numbers[run->number_count++] = (tl_number_facts){"\\Package", name, value};
    return judge(run);
}

UNIT_TEST(variables_and_durations)
{
    static const struct {
        const char *name;
        double past[2], usual, unusual;
    } cases[] = {
        {"revenue", {800000.5, 810000}, 1200000, 84000000},
        {"revenue", {800000.5, 810000}, 500000, 0},
        {"rate", {0.002, 0.0021}, 0.003, 0.2},
        {"balance", {-50.5, 70}, -200, 1e9},
        {"errors", {0, 0}, 3, 500},
        {"", {0.004, 0.006}, 2, 30},
        {"", {600, 650}, 1300, 5},
    };
    for (size_t i = 0; i < TL_COUNT(cases); i++, forget()) {
        for (int run = 0; run < 20; run++)
            ck_assert_str_eq(judge_number(cases[i].name, cases[i].past[run % 3 % 2]), "");
        ck_assert_str_eq(judge_number(cases[i].name, cases[i].unusual),
                         *cases[i].name ? "variable -" : "duration -");
        ck_assert_str_eq(judge_number(cases[i].name, cases[i].usual), "");
    }
}

/* In `story`, a dot is a usual run and a letter is a run with that finding. Returns it with a blank
 * for each run that does not teach. */
static const char *teachers(const char *story)
{
    static char text[TL_CANDIDATE_RUNS];
    uint64_t findings[TL_CANDIDATE_RUNS];
    size_t count = strlen(story);
    for (size_t i = 0; i < count; i++) {
        findings[i] = (uint64_t)story[i];
        past.runs[i] = (tl_run_facts){.unusual = story[i] != '.',
                                      .unusual_in_amount = story[i] == 'R',
                                      .findings = &findings[i],
                                      .finding_count = 1};
    }
    tl_baseline baseline;
    tl_baseline_choose_runs(&baseline, past.runs, count, 0);
    snprintf(text, sizeof text, "%*s", (int)count, "");
    for (size_t i = 0; i < baseline.count; i++)
        text[baseline.runs[i] - past.runs] = story[baseline.runs[i] - past.runs];
    return text;
}

UNIT_TEST(an_unusual_run_teaches_only_when_its_finding_lasts_or_belongs_to_its_weekday)
{
    ck_assert_str_eq(teachers("..aaa.aaa"), "..   .   ");
    ck_assert_str_eq(teachers("..aaaab.."), "..aaaa ..");
    ck_assert_str_eq(teachers("..abcde.."), "..     ..");
    ck_assert_str_eq(teachers(".a......a.."), ". ...... ..");
    ck_assert_str_eq(teachers(".a......a......a."), ".a......a......a.");
    ck_assert_str_eq(teachers(".....RR....."), ".....R .....");
    ck_assert_str_eq(teachers(".....aa....."), ".....  .....");
    ck_assert_str_eq(teachers("........R......"), "........ ......");
}
