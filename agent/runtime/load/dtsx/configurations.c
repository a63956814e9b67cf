#include "agent/runtime/load/dtsx/configurations.h"

#include <stdlib.h>
#include <sys/stat.h>

#include "agent/runtime/model/path_map.h"

/* Of SSIS's DTSConfigurationType. The last is a variable that holds the name of a file. */
enum { FROM_FILE = 1, FROM_VARIABLE = 2, FROM_NAMED_FILE = 5 };

/* ---- Changing the package ---- */

/* Replaces the attribute of this name, or adds one. */
static void set_attribute(tl_dtsx *self, tl_xml *owner, const char *name, const char *value)
{
    tl_xml *attribute = tl_xml_find(owner->attributes, name);
    if (!attribute) {
        attribute = tl_dtsx_array(self, 1, sizeof *attribute);
        *attribute = (tl_xml){owner->place, name, .parent = owner, .next = owner->attributes};
        owner->attributes = attribute;
    }
    attribute->text = value;
}

/* Gives a property a constant expression. One that its author wrote wins, as in SSIS. */
static void set_property(tl_dtsx *self, tl_xml *owner, const char *name, const char *value)
{
    tl_xml *found = tl_xml_member(owner, "PropertyExpression", "Name", name);
    if (!found) {
        found = tl_dtsx_array(self, 1, sizeof *found);
        *found = (tl_xml){owner->place, "PropertyExpression", "", owner, .next = owner->children};
        owner->children = found;
        set_attribute(self, found, "Name", name);
        set_attribute(self, found, "Configured", "True");
    }
    found->read = false;
    if (!tl_xml_get_flag(found, "Configured"))
        return;
    tl_buffer *text = tl_dtsx_begin_text(self);
    tl_buffer_add_byte(text, '\'');
    for (; *value; value++)
        tl_buffer_add(text, *value == '\'' ? "''" : value, *value == '\'' ? 2 : 1);
    tl_buffer_add_byte(text, '\'');
    found->text = tl_dtsx_end_text(self);
}

static void set_variable(tl_dtsx *self, tl_xml *variable, const char *property, const char *value)
{
    tl_xml *stored = tl_xml_child(variable, "VariableValue");
    if (stored && strcmp(property, "Value") == 0)
        stored->text = value;
    else if (tl_dtsx_is_listed("Expression EvaluateAsExpression", property))
        set_attribute(self, variable, property, value);
}

/* A part of an ODBC string, such as its password, leaves the whole to --connection. */
static void set_manager(tl_dtsx *self, tl_xml *manager, const char *property, const char *value)
{
    tl_xml *data = tl_xml_first(manager, "ObjectData");
    if (strcmp(property, "RetainSameConnection") == 0)
        property = "Retain";
    if (strcasestr(tl_xml_get(manager, "CreationName"), "odbc") &&
        !tl_dtsx_is_listed("ConnectionString Retain", property))
        set_property(self, manager, property, value);
    else if (data)
        set_attribute(self, data, property, value);
}

static void set_executable(tl_dtsx *self, tl_xml *owner, const char *property, const char *value)
{
    if (strcmp(property, "MaximumErrorCount") == 0)
        set_attribute(self, owner, "MaxErrorCount", value);
    else if (tl_dtsx_is_listed("DelayValidation DisableEventHandlers LocaleID", property))
        set_attribute(self, owner, property, value);
    else
        set_property(self, owner, property, value);
}

/* ---- Paths, such as \Package\Load.Variables[User::Day].Properties[Value] ---- */

/* Takes the task or event handler that a path starts with. Its name may have dots in it. */
static tl_xml *take_owner(const tl_dtsx *self, const char **path)
{
    tl_xml *owner = NULL;
    const char *start = *path + (**path == '\\');
    for (tl_xml *at = self->root; at; at = tl_xml_following(at, self->root)) {
        if (!tl_dtsx_is_listed("Executable EventHandler", at->name))
            continue;
        const char *id = tl_xml_get(at, "refId");
        size_t size = strlen(id);
        if (strncmp(start, id, size) == 0 && start[size] == '.' && start + size > *path) {
            owner = at;
            *path = start + size;
        }
    }
    return owner;
}

/* Takes `.Collection[name]`, and gives the name. A property follows, and its path has one dot. */
static const char *take_member(tl_dtsx *self, const char **path, const char *opening)
{
    if (strncmp(*path, opening, strlen(opening)) != 0)
        return NULL;
    const char *name = *path + strlen(opening), *end = strstr(name, "].");
    if (!end)
        return NULL;
    *path = end + 1;
    return tl_dtsx_printf(self, "%.*s", (int)(end - name), name);
}

/* What is left of a path is `.Properties[Name]` or `.Name`. */
static const char *property_of(tl_dtsx *self, const char *path)
{
    static const char opening[] = ".Properties[";
    if (strncmp(path, opening, strlen(opening)) != 0 || path[strlen(path) - 1] != ']')
        return path + 1;
    path += strlen(opening);
    return tl_dtsx_printf(self, "%.*s", (int)strlen(path) - 1, path);
}

static void apply(tl_dtsx *self, const tl_xml *source, const char *path, const char *value)
{
    const char *rest = path, *name;
    tl_xml *target = take_owner(self, &rest);
    void (*set)(tl_dtsx *, tl_xml *, const char *, const char *) = set_executable;
    if (target && (name = take_member(self, &rest, ".Variables["))) {
        target = tl_dtsx_own_variable(target, name);
        set = set_variable;
    } else if (target && (name = take_member(self, &rest, ".Connections["))) {
        target = tl_xml_member(tl_xml_child(target, "ConnectionManagers"), "ConnectionManager",
                               "ObjectName", name);
        set = set_manager;
    }
    const char *property = target ? property_of(self, rest) : NULL;
    if (!target)
        tl_dtsx_warn(
            self, source,
            tl_dtsx_printf(self, "a configuration sets %s, which the package lacks", path));
    else if (!tl_dtsx_is_listed("Name Description ProtectionLevel DataSourceID", property))
        set(self, target, property, value);
}

/* ---- Where the values are ---- */

static void warn_of_missing(tl_dtsx *self, const tl_xml *configuration, const char *cause)
{
    tl_dtsx_warn(self, configuration,
                 tl_dtsx_printf(self,
                                "the saved values hold in place of the configuration '%s': %s",
                                tl_xml_get(configuration, "ObjectName"), cause));
}

/* A Windows path that is not redirected is looked for beside the package, where SSIS installs it.
 */
static int find_file(tl_dtsx *self, const char **path, tl_error *error)
{
    tl_scope scope = {.package = self->package,
                      .arguments = &(tl_arguments){.paths = tl_configuration_paths}};
    const char *folder = self->package->folder;
    tl_arena *arena = self->loading->arena;
    int result = tl_path_resolve(&scope, folder, arena, path, error);
    if (result == -EINVAL) {
        *path = tl_dtsx_printf(self, ".%s", strrchr(*path, '\\') ?: strrchr(*path, '/'));
        (void)tl_path_resolve(&scope, folder, arena, path, NULL);
    }
    struct stat status;
    if (stat(*path, &status) == 0 && S_ISREG(status.st_mode))
        return 0;
    return result < 0 ? result : tl_fail(error, -ENOENT, "there is no file %s", *path);
}

static void apply_file(tl_dtsx *self, const tl_xml *configuration, const char *path)
{
    tl_error error;
    if (find_file(self, &path, &error) < 0) {
        warn_of_missing(self, configuration, error.text);
        return;
    }
    tl_buffer *text = tl_dtsx_begin_text(self);
    tl_xml *root = NULL;
    int result = tl_package_read(path, text, &error);
    tl_allow_for_text(self->loading->arena, text->size);
    if (result < 0 ||
        tl_xml_parse(path, tl_buffer_span(text), self->loading->arena, &root, &error) < 0)
        tl_dtsx_reject(self, configuration, "%s", error.text);
    else if (strcmp(root->name, "DTSConfiguration") != 0)
        tl_dtsx_reject(self, configuration, "%s is not an SSIS configuration file", path);
    TL_XML_NAMED (item, root, "Configuration") {
        const tl_xml *value = tl_xml_child(item, "ConfiguredValue");
        bool is_flag = strcmp(tl_xml_get(item, "ValueType"), "Boolean") == 0;
        const char *flag = tl_xml_is_true(value) ? "True" : "False";
        apply(self, item, tl_xml_get(item, "Path"), is_flag ? flag : tl_xml_text(value));
    }
}

void tl_dtsx_configure(tl_dtsx *self)
{
    if (!tl_xml_get_flag(self->root, "EnableConfig"))
        return;
    TL_XML_EACH (item, self->root, "Configurations") {
        long type = tl_xml_get_number(item, "ConfigurationType");
        const char *where = tl_xml_get(item, "ConfigurationString");
        const char *value = type == FROM_FILE ? where : getenv(where);
        if (type != FROM_FILE && type != FROM_VARIABLE && type != FROM_NAMED_FILE)
            tl_dtsx_reject(self, item,
                           "the configuration '%s' is not supported, since it is neither an XML "
                           "file nor an environment variable",
                           tl_xml_get(item, "ObjectName"));
        else if (!value)
            warn_of_missing(self, item,
                            tl_dtsx_printf(self, "the environment variable %s is not set", where));
        else if (type == FROM_VARIABLE)
            apply(self, item, tl_xml_get(item, "ConfigurationVariable"), value);
        else
            apply_file(self, item, value);
    }
}
