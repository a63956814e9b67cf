/* Other people's test files, in the folder that TAPLINE_CORPUS names. */
#include <glob.h>
#include <jansson.h>
#include <yaml.h>

#include "tests/unit/csv_support.h"

/* Check cannot skip a test, so this says that it does. In CI, a missing corpus is a failure. */
static const char *corpus_path(const char *name)
{
    static char path[PATH_MAX];
    const char *corpus = getenv("TAPLINE_CORPUS");
    if (!corpus || !*corpus) {
        const char *ci = getenv("CI");
        ck_assert_msg(!ci || !*ci, "TAPLINE_CORPUS is not set");
        printf("skipped %s: TAPLINE_CORPUS is not set\n", name);
        fflush(stdout);
        return NULL;
    }
    snprintf(path, sizeof path, "%s/csv/%s", corpus, name);
    return path;
}

static void for_each_file(const char *pattern, void (*check)(const char *path))
{
    const char *path = corpus_path(pattern);
    glob_t files;
    if (!path)
        return;
    ck_assert_int_eq(glob(path, 0, NULL, &files), 0);
    for (size_t i = 0; i < files.gl_pathc; i++)
        check(files.gl_pathv[i]);
    globfree(&files);
}

/* Neither suite knows NULL. */
static const char *with_nulls_as_empty(tl_buffer *shown)
{
    tl_buffer plain = {0};
    for (size_t i = 0; i < shown->size; i++)
        tl_buffer_add(&plain, shown->data[i] == '~' ? "[]" : &shown->data[i],
                      1 + (shown->data[i] == '~'));
    tl_buffer_free(shown);
    *shown = plain;
    return tl_buffer_text(shown);
}

static void check_spectrum(const char *path)
{
    char name[PATH_MAX];
    const char *base = strrchr(path, '/') + 1, *key;
    snprintf(name, sizeof name, "csv-spectrum/json/%.*s.json", (int)strcspn(base, "."), base);
    json_t *rows = json_load_file(corpus_path(name), 0, NULL), *value;
    ck_assert_ptr_nonnull(rows);
    tl_buffer expected = {0}, found = {0};
    json_object_foreach(json_array_get(rows, 0), key, value)
    {
        tl_buffer_printf(&expected, "<%s>", key);
    }
    tl_buffer_add_byte(&expected, '\n');
    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_object_foreach(json_array_get(rows, i), key, value)
        {
            tl_buffer_printf(&expected, "[%s]", json_string_value(value));
        }
        tl_buffer_add_byte(&expected, '\n');
    }
    csv_show_file(path, (tl_csv_options){0}, &found);
    ck_assert_str_eq(with_nulls_as_empty(&found), tl_buffer_text(&expected));
    json_decref(rows);
    tl_buffer_free(&expected);
    tl_buffer_free(&found);
}

UNIT_TEST(csv_spectrum)
{
    for_each_file("csv-spectrum/csvs/*.csv", check_spectrum);
}

static const char *scalar(const yaml_node_t *node)
{
    return (const char *)node->data.scalar.value;
}

static yaml_node_t *member(yaml_document_t *document, const yaml_node_t *map, const char *key)
{
    for (yaml_node_pair_t *pair = map ? map->data.mapping.pairs.start : NULL;
         map && pair < map->data.mapping.pairs.top; pair++)
        if (strcmp(scalar(yaml_document_get_node(document, pair->key)), key) == 0)
            return yaml_document_get_node(document, pair->value);
    return NULL;
}

static yaml_node_t *item(yaml_document_t *document, const yaml_node_t *list, ptrdiff_t index)
{
    if (!list || index >= list->data.sequence.items.top - list->data.sequence.items.start)
        return NULL;
    return yaml_document_get_node(document, list->data.sequence.items.start[index]);
}

/* The suite writes line breaks as signs, one of which stands for each kind in turn. */
static void add_expanded(tl_buffer *out, const char *text, const char *line_break)
{
    const char *const signs[][2] = {
        {"␍", "\r"}, {"␊", "\n"}, {"␤", "\r\n"}, {"␠", " "}, {"⏎", line_break}};
    while (*text) {
        size_t i = 0;
        while (i < TL_COUNT(signs) && strncmp(text, signs[i][0], strlen(signs[i][0])) != 0)
            i++;
        tl_buffer_add_text(out, i < TL_COUNT(signs) ? signs[i][1] : (char[]){*text, '\0'});
        text += i < TL_COUNT(signs) ? strlen(signs[i][0]) : 1;
    }
}

/* docs/csv.md gives the reasons. */
static const char *deliberate_difference(const char *id)
{
    if (strcmp(id, "line-breaks-3") == 0)
        return "[D]\n";
    if (strcmp(id, "comments-none-1") == 0)
        return "[A]\nline 2: column 2 holds 'C', but the table has only 1; quote a value that "
               "holds the separator";
    return NULL;
}

static void check_comparison_case(yaml_document_t *document, const yaml_node_t *check,
                                  bool may_refuse, const char *line_break)
{
    tl_buffer input = {0}, expected = {0}, found = {0};
    const yaml_node_t *records = member(document, check, "records"), *record, *field;
    for (int i = 0; (record = item(document, records, i)); i++) {
        for (int j = 0; (field = item(document, record, j)); j++) {
            tl_buffer_add_byte(&expected, '[');
            add_expanded(&expected, scalar(field), line_break);
            tl_buffer_add_byte(&expected, ']');
        }
        tl_buffer_add_byte(&expected, '\n');
    }
    add_expanded(&input, scalar(member(document, check, "input")), line_break);
    tl_csv_options options = {',', .no_header = true, .keep_empty_rows = true};
    int result = csv_show_file(csv_save(tl_buffer_span(&input)), options, &found);
    const char *id = scalar(member(document, check, "id")), *difference = deliberate_difference(id);
    if (result != -EINVAL || !may_refuse)
        unit_expect(strcmp(with_nulls_as_empty(&found),
                           difference ? difference : tl_buffer_text(&expected)) == 0,
                    "%s gave %s", id, tl_buffer_text(&found));
    tl_buffer_free(&input);
    tl_buffer_free(&expected);
    tl_buffer_free(&found);
}

static void check_comparison(const char *path)
{
    static const char *const line_breaks[] = {"\n", "\r", "\r\n"};
    FILE *file = fopen(path, "r");
    yaml_parser_t parser;
    yaml_document_t document;
    ck_assert(file && yaml_parser_initialize(&parser));
    yaml_parser_set_input_file(&parser, file);
    ck_assert(yaml_parser_load(&parser, &document));
    const yaml_node_t *root = yaml_document_get_root_node(&document), *check;
    const yaml_node_t *checks = member(&document, root, "checks");
    bool may_refuse = member(&document, member(&document, root, "settings"), "exceptionAllowed");
    ck_assert_ptr_nonnull(item(&document, checks, 0));
    for (int i = 0; (check = item(&document, checks, i)); i++)
        for (size_t j = 0; j < TL_COUNT(line_breaks); j++)
            check_comparison_case(&document, check, may_refuse, line_breaks[j]);
    yaml_document_delete(&document);
    yaml_parser_delete(&parser);
    fclose(file);
}

UNIT_TEST(java_csv_comparison)
{
    for_each_file("java-csv-comparison/*.yaml", check_comparison);
}

static void expect_messy(const char *name, tl_csv_options options, const char *start,
                         const char *part)
{
    const char *path = corpus_path(name);
    if (!path)
        return;
    tl_buffer found = {0};
    csv_show_file(path, options, &found);
    const char *text = tl_buffer_text(&found);
    ck_assert_msg(strncmp(text, start, strlen(start)) == 0 && strstr(text, part), "%s gave %.300s",
                  name, text);
    tl_buffer_free(&found);
}

UNIT_TEST(messytables)
{
    expect_messy("messytables/excel_pasting.csv", (tl_csv_options){0}, "<Year><2000><2001>",
                 "\n[Total][120,522]");
    expect_messy("messytables/utf-16le_encoded.csv", (tl_csv_options){0}, "<Organisation_code>",
                 "\n[NYA04][St Andrews");
    expect_messy("messytables/spanish_chars.csv", (tl_csv_options){.encoding = "CP1252"}, "<GF_ID>",
                 "<Descripción>\n[1]~~[Gobierno]~~[229,932.50]");
    /* Its header is two rows of years and blanks, and pages of notes follow the table. */
    expect_messy("messytables/weird_head_padding.csv", (tl_csv_options){0},
                 "a table with semicolons seems to start on line 12", "set `skip_lines` to 11");
    expect_messy("messytables/weird_head_padding.csv", (tl_csv_options){.skip_lines = 11},
                 "<Column 0><1985><1993>", "[70][65]\nline 74: ");
}
