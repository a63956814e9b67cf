#include "agent/runtime/components/common/flat_file.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "proto/base/names.h"

enum { WIDTH_MAX = 1 << 20 };

/* The words are for marks that are hard to type or to see. */
static tl_span read_mark(const char *text)
{
    static const char *const words[][2] = {
        {"tab", "\t"}, {"\\t", "\t"}, {"crlf", "\r\n"}, {"\\r\\n", "\r\n"},
        {"lf", "\n"},  {"\\n", "\n"}, {"cr", "\r"},     {"none", ""},
    };
    for (size_t i = 0; text && i < TL_COUNT(words); i++)
        if (tl_name_equal(text, words[i][0]))
            return tl_span_of(words[i][1]);
    return tl_span_of(text);
}

/* iconv knows most of Windows's code pages as CP and their number. */
static const char *name_encoding(const char *text, tl_arena *arena)
{
    static const char *const names[][2] = {
        {"65001", "UTF-8"},  {"1200", "UTF-16LE"},   {"1201", "UTF-16BE"}, {"12000", "UTF-32LE"},
        {"20127", "ASCII"},  {"20866", "KOI8-R"},    {"10000", "MAC"},     {"54936", "GB18030"},
        {"51932", "EUC-JP"}, {"utf-16", "UTF-16LE"}, {"utf8", "UTF-8"},    {"utf-8", "UTF-8"},
    };
    enum { ISO_8859 = 28590, ISO_PARTS = 16 };
    for (size_t i = 0; i < TL_COUNT(names); i++)
        if (tl_name_equal(text, names[i][0]))
            return names[i][1];
    char *end;
    long number = strtol(text, &end, 10);
    if (*end)
        return text;
    return number > ISO_8859 && number <= ISO_8859 + ISO_PARTS
               ? tl_arena_printf(arena, "ISO-8859-%ld", number - ISO_8859)
               : tl_arena_printf(arena, "CP%03ld", number);
}

int tl_flat_format_read(tl_flat_format *self, const tl_step *step, size_t width, tl_error *error)
{
    static const char *const formats[] = {"delimited", "fixed width", "ragged right", NULL};
    const tl_setting *settings = step->settings, *format = &settings[TL_FLAT_FORMAT];
    const char *separator = settings[TL_FLAT_SEPARATOR].text;
    const char *qualifier = settings[TL_FLAT_QUALIFIER].text;
    int choice = tl_setting_choose(format, formats, error);
    if (choice < 0)
        return choice;
    tl_layout *layout = &self->layout;
    *layout = (tl_layout){
        .format = (tl_layout_format)choice,
        .schema.width = width,
        .columns = tl_arena_array(step->context->arena, width, sizeof *layout->columns),
        .separator = read_mark(separator ? separator : ","),
        .qualifier = read_mark(qualifier ? qualifier : "\""),
        .row_delimiter = read_mark(settings[TL_FLAT_ROW_DELIMITER].text),
        .null = tl_span_of(""),
    };
    if (!layout->columns)
        return tl_fail_memory(error);
    if (!layout->separator.size || strcmp(layout->separator.data, layout->qualifier.data) == 0)
        return tl_refuse(settings[separator ? TL_FLAT_SEPARATOR : TL_FLAT_QUALIFIER].node->place,
                         error, "a separator cannot be empty, or the same as the qualifier");
    self->is_csv = !format->text && !qualifier && !layout->row_delimiter.size &&
                   layout->separator.size == 1 && !strchr("\r\n", *layout->separator.data);
    if (!settings[TL_FLAT_ENCODING].text)
        return 0;
    const char *encoding = name_encoding(settings[TL_FLAT_ENCODING].text, step->context->arena);
    self->encoding = encoding && strcmp(encoding, "UTF-8") == 0 ? NULL : encoding;
    return encoding ? 0 : tl_fail_memory(error);
}

/* Where every column but the last has one delimiter, that is the separator. */
static void find_separator(tl_layout *layout)
{
    tl_layout_column *columns = layout->columns, *last = columns + layout->schema.width - 1;
    for (const tl_layout_column *column = columns; column < last; column++)
        if (!column->delimiter.size || strcmp(column->delimiter.data, columns->delimiter.data) != 0)
            return;
    for (tl_layout_column *column = columns; column < last; column++) {
        layout->separator = column->delimiter;
        column->delimiter.size = 0;
    }
}

int tl_flat_format_read_column(tl_flat_format *self, size_t index, const tl_node *entry,
                               const tl_node *width, const tl_node *delimiter,
                               const tl_node *qualified, tl_error *error)
{
    tl_layout *layout = &self->layout;
    tl_layout_column *column = &layout->columns[index];
    tl_value characters = {0}, in_qualifier = {.boolean = column->qualified};
    int result = tl_node_read(width, TL_INT, &characters, error);
    if (result < 0 || (result = tl_node_read(qualified, TL_BOOL, &in_qualifier, error)) < 0)
        return result;
    bool last = index + 1 == layout->schema.width;
    if ((layout->format == TL_FIXED_WIDTH || (layout->format == TL_RAGGED_RIGHT && !last)) &&
        (characters.integer < 1 || characters.integer > WIDTH_MAX))
        return tl_refuse(entry->place, error, "'%s' needs a 'width', from 1 to %d", entry->name,
                         WIDTH_MAX);
    if (width && self->is_csv)
        return tl_refuse(width->place, error,
                         "for a 'width' to count, set 'format' to `fixed width` or `ragged right`");
    column->width = (size_t)characters.integer;
    column->qualified = in_qualifier.boolean;
    self->is_csv &= !delimiter && !qualified;
    tl_span mark = read_mark(delimiter ? delimiter->text : NULL);
    if (mark.size && last)
        layout->row_delimiter = mark;
    else if (strcmp(mark.data, layout->separator.data) != 0)
        column->delimiter = mark;
    if (last)
        find_separator(layout);
    return 0;
}

bool tl_flat_file_is_stream(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode);
}

/* One spelling for a file, which need not exist. */
static const char *resolve(tl_arena *arena, const char *path)
{
    char folder[PATH_MAX], real[PATH_MAX];
    if (realpath(path, real))
        return tl_arena_text(arena, real);
    const char *name = basename(path);
    snprintf(folder, sizeof folder, "%.*s.", (int)(name - path), path);
    return realpath(folder, real) ? tl_arena_printf(arena, "%s/%s", real, name) : path;
}

int tl_flat_file_plan(tl_context *context, const char *path, tl_schema columns, tl_error *error)
{
    tl_planned_file *plan = tl_arena_take(context->arena, sizeof *plan);
    const char *real = resolve(context->arena, path);
    if (!plan || !real)
        return tl_fail_memory(error);
    for (const tl_planned_file *other = context->planned; other; other = other->next)
        if (other->writer == context->task && strcmp(other->path, real) == 0)
            return tl_fail(error, -EINVAL, "another destination of this flow writes %s too", path);
    *plan = (tl_planned_file){context->planned, context->task, real, columns};
    context->planned = plan;
    return 0;
}

const tl_planned_file *tl_flat_file_planned(const tl_context *context, const char *path)
{
    const char *real = resolve(context->arena, path);
    for (const tl_planned_file *plan = context->planned; real && plan; plan = plan->next)
        if (plan->writer != context->task && strcmp(plan->path, real) == 0)
            return plan;
    return NULL;
}
