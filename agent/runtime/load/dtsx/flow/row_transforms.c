/* The components that deal with each row by itself. */
#include <stdlib.h>

#include "agent/runtime/load/dtsx/flow/stage.h"

static void derive(tl_dtsx_stage *self, tl_node *columns, const tl_xml *xml,
                   const tl_dtsx_column *column)
{
    tl_node *entry = tl_stage_entry(self, xml, "value", tl_stage_expression(self, xml));
    tl_dtsx_add(self->dtsx, entry, "type", tl_dtsx_text(self->dtsx, xml, column->type));
    tl_dtsx_add(self->dtsx, columns, column->field.name, entry);
}

void tl_dtsx_derived_column(tl_dtsx_stage *self)
{
    tl_node *columns = tl_dtsx_map(self->dtsx, self->xml);
    TL_XML_EACH (xml, self->inputs[0].xml, "inputColumns")
        if (*tl_xml_text(tl_dtsx_property(xml, "Expression")))
            derive(self, columns, xml,
                   tl_stage_column(self, &self->inputs[0], tl_xml_get(xml, "lineageId")));
    TL_EACH_ADDED (each, self)
        derive(self, columns, each->xml, each);
    tl_stage_set(self, "columns", columns);
    tl_stage_set(self, "locale", tl_stage_locale(self));
}

void tl_dtsx_data_conversion(tl_dtsx_stage *self)
{
    tl_dtsx *dtsx = self->dtsx;
    tl_node *columns = tl_dtsx_map(dtsx, self->xml);
    TL_EACH_ADDED (column, self) {
        const tl_xml *xml = column->xml;
        const char *source = tl_xml_text(tl_dtsx_property(xml, "SourceInputColumnLineageID"));
        tl_node *entry = tl_stage_entry(self, xml, "type", tl_dtsx_text(dtsx, xml, column->type));
        const tl_dtsx_column *from = tl_stage_column(self, &self->inputs[0], source);
        tl_dtsx_add(dtsx, entry, "from", tl_dtsx_text(dtsx, xml, from->field.name));
        if (column->field.type == TL_TEXT && tl_dtsx_drops_zeros(from))
            tl_dtsx_add(dtsx, entry, "drop_zeros", tl_dtsx_flag(dtsx, xml, true));
        tl_dtsx_add(dtsx, columns, column->field.name, entry);
    }
    tl_stage_set(self, "columns", columns);
    tl_stage_set(self, "locale", tl_stage_locale(self));
}

static int by_evaluation_order(const void *left, const void *right)
{
    long first = tl_xml_number(tl_dtsx_property(*(const tl_xml *const *)left, "EvaluationOrder"));
    long second = tl_xml_number(tl_dtsx_property(*(const tl_xml *const *)right, "EvaluationOrder"));
    return (first > second) - (first < second);
}

void tl_dtsx_conditional_split(tl_dtsx_stage *self)
{
    const tl_xml **outputs = tl_dtsx_array(self->dtsx, self->output_count, sizeof *outputs);
    size_t count = 0;
    for (const tl_dtsx_port *port = self->outputs; port < self->outputs + self->output_count;
         port++) {
        if (tl_xml_is_true(tl_dtsx_property(port->xml, "IsDefaultOut")))
            tl_stage_set(self, "default", tl_dtsx_attribute(self->dtsx, port->xml, "name"));
        else if (!tl_port_is_for_errors(port))
            outputs[count++] = port->xml;
    }
    qsort((void *)outputs, count, sizeof *outputs, by_evaluation_order);
    tl_node *cases = tl_dtsx_map(self->dtsx, self->xml);
    for (size_t i = 0; i < count; i++)
        tl_dtsx_add(
            self->dtsx, cases, tl_xml_get(outputs[i], "name"),
            tl_stage_entry(self, outputs[i], "when", tl_stage_expression(self, outputs[i])));
    tl_stage_set(self, "cases", cases);
    tl_stage_set(self, "locale", tl_stage_locale(self));
}

void tl_dtsx_row_count(tl_dtsx_stage *self)
{
    tl_stage_set(self, "variable", tl_stage_setting(self, "VariableName"));
}

void tl_dtsx_data_reader_destination(tl_dtsx_stage *self)
{
    tl_node *columns = tl_dtsx_map(self->dtsx, self->xml);
    TL_XML_EACH (xml, self->inputs[0].xml, "inputColumns") {
        const tl_node *name = tl_stage_input_name(self, &self->inputs[0], xml);
        tl_dtsx_add(self->dtsx, columns,
                    *tl_xml_get(xml, "name") ? tl_xml_get(xml, "name") : name->text, name);
    }
    tl_stage_set(self, "columns", columns->count ? columns : NULL);
}

void tl_dtsx_recordset_destination(tl_dtsx_stage *self)
{
    tl_dtsx_data_reader_destination(self);
    tl_stage_set(self, "variable", tl_stage_setting(self, "VariableName"));
}

/* ---- Derived columns whose expressions SSIS writes itself ---- */

static tl_node *call_on(tl_dtsx_stage *self, const tl_xml *at, const char *function,
                        const tl_dtsx_column *column)
{
    tl_buffer *text = tl_dtsx_begin_text(self->dtsx);
    tl_buffer_printf(text, "%s(", function);
    tl_dtsx_add_bracketed(text, column->field.name);
    tl_buffer_add_byte(text, ')');
    return tl_dtsx_text(self->dtsx, at, tl_dtsx_end_text(self->dtsx));
}

static const tl_dtsx_column *source_of(tl_dtsx_stage *self, const tl_xml *property)
{
    return tl_stage_column(self, &self->inputs[0], tl_xml_text(property));
}

void tl_dtsx_copy_column(tl_dtsx_stage *self)
{
    tl_node *columns = tl_dtsx_map(self->dtsx, self->xml);
    TL_EACH_ADDED (each, self)
        tl_dtsx_add(self->dtsx, columns, each->field.name,
                    call_on(self, each->xml, "",
                            source_of(self, tl_dtsx_property(each->xml, "copyColumnId"))));
    tl_stage_set(self, "columns", columns);
}

static void map_case(tl_dtsx_stage *self, tl_node *columns, const tl_xml *xml,
                     const tl_dtsx_column *from, const tl_dtsx_column *to)
{
    enum { LOWER = 256, UPPER = 512 };
    const tl_xml *flags = tl_dtsx_property(xml, "MapFlags");
    long map = tl_xml_number(flags);
    if (map && map != LOWER && map != UPPER)
        tl_dtsx_reject_value(self->dtsx, flags);
    const char *function = map == LOWER ? "LOWER" : map == UPPER ? "UPPER" : "";
    tl_node *entry = tl_stage_entry(self, xml, "value", call_on(self, xml, function, from));
    tl_dtsx_add(self->dtsx, entry, "type", tl_dtsx_text(self->dtsx, xml, to->type));
    tl_dtsx_add(self->dtsx, columns, to->field.name, entry);
}

void tl_dtsx_character_map(tl_dtsx_stage *self)
{
    tl_node *columns = tl_dtsx_map(self->dtsx, self->xml);
    TL_XML_EACH (xml, self->inputs[0].xml, "inputColumns") {
        const tl_dtsx_column *column = source_of(self, tl_xml_attribute(xml, "lineageId"));
        if (tl_xml_number(tl_dtsx_property(xml, "MapFlags")))
            map_case(self, columns, xml, column, column);
    }
    TL_EACH_ADDED (each, self) {
        const tl_xml *source = tl_dtsx_property(each->xml, "InputColumnLineageID")
                                   ?: tl_dtsx_property(each->xml, "InputColumnLineageId");
        map_case(self, columns, each->xml, source_of(self, source), each);
    }
    tl_stage_set(self, "columns", columns);
}

/* A name is not cut to the length that Windows allows it. */
void tl_dtsx_audit(tl_dtsx_stage *self)
{
    tl_dtsx *dtsx = self->dtsx;
    const char *const items[] = {
        "(DT_GUID)@[System::ExecutionInstanceGUID]",
        tl_dtsx_printf(dtsx, "(DT_GUID)\"%s\"", tl_xml_get(dtsx->root, "DTSID")),
        "@[System::PackageName]",
        tl_dtsx_printf(dtsx, "(DT_GUID)\"%s\"", tl_xml_get(dtsx->root, "VersionGUID")),
        "@[System::StartTime]",
        "@[System::MachineName]",
        "@[System::UserName]",
        "@[System::TaskName]",
        "(DT_GUID)@[System::TaskID]",
    };
    tl_node *columns = tl_dtsx_map(dtsx, self->xml);
    TL_EACH_ADDED (each, self) {
        const tl_xml *item = tl_dtsx_property(each->xml, "LineageItemSelected");
        if ((size_t)tl_xml_number(item) < TL_COUNT(items))
            tl_dtsx_add(dtsx, columns, each->field.name,
                        tl_dtsx_text(dtsx, each->xml, items[tl_xml_number(item)]));
        else
            tl_dtsx_reject_value(dtsx, item);
    }
    tl_stage_set(self, "columns", columns);
}
