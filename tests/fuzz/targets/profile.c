/* The input is read twice. As lines, it is a column of text, whose profile must pass the check that
 * the collector makes. As bytes, it is a profile from outside: if that passes the check, it can be
 * merged and measured. */
#include "proto/profile/profile.h"
#include "collector/answers/verdict/figures.h"
#include "proto/profile/sample.h"
#include "proto/rows/builder.h"
#include "proto/wire/wire.h"
#include "tests/fuzz/fuzz.h"

static tl_profile *profile_of(const tl_schema *schema, tl_batch batch, tl_arena *arena)
{
    tl_sampled_rows sample = {schema, NULL, ';', batch, batch.rows * 3};
    tl_examples examples = {0};
    tl_profile *profile = tl_profile_of_sample(&sample, arena, &examples);
    fuzz_expect(profile && tl_profile_check(profile, NULL) == 0);
    for (size_t i = 0; i < examples.count; i++)
        fuzz_expect(examples.list[i].row < batch.rows && examples.list[i].column < batch.width);
    return profile;
}

static tl_profile *profile_of_lines(tl_span input, tl_arena *arena)
{
    tl_column_builder cells = {0};
    do {
        tl_span line = fuzz_take_until(&input, "\n");
        tl_column_builder_add(&cells, &(tl_value){.text = line, .null = line.size == 1});
    } while (input.size);
    tl_column column = tl_column_builder_view(&cells);
    static const tl_field field = {"status", TL_TEXT};
    tl_profile *profile =
        profile_of(&(tl_schema){&field, 1}, (tl_batch){&column, 1, cells.rows}, arena);
    tl_column_builder_free(&cells);
    return profile;
}

static void merge_and_measure(tl_profile *one, tl_profile *other, tl_arena *arena)
{
    const tl_profile *merged = tl_profile_merge((tl_profile *[]){one, other, one}, 3, arena);
    fuzz_expect(merged && merged->n_columns >= (one->n_columns > 0));
    for (size_t i = 0; i < merged->n_columns; i++)
        for (size_t figure = 0; tl_figure_name(figure); figure++)
            (void)tl_figure_measure(tl_figure_name(figure), merged->columns[i]);
}

static void take(tl_span input)
{
    tl_arena arena = {0};
    tl_profile *own = profile_of_lines(input, &arena);
    merge_and_measure(own, own, &arena);
    tl_profile *foreign = tl_wire_unpack(&tapline__profile__descriptor, input, &arena);
    if (foreign && tl_profile_check(foreign, NULL) == 0)
        merge_and_measure(foreign, own, &arena);
    tl_arena_free(&arena);
}

static void make_seeds(fuzz_visit *visit)
{
    tl_arena arena = {0};
    const tl_profile *profile = profile_of(&fuzz_schema, *fuzz_rows(), &arena);
    uint8_t *packed = tl_arena_take(&arena, tapline__profile__get_packed_size(profile));
    visit((tl_span){(const char *)packed, tapline__profile__pack(profile, packed)});
    tl_arena_free(&arena);
}

const fuzz_target fuzz_chosen = {"profile", NULL, take, make_seeds};
