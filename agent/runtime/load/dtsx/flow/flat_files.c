/* The flat file source and destination. Their connection manager says how the file is laid out. */
#include <ctype.h>
#include <stdlib.h>
#include <utf8proc.h>

#include "agent/runtime/load/dtsx/connections.h"
#include "agent/runtime/load/dtsx/flow/stage.h"

/* SSIS writes the characters of a delimiter as `_x002C_`. */
static const char *unescape(tl_dtsx *self, const char *text)
{
    enum { ESCAPE_SIZE = sizeof "_x0000_" - 1 };
    tl_buffer *out = tl_dtsx_begin_text(self);
    while (*text) {
        char *end = NULL;
        bool marked = strncmp(text, "_x", 2) == 0 && isxdigit((unsigned char)text[2]);
        long code = marked ? strtol(text + 2, &end, 16) : 0;
        if (code && end == text + ESCAPE_SIZE - 1 && *end == '_') {
            utf8proc_uint8_t bytes[4];
            tl_buffer_add(out, bytes, (size_t)utf8proc_encode_char((utf8proc_int32_t)code, bytes));
            text += ESCAPE_SIZE;
        } else {
            tl_buffer_add_byte(out, *text++);
        }
    }
    return tl_dtsx_end_text(self);
}

static tl_node *delimiter(tl_dtsx *self, const tl_xml *owner, const char *attribute)
{
    const char *text = unescape(self, tl_xml_get(owner, attribute));
    return *text ? tl_dtsx_text(self, owner, text) : NULL;
}

static bool is_line_end(const tl_node *text)
{
    return !text->text[strspn(text->text, "\r\n")];
}

typedef struct {
    const tl_xml *data;
    bool delimited;
    tl_node *separator; /* what ends the first column, if there is a second */
} layout;

/* The row's end is stored as the last column's delimiter. */
static void set_delimiters(tl_dtsx_stage *self, layout *file)
{
    tl_dtsx *dtsx = self->dtsx;
    const tl_xml *data = file->data, *first = tl_xml_first(data, "FlatFileColumns"), *last = first;
    while (last->next)
        last = last->next;
    tl_node *row_end = delimiter(dtsx, last, "ColumnDelimiter"),
            *declared = delimiter(dtsx, data, "RowDelimiter");
    row_end = row_end ?: declared;
    tl_stage_set(self, "row_delimiter", row_end);
    file->separator =
        file->delimited && first != last ? delimiter(dtsx, first, "ColumnDelimiter") : NULL;
    tl_stage_set(self, "separator", file->separator);

    const tl_node *header_end = delimiter(dtsx, data, "HeaderRowDelimiter");
    if (tl_xml_get_flag(data, "HeaderRowsToSkip") && header_end && !is_line_end(header_end))
        tl_dtsx_reject_value(dtsx, tl_xml_attribute(data, "HeaderRowDelimiter"));

    tl_node *qualifier = delimiter(dtsx, data, "TextQualifier");
    bool bare = !qualifier || strcmp(qualifier->text, "<none>") == 0;
    tl_stage_set(self, "qualifier", bare ? tl_dtsx_text(dtsx, data, "none") : qualifier);
}

/* Sets all that a source and a destination share. Has no data if there is nothing to go on. */
static layout set_layout(tl_dtsx_stage *self)
{
    tl_dtsx *dtsx = self->dtsx;
    const tl_xml *manager = tl_stage_manager(self), *data = tl_dtsx_manager_data(manager);
    tl_node *name = tl_dtsx_file(dtsx, self->xml, manager);
    if (name && !tl_xml_first(data, "FlatFileColumns"))
        tl_dtsx_reject(dtsx, self->xml, "its connection manager has no columns");
    if (!name || !tl_xml_first(data, "FlatFileColumns"))
        return (layout){0};
    tl_stage_set(self, "file", name);

    const char *format = tl_xml_get(data, "Format");
    format = strcmp(format, "FixedWidth") == 0    ? "fixed width"
             : strcmp(format, "RaggedRight") == 0 ? "ragged right"
                                                  : "delimited";
    layout file = {data, strcmp(format, "delimited") == 0};
    tl_stage_set(self, "format", tl_dtsx_text(dtsx, data, format));
    set_delimiters(self, &file);

    tl_node *code_page = tl_dtsx_attribute(dtsx, data, "CodePage");
    bool unicode = tl_xml_get_flag(data, "Unicode");
    tl_stage_set(self, "encoding", unicode ? tl_dtsx_text(dtsx, data, "1200") : code_page);
    tl_stage_set(self, "header",
                 tl_dtsx_flag(dtsx, data, tl_xml_get_flag(data, "ColumnNamesInFirstDataRow")));
    const tl_xml *locale = tl_xml_attribute(data, "LocaleID");
    tl_stage_set(self, "locale",
                 tl_xml_number(locale) > 0 ? tl_dtsx_stored(dtsx, locale) : tl_stage_locale(self));
    return file;
}

static void add_placement(tl_dtsx *self, const layout *file, const tl_xml *column, tl_node *entry)
{
    tl_node *own =
        column->next && file->separator ? delimiter(self, column, "ColumnDelimiter") : NULL;
    if (own && strcmp(own->text, file->separator->text) != 0)
        tl_dtsx_add(self, entry, "delimiter", own);
    const tl_xml *width = tl_xml_attribute(column, "ColumnWidth");
    if (!file->delimited && tl_xml_number(width))
        tl_dtsx_add(self, entry, "width", tl_dtsx_stored(self, width));
    tl_dtsx_add(self, entry, "qualified",
                tl_dtsx_flag(self, column, tl_xml_get_flag(column, "TextQualified")));
}

static void check_mapped(tl_dtsx_stage *self, size_t mapped, size_t wanted)
{
    if (mapped != wanted)
        tl_dtsx_reject(self->dtsx, self->xml,
                       "%zu of its columns are no longer in its connection manager",
                       wanted - mapped);
}

void tl_dtsx_flat_file_source(tl_dtsx_stage *self)
{
    tl_dtsx *dtsx = self->dtsx;
    tl_node *file_name = tl_stage_setting(self, "FileNameColumnName");
    tl_stage_set(self, "file_name_column", file_name);
    tl_stage_set(self, "keep_nulls",
                 tl_stage_setting(self, "RetainNulls") ?: tl_dtsx_flag(dtsx, self->xml, false));
    layout file = set_layout(self);
    if (!file.data)
        return;
    const tl_dtsx_port *output = &self->outputs[0];
    tl_node *columns = tl_dtsx_map(dtsx, self->xml);
    const tl_hash_table *kept = tl_stage_index_mapped(self, output, "outputColumns");
    size_t mapped = file_name != NULL;
    TL_XML_EACH (column, file.data, "FlatFileColumns") {
        const tl_xml *xml = tl_dtsx_index_find(kept, tl_xml_get(column, "ObjectName"));
        tl_node *entry =
            xml ? tl_stage_entry(self, xml, "type",
                                 tl_dtsx_text(dtsx, xml, tl_dtsx_column_type(dtsx, xml)))
                : tl_dtsx_map(dtsx, column);
        const char *name = tl_xml_get(column, "ObjectName");
        if (!xml)
            tl_dtsx_add(dtsx, entry, "skip", tl_dtsx_flag(dtsx, column, true));
        else if (strcmp(tl_xml_get(xml, "name"), name) != 0)
            tl_dtsx_add(dtsx, entry, "as", tl_dtsx_attribute(dtsx, xml, "name"));
        add_placement(dtsx, &file, column, entry);
        tl_dtsx_add(dtsx, columns, name, entry);
        mapped += xml != NULL;
    }
    check_mapped(self, mapped, output->own.count);
    tl_stage_set(self, "columns", columns);
    tl_stage_set(self, "by_position", tl_dtsx_flag(dtsx, self->xml, true));
    tl_stage_set(self, "skip_lines", tl_dtsx_attribute(dtsx, file.data, "HeaderRowsToSkip"));
    const tl_xml *checks = tl_xml_attribute(file.data, "AlwaysCheckForRowDelimiters");
    if (checks && !tl_xml_is_true(checks))
        tl_dtsx_warn(
            dtsx, checks,
            "a short row ends at its line's end, although AlwaysCheckForRowDelimiters is off");
    tl_dtsx_reject_unread(dtsx, file.data->attributes, "FileUsageType");
}

void tl_dtsx_flat_file_destination(tl_dtsx_stage *self)
{
    tl_dtsx *dtsx = self->dtsx;
    tl_stage_set(self, "preamble", tl_stage_setting(self, "Header"));
    const tl_node *overwrite = tl_stage_setting(self, "Overwrite");
    if (overwrite)
        tl_stage_set(self, "append",
                     tl_dtsx_expression(dtsx, self->xml,
                                        tl_dtsx_printf(dtsx, "!(DT_BOOL)(%s)", overwrite->text)));
    layout file = set_layout(self);
    if (!file.data)
        return;
    const tl_dtsx_port *input = &self->inputs[0];
    tl_node *columns = tl_dtsx_map(dtsx, self->xml);
    const tl_hash_table *filled = tl_stage_index_mapped(self, input, "inputColumns");
    size_t mapped = 0;
    TL_XML_EACH (column, file.data, "FlatFileColumns") {
        const tl_xml *xml = tl_dtsx_index_find(filled, tl_xml_get(column, "ObjectName"));
        tl_node *entry = tl_dtsx_map(dtsx, column);
        if (xml) {
            const tl_dtsx_column *from = tl_stage_column(self, input, tl_xml_get(xml, "lineageId"));
            tl_dtsx_add(dtsx, entry, "from", tl_dtsx_text(dtsx, xml, from->field.name));
            tl_dtsx_add(dtsx, entry, "type",
                        from->field.type == TL_TEXT ? NULL : tl_dtsx_text(dtsx, xml, from->type));
            mapped++;
        } else {
            tl_dtsx_add(dtsx, entry, "blank", tl_dtsx_flag(dtsx, column, true));
        }
        add_placement(dtsx, &file, column, entry);
        tl_dtsx_add(dtsx, columns, tl_xml_get(column, "ObjectName"), entry);
    }
    check_mapped(self, mapped, tl_xml_count(input->xml, "inputColumns"));
    tl_stage_set(self, "columns", columns);
}
