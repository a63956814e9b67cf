/* The shape of an SSIS data flow: which kind each component is, and what its paths join. */
#include "agent/runtime/components/joins/cache.h"
#include "agent/runtime/load/dtsx/flow/stage.h"
#include "agent/runtime/load/dtsx/tasks.h"
#include "proto/base/names.h"

enum { COMPONENTS_MAX = 1000, PATHS_MAX = 4000 };

typedef struct {
    const char *word;  /* of its class */
    const char *title; /* that its contactInfo begins with, for a class that is a GUID */
    const tl_component_kind *kind;
    void (*translate)(tl_dtsx_stage *self);
    tl_dtsx_provider provider;
} component_class;

static const component_class classes[] = {
    {"FlatFileSource", "Flat File Source", &tl_flat_file_source, tl_dtsx_flat_file_source},
    {"FlatFileDestination", "Flat File Destination", &tl_flat_file_destination,
     tl_dtsx_flat_file_destination},
    {"OLEDBSource", "OLE DB Source", &tl_database_source, tl_dtsx_database_source, TL_OLE_DB},
    {"DataReaderSourceAdapter", "ADO NET Source", &tl_database_source, tl_dtsx_database_source,
     TL_ADO_NET},
    {"SSISODBCSrc", "ODBC Source", &tl_database_source, tl_dtsx_database_source, TL_ODBC},
    {"OLEDBDestination", "OLE DB Destination", &tl_database_destination,
     tl_dtsx_database_destination, TL_OLE_DB},
    {"ADONETDestination", "ADO NET Destination", &tl_database_destination,
     tl_dtsx_database_destination, TL_ADO_NET},
    {"SSISODBCDst", "ODBC Destination", &tl_database_destination, tl_dtsx_database_destination,
     TL_ODBC},
    {"OLEDBCommand", "OLE DB Command", &tl_database_command, tl_dtsx_ole_db_command},
    {"Lookup", "Lookup", &tl_lookup, tl_dtsx_lookup},
    {"Cache", "Cache Transform", &tl_cache_transform, tl_dtsx_cache_transform},
    {"SCD", "Slowly Changing Dimension", &tl_changing_dimension, tl_dtsx_changing_dimension},
    {"DerivedColumn", "Derived Column", &tl_derived_column, tl_dtsx_derived_column},
    {"CopyMap", "Copy Column", &tl_derived_column, tl_dtsx_copy_column},
    {"CharacterMap", "Character Map", &tl_derived_column, tl_dtsx_character_map},
    {"Lineage", "Audit", &tl_derived_column, tl_dtsx_audit},
    {"DataConvert", "Data Conversion", &tl_data_conversion, tl_dtsx_data_conversion},
    {"ConditionalSplit", "Conditional Split", &tl_conditional_split, tl_dtsx_conditional_split},
    {"RowCount", "Row Count", &tl_row_count, tl_dtsx_row_count},
    {"DataReaderDestinationAdapter", "DataReader Destination", &tl_data_reader_destination,
     tl_dtsx_data_reader_destination},
    {"RecordsetDestination", "Recordset Destination", &tl_recordset_destination,
     tl_dtsx_recordset_destination},
    {"Multicast", "Multicast", &tl_multicast},
    {"Sort", "Sort", &tl_sort, tl_dtsx_sort},
    {"Aggregate", "Aggregate", &tl_aggregate, tl_dtsx_aggregate},
    {"UnionAll", "Union All", &tl_union_all, tl_dtsx_union_all},
    {"Merge", "Merge", &tl_merge, tl_dtsx_merge},
    {"UnPivot", "Unpivot", &tl_unpivot, tl_dtsx_unpivot},
    {"MergeJoin", "Merge Join", &tl_merge_join, tl_dtsx_merge_join},
};

/* Properties that tune SSIS's own engine, or repeat what another says. */
static const char harmless[] =
    "UserComponentTypeName FriendlyExpression DefaultCodePage AlwaysUseDefaultCodePage "
    "CommandTimeout StatementTimeout BatchSize LobChunkSize FetchMethod InsertMethod "
    "TransactionSize BindNumericAs BindCharColumnAs BindCharColumnsAs ExposeCharColumnsAsUnicode "
    "AllowImplicitStringConversion UseBulkInsertWhenPossible FastLoadOptions FastLoadKeepNulls "
    "FastLoadKeepIdentity FastLoadMaxInsertCommitSize DBParamInfoFlags ReadTimeout FailOnTimeout "
    "SqlCommandParam ParameterMap ReferenceMetadataXml NoMatchCachePercentage MaxMemoryUsage "
    "MaxMemoryUsage64 MaximumThreads MaxBuffersPerInput Keys KeyScale CountDistinctKeys "
    "CountDistinctScale AutoExtendFactor IsBig EscapeQualifier FastParse";

/* ---- Components ---- */

static const char *class_of(const tl_dtsx_stage *stage)
{
    const char *hosted = tl_xml_text(tl_dtsx_property(stage->xml, "UserComponentTypeName"));
    const char *word = tl_dtsx_class_word(
        stage->dtsx, *hosted ? hosted : tl_xml_get(stage->xml, "componentClassID"));
    const char *contact = tl_xml_get(stage->xml, "contactInfo");
    return *word == '{' && *contact
               ? tl_dtsx_printf(stage->dtsx, "%.*s", (int)strcspn(contact, ";"), contact)
               : word;
}

static const component_class *find_class(const char *word)
{
    for (size_t i = 0; i < TL_COUNT(classes); i++)
        if (tl_name_equal(classes[i].word, word) || tl_name_equal(classes[i].title, word))
            return &classes[i];
    return NULL;
}

/* The runtime's outputs are in the file's order, but for those that settings name. */
static int place_output(const tl_dtsx_stage *stage, const tl_dtsx_port *output, tl_error *error)
{
    tl_component *component = stage->component;
    const tl_component_kind *kind = component->kind;
    const char *name = tl_xml_get(output->xml, "name");
    if (kind->copies)
        return tl_component_add_output(component, name, stage->dtsx->loading->arena, error);
    if (tl_port_is_for_errors(output))
        return kind->error_output ? (int)component->output_count - 1 : -ENOENT;
    if (kind->name_outputs)
        return tl_component_find_output(component, name, error);
    size_t index = 0;
    for (const tl_dtsx_port *earlier = stage->outputs; earlier < output; earlier++)
        index += !tl_port_is_for_errors(earlier);
    return index + !!kind->error_output < component->output_count ? (int)index : -ENOENT;
}

static void place_outputs(const tl_dtsx_stage *stage)
{
    tl_component *component = stage->component;
    tl_error error;
    if (tl_component_name_outputs(component, stage->dtsx->loading->arena, &error) < 0) {
        tl_dtsx_reject(stage->dtsx, stage->xml, "%s", error.text);
        return;
    }
    for (const tl_dtsx_port *port = stage->outputs; port < stage->outputs + stage->output_count;
         port++) {
        int index = port->path ? place_output(stage, port, &error) : 0;
        if (index < 0) {
            tl_dtsx_reject(stage->dtsx, stage->xml, "a path from its output '%s' is not supported",
                           tl_xml_get(port->xml, "name"));
        } else if (port->path) {
            port->link->output = (size_t)index;
            component->outputs[index] = tl_xml_get(port->path, "name");
        }
    }
}

static void ignore_overrides(const tl_dtsx_stage *stage, const char *names)
{
    const char *prefix = tl_dtsx_printf(stage->dtsx, "[%s].[", stage->component->element.name);
    for (tl_xml *item = stage->task->children; item; item = item->next) {
        const char *name = tl_xml_get(item, "Name");
        if (strncmp(name, prefix, strlen(prefix)) != 0)
            continue;
        name += strlen(prefix);
        item->read |=
            !names || tl_dtsx_is_listed(names, tl_dtsx_printf(stage->dtsx, "%.*s",
                                                              (int)strcspn(name, "]"), name));
    }
}

static void translate(tl_dtsx_stage *stage)
{
    tl_dtsx *self = stage->dtsx;
    tl_component *component = stage->component;
    const char *word = class_of(stage);
    const component_class *found = find_class(word);
    ignore_overrides(stage, found ? harmless : NULL);
    if (!found) {
        tl_dtsx_reject(self, stage->xml, "the component type %s is not supported", word);
        return;
    }
    component->kind = found->kind;
    stage->provider = found->provider;
    bool ends = strstr(found->kind->name, "destination") || component->kind->copies;
    if (stage->input_count < component->kind->inputs || (!ends && stage->output_count == 0)) {
        tl_dtsx_reject(self, stage->xml, "it is unfinished: it lacks a path to it, or an output");
        return;
    }
    size_t blocking = self->loading->blocking_count;
    if (found->translate)
        found->translate(stage);
    if (blocking == self->loading->blocking_count)
        tl_dtsx_require(self, stage->xml, &component->element, component->kind->keys);
    if (blocking == self->loading->blocking_count && !self->disabled)
        place_outputs(stage);
    for (const tl_xml *at = stage->xml; at; at = tl_xml_following(at, stage->xml))
        if (strcmp(at->name, "properties") == 0)
            tl_dtsx_reject_unread(self, at->children, harmless);
}

/* ---- Paths ---- */

static void add_ports(tl_dtsx_stage *stage, const tl_xml *pipeline)
{
    tl_dtsx *self = stage->dtsx;
    stage->inputs = tl_dtsx_array(self, tl_xml_count(stage->xml, "inputs"), sizeof(tl_dtsx_port));
    stage->outputs = tl_dtsx_array(self, tl_xml_count(stage->xml, "outputs"), sizeof(tl_dtsx_port));
    TL_XML_EACH (input, stage->xml, "inputs") {
        const tl_xml *path = tl_xml_member(tl_xml_child(pipeline, "paths"), "path", "endId",
                                           tl_xml_get(input, "refId"));
        if (path)
            stage->inputs[stage->input_count++] = (tl_dtsx_port){input, path};
    }
    TL_XML_EACH (output, stage->xml, "outputs")
        stage->outputs[stage->output_count++] = (tl_dtsx_port){output};
}

/* Until its kind says otherwise, an output is numbered by its place in the file. */
static bool connect(tl_dtsx_stage *stages, tl_graph *graph, size_t to, size_t index)
{
    tl_dtsx_port *input = &stages[to].inputs[index];
    const char *start = tl_xml_get(input->path, "startId");
    for (size_t from = 0; from < graph->count; from++) {
        for (size_t i = 0; i < stages[from].output_count; i++) {
            tl_dtsx_port *output = &stages[from].outputs[i];
            if (output->path || strcmp(tl_xml_get(output->xml, "refId"), start) != 0)
                continue;
            output->path = input->path;
            output->link = &graph->links[graph->link_count++];
            *output->link = (tl_edge){input->path->place, from, to, i, index};
            input->source = output;
            return true;
        }
    }
    return false;
}

static bool connect_all(tl_dtsx *self, tl_dtsx_stage *stages, tl_graph *graph,
                        const tl_xml *pipeline)
{
    size_t paths = tl_xml_count(pipeline, "paths"), inputs = 0;
    for (size_t to = 0; to < graph->count; to++)
        inputs += stages[to].input_count;
    graph->links = tl_dtsx_array(self, inputs, sizeof *graph->links);
    for (size_t to = 0; to < graph->count; to++)
        for (size_t i = 0; i < stages[to].input_count; i++)
            if (!connect(stages, graph, to, i))
                return false;
    return graph->link_count == paths;
}

static void declare_path(const tl_dtsx_stage *stage, const tl_dtsx_port *output)
{
    tl_dtsx *self = stage->dtsx;
    tl_field *fields = tl_dtsx_array(self, output->columns.count, sizeof *fields);
    for (size_t i = 0; i < output->columns.count; i++)
        fields[i] = output->columns.items[i].field;
    const char *source = stage->component->element.name;
    tl_path_name name = {
        .package_path = self->package_path,
        .task_guid = tl_xml_get(stage->task, "DTSID"),
        .id_string =
            tl_dtsx_printf(self, TL_ID_STRING_FORMAT, source, tl_xml_get(output->path, "name")),
        .source = source,
        .secondary = output->link->output > 0,
    };
    tl_dtsx_declare_path(self, name, (tl_schema){fields, output->columns.count});
}

static void translate_all(tl_dtsx_stage *stages, const tl_graph *graph)
{
    for (size_t i = 0; i < graph->count; i++) {
        tl_dtsx_stage *stage = &stages[graph->order[i]];
        tl_stage_trace_columns(stage);
        translate(stage);
        for (size_t j = 0; j < stage->output_count; j++)
            if (stage->outputs[j].path)
                declare_path(stage, &stage->outputs[j]);
    }
}

void tl_dtsx_data_flow(tl_dtsx *self, const tl_xml *xml, tl_task *task)
{
    const tl_xml *pipeline = tl_xml_first(xml, "ObjectData");
    size_t count = tl_xml_count(pipeline, "components"), blocking = self->loading->blocking_count;
    if (count > COMPONENTS_MAX || tl_xml_count(pipeline, "paths") > PATHS_MAX) {
        tl_dtsx_reject(self, xml, "a data flow has at most %d components and %d paths",
                       COMPONENTS_MAX, PATHS_MAX);
        return;
    }
    task->components = tl_dtsx_array(self, count, sizeof *task->components);
    tl_dtsx_stage *stages = tl_dtsx_array(self, count, sizeof *stages);
    const tl_element **elements = tl_dtsx_array(self, count, sizeof *elements);
    TL_XML_EACH (item, pipeline, "components") {
        size_t i = task->flow.count++;
        task->components[i].element = (tl_element){item->place, tl_xml_get(item, "name")};
        elements[i] = &task->components[i].element;
        stages[i] = (tl_dtsx_stage){self, xml, item, &task->components[i]};
        add_ports(&stages[i], pipeline);
    }
    tl_error error = {"a path does not join one output to one input"};
    bool whole = connect_all(self, stages, &task->flow, pipeline) &&
                 tl_graph_order(&task->flow, elements, self->loading->arena, &error) == 0;
    if (whole)
        translate_all(stages, &task->flow);
    if (whole && !self->disabled && blocking == self->loading->blocking_count)
        whole = tl_flow_check_paths(task, &error) == 0;
    if (!whole)
        tl_dtsx_reject(self, xml, "%s", error.text);
}
