/* The cache transform, and the lookups that read what it kept. */
#include "agent/runtime/components/joins/cache.h"
#include "agent/runtime/load/dtsx/connections.h"
#include "agent/runtime/load/dtsx/flow/stage.h"

static tl_node *variable_of(tl_dtsx_stage *self, const tl_xml *manager)
{
    if (!manager)
        return NULL;
    const char *name = tl_xml_get(manager, "ObjectName");
    if (strcmp(tl_xml_get(manager, "CreationName"), "CACHE") != 0)
        tl_dtsx_reject(self->dtsx, self->xml, "its connection manager '%s' is not a cache", name);
    return tl_dtsx_text(self->dtsx, self->xml,
                        tl_dtsx_printf(self->dtsx, "%s::%s",
                                       manager->parent ? TL_CACHE_SPACE : TL_PROJECT_CACHE_SPACE,
                                       name));
}

void tl_dtsx_cache_transform(tl_dtsx_stage *self)
{
    const tl_xml *manager = tl_stage_manager(self);
    tl_stage_set(self, "variable", variable_of(self, manager));
    if (tl_xml_get_flag(tl_dtsx_manager_data(manager), "UseFile"))
        tl_dtsx_warn(self->dtsx, manager,
                     "its rows last for this run, and its file is not written");
    tl_node *columns = tl_dtsx_map(self->dtsx, self->xml);
    TL_XML_EACH (xml, self->inputs[0].xml, "inputColumns") {
        const char *name = tl_xml_text(tl_dtsx_property(xml, "CacheColumnName"));
        if (*name)
            tl_dtsx_add(self->dtsx, columns, name, tl_stage_input_name(self, self->inputs, xml));
    }
    tl_stage_set(self, "columns", columns->count ? columns : NULL);
}

/* Only a cache transform has columns with a CacheColumnName. */
static bool is_filled(const tl_dtsx_stage *self)
{
    static const char key[] = "connectionManagerID";
    const char *wanted = tl_xml_get(tl_xml_first(self->xml, "connections"), key);
    const tl_xml *root = self->dtsx->root;
    for (const tl_xml *at = root; at; at = tl_xml_following(at, root))
        if (tl_dtsx_property(tl_xml_first(tl_xml_first(at, "inputs"), "inputColumns"),
                             "CacheColumnName") &&
            strcmp(tl_xml_get(tl_xml_first(at, "connections"), key), wanted) == 0)
            return true;
    return false;
}

void tl_dtsx_cached_reference(tl_dtsx_stage *self)
{
    const tl_xml *manager = tl_stage_manager(self);
    tl_stage_set(self, "rows", variable_of(self, manager));
    tl_stage_disregard(self, "SqlCommand");
    if (manager && manager->parent && !is_filled(self))
        tl_dtsx_reject(
            self->dtsx, self->xml,
            "no cache transform of the package fills '%s', and a cache file cannot be read",
            tl_xml_get(manager, "ObjectName"));
}
