#include "agent/runtime/load/dtsx/connections.h"

#include "proto/base/names.h"

static bool is_meant(tl_dtsx *self, const tl_xml *manager, const char *wanted)
{
    const char *name = tl_xml_get(manager, "ObjectName"), *id = tl_xml_get(manager, "DTSID");
    tl_buffer *path = tl_dtsx_begin_text(self);
    tl_buffer_printf(path, "%s.ConnectionManagers[%s]", manager->parent ? "Package" : "Project",
                     name);
    /* A component has `:external` after the id of a project's manager. */
    return (*id && strncasecmp(wanted, id, strlen(id)) == 0) || strcmp(wanted, name) == 0 ||
           strcmp(wanted, tl_buffer_text(path)) == 0;
}

const tl_xml *tl_dtsx_find_manager(tl_dtsx *self, const tl_xml *setting)
{
    if (!*tl_xml_text(setting))
        return NULL;
    TL_XML_EACH (manager, self->root, "ConnectionManagers")
        if (is_meant(self, manager, setting->text))
            return manager;
    for (const tl_xml *manager = self->loading->managers; manager; manager = manager->next)
        if (is_meant(self, manager, setting->text))
            return manager;
    return NULL;
}

const tl_xml *tl_dtsx_manager(tl_dtsx *self, const tl_xml *owner, const tl_xml *setting)
{
    if (!*tl_xml_text(setting)) {
        tl_dtsx_reject(self, owner, "it has no connection manager");
        return NULL;
    }
    const tl_xml *manager = tl_dtsx_find_manager(self, setting);
    if (manager)
        return manager;
    tl_dtsx_reject(self, owner,
                   "the connection manager %s is missing; a project's .conmgr files belong beside "
                   "its packages",
                   setting->text);
    return NULL;
}

const tl_xml *tl_dtsx_manager_data(const tl_xml *manager)
{
    return tl_xml_first(manager, "ObjectData");
}

static tl_node *connection_string(tl_dtsx *self, const tl_xml *manager)
{
    const tl_xml *stored = tl_xml_attribute(tl_dtsx_manager_data(manager), "ConnectionString");
    tl_node *text = tl_dtsx_stored(self, stored);
    if (text)
        text->parameter = tl_dtsx_printf(self, "%s::CM.%s.ConnectionString",
                                         manager->parent ? "$Package" : TL_PROJECT_SPACE,
                                         tl_xml_get(manager, "ObjectName"));
    return tl_dtsx_override(self, manager, "ConnectionString", text);
}

static bool is_odbc(const char *kind)
{
    return strcmp(kind, "ODBC") == 0 || strstr(kind, "OdbcConnection");
}

/* As in SSIS, an expression wins over the parameter. Nothing of a manager for OLE DB or ADO counts,
 * since --connection must replace it. */
static void add_parameters(tl_dtsx *self, tl_declarations *list, const tl_xml *manager)
{
    static const char *const properties[] = {"ConnectionString", "RetainSameConnection",
                                             "ServerName",       "InitialCatalog",
                                             "UserName",         "Password"};
    const char *kind = tl_xml_get(manager, "CreationName");
    bool replaced = !is_odbc(kind) && (strcmp(kind, "OLEDB") == 0 || strncmp(kind, "ADO", 3) == 0);
    size_t count = replaced ? TL_COUNT(properties) : is_odbc(kind) ? 2 : 1;
    for (size_t i = 0; i < count; i++) {
        const char *stored = i ? "" : tl_xml_get(tl_dtsx_manager_data(manager), properties[i]);
        list->items = tl_dtsx_grow(self, list->items, list->count, sizeof *list->items);
        list->items[list->count++] = (tl_declaration){
            .place = manager->place,
            .field = {tl_dtsx_printf(self, "CM.%s.%s", tl_xml_get(manager, "ObjectName"),
                                     properties[i]),
                      i == 1 ? TL_BOOL : TL_TEXT},
            .initial = *stored ? stored : NULL,
            .sensitive = strcmp(properties[i], "Password") == 0,
            .space = manager->parent ? NULL : TL_PROJECT_SPACE,
            .of_manager = true,
            .ignored = replaced || !*stored ||
                       tl_xml_member(manager, "PropertyExpression", "Name", properties[i]),
        };
    }
}

void tl_dtsx_manager_parameters(tl_dtsx *self, tl_declarations *list)
{
    TL_XML_EACH (manager, self->root, "ConnectionManagers")
        add_parameters(self, list, manager);
    for (const tl_xml *manager = self->loading->managers; manager; manager = manager->next)
        add_parameters(self, list, manager);
}

static tl_node *refuse_kind(tl_dtsx *self, const tl_xml *user, const tl_xml *manager)
{
    tl_dtsx_reject(self, user,
                   "its connection manager '%s' is of the kind %.60s, which is not supported here",
                   tl_xml_get(manager, "ObjectName"), tl_xml_get(manager, "CreationName"));
    return NULL;
}

/* Only ODBC's strings mean anything here, and only if no expression changes a part of them. */
static tl_node *odbc_string(tl_dtsx *self, const tl_xml *manager, const char *kind)
{
    if (!is_odbc(kind))
        return NULL;
    TL_XML_NAMED (child, manager, "PropertyExpression")
        if (strcmp(tl_xml_get(child, "Name"), "ConnectionString") != 0)
            return NULL;
    return connection_string(self, manager);
}

bool tl_dtsx_is_retained(const tl_xml *manager)
{
    return tl_xml_get_flag(tl_dtsx_manager_data(manager), "Retain");
}

static void warn_of_database(tl_dtsx *self, const tl_xml *manager, const tl_node *string)
{
    if (tl_dtsx_is_retained(manager))
        tl_dtsx_warn(self, manager,
                     "each task connects anew, although RetainSameConnection is on, so a "
                     "temporary table does not outlast its task");
    TL_XML_NAMED (child, manager, "PropertyExpression")
        if (!string && strstr(child->text, "User::"))
            tl_dtsx_warn(self, manager,
                         "its expression is not used, so --connection holds whatever its "
                         "variables become");
}

/* Returns the new connection, or NULL if the package has one of this name. */
static tl_connection *add_connection(tl_dtsx *self, tl_place place, const char *name)
{
    tl_package *package = self->package;
    size_t count = package->connection_count;
    for (size_t i = 0; i < count; i++)
        if (strcmp(package->connections[i].name, name) == 0)
            return NULL;
    package->connections = tl_dtsx_grow(self, package->connections, count, sizeof(tl_connection));
    package->connections[package->connection_count++] = (tl_connection){place, name};
    return &package->connections[count];
}

/* A project's manager may not have come with the package, and --connection needs nothing of it. It
 * goes by the name in `Project.ConnectionManagers[Name]`, or else by its id. */
static tl_node *absent_database(tl_dtsx *self, const tl_xml *user, const char *reference)
{
    const char *open = strchr(reference, '['), *close = open ? strrchr(open, ']') : NULL;
    const char *name = close
                           ? tl_dtsx_printf(self, "%.*s", (int)(close - open - 1), open + 1)
                           : tl_dtsx_printf(self, "%.*s", (int)strcspn(reference, ":"), reference);
    add_connection(self, user->place, name);
    return tl_dtsx_text(self, user, name);
}

tl_node *tl_dtsx_database(tl_dtsx *self, const tl_xml *user, const tl_xml *setting)
{
    if (*tl_xml_text(setting) && !tl_dtsx_find_manager(self, setting))
        return absent_database(self, user, setting->text);
    const tl_xml *manager = tl_dtsx_manager(self, user, setting);
    if (!manager)
        return NULL;
    const char *kind = tl_xml_get(manager, "CreationName"),
               *name = tl_xml_get(manager, "ObjectName");
    if (strcmp(kind, "OLEDB") != 0 && strcmp(kind, "ODBC") != 0 && strncmp(kind, "ADO", 3) != 0)
        return refuse_kind(self, user, manager);
    tl_connection *added = add_connection(self, manager->place, name);
    if (added) {
        added->string = odbc_string(self, manager, kind);
        warn_of_database(self, manager, added->string);
    }
    return tl_dtsx_text(self, user, name);
}

tl_node *tl_dtsx_file(tl_dtsx *self, const tl_xml *user, const tl_xml *manager)
{
    if (!manager)
        return NULL;
    const char *kind = tl_xml_get(manager, "CreationName");
    if (strcmp(kind, "FILE") != 0 && strcmp(kind, "FLATFILE") != 0)
        return refuse_kind(self, user, manager);
    tl_node *file = connection_string(self, manager);
    if (!file)
        tl_dtsx_reject(self, user, "its connection manager '%s' names no file",
                       tl_xml_get(manager, "ObjectName"));
    tl_dtsx_reject_overrides(self, manager, "Description");
    return file;
}
