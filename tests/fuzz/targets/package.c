/* The input is a project, whose first package is loaded. Nothing is run, and no file that a package
 * names is opened. Each file is its name on a line and then its text, and a line of `===` parts
 * two. If the first is an .ispac with no text, the others are zipped into it.
 *
 * Few changes leave XML well-formed, so a file of SSIS's may instead be an outline of it:
 *
 *     parent|attribute=value
 *      child|>text */
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>
#include <zip.h>

#include "agent/runtime/load/dtsx/loader.h"
#include "agent/runtime/package.h"
#include "lazy/zip.h"
#include "tests/fuzz/fuzz.h"

enum { DEPTH_MAX = 64, FILES_MAX = 8 };

typedef struct {
    char name[64];
    tl_buffer text;
} file;

static char archive[PATH_MAX];

static void prepare(const char *folder)
{
    snprintf(archive, sizeof archive, "%s/project.ispac", folder);
}

static void add_escaped(tl_span text, tl_buffer *xml)
{
    for (const char *at = text.data; at < text.data + text.size; at++)
        if (strchr("<>&\"", *at))
            tl_buffer_printf(xml, "&#%d;", *at);
        else
            tl_buffer_add_byte(xml, *at);
}

static tl_span open_element(tl_span line, tl_buffer *xml)
{
    tl_span fields = fuzz_take_until(&line, "|>"), name = fuzz_take_until(&fields, "|");
    tl_buffer_add_byte(xml, '<');
    tl_buffer_add(xml, name.data, name.size);
    while (fields.size) {
        tl_span value = fuzz_take_until(&fields, "|"), key = fuzz_take_until(&value, "=");
        tl_buffer_add_byte(xml, ' ');
        tl_buffer_add(xml, key.data, key.size);
        tl_buffer_add_text(xml, "=\"");
        add_escaped(value, xml);
        tl_buffer_add_byte(xml, '"');
    }
    tl_buffer_add_byte(xml, '>');
    add_escaped(line, xml);
    return name;
}

static void expand_outline(tl_span outline, tl_buffer *xml)
{
    tl_span open[DEPTH_MAX];
    for (size_t depth = 0; outline.size || depth;) {
        tl_span line = fuzz_take_until(&outline, "\n");
        size_t indent = 0;
        while (indent < line.size && line.data[indent] == ' ')
            indent++;
        for (; depth > MIN(indent, DEPTH_MAX - 1); depth--) {
            tl_buffer_add_text(xml, "</");
            tl_buffer_add(xml, open[depth - 1].data, open[depth - 1].size);
            tl_buffer_add_byte(xml, '>');
        }
        if (indent < line.size)
            open[depth++] = open_element(tl_span_after(line, indent), xml);
    }
}

static size_t read_files(tl_span input, file *files)
{
    size_t count = 0;
    for (; input.size && count < FILES_MAX; count++) {
        tl_span text = fuzz_take_until(&input, "\n===\n"), name = fuzz_take_until(&text, "\n");
        file *each = &files[count];
        memcpy(each->name, name.data, MIN(name.size, sizeof each->name - 1));
        if (strcasestr(each->name, ".y") || strstr(each->name, ".ispac") ||
            memchr(text.data, '<', MIN(text.size, 4)))
            tl_buffer_add(&each->text, text.data, text.size);
        else
            expand_outline(text, &each->text);
    }
    return count;
}

static void zip_files(const file *files, size_t count)
{
    zip_t *zip = zip_open(archive, ZIP_CREATE | ZIP_TRUNCATE, NULL);
    fuzz_expect(zip);
    for (const file *each = files; each < files + count; each++) {
        zip_source_t *source = zip_source_buffer(zip, each->text.data, each->text.size, 0);
        if (zip_file_add(zip, each->name, source, 0) < 0)
            zip_source_free(source);
    }
    if (zip_close(zip) < 0)
        zip_discard(zip);
}

static void look_at(const tl_package *package)
{
    tl_buffer text = {0};
    tl_arena arena = {0};
    tl_error error;
    tl_package_vet(package, &(tl_arguments){0}, &text, &error);
    tl_buffer_add_text(&text, package->name);
    tl_declarations parameters = package->parameters;
    for (size_t i = 0; i < parameters.count; i++) {
        const tl_declaration *each = &parameters.items[i];
        fuzz_expect(tl_type_is_valid(each->field.type, each->field.scale) && each->field.name);
    }
    /* A YAML package would look at its inputs to list them. */
    tl_package_paths paths = {0};
    if (package->is_ssis)
        fuzz_expect(tl_package_list_paths(package, NULL, &arena, &paths, &error) == 0);
    for (size_t i = 0; i < paths.count; i++)
        tl_buffer_add_text(&text, paths.names[i].id_string);
    tl_arena_free(&arena);
    tl_buffer_free(&text);
}

static void load_first(tl_project *project)
{
    const tl_project_file *first = project->files;
    tl_package *package = NULL;
    tl_error error = {0};
    int result = tl_package_load_from(project, first->path, first->text, &package, &error);
    fuzz_expect(result == 0 || *error.text);
    if (result == 0)
        look_at(package);
    if (result == 0 && package->is_ssis)
        tl_dtsx_check_storable(first, &error);
    tl_package_free(package);
}

static void take(tl_span input)
{
    file files[FILES_MAX] = {0};
    size_t count = read_files(input, files);
    tl_project project = {.folder = "."};
    tl_error error;
    int result = 0;
    if (tl_file_has_ending(files[0].name, ".ispac")) {
        if (files[0].text.size)
            fuzz_write_file(archive, tl_buffer_span(&files[0].text));
        else
            zip_files(files + 1, count - 1);
        result = tl_project_open(&project, archive, &error);
        unlink(archive);
    } else {
        for (size_t i = 0; i < count && result == 0; i++)
            if (tl_project_takes(files[i].name) && !strchr(files[i].name, '/'))
                result = tl_project_add(&project, ".", files[i].name,
                                        tl_buffer_span(&files[i].text), &error);
    }
    if (result == 0 && project.count && tl_package_names_file(project.files[0].name))
        load_first(&project);
    tl_project_close(&project);
    for (size_t i = 0; i < count; i++)
        tl_buffer_free(&files[i].text);
}

static void make_seeds(fuzz_visit *visit)
{
    file files[FILES_MAX] = {0};
    size_t count = read_files(tl_span_of("@Project.manifest\nProject\n===\na.yaml\ntasks:"), files);
    zip_files(files, count);
    tl_buffer seed = {0};
    tl_buffer_add_text(&seed, "a.ispac\n");
    fuzz_read_file(archive, &seed);
    visit(tl_buffer_span(&seed));
    tl_buffer_free(&seed);
    for (size_t i = 0; i < count; i++)
        tl_buffer_free(&files[i].text);
}

const fuzz_target fuzz_chosen = {"package", prepare, take, make_seeds};
