#include <ctype.h>
#include <stdlib.h>

#include "agent/runtime/database/sql_text.h"
#include "agent/runtime/engine/task.h"
#include "agent/runtime/load/dtsx/connections.h"
#include "agent/runtime/load/dtsx/tasks.h"
#include "proto/base/names.h"

/* An input is an expression. An output, or a return value, is the name of its variable. */
static tl_node *read_bindings(tl_dtsx *self, const tl_xml *data)
{
    tl_node *bindings = tl_dtsx_list(self, data);
    TL_XML_NAMED (item, data, "ParameterBinding") {
        const tl_xml *direction = tl_xml_attribute(item, "ParameterDirection");
        const tl_xml *variable = tl_xml_attribute(item, "DtsVariableName");
        bool input = !direction || strcmp(direction->text, "Input") == 0;
        tl_dtsx_add(self, bindings, tl_xml_get(item, "ParameterName"),
                    input ? tl_dtsx_variable(self, variable) : tl_dtsx_stored(self, variable));
    }
    return bindings;
}

static int by_position(const void *left, const void *right)
{
    return strverscmp(((const tl_node *)left)->name, ((const tl_node *)right)->name);
}

/* Markers are numbered from 0 for OLE DB and from 1 for ODBC. Other names are taken as listed. */
static tl_node *order_bindings(tl_node *bindings)
{
    bool numbered = bindings->count > 0;
    for (size_t i = 0; i < bindings->count; i++)
        numbered &= isdigit((unsigned char)*bindings->items[i].name) != 0;
    if (numbered)
        qsort(bindings->items, bindings->count, sizeof(tl_node), by_position);
    return bindings;
}

static const tl_node *find_binding(const tl_node *bindings, const char *marker, size_t size)
{
    for (size_t i = 0; *marker == '@' && i < bindings->count; i++) {
        const char *name = bindings->items[i].name;
        name += *name == '@';
        if (strlen(name) == size - 1 && strncasecmp(name, marker + 1, size - 1) == 0)
            return &bindings->items[i];
    }
    return NULL;
}

/* SqlClient's markers have names, and ODBC has only `?`. Returns a value for each. */
static tl_node *replace_named_markers(tl_dtsx *self, const tl_xml *xml, tl_node *sql,
                                      const tl_node *bindings)
{
    if (!sql || sql->computed) {
        tl_dtsx_reject(self, xml,
                       "named parameters are supported only in SQL that is written in the task");
        return NULL;
    }
    tl_node *values = tl_dtsx_list(self, xml);
    tl_buffer *text = tl_dtsx_begin_text(self);
    TL_DB_EACH_TOKEN (token, sql->text) {
        const tl_node *binding = find_binding(bindings, token.text.data, token.text.size);
        tl_buffer_add(text, token.gap.data, token.gap.size);
        tl_buffer_add(text, binding ? "?" : token.text.data, binding ? 1 : token.text.size);
        tl_dtsx_add(self, values, NULL, binding);
    }
    sql->text = tl_dtsx_end_text(self);
    return values;
}

static tl_node *take_outputs(tl_dtsx *self, const tl_xml *data, tl_node *values)
{
    tl_node *outputs = tl_dtsx_map(self, data);
    for (size_t i = 0; values && i < values->count; i++) {
        if (values->items[i].computed)
            continue;
        tl_dtsx_add(self, outputs, values->items[i].text,
                    tl_dtsx_text(self, data, tl_dtsx_printf(self, "%zu", i)));
        values->items[i].text = NULL;
    }
    return outputs;
}

static void set_results(tl_dtsx *self, const tl_xml *data, tl_task *task)
{
    const tl_xml *type = tl_xml_attribute(data, "ResultType");
    if (!type || strcmp(type->text, "ResultSetType_None") == 0)
        return;
    if (strcmp(type->text, "ResultSetType_Rowset") == 0) {
        const tl_xml *binding = tl_xml_child(data, "ResultBinding");
        tl_task_set(task, "rows", tl_dtsx_attribute(self, binding, "DtsVariableName"));
        return;
    }
    if (strcmp(type->text, "ResultSetType_SingleRow") != 0)
        tl_dtsx_reject_value(self, type);
    tl_node *results = tl_dtsx_map(self, data);
    TL_XML_NAMED (item, data, "ResultBinding")
        tl_dtsx_add(self, results, tl_xml_get(item, "DtsVariableName"),
                    tl_dtsx_text(self, item, tl_xml_get(item, "ResultName")));
    tl_task_set(task, "results", results);
}

void tl_dtsx_execute_sql(tl_dtsx *self, const tl_xml *xml, tl_task *task)
{
    const tl_xml *data = tl_xml_first(xml, "ObjectData") ?: xml;
    const tl_xml *connection = tl_xml_attribute(data, "Connection");
    const tl_xml *manager = tl_dtsx_find_manager(self, connection);
    tl_task_set(task, "connection", tl_dtsx_database(self, xml, connection));

    const tl_xml *source = tl_xml_attribute(data, "SqlStatementSource");
    const char *origin = tl_xml_get(data, "SqlStmtSourceType");
    tl_node *sql = NULL;
    if (strcmp(origin, "FileConnection") == 0)
        tl_task_set(task, "file", tl_dtsx_file(self, xml, tl_dtsx_manager(self, xml, source)));
    else if (strcmp(origin, "Variable") == 0)
        sql = tl_dtsx_variable(self, source);
    else if (!(sql =
                   tl_dtsx_override(self, xml, "SqlStatementSource", tl_dtsx_stored(self, source))))
        tl_dtsx_reject(self, xml, "it has no SQL");
    tl_task_set(task, "sql", sql);
    if (sql && tl_dtsx_is_retained(manager) && strcasestr(sql->text, "BEGIN TRAN") &&
        !strcasestr(sql->text, "COMMIT"))
        tl_dtsx_reject(self, xml, "a transaction that outlasts its task is not supported");

    tl_node *bindings = read_bindings(self, data);
    bool named = bindings->count &&
                 (manager ? strstr(tl_xml_get(manager, "CreationName"), "SqlClient") != NULL
                          : sql && !sql->computed && !tl_db_count_markers(sql->text));
    tl_node *values =
        named ? replace_named_markers(self, xml, sql, bindings) : order_bindings(bindings);
    tl_task_set(task, "outputs", take_outputs(self, data, values));
    tl_task_set(task, "parameters", values);
    set_results(self, data, task);
    tl_task_set(task, "timeout",
                tl_dtsx_override(self, xml, "TimeOut", tl_dtsx_attribute(self, data, "TimeOut")));
    if (data != xml)
        tl_dtsx_reject_unread(self, data->attributes, "BypassPrepare CodePage TypeConversionMode");
}
