#include "agent/runtime/engine/ssis_advice.h"

#include <string.h>

#include "proto/base/buffer.h"

/* A phrase comes before any shorter one that is a part of it. */
static const struct {
    const char *yaml, *ssis;
} phrases[] = {
    {"`encoding` to UTF-8, which is SSIS's code page 65001",
     "its connection manager's CodePage to 65001"},
    {"'encoding' to UTF-8", "its connection manager's CodePage to 65001"},
    {"`encoding` to UTF-16LE or UTF-16BE", "its connection manager's Unicode to True"},
    {"set `encoding`", "set its connection manager's CodePage"},
    {"set `qualifier`", "set its connection manager's TextQualifier"},
    {"`skip_lines`", "HeaderRowsToSkip"},
    {"'skip_lines'", "HeaderRowsToSkip"},
    {"`separator`", "ColumnDelimiter"},
    {" To keep them, set 'keep_empty_rows'.", ""},
    {"needs a 'width'", "needs a ColumnWidth"},
    {"set 'locale' or 'date_order'", "set the package's LocaleID"},
    {"set 'locale', such as en-US or de-DE", "set the package's LocaleID, such as 1033 or 1031"},
    {"set 'locale', such as de-DE", "set the package's LocaleID, such as 1031"},
    {"this 'locale'", "its LocaleID"},
    {"set 'on_error: ignore'", "set its errorRowDisposition to IgnoreFailure"},
    {"set 'overwrite'", "set OverwriteDestinationFile"},
    {", or raise the sort's 'memory_mib'", ""},
    {"; declare it under 'variables'", "; add it to the package's variables"},
    {"declare it with 'type: int'", "make it an Int32"},
    {"declare it with no type", "make it an Object"},
    {"give it under 'parameters'", "bind it in the task's parameter bindings"},
    {"not in its 'writes'", "not in its ReadWriteVariables"},
    {"and 'results' needs one", "and a single-row ResultSet needs one"},
    {"but 'parameters' has", "but its parameter mapping has"},
    {"another type under 'columns'", "another type in the source's output"},
    {"say what goes where with 'columns'", "correct the destination's mappings"},
    {"choose with 'columns'", "correct the destination's mappings"},
};

const char *tl_ssis_advice(const char *message, tl_arena *arena)
{
    for (size_t i = 0; message && i < TL_COUNT(phrases); i++) {
        const char *found = strstr(message, phrases[i].yaml);
        if (found)
            message = tl_arena_printf(arena, "%.*s%s%s", (int)(found - message), message,
                                      phrases[i].ssis, found + strlen(phrases[i].yaml))
                          ?: message;
    }
    return message;
}
