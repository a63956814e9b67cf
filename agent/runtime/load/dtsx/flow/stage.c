#include "agent/runtime/load/dtsx/flow/stage.h"

#include <ctype.h>

#include "agent/runtime/engine/component.h"
#include "agent/runtime/load/dtsx/connections.h"
#include "proto/base/names.h"
#include "proto/value/digits.h"

/* ---- Columns ---- */

const char *tl_dtsx_column_type(tl_dtsx *self, const tl_xml *column)
{
    char *word = tl_dtsx_printf(self, "DT_%s", tl_xml_get(column, "dataType"));
    for (char *at = word; *at; at++)
        *at = (char)toupper((unsigned char)*at);
    long length = tl_xml_get_number(column, "length");
    long scale = tl_xml_get_number(column, "scale");
    long precision = tl_xml_get_number(column, "precision");
    long code_page = tl_xml_get_number(column, "codePage") ?: 1252;
    if (strcmp(word, "DT_DATETIME") == 0)
        return "DT_DBTIMESTAMP";
    if (strcmp(word, "DT_STR") == 0)
        return tl_dtsx_printf(self, "%s,%ld,%ld", word, length ?: 1, code_page);
    if (strcmp(word, "DT_TEXT") == 0)
        return tl_dtsx_printf(self, "%s,%ld", word, code_page);
    if (strcmp(word, "DT_NUMERIC") == 0)
        return tl_dtsx_printf(self, "%s,%ld,%ld", word, precision ?: 18, scale);
    if (tl_dtsx_is_listed("DT_WSTR DT_BYTES", word))
        return tl_dtsx_printf(self, "%s,%ld", word, length ?: 1);
    if (tl_dtsx_is_listed("DT_DECIMAL DT_DBTIME2 DT_DBTIMESTAMP2 DT_DBTIMESTAMPOFFSET", word))
        return tl_dtsx_printf(self, "%s,%ld", word, scale);
    return word;
}

static tl_dtsx_column describe(tl_dtsx_stage *self, const tl_xml *xml)
{
    tl_dtsx_column column = {xml, tl_xml_get(xml, "lineageId"),
                             tl_dtsx_column_type(self->dtsx, xml)};
    tl_expr *null = NULL;
    if (tl_expr_compile(tl_dtsx_printf(self->dtsx, "NULL(%s)", column.type), &(tl_expr_scope){0},
                        &null, NULL) == 0)
        column.field = tl_expr_type(null);
    else
        tl_dtsx_reject(self->dtsx, xml, "the column '%s' has the type %s, which is not supported",
                       tl_xml_get(xml, "name"), column.type);
    tl_expr_free(null);
    column.field.name = tl_xml_get(xml, "name");
    return column;
}

/* Where two columns have one name, the newer is called as SSIS's designer shows it. Error outputs
 * follow the rule of bad_rows.c. */
static void trace_output(tl_dtsx_stage *self, tl_dtsx_port *output)
{
    bool passes_on = self->input_count && *tl_xml_get(output->xml, "synchronousInputId");
    tl_dtsx_columns passed = passes_on ? self->inputs[0].columns : (tl_dtsx_columns){0};
    size_t own = tl_xml_count(output->xml, "outputColumns"), count = 0;
    if (passed.count + own > TL_COLUMNS_MAX) {
        tl_dtsx_reject(self->dtsx, self->xml, "a path has at most %d columns", TL_COLUMNS_MAX);
        return;
    }
    tl_dtsx_column *columns = tl_dtsx_array(self->dtsx, passed.count + own, sizeof *columns);
    tl_hash_table *names = tl_dtsx_index(self->dtsx, true);
    for (; count < passed.count; count++) {
        columns[count] = passed.items[count];
        if (own)
            tl_dtsx_index_add(self->dtsx, names, columns[count].field.name, &columns[count]);
    }
    const char *component = self->component->element.name;
    TL_XML_EACH (xml, output->xml, "outputColumns") {
        tl_dtsx_column *column = &columns[count++];
        *column = describe(self, xml);
        tl_dtsx_column *older = (void *)tl_dtsx_index_find(names, column->field.name);
        if (older && tl_port_is_for_errors(output))
            older->field.name =
                tl_dtsx_printf(self->dtsx, "%s before %s", column->field.name, component);
        else if (older)
            column->field.name = tl_dtsx_printf(self->dtsx, "%s.%s", component, column->field.name);
    }
    output->columns = (tl_dtsx_columns){columns, count};
    output->own = (tl_dtsx_columns){columns + passed.count, own};
}

static void index_port(tl_dtsx *self, tl_dtsx_port *port)
{
    tl_hash_table *lineages = tl_dtsx_index(self, false);
    for (size_t i = 0; i < port->columns.count; i++)
        tl_dtsx_index_add(self, lineages, port->columns.items[i].lineage, &port->columns.items[i]);
    port->lineages = lineages;
    port->externals = tl_dtsx_index_by(self, port->xml, "externalMetadataColumns", "refId");
}

void tl_stage_trace_columns(tl_dtsx_stage *self)
{
    for (size_t i = 0; i < self->input_count; i++) {
        self->inputs[i].columns = self->inputs[i].source->columns;
        index_port(self->dtsx, &self->inputs[i]);
    }
    for (size_t i = 0; i < self->output_count; i++)
        trace_output(self, &self->outputs[i]);
    if (self->output_count)
        index_port(self->dtsx, self->outputs);
}

/* The column whose lineage id `text` begins with, in `#{}`. An id may have braces in it, so only
 * the ids that there are can say where one ends. */
static const tl_dtsx_column *match_braced(const tl_dtsx_port *port, const char *text)
{
    enum { LINEAGE_MAX = 4096 };
    char id[LINEAGE_MAX];
    const tl_dtsx_column *found = NULL;
    text += strlen("#{");
    for (size_t size = 0; !found && size < sizeof id && text[size]; size++) {
        id[size] = '\0';
        found = size && text[size] == '}' ? tl_dtsx_index_find(port->lineages, id) : NULL;
        id[size] = text[size];
    }
    return found;
}

const tl_dtsx_column *tl_stage_column(tl_dtsx_stage *self, const tl_dtsx_port *port,
                                      const char *lineage)
{
    static const tl_dtsx_column missing = {.lineage = "", .type = "", .field.name = ""};
    const tl_dtsx_column *found = strncmp(lineage, "#{", 2) == 0 ? match_braced(port, lineage)
                                  : *lineage ? tl_dtsx_index_find(port->lineages, lineage)
                                             : NULL;
    if (!found)
        tl_dtsx_reject(self->dtsx, self->xml, "it uses the column %.300s, which does not reach it",
                       lineage);
    return found ?: &missing;
}

tl_node *tl_stage_input_name(tl_dtsx_stage *self, const tl_dtsx_port *port, const tl_xml *column)
{
    return tl_dtsx_text(self->dtsx, column,
                        tl_stage_column(self, port, tl_xml_get(column, "lineageId"))->field.name);
}

const char *tl_port_external_name(const tl_dtsx_port *self, const tl_xml *column)
{
    const char *id = tl_xml_get(column, "externalMetadataColumnId");
    return tl_xml_get(tl_dtsx_index_find(self->externals, id), "name");
}

const tl_hash_table *tl_stage_index_mapped(tl_dtsx_stage *self, const tl_dtsx_port *port,
                                           const char *collection)
{
    tl_hash_table *index = tl_dtsx_index(self->dtsx, false);
    TL_XML_EACH (xml, port->xml, collection)
        if (*tl_port_external_name(port, xml))
            tl_dtsx_index_add(self->dtsx, index, tl_port_external_name(port, xml), xml);
    return index;
}

/* ---- Settings ---- */

tl_xml *tl_dtsx_property(const tl_xml *owner, const char *name)
{
    return tl_xml_member(tl_xml_child(owner, "properties"), "property", "name", name);
}

/* As the data flow's property expressions name it. */
static const char *full_name(tl_dtsx_stage *self, const char *property)
{
    return tl_dtsx_printf(self->dtsx, "[%s].[%s]", self->component->element.name, property);
}

void tl_stage_disregard(tl_dtsx_stage *self, const char *name)
{
    tl_dtsx_property(self->xml, name);
    tl_xml_member(self->task, "PropertyExpression", "Name", full_name(self, name));
}

tl_node *tl_stage_setting(tl_dtsx_stage *self, const char *name)
{
    return tl_dtsx_override(self->dtsx, self->task, full_name(self, name),
                            tl_dtsx_stored(self->dtsx, tl_dtsx_property(self->xml, name)));
}

void tl_stage_set(tl_dtsx_stage *self, const char *key, const tl_node *value)
{
    tl_element_set(&self->component->element, self->component->kind->keys, key, value);
}

const tl_xml *tl_stage_manager(tl_dtsx_stage *self)
{
    const tl_xml *connection = tl_xml_first(self->xml, "connections");
    return tl_dtsx_manager(self->dtsx, self->xml,
                           tl_xml_attribute(connection, "connectionManagerRefId")
                               ?: tl_xml_attribute(connection, "connectionManagerID"));
}

void tl_dtsx_add_bracketed(tl_buffer *text, const char *name)
{
    tl_buffer_add_byte(text, '[');
    for (; *name; name++)
        tl_buffer_add(text, *name == ']' ? "]]" : name, *name == ']' ? 2 : 1);
    tl_buffer_add_byte(text, ']');
}

tl_node *tl_stage_expression(tl_dtsx_stage *self, const tl_xml *owner)
{
    const char *at = tl_xml_text(tl_dtsx_property(owner, "Expression"));
    tl_buffer *text = tl_dtsx_begin_text(self->dtsx);
    bool counts_bits = tl_dtsx_counts_bits(at);
    for (bool quoted = false; *at;) {
        if (quoted || strncmp(at, "#{", 2) != 0) {
            size_t size = quoted && at[0] == '\\' && at[1] ? 2 : 1;
            quoted ^= *at == '"';
            tl_buffer_add(text, at, size);
            at += size;
            continue;
        }
        const tl_dtsx_column *column = match_braced(&self->inputs[0], at);
        if (!column) {
            tl_dtsx_reject(self->dtsx, owner,
                           "an expression uses the column %.*s}, which does not reach it",
                           (int)strcspn(at, "}"), at);
            return NULL;
        }
        /* To the runtime it is any decimal, and a cast to text would keep its last zeros. */
        tl_span before = tl_span_trimmed(tl_buffer_span(text));
        if ((tl_dtsx_drops_zeros(column) && before.size && before.data[before.size - 1] == ')') ||
            (counts_bits && tl_type_is_integer(column->field.type)))
            tl_buffer_printf(text, "(%s)", column->type);
        tl_dtsx_add_bracketed(text, column->field.name);
        at += strlen("#{}") + strlen(column->lineage);
    }
    return tl_dtsx_expression(self->dtsx, owner, tl_dtsx_end_text(self->dtsx));
}

tl_node *tl_stage_disposition(tl_dtsx_stage *self, const tl_xml *owner, const char *attribute)
{
    const char *theirs = tl_xml_get(owner, attribute);
    return tl_dtsx_text(self->dtsx, owner,
                        strcmp(theirs, "RedirectRow") == 0     ? "redirect"
                        : strcmp(theirs, "IgnoreFailure") == 0 ? "ignore"
                                                               : "fail");
}

tl_node *tl_stage_entry(tl_dtsx_stage *self, const tl_xml *owner, const char *key,
                        const tl_node *value)
{
    tl_node *entry = tl_dtsx_map(self->dtsx, owner);
    tl_dtsx_add(self->dtsx, entry, key, value);
    tl_dtsx_add(self->dtsx, entry, "on_error", tl_stage_disposition(self, owner, TL_ON_ROW_ERROR));
    tl_dtsx_add(self->dtsx, entry, "on_truncation",
                tl_stage_disposition(self, owner, TL_ON_ROW_TRUNCATION));
    return entry;
}

tl_node *tl_stage_locale(tl_dtsx_stage *self)
{
    const tl_xml *locale = tl_xml_attribute(self->xml, "localeId");
    for (const tl_xml *owner = self->task; owner && tl_xml_number(locale) <= 0;
         owner = owner->parent)
        locale = tl_xml_attribute(owner, "LocaleID");
    return tl_xml_number(locale) > 0 ? tl_dtsx_stored(self->dtsx, locale) : NULL;
}
