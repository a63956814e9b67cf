/* The components that use a database. OLE DB, ADO.NET and ODBC differ only in their properties. */
#include "agent/runtime/database/sql_text.h"
#include "agent/runtime/load/dtsx/connections.h"
#include "agent/runtime/load/dtsx/flow/stage.h"
#include "agent/runtime/load/dtsx/tasks.h"
#include "proto/expr/conversion.h"

/* What an AccessMode means: the key to set, and the property that has its value. */
typedef struct {
    const char *key, *property;
    bool by_variable; /* the property names a variable */
} access_mode;

enum { MODES_MAX = 5 };

static void set_connection(tl_dtsx_stage *self)
{
    const tl_xml *link = tl_xml_first(self->xml, "connections");
    const tl_xml *manager = tl_xml_attribute(link, "connectionManagerRefId")
                                ?: tl_xml_attribute(link, "connectionManagerID");
    tl_stage_set(self, "connection", tl_dtsx_database(self->dtsx, self->xml, manager));
}

/* The properties of the other modes may hold leftovers. Returns the AccessMode. */
static long set_access(tl_dtsx_stage *self, const access_mode modes[MODES_MAX])
{
    set_connection(self);
    const tl_xml *chosen = tl_dtsx_property(self->xml, "AccessMode");
    size_t mode = (size_t)tl_xml_number(chosen);
    for (size_t i = 0; i < MODES_MAX; i++)
        if (modes[i].property && i != mode)
            tl_stage_disregard(self, modes[i].property);
    if (mode >= MODES_MAX || !modes[mode].key) {
        tl_dtsx_reject_value(self->dtsx, chosen);
        return (long)mode;
    }
    tl_node *value =
        modes[mode].by_variable
            ? tl_dtsx_variable(self->dtsx, tl_dtsx_property(self->xml, modes[mode].property))
            : tl_stage_setting(self, modes[mode].property);
    if (!value)
        tl_dtsx_reject(self->dtsx, self->xml, "it is unfinished: its %s is empty",
                       modes[mode].property);
    tl_stage_set(self, modes[mode].key, value);
    return (long)mode;
}

/* ---- Sources ---- */

static void set_source_columns(tl_dtsx_stage *self)
{
    tl_dtsx *dtsx = self->dtsx;
    const tl_dtsx_port *output = &self->outputs[0];
    tl_node *columns = tl_dtsx_map(dtsx, self->xml);
    TL_EACH_ADDED (column, self) {
        const char *external = tl_port_external_name(output, column->xml);
        tl_node *entry = tl_stage_entry(self, column->xml, "type",
                                        tl_dtsx_text(dtsx, column->xml, column->type));
        tl_dtsx_add(dtsx, entry, "from",
                    *external ? tl_dtsx_text(dtsx, column->xml, external) : NULL);
        tl_dtsx_add(dtsx, columns, column->field.name, entry);
    }
    tl_stage_set(self, "columns", columns);
}

/* A mapping is `"Parameter0:Input",{GUID};` for each marker, in order. The designer keeps
 * the entries of markers that have since been deleted. */
static tl_node *mapped_parameters(tl_dtsx_stage *self, const tl_xml *mapping)
{
    tl_dtsx *dtsx = self->dtsx;
    tl_node *values = tl_dtsx_list(dtsx, self->xml);
    char *rest = tl_dtsx_printf(dtsx, "%s", tl_xml_text(mapping));
    const tl_node *sql = tl_stage_setting(self, "SqlCommand");
    size_t markers = sql && !sql->computed ? tl_db_count_markers(sql->text) : SIZE_MAX;
    for (const char *entry; markers-- && (entry = strsep(&rest, ";"));) {
        const char *id = strrchr(entry, '{');
        const tl_node *value = id ? tl_dtsx_value_by_id(dtsx, self->xml, id) : NULL;
        if (id && !value)
            tl_dtsx_reject(dtsx, mapping, "no variable or parameter has the id in %s", entry);
        if (strstr(entry, "Output\""))
            tl_dtsx_reject(dtsx, mapping, "the output parameter %s is not supported", entry);
        tl_dtsx_add(dtsx, values, NULL, value);
    }
    return values;
}

void tl_dtsx_database_source(tl_dtsx_stage *self)
{
    enum { SQL_COMMAND = 2 };
    static const access_mode modes[][MODES_MAX] = {
        [TL_OLE_DB] = {{"table", "OpenRowset"},
                       {"table", "OpenRowsetVariable", true},
                       {"query", "SqlCommand"},
                       {"query", "SqlCommandVariable", true}},
        [TL_ADO_NET] = {{"table", "TableOrViewName"}, [SQL_COMMAND] = {"query", "SqlCommand"}},
        [TL_ODBC] = {{"table", "TableName"}, {"query", "SqlCommand"}},
    };
    bool ole_db = self->provider == TL_OLE_DB;
    const tl_xml *mapping = ole_db ? tl_dtsx_property(self->xml, "ParameterMapping") : NULL;
    if (set_access(self, modes[self->provider]) == SQL_COMMAND && ole_db)
        tl_stage_set(self, "parameters", mapped_parameters(self, mapping));
    set_source_columns(self);
}

/* ---- Destinations and commands ---- */

/* The names outside, each with the input's column that is mapped to it. */
static tl_node *mapped_columns(tl_dtsx_stage *self)
{
    const tl_dtsx_port *input = &self->inputs[0];
    tl_node *columns = tl_dtsx_map(self->dtsx, self->xml);
    TL_XML_EACH (xml, input->xml, "inputColumns")
        if (*tl_port_external_name(input, xml))
            tl_dtsx_add(self->dtsx, columns, tl_port_external_name(input, xml),
                        tl_stage_input_name(self, input, xml));
    return columns;
}

/* Each of the input's columns is converted to the type of the column or marker that it fills. */
static void set_sent_types(tl_dtsx_stage *self)
{
    tl_dtsx *dtsx = self->dtsx;
    const tl_dtsx_port *input = &self->inputs[0];
    tl_node *types = tl_dtsx_map(dtsx, self->xml);
    TL_XML_EACH (xml, input->xml, "inputColumns") {
        const tl_xml *external =
            tl_dtsx_index_find(input->externals, tl_xml_get(xml, "externalMetadataColumnId"));
        const char *text = tl_dtsx_column_type(dtsx, external);
        tl_column_type type;
        if (tl_column_type_parse(text, &type, NULL) == 0 &&
            (!type.length || tl_xml_get_number(external, "length") > 0))
            tl_dtsx_add(dtsx, types, tl_stage_input_name(self, input, xml)->text,
                        tl_dtsx_text(dtsx, xml, text));
    }
    tl_stage_set(self, "types", types);
    tl_stage_set(self, "locale", tl_stage_locale(self));
}

void tl_dtsx_database_destination(tl_dtsx_stage *self)
{
    enum { FAST_LOAD = 3 };
    static const access_mode modes[][MODES_MAX] = {
        [TL_OLE_DB] = {{"table", "OpenRowset"},
                       {"table", "OpenRowsetVariable", true},
                       {NULL, "SqlCommand"},
                       {"table", "OpenRowset"},
                       {"table", "OpenRowsetVariable", true}},
        [TL_ADO_NET] = {{"table", "TableOrViewName"}},
        [TL_ODBC] = {{"table", "TableName"}},
    };
    if (set_access(self, modes[self->provider]) >= FAST_LOAD && self->provider == TL_OLE_DB)
        tl_stage_set(self, "keep_nulls", tl_stage_setting(self, "FastLoadKeepNulls"));
    tl_node *columns = mapped_columns(self);
    if (columns->count == 0)
        tl_dtsx_reject(self->dtsx, self->xml, "it is unfinished: no column is mapped");
    set_sent_types(self);
    tl_stage_set(self, "columns", columns);
    tl_stage_set(self, "on_error",
                 tl_stage_disposition(self, self->inputs[0].xml, TL_ON_ROW_ERROR));
}

/* The external columns are the statement's markers, in order. */
void tl_dtsx_ole_db_command(tl_dtsx_stage *self)
{
    const tl_dtsx_port *input = &self->inputs[0];
    tl_node *values = tl_dtsx_list(self->dtsx, self->xml);
    const tl_hash_table *mapped =
        tl_dtsx_index_by(self->dtsx, input->xml, "inputColumns", "externalMetadataColumnId");
    TL_XML_EACH (marker, input->xml, "externalMetadataColumns") {
        enum { OUTPUT = 2 };
        const char *name = tl_xml_get(marker, "name");
        const tl_xml *xml = tl_dtsx_index_find(mapped, tl_xml_get(marker, "refId"));
        if (xml && tl_xml_number(tl_dtsx_property(marker, "DBParamInfoFlags")) & OUTPUT)
            tl_dtsx_reject(self->dtsx, marker, "the output parameter %s is not supported", name);
        else if (xml)
            tl_dtsx_add(self->dtsx, values, NULL, tl_stage_input_name(self, input, xml));
        else if (strcmp(name, "@RETURN_VALUE") != 0)
            tl_dtsx_reject(self->dtsx, marker, "no column is mapped to the parameter %s", name);
    }
    set_connection(self);
    tl_stage_set(self, "sql", tl_stage_setting(self, "SqlCommand"));
    tl_stage_set(self, "parameters", values);
    set_sent_types(self);
    tl_stage_set(self, "on_error", tl_stage_disposition(self, input->xml, TL_ON_ROW_ERROR));
}

/* ---- Lookups ---- */

static void copy_from_reference(tl_dtsx *self, tl_node *columns, tl_node *types, const tl_xml *xml,
                                const tl_dtsx_column *column)
{
    const char *theirs = tl_xml_text(tl_dtsx_property(xml, "CopyFromReferenceColumn"));
    tl_dtsx_add(self, columns, column->field.name, tl_dtsx_text(self, xml, theirs));
    tl_dtsx_add(self, types, theirs, tl_dtsx_text(self, xml, column->type));
}

/* Without a full cache, SSIS runs a second query, and maps `#{lineage id};` to each of its markers.
 */
static void set_keyed_query(tl_dtsx_stage *self, const tl_xml *cache)
{
    enum { PARTIAL = 1 };
    tl_dtsx *dtsx = self->dtsx;
    tl_node *query = tl_stage_setting(self, "SqlCommandParam"), *keys = tl_dtsx_list(dtsx, cache);
    const char *map = tl_xml_text(tl_dtsx_property(self->xml, "ParameterMap"));
    for (; (map = strstr(map, "#{")); map++)
        tl_dtsx_add(
            dtsx, keys, NULL,
            tl_dtsx_text(dtsx, cache, tl_stage_column(self, &self->inputs[0], map)->field.name));
    if (!query || keys->count == 0)
        tl_dtsx_reject(dtsx, self->xml,
                       "it is unfinished: its SqlCommandParam or ParameterMap is empty");
    tl_stage_set(self, "query", query);
    tl_stage_set(self, "on", keys);
    tl_stage_set(self, "cache",
                 tl_dtsx_text(dtsx, cache, tl_xml_number(cache) == PARTIAL ? "partial" : "none"));
}

void tl_dtsx_lookup(tl_dtsx_stage *self)
{
    tl_dtsx *dtsx = self->dtsx;
    const tl_dtsx_port *input = &self->inputs[0], *match = &self->outputs[0];
    bool cached = tl_xml_is_true(tl_dtsx_property(self->xml, "ConnectionType"));
    if (cached) {
        tl_dtsx_cached_reference(self);
    } else {
        set_connection(self);
        tl_stage_set(self, "query", tl_stage_setting(self, "SqlCommand"));
    }

    tl_node *keys = tl_dtsx_list(dtsx, self->xml), *their_keys = tl_dtsx_list(dtsx, self->xml);
    tl_node *columns = tl_dtsx_map(dtsx, self->xml), *types = tl_dtsx_map(dtsx, self->xml);
    TL_XML_EACH (xml, input->xml, "inputColumns") {
        const tl_dtsx_column *column = tl_stage_column(self, input, tl_xml_get(xml, "lineageId"));
        const tl_node *theirs =
            tl_dtsx_stored(dtsx, tl_dtsx_property(xml, "JoinToReferenceColumn"));
        tl_dtsx_add(dtsx, keys, NULL, theirs ? tl_dtsx_text(dtsx, xml, column->field.name) : NULL);
        tl_dtsx_add(dtsx, their_keys, NULL, theirs);
        if (*tl_xml_text(tl_dtsx_property(xml, "CopyFromReferenceColumn")))
            copy_from_reference(dtsx, columns, types, xml, column);
    }
    TL_EACH_ADDED (column, self)
        copy_from_reference(dtsx, columns, types, column->xml, column);
    tl_stage_set(self, "on", keys->count ? keys : NULL);
    const tl_xml *cache = tl_dtsx_property(self->xml, "CacheType");
    if (tl_xml_number(cache) && !cached)
        set_keyed_query(self, cache);
    else
        tl_stage_set(self, "reference_on", their_keys);
    tl_stage_set(self, "types", cached ? NULL : types);
    tl_stage_set(self, "columns", columns);
    bool diverts = tl_xml_is_true(tl_dtsx_property(self->xml, "NoMatchBehavior"));
    tl_stage_set(self, "no_match", tl_dtsx_text(dtsx, self->xml, diverts ? "output" : "error"));
    tl_stage_set(self, "on_error", tl_stage_disposition(self, match->xml, TL_ON_ROW_ERROR));
}

void tl_dtsx_changing_dimension(tl_dtsx_stage *self)
{
    static const char *const roles[] = {NULL, "keys", "changing", "historical", "fixed"};
    tl_dtsx *dtsx = self->dtsx;
    const tl_dtsx_port *input = &self->inputs[0];
    for (size_t role = 1; role < TL_COUNT(roles); role++) {
        tl_node *columns = tl_dtsx_map(dtsx, self->xml);
        TL_XML_EACH (xml, input->xml, "inputColumns")
            if ((size_t)tl_xml_number(tl_dtsx_property(xml, "ColumnType")) == role)
                tl_dtsx_add(dtsx, columns, tl_port_external_name(input, xml),
                            tl_stage_input_name(self, input, xml));
        tl_stage_set(self, roles[role], columns->count ? columns : NULL);
    }
    set_connection(self);
    tl_stage_set(self, "query", tl_stage_setting(self, "SqlCommand"));
    tl_stage_set(self, "current", tl_stage_setting(self, "CurrentRowWhere"));
    tl_stage_set(self, "fail_on_fixed", tl_stage_setting(self, "FailOnFixedAttributeChange"));

    enum { DETECT_CHANGES = 1 };
    const tl_xml *mode = tl_dtsx_property(self->xml, "IncomingRowChangeType");
    if (mode && tl_xml_number(mode) != DETECT_CHANGES)
        tl_dtsx_reject_value(dtsx, mode);
    tl_stage_disregard(self, "InferredMemberIndicator"); /* EnableInferredMember is rejected */
    tl_stage_set(self, "update_history", tl_stage_setting(self, "UpdateChangingAttributeHistory"));
}
