/* stage.h - a component of an SSIS data flow while it is being translated.
 *
 * SSIS knows a column by its lineage id, and the runtime by its name. So each path's columns are
 * worked out from the sources down, with names that are unique on that path. */
#ifndef TL_RUNTIME_LOAD_DTSX_FLOW_STAGE_H
#define TL_RUNTIME_LOAD_DTSX_FLOW_STAGE_H

#include "agent/runtime/load/dtsx/translator.h"

typedef struct {
    const tl_xml *xml; /* the outputColumn that made it */
    const char *lineage;
    const char *type; /* as a cast spells it */
    tl_field field;
} tl_dtsx_column;

typedef struct {
    const tl_dtsx_column *items;
    size_t count;
} tl_dtsx_columns;

/* SSIS keeps these two in types that have no fixed number of places. */
static inline bool tl_dtsx_drops_zeros(const tl_dtsx_column *self)
{
    return strcmp(self->type, "DT_CY") == 0 || strstr(self->type, "DT_DECIMAL");
}

/* Adds a column's name as an expression has it. */
void tl_dtsx_add_bracketed(tl_buffer *text, const char *name);

/* An input or an output. */
typedef struct tl_dtsx_port {
    const tl_xml *xml;
    const tl_xml *path; /* NULL if it is not connected */
    tl_edge *link;
    tl_dtsx_columns columns;
    tl_dtsx_columns own;               /* of an output: the last of those, which it adds */
    const struct tl_dtsx_port *source; /* of an input */

    /* Of the inputs and the first output. */
    const tl_hash_table *lineages;  /* its columns, by their lineage ids */
    const tl_hash_table *externals; /* those of its file or table, by their refIds */
} tl_dtsx_port;

typedef enum { TL_OLE_DB, TL_ADO_NET, TL_ODBC } tl_dtsx_provider;

typedef struct {
    tl_dtsx *dtsx;
    const tl_xml *task, *xml;
    tl_component *component;
    tl_dtsx_port *inputs, *outputs; /* in the file's order, but of inputs only the connected */
    size_t input_count, output_count;
    tl_dtsx_provider provider; /* of a database source or destination */
} tl_dtsx_stage;

/* Goes through the columns that the stage's first output adds. */
#define TL_EACH_ADDED(column, stage)                                                               \
    for (const tl_dtsx_column *(column) = (stage)->outputs[0].own.items;                           \
         (column) < (stage)->outputs[0].own.items + (stage)->outputs[0].own.count; (column)++)

/* Works out the columns of its ports, once those of the stages above it are known. */
void tl_stage_trace_columns(tl_dtsx_stage *self);

/* The type of a pipeline's column, as a cast spells it. */
const char *tl_dtsx_column_type(tl_dtsx *self, const tl_xml *column);

static inline bool tl_port_is_for_errors(const tl_dtsx_port *self)
{
    return tl_xml_get_flag(self->xml, "isErrorOut");
}

/* A property of a component, a port or a column; NULL if it has none of that name. */
tl_xml *tl_dtsx_property(const tl_xml *owner, const char *name);

/* The component's property, or the expression that overrides it; NULL if it is empty. */
tl_node *tl_stage_setting(tl_dtsx_stage *self, const char *name);

/* Says that a property of the component has no effect, whatever it is or is overridden by. */
void tl_stage_disregard(tl_dtsx_stage *self, const char *name);

void tl_stage_set(tl_dtsx_stage *self, const char *key, const tl_node *value);

/* Its first connection manager. Rejects the owner, and gives NULL, if it has none. */
const tl_xml *tl_stage_manager(tl_dtsx_stage *self);

/* Finds a column by a lineage id, which may be in `#{}`. Rejects the owner, and gives a column with
 * no name, if the port lacks it. */
const tl_dtsx_column *tl_stage_column(tl_dtsx_stage *self, const tl_dtsx_port *port,
                                      const char *lineage);

/* The name of the column that an inputColumn of the port stands for. */
tl_node *tl_stage_input_name(tl_dtsx_stage *self, const tl_dtsx_port *port, const tl_xml *column);

/* The name that a port's column has in the file or table, or "". */
const char *tl_port_external_name(const tl_dtsx_port *self, const tl_xml *column);

/* The elements of a port's `collection` of columns, by those names. */
const tl_hash_table *tl_stage_index_mapped(tl_dtsx_stage *self, const tl_dtsx_port *port,
                                           const char *collection);

/* The Expression of a column or an output, with names for its lineage ids. */
tl_node *tl_stage_expression(tl_dtsx_stage *self, const tl_xml *owner);

/* What a column or a port does with a bad row: `attribute` is one of these two. */
#define TL_ON_ROW_ERROR      "errorRowDisposition"
#define TL_ON_ROW_TRUNCATION "truncationRowDisposition"
tl_node *tl_stage_disposition(tl_dtsx_stage *self, const tl_xml *owner, const char *attribute);

/* Begins an entry of 'columns' or 'cases' with one key, and the dispositions of `owner`. */
tl_node *tl_stage_entry(tl_dtsx_stage *self, const tl_xml *owner, const char *key,
                        const tl_node *value);

/* The locale that the component parses text by, which it may inherit; NULL for none. */
tl_node *tl_stage_locale(tl_dtsx_stage *self);

/* The translators of the components. Each may rely on the inputs that its kind needs, and on one
 * output unless it is a destination. */
void tl_dtsx_flat_file_source(tl_dtsx_stage *self);
void tl_dtsx_flat_file_destination(tl_dtsx_stage *self);

void tl_dtsx_database_source(tl_dtsx_stage *self);

void tl_dtsx_database_destination(tl_dtsx_stage *self);

void tl_dtsx_ole_db_command(tl_dtsx_stage *self);
void tl_dtsx_lookup(tl_dtsx_stage *self);
void tl_dtsx_cached_reference(tl_dtsx_stage *self); /* of a lookup */
void tl_dtsx_cache_transform(tl_dtsx_stage *self);
void tl_dtsx_changing_dimension(tl_dtsx_stage *self);

void tl_dtsx_derived_column(tl_dtsx_stage *self);
void tl_dtsx_copy_column(tl_dtsx_stage *self);
void tl_dtsx_character_map(tl_dtsx_stage *self);
void tl_dtsx_audit(tl_dtsx_stage *self);
void tl_dtsx_data_conversion(tl_dtsx_stage *self);
void tl_dtsx_conditional_split(tl_dtsx_stage *self);
void tl_dtsx_row_count(tl_dtsx_stage *self);
void tl_dtsx_data_reader_destination(tl_dtsx_stage *self);
void tl_dtsx_recordset_destination(tl_dtsx_stage *self);

void tl_dtsx_sort(tl_dtsx_stage *self);
void tl_dtsx_aggregate(tl_dtsx_stage *self);
void tl_dtsx_union_all(tl_dtsx_stage *self);
void tl_dtsx_merge(tl_dtsx_stage *self);
void tl_dtsx_unpivot(tl_dtsx_stage *self);
void tl_dtsx_merge_join(tl_dtsx_stage *self);

#endif
