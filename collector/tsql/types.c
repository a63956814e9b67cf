#include "collector/tsql/types.h"

#include <strings.h>
#include <sys/param.h>

#include "proto/base/buffer.h"
#include "proto/base/names.h"

static const struct {
    const char *name, *synonyms;
    int size, scale;
} kinds[] = {
    [TSQL_NULL] = {"NULL", ""},
    [TSQL_CHAR] = {"char", "nchar"},
    [TSQL_TEXT] = {"nvarchar", "varchar"},
    [TSQL_GUID] = {"uniqueidentifier", ""},
    [TSQL_BIT] = {"bit", "", 1},
    [TSQL_TINYINT] = {"tinyint", "", 3},
    [TSQL_SMALLINT] = {"smallint", "", 5},
    [TSQL_INT] = {"int", "integer", 10},
    [TSQL_BIGINT] = {"bigint", "", 19},
    [TSQL_DECIMAL] = {"decimal", "numeric dec", 18},
    [TSQL_FLOAT] = {"float", "real"},
    [TSQL_TIME] = {"time", "", 0, TSQL_TIME_SCALE},
    [TSQL_DATE] = {"date", ""},
    [TSQL_SMALLDATETIME] = {"smalldatetime", ""},
    [TSQL_DATETIME] = {"datetime", "", 0, 3},
    [TSQL_DATETIME2] = {"datetime2", "", 0, TSQL_TIME_SCALE},
    [TSQL_DATETIMEOFFSET] = {"datetimeoffset", "", 0, TSQL_TIME_SCALE},
    [TSQL_VARIANT] = {"sql_variant", ""},
    [TSQL_CONDITION] = {"a condition", ""},
};

bool tsql_is_among(const char *word, const char *list)
{
    return tl_word_is_among(tl_span_of(word), list, strncasecmp);
}

const char *tsql_type_name(tsql_type type)
{
    return kinds[type.kind].name;
}

tsql_type tsql_type_of(tsql_kind kind)
{
    return (tsql_type){kind, kinds[kind].size, kinds[kind].scale};
}

tsql_type tsql_type_named(const char *name)
{
    if (strcasecmp(name, "sysname") == 0)
        return (tsql_type){TSQL_TEXT, 128};
    for (tsql_kind kind = TSQL_CHAR; kind < TSQL_CONDITION; kind++)
        if (strcasecmp(name, kinds[kind].name) == 0 || tsql_is_among(name, kinds[kind].synonyms))
            return tsql_type_of(kind);
    return tsql_type_of(TSQL_NULL);
}

static int whole_digits(tsql_type type)
{
    return tsql_is_number(type) ? type.size - type.scale : 0;
}

/* Past 38 digits the fraction gives way, but keeps `least` of its own. */
static tsql_type decimal_of(int whole, int scale, int least)
{
    scale = MIN(scale, MAX(TSQL_PRECISION_MAX - whole, least));
    return (tsql_type){TSQL_DECIMAL, MIN(whole + scale, TSQL_PRECISION_MAX), scale};
}

tsql_type tsql_type_common(tsql_type left, tsql_type right)
{
    tsql_type type = tsql_type_of(MAX(left.kind, right.kind));
    if (type.kind == TSQL_DECIMAL)
        return decimal_of(MAX(whole_digits(left), whole_digits(right)),
                          MAX(left.scale, right.scale), 0);
    if (tsql_is_temporal(type) && !tsql_counts_days(type) && type.kind != TSQL_DATE)
        type.scale = MIN(MAX(left.scale, right.scale), TSQL_TIME_SCALE);
    if (tsql_is_text(type))
        return (tsql_type){TSQL_TEXT, .is_package = left.is_package || right.is_package};
    return type;
}

tsql_type tsql_type_of_decimal_result(tsql_type left, char sign, tsql_type right)
{
    enum { LEAST_SCALE = 6 };
    if (sign == '*')
        return decimal_of(whole_digits(left) + whole_digits(right) + 1, left.scale + right.scale,
                          LEAST_SCALE);
    if (sign == '/')
        return decimal_of(whole_digits(left) + right.scale,
                          MAX(LEAST_SCALE, left.scale + right.size + 1), LEAST_SCALE);
    int whole = MAX(whole_digits(left), whole_digits(right)), scale = MAX(left.scale, right.scale);
    return decimal_of(whole + (whole + scale < TSQL_PRECISION_MAX), scale, 0);
}

static bool ends_with(const char *text, const char *ending)
{
    size_t size = strlen(text), length = strlen(ending);
    return size >= length && strcmp(text + size - length, ending) == 0;
}

tsql_type tsql_type_of_column(const char *view, const char *column)
{
    static const struct {
        tsql_kind kind;
        const char *names;
    } listed[] = {
        {TSQL_TEXT, "message_source_id context_source_id executable_guid"},
        {TSQL_GUID, "dump_id worker_agent_id"},
        {TSQL_BIT, "entry_point required sensitive value_set use32bitruntime runtime_override"},
        {TSQL_SMALLINT, "object_type operation_type message_type message_source_type context_type "
                        "execution_result"},
        {TSQL_INT, "status project_format_version package_format_version version_major "
                   "version_minor version_build cpu_count executed_count threadID message_code "
                   "context_depth execution_duration max_rows process_id"},
        {TSQL_BIGINT, "rows_sent"},
        {TSQL_VARIANT, "parameter_value design_default_value default_value execution_value value"},
    };
    if (strcmp(column, strcasecmp(view, "packages") ? "package_name" : "name") == 0)
        return (tsql_type){TSQL_TEXT, .is_package = true};
    if (strcmp(column, "property_value") == 0)
        return tsql_type_of(strcasecmp(view, "catalog_properties") ? TSQL_VARIANT : TSQL_TEXT);
    for (size_t i = 0; i < TL_COUNT(listed); i++)
        if (tsql_is_among(column, listed[i].names))
            return tsql_type_of(listed[i].kind);
    if (ends_with(column, "_id") || ends_with(column, "_lsn") || ends_with(column, "_kb"))
        return tsql_type_of(TSQL_BIGINT);
    if (ends_with(column, "_time"))
        return tsql_type_of(TSQL_DATETIMEOFFSET);
    return tsql_type_of(ends_with(column, "_guid") ? TSQL_GUID : TSQL_TEXT);
}
