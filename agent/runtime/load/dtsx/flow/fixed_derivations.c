/* The components that are a derived column whose expressions SSIS writes itself. */
#include "agent/runtime/load/dtsx/flow/stage.h"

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
    tl_dtsx_columns added = self->outputs[0].own;
    for (const tl_dtsx_column *each = added.items; each < added.items + added.count; each++)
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
        tl_dtsx_object_to(self->dtsx, flags);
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
    tl_dtsx_columns added = self->outputs[0].own;
    for (const tl_dtsx_column *each = added.items; each < added.items + added.count; each++) {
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
    tl_dtsx_columns added = self->outputs[0].own;
    for (const tl_dtsx_column *each = added.items; each < added.items + added.count; each++) {
        const tl_xml *item = tl_dtsx_property(each->xml, "LineageItemSelected");
        if ((size_t)tl_xml_number(item) < TL_COUNT(items))
            tl_dtsx_add(dtsx, columns, each->field.name,
                        tl_dtsx_text(dtsx, each->xml, items[tl_xml_number(item)]));
        else
            tl_dtsx_object_to(dtsx, item);
    }
    tl_stage_set(self, "columns", columns);
}
