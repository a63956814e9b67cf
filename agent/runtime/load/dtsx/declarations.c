/* An SSIS package's parameters and variables, and its project's parameters. */
#include "agent/runtime/load/dtsx/tasks.h"

#include <stdio.h>
#include <time.h>

#include "agent/runtime/components/joins/cache.h"
#include "agent/runtime/load/dtsx/connections.h"
#include "proto/base/names.h"

/* A package has COM's codes, and a project .NET's. */
static const struct {
    uint8_t in_package, in_project;
    tl_type type;
    const char *name;
} types[] = {
    {8, 18, TL_TEXT, "String"},      {11, 3, TL_BOOL, "Boolean"},
    {16, 5, TL_INT, "SByte"},        {17, 6, TL_INT, "Byte"},
    {2, 7, TL_INT, "Int16"},         {18, 8, TL_INT, "UInt16"},
    {3, 9, TL_INT, "Int32"},         {19, 10, TL_INT, "UInt32"},
    {20, 11, TL_INT, "Int64"},       {21, 12, TL_UINT, "UInt64"},
    {4, 13, TL_FLOAT, "Single"},     {5, 14, TL_DOUBLE, "Double"},
    {14, 15, TL_DECIMAL, "Decimal"}, {7, 16, TL_TIMESTAMP, "DateTime"},
};

enum { DECIMAL_PLACES_MIN = 4, DECIMAL_PLACES_MAX = 28, MILLISECONDS = 3 };

/* An Object or a DBNull is NULL text, which can be given rows to hold. */
static bool find_type(const tl_xml *code, tl_declaration *declared)
{
    bool in_project = tl_parameter_is_projects(declared);
    long number = tl_xml_number(code);
    for (size_t i = 0; i < TL_COUNT(types); i++) {
        if (number == (in_project ? types[i].in_project : types[i].in_package)) {
            declared->field.type = types[i].type;
            declared->type_name = types[i].name;
            return true;
        }
    }
    return false;
}

/* A package stores `2/6/2017 11:02:53 PM`, month first, and a project ISO 8601. */
static const char *spell_time(tl_dtsx *self, const char *text)
{
    static const char *const formats[] = {"%m/%d/%Y %I:%M:%S %p", "%m/%d/%Y %H:%M:%S", "%m/%d/%Y",
                                          "%I:%M:%S %p"};
    for (size_t i = 0; i < TL_COUNT(formats); i++) {
        struct tm parts = {.tm_year = -1, .tm_mon = 11, .tm_mday = 30}; /* COM's day zero */
        const char *end = strptime(text, formats[i], &parts);
        char spelled[64];
        if (end && !*end && strftime(spelled, sizeof spelled, "%4Y-%m-%dT%T", &parts))
            return tl_dtsx_printf(self, "%s", spelled);
    }
    return text;
}

static void set_initial(tl_dtsx *self, tl_declaration *declared, const tl_xml *value)
{
    tl_field *field = &declared->field;
    declared->initial = value->text;
    if (field->type == TL_BOOL) {
        declared->initial = tl_xml_is_true(value) ? "true" : "false";
    } else if (field->type == TL_TIMESTAMP) {
        declared->initial = spell_time(self, value->text);
    } else if (field->type == TL_DECIMAL) {
        size_t places = strlen(strrchr(value->text, '.') ?: ".") - 1;
        if (places > DECIMAL_PLACES_MIN && places <= DECIMAL_PLACES_MAX)
            field->scale = (int)places;
    }
    tl_error error;
    if (tl_literal_parse(field, declared->initial, &(tl_value){0}, &error) < 0) {
        tl_dtsx_reject(self, value, "%s",
                       declared->sensitive ? "a value is not of its type" : error.text);
        declared->initial = NULL;
    }
}

/* `value` may be NULL. That of a sensitive parameter is ciphertext, and is left alone. */
static void add(tl_dtsx *self, tl_declarations *list, tl_declaration declared, const tl_xml *code,
                const tl_xml *value)
{
    tl_field *field = &declared.field;
    bool typed = find_type(code, &declared);
    field->scale = field->type == TL_DECIMAL     ? DECIMAL_PLACES_MIN
                   : field->type == TL_TIMESTAMP ? MILLISECONDS
                                                 : 0;
    if (typed && field->type == TL_TEXT)
        declared.initial = "";
    if (typed && value && !declared.sensitive && !declared.expression && *value->text)
        set_initial(self, &declared, value);
    if (declared.description && tl_name_equal(declared.description, ""))
        declared.description = NULL;
    list->items = tl_dtsx_grow(self, list->items, list->count, sizeof declared);
    list->items[list->count++] = declared;
}

static tl_xml *project_property(const tl_xml *parameter, const char *name)
{
    return tl_xml_member(tl_xml_child(parameter, "Properties"), "Property", "Name", name);
}

/* Visual Studio writes an empty value as a line break and an indent. */
static const tl_xml *project_value(const tl_xml *parameter)
{
    const tl_xml *value = project_property(parameter, "Value");
    bool blank = value && *value->text == '\n' && !value->text[strspn(value->text, "\n ")];
    return blank ? NULL : value;
}

tl_declarations tl_dtsx_parameters(tl_dtsx *self)
{
    tl_declarations list = {0};
    TL_XML_EACH (item, self->root, "PackageParameters")
        add(self, &list,
            (tl_declaration){.place = item->place,
                             .field.name = tl_xml_get(item, "ObjectName"),
                             .description = tl_xml_get(item, "Description"),
                             .required = tl_xml_get_flag(item, "Required"),
                             .sensitive = tl_xml_get_flag(item, "Sensitive")},
            tl_xml_attribute(item, "DataType"),
            tl_xml_member(item, "Property", "Name", "ParameterValue"));
    const tl_xml *project = self->loading->parameters;
    for (const tl_xml *item = project ? project->children : NULL; item; item = item->next)
        add(self, &list,
            (tl_declaration){.place = item->place,
                             .field.name = tl_xml_get(item, "Name"),
                             .description = tl_xml_text(project_property(item, "Description")),
                             .required = tl_xml_is_true(project_property(item, "Required")),
                             .sensitive = tl_xml_is_true(project_property(item, "Sensitive")),
                             .space = TL_PROJECT_SPACE},
            project_property(item, "DataType"), project_value(item));
    tl_dtsx_manager_parameters(self, &list);
    return list;
}

static bool mentions(const tl_xml *owner, const char *name)
{
    for (const tl_xml *at = owner; at; at = tl_xml_following(at, owner)) {
        if (strstr(at->text, name))
            return true;
        for (const tl_xml *attribute = at->attributes; attribute; attribute = attribute->next)
            if (strstr(attribute->text, name))
                return true;
    }
    return false;
}

static void add_system_variables(tl_dtsx *self, tl_declarations *list, const tl_xml *owner)
{
    static const struct {
        const char *name, *attribute, *code;
    } known[] = {
        {"PackageName", "ObjectName", "8"},
        {"PackageID", "DTSID", "8"},
        {"CreationDate", "CreationDate", "7"},
        {"CreatorName", "CreatorName", "8"},
        {"CreatorComputerName", "CreatorComputerName", "8"},
        {"LocaleID", "LocaleID", "3"},
        {"VersionBuild", "VersionBuild", "3"},
        {"VersionMajor", "VersionMajor", "3"},
        {"VersionMinor", "VersionMinor", "3"},
        {"VersionComments", "VersionComments", "8"},
        {"VersionGUID", "VersionGUID", "8"},
    };
    for (size_t i = 0; i < TL_COUNT(known); i++) {
        /* An Audit component has the package's name without naming the variable. */
        if (i > 0 && !mentions(owner, known[i].name))
            continue;
        tl_xml code = {.text = known[i].code}, absent = {owner->place, .text = ""};
        if (strcmp(code.text, "3") == 0)
            absent.text = strcmp(known[i].name, "VersionMajor") == 0 ? "1" : "0";
        add(self, list, (tl_declaration){owner->place, {known[i].name}, .space = "System"}, &code,
            tl_xml_attribute(owner, known[i].attribute) ?: &absent);
    }
}

static void add_caches(tl_dtsx *self, tl_declarations *list, const tl_xml *first, const char *space)
{
    for (const tl_xml *manager = first; manager; manager = manager->next)
        if (strcmp(tl_xml_get(manager, "CreationName"), "CACHE") == 0)
            add(self, list,
                (tl_declaration){
                    manager->place, {tl_xml_get(manager, "ObjectName")}, .space = space},
                NULL, NULL);
}

tl_declarations tl_dtsx_variables(tl_dtsx *self, const tl_xml *owner)
{
    enum { VARIABLES_MAX = 16384 };
    tl_declarations list = {0};
    if (tl_xml_count(owner, "Variables") > VARIABLES_MAX) {
        tl_dtsx_reject(self, owner, "a task has at most %d variables", VARIABLES_MAX);
        return list;
    }
    TL_XML_EACH (item, owner, "Variables") {
        const tl_xml *value = tl_xml_child(item, "VariableValue");
        const char *expression = tl_xml_get(item, "Expression");
        bool computed = tl_xml_get_flag(item, "EvaluateAsExpression") && *expression;
        add(self, &list,
            (tl_declaration){.place = item->place,
                             .field.name = tl_xml_get(item, "ObjectName"),
                             .space = tl_xml_get(item, "Namespace"),
                             .expression =
                                 computed ? tl_dtsx_expression(self, item, expression) : NULL},
            tl_xml_attribute(value, "DataType"), value);
    }
    if (owner == self->root) {
        add_system_variables(self, &list, owner);
        add_caches(self, &list, tl_xml_first(owner, "ConnectionManagers"), TL_CACHE_SPACE);
        add_caches(self, &list, self->loading->managers, TL_PROJECT_CACHE_SPACE);
    }
    return list;
}

static tl_node *reference(tl_dtsx *self, const tl_xml *at, const char *space, const char *name)
{
    return tl_dtsx_expression(self, at, tl_dtsx_printf(self, "@[%s::%s]", space, name));
}

tl_node *tl_dtsx_value_by_id(tl_dtsx *self, const tl_xml *at, const char *id)
{
    for (const tl_xml *owner = at; owner; owner = owner->parent)
        TL_XML_EACH (item, owner, "Variables")
            if (tl_name_equal(tl_xml_get(item, "DTSID"), id))
                return reference(self, at, tl_xml_get(item, "Namespace"),
                                 tl_xml_get(item, "ObjectName"));
    TL_XML_EACH (item, self->root, "PackageParameters")
        if (tl_name_equal(tl_xml_get(item, "DTSID"), id))
            return reference(self, at, "$Package", tl_xml_get(item, "ObjectName"));
    const tl_xml *project = self->loading->parameters;
    for (const tl_xml *item = project ? project->children : NULL; item; item = item->next)
        if (tl_name_equal(tl_xml_text(project_property(item, "ID")), id))
            return reference(self, at, TL_PROJECT_SPACE, tl_xml_get(item, "Name"));
    return NULL;
}
