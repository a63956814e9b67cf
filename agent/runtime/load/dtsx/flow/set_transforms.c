/* The components that make new rows of their inputs'. Their outputs have only the columns that
 * they list. */
#include <stdlib.h>

#include "agent/runtime/load/dtsx/flow/stage.h"

enum { IGNORE_CASE = 1 };

/* Of SSIS's ways to compare text, the runtime has the exact one and this. */
static bool ignores_case(tl_dtsx_stage *self, const tl_xml *flags)
{
    if (tl_xml_number(flags) & ~IGNORE_CASE)
        tl_dtsx_reject_value(self->dtsx, flags);
    return tl_xml_number(flags) & IGNORE_CASE;
}

static void set_order_of_text(tl_dtsx_stage *self)
{
    tl_stage_set(self, "locale",
                 tl_stage_locale(self) ?: tl_dtsx_text(self->dtsx, self->xml, TL_DEFAULT_LOCALE));
}

/* A key's position is from 1, and negative if it descends. */
static tl_node *sort_key(tl_dtsx_stage *self, const tl_xml *at, const char *name, long position)
{
    return tl_dtsx_text(self->dtsx, at,
                        tl_dtsx_printf(self->dtsx, "%s%s", name, position < 0 ? " desc" : ""));
}

static tl_node *source_of(tl_dtsx_stage *self, const tl_xml *column, const char *property)
{
    const char *lineage = tl_xml_text(tl_dtsx_property(column, property));
    return tl_dtsx_text(self->dtsx, column,
                        tl_stage_column(self, &self->inputs[0], lineage)->field.name);
}

void tl_dtsx_sort(tl_dtsx_stage *self)
{
    tl_dtsx *dtsx = self->dtsx;
    const tl_dtsx_port *input = &self->inputs[0];
    tl_node *keys = tl_dtsx_list(dtsx, self->xml), *folded = tl_dtsx_list(dtsx, self->xml);
    for (size_t rank = 1; keys->count + 1 >= rank; rank++) {
        TL_XML_EACH (xml, input->xml, "inputColumns") {
            long position = tl_xml_number(tl_dtsx_property(xml, "NewSortKeyPosition"));
            const tl_xml *flags = tl_dtsx_property(xml, "NewComparisonFlags");
            if (position != (long)rank && position != -(long)rank)
                continue;
            const tl_node *name = tl_stage_input_name(self, input, xml);
            tl_dtsx_add(dtsx, keys, NULL, sort_key(self, xml, name->text, position));
            tl_dtsx_add(dtsx, folded, NULL, ignores_case(self, flags) ? name : NULL);
        }
    }
    tl_node *columns = tl_dtsx_map(dtsx, self->xml);
    TL_EACH_ADDED (each, self)
        tl_dtsx_add(dtsx, columns, each->field.name, source_of(self, each->xml, "SortColumnId"));
    tl_stage_set(self, "by", keys->count ? keys : NULL);
    tl_stage_set(self, "ignore_case", folded);
    set_order_of_text(self);
    tl_stage_set(self, "unique", tl_stage_setting(self, "EliminateDuplicates"));
    tl_stage_set(self, "columns", columns);
}

void tl_dtsx_aggregate(tl_dtsx_stage *self)
{
    enum { COUNT_ALL = 2, AVERAGE = 5 };
    static const char *const functions[] = {"group", "count", "count", "count distinct",
                                            "sum",   "avg",   "min",   "max"};
    tl_dtsx *dtsx = self->dtsx;
    tl_node *columns = tl_dtsx_map(dtsx, self->xml);
    TL_EACH_ADDED (each, self) {
        const tl_xml *xml = each->xml, *type = tl_dtsx_property(xml, "AggregationType");
        size_t function = (size_t)tl_xml_number(type);
        if (function >= TL_COUNT(functions)) {
            tl_dtsx_reject_value(dtsx, type);
            continue;
        }
        tl_node *entry = tl_dtsx_map(dtsx, xml);
        tl_dtsx_add(dtsx, entry, "function", tl_dtsx_text(dtsx, xml, functions[function]));
        if (function == AVERAGE)
            tl_dtsx_add(dtsx, entry, "type", tl_dtsx_text(dtsx, xml, each->type));
        tl_dtsx_property(xml, "AggregationColumnId"); /* a count of all has one too */
        tl_dtsx_add(dtsx, entry, "from",
                    function == COUNT_ALL ? tl_dtsx_text(dtsx, xml, "*")
                                          : source_of(self, xml, "AggregationColumnId"));
        tl_dtsx_add(dtsx, columns, each->field.name, entry);
    }
    tl_stage_set(self, "columns", columns);
}

void tl_dtsx_union_all(tl_dtsx_stage *self)
{
    tl_dtsx *dtsx = self->dtsx;
    const tl_dtsx_port *output = &self->outputs[0];
    tl_node *columns = tl_dtsx_map(dtsx, self->xml);
    for (size_t i = 0; i < output->columns.count; i++) {
        tl_node *sources = tl_dtsx_list(dtsx, self->xml);
        for (size_t j = 0; j < self->input_count; j++)
            tl_dtsx_add(dtsx, sources, NULL, &(tl_node){self->xml->place, TL_NODE_NULL});
        tl_dtsx_add(dtsx, columns, output->columns.items[i].field.name, sources);
    }
    for (size_t i = 0; i < self->input_count; i++) {
        TL_XML_EACH (xml, self->inputs[i].xml, "inputColumns") {
            const tl_dtsx_column *target = tl_stage_column(
                self, output, tl_xml_text(tl_dtsx_property(xml, "OutputColumnLineageID")));
            if (target->xml)
                columns->items[target - output->columns.items].items[i] =
                    *tl_stage_input_name(self, &self->inputs[i], xml);
        }
    }
    tl_stage_set(self, "columns", columns);
}

static long key_position(const tl_dtsx_column *column)
{
    return tl_xml_get_number(column->xml, "sortKeyPosition");
}

/* The keys of a merge or a merge join are the first that its inputs are declared to be sorted by.
 */
static void join_keys(tl_dtsx_stage *self, size_t side, long count, const char *key)
{
    tl_dtsx *dtsx = self->dtsx;
    tl_dtsx_columns columns = self->inputs[side].columns;
    tl_node *keys = tl_dtsx_list(dtsx, self->xml);
    bool folded = false, exact = false;
    for (long rank = 1; rank <= count; rank++) {
        const tl_dtsx_column *column = columns.items, *end = columns.items + columns.count;
        while (column < end && key_position(column) != rank && key_position(column) != -rank)
            column++;
        if (column == end) {
            tl_dtsx_reject(dtsx, self->xml,
                           "its input %zu is not declared to be sorted by %ld column(s)", side + 1,
                           count);
            return;
        }
        tl_dtsx_add(dtsx, keys, NULL,
                    sort_key(self, self->xml, column->field.name, side ? 1 : key_position(column)));
        if (column->field.type != TL_TEXT)
            continue;
        if (ignores_case(self, tl_xml_attribute(column->xml, "comparisonFlags")))
            folded = true;
        else
            exact = true;
    }
    if (folded && exact)
        tl_dtsx_reject(dtsx, self->xml, "ignoring case in only some of its keys is not supported");
    tl_stage_set(self, key, keys->count ? keys : NULL);
    tl_stage_set(self, "ignore_case", tl_dtsx_flag(dtsx, self->xml, folded));
    set_order_of_text(self);
}

static tl_node *joined_column(tl_dtsx_stage *self, const tl_hash_table *const inputs[2],
                              const tl_xml *xml)
{
    static const char *const sides[] = {"left", "right"};
    const char *id = tl_xml_text(tl_dtsx_property(xml, "InputColumnID"));
    if (strncmp(id, "#{", 2) == 0)
        id = tl_dtsx_printf(self->dtsx, "%.*s", (int)strlen(id) - 3, id + 2);
    for (size_t side = 0; side < TL_COUNT(sides); side++) {
        const tl_dtsx_port *input = &self->inputs[side];
        const tl_xml *found = tl_dtsx_index_find(inputs[side], id);
        if (!found)
            continue;
        tl_node *entry = tl_dtsx_map(self->dtsx, xml);
        tl_dtsx_add(self->dtsx, entry, sides[side], tl_stage_input_name(self, input, found));
        return entry;
    }
    tl_dtsx_reject(self->dtsx, xml, "its column '%s' comes from neither input",
                   tl_xml_get(xml, "name"));
    return NULL;
}

void tl_dtsx_merge_join(tl_dtsx_stage *self)
{
    static const char *const joins[] = {"full", "left", "inner"};
    const tl_xml *type = tl_dtsx_property(self->xml, "JoinType");
    if ((size_t)tl_xml_number(type) < TL_COUNT(joins))
        tl_stage_set(self, "join", tl_dtsx_text(self->dtsx, self->xml, joins[tl_xml_number(type)]));
    else
        tl_dtsx_reject_value(self->dtsx, type);
    long count = tl_xml_number(tl_dtsx_property(self->xml, "NumKeyColumns"));
    join_keys(self, 0, count, "on");
    join_keys(self, 1, count, "right_on");
    tl_stage_set(self, "nulls_equal", tl_stage_setting(self, "TreatNullsAsEqual"));
    tl_node *columns = tl_dtsx_map(self->dtsx, self->xml);
    const tl_hash_table *inputs[2];
    for (size_t side = 0; side < TL_COUNT(inputs); side++)
        inputs[side] =
            tl_dtsx_index_by(self->dtsx, self->inputs[side].xml, "inputColumns", "refId");
    TL_EACH_ADDED (each, self)
        tl_dtsx_add(self->dtsx, columns, each->field.name, joined_column(self, inputs, each->xml));
    tl_stage_set(self, "columns", columns);
}

void tl_dtsx_merge(tl_dtsx_stage *self)
{
    long count = 0;
    TL_EACH_ADDED (each, self)
        count += key_position(each) != 0;
    join_keys(self, 0, count ?: 1, "on");
    join_keys(self, 1, count ?: 1, "right_on");
    tl_dtsx_union_all(self);
}

static tl_node *case_named(tl_dtsx *self, const tl_xml *at, tl_node *cases, const char *name)
{
    size_t i = 0;
    while (i < cases->count && strcmp(cases->items[i].name, name) != 0)
        i++;
    if (i == cases->count)
        tl_dtsx_add(self, cases, name, tl_dtsx_map(self, at));
    return &cases->items[i];
}

/* An input's column with no PivotKeyValue is passed on in every row. */
void tl_dtsx_unpivot(tl_dtsx_stage *self)
{
    tl_dtsx *dtsx = self->dtsx;
    const tl_dtsx_port *input = &self->inputs[0], *output = &self->outputs[0];
    tl_node *kept = tl_dtsx_map(dtsx, self->xml), *cases = tl_dtsx_map(dtsx, self->xml);
    TL_XML_EACH (xml, input->xml, "inputColumns") {
        const char *key = tl_xml_text(tl_dtsx_property(xml, "PivotKeyValue"));
        const char *to = tl_xml_text(tl_dtsx_property(xml, "DestinationColumn"));
        tl_dtsx_add(dtsx, *key ? case_named(dtsx, xml, cases, key) : kept,
                    tl_stage_column(self, output, to)->field.name,
                    tl_stage_input_name(self, input, xml));
    }
    TL_EACH_ADDED (each, self) {
        if (!tl_xml_is_true(tl_dtsx_property(each->xml, "PivotKey")))
            continue;
        tl_stage_set(self, "key", tl_dtsx_text(dtsx, each->xml, each->field.name));
        tl_stage_set(self, "key_type", tl_dtsx_text(dtsx, each->xml, each->type));
    }
    tl_stage_set(self, "columns", kept);
    tl_stage_set(self, "cases", cases->count ? cases : NULL);
}
