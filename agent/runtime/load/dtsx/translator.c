#include "agent/runtime/load/dtsx/translator.h"

#include <ctype.h>

#include "proto/base/names.h"
#include "proto/expr/expr.h"
#include "proto/expr/lexer.h"
#include <assert.h>

enum { REPEAT_WINDOW = 256 };

/* ---- Memory ---- */

static void *or_give_up(tl_dtsx *self, void *memory)
{
    if (!memory)
        longjmp(self->loading->out_of_memory, 1);
    return memory;
}

void *tl_dtsx_array(tl_dtsx *self, size_t count, size_t size)
{
    return or_give_up(self, tl_arena_array(self->loading->arena, count, size));
}

void *tl_dtsx_grow(tl_dtsx *self, void *items, size_t count, size_t size)
{
    return or_give_up(self, tl_arena_grow(self->loading->arena, items, count, size));
}

tl_hash_table *tl_dtsx_index(tl_dtsx *self, bool ignore_case)
{
    return or_give_up(self, tl_hash_table_new(self->loading->arena, sizeof(void *), ignore_case));
}

void tl_dtsx_index_add(tl_dtsx *self, tl_hash_table *index, const char *name, const void *item)
{
    enum { ENTRY_SIZE = 32 };
    const void **place =
        (const void **)or_give_up(self, tl_hash_table_put(index, tl_span_of(name)));
    *place = *place ?: item;

    /* The table's memory is not the arena's, but it must count towards the limit on loading. */
    self->loading->arena->total += ENTRY_SIZE + strlen(name);
}

const void *tl_dtsx_index_find(const tl_hash_table *index, const char *name)
{
    const void **place = (const void **)tl_hash_table_get(index, tl_span_of(name));
    return place ? *place : NULL;
}

tl_hash_table *tl_dtsx_index_by(tl_dtsx *self, const tl_xml *owner, const char *collection,
                                const char *key)
{
    tl_hash_table *index = tl_dtsx_index(self, false);
    TL_XML_EACH (item, owner, collection)
        tl_dtsx_index_add(self, index, tl_xml_get(item, key), item);
    return index;
}

tl_buffer *tl_dtsx_begin_text(tl_dtsx *self)
{
    tl_buffer_clear(&self->loading->scratch);
    return &self->loading->scratch;
}

char *tl_dtsx_end_text(tl_dtsx *self)
{
    tl_buffer *text = &self->loading->scratch;
    char *copy = tl_arena_text(self->loading->arena, tl_buffer_text(text));
    return or_give_up(self, text->failed ? NULL : copy);
}

char *tl_dtsx_printf(tl_dtsx *self, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    tl_buffer_vprintf(tl_dtsx_begin_text(self), format, arguments);
    va_end(arguments);
    return tl_dtsx_end_text(self);
}

/* ---- Diagnostics ---- */

static const char *subject_of(const tl_xml *at)
{
    for (; at->parent; at = at->parent)
        if (tl_dtsx_is_listed("Executable EventHandler ConnectionManager component", at->name) &&
            *tl_xml_get(at, "refId"))
            return tl_xml_get(at, "refId");
    return *tl_xml_get(at, "ObjectName") ? tl_xml_get(at, "ObjectName") : at->name;
}

static void add_diagnostic(tl_dtsx *self, const tl_xml *at, tl_diagnostic diagnostic)
{
    if (self->disabled)
        return;
    diagnostic.text = tl_dtsx_printf(self, "%s:%zu: %s: %s", basename(at->place.file),
                                     at->place.line, subject_of(at), diagnostic.text);
    tl_dtsx_loading *all = self->loading;
    all->blocking_count += !diagnostic.minor;
    /* A connection manager is met again with each component that uses it. */
    for (size_t i = all->diagnostic_count, left = REPEAT_WINDOW; i-- && left--;)
        if (strcmp(all->diagnostics[i].text, diagnostic.text) == 0)
            return;
    all->diagnostics =
        tl_dtsx_grow(self, all->diagnostics, all->diagnostic_count, sizeof diagnostic);
    all->diagnostics[all->diagnostic_count++] = diagnostic;
}

void tl_dtsx_reject(tl_dtsx *self, const tl_xml *at, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    tl_buffer_vprintf(tl_dtsx_begin_text(self), format, arguments);
    va_end(arguments);
    add_diagnostic(self, at, (tl_diagnostic){tl_dtsx_end_text(self)});
}

void tl_dtsx_warn(tl_dtsx *self, const tl_xml *at, const char *text)
{
    add_diagnostic(self, at, (tl_diagnostic){text, .minor = true});
}

void tl_dtsx_want_script(tl_dtsx *self, const tl_xml *task, const char *type)
{
    const char *name = tl_xml_get(task, "ObjectName");
    const char *cause = type ? tl_dtsx_printf(self, "the task type %s is not supported", type)
                             : ".NET code cannot be run";
    const char *text = tl_dtsx_printf(
        self, "%s; put a command in its place with --script-task '%s=COMMAND'", cause, name);
    add_diagnostic(self, task, (tl_diagnostic){text, .script = name, .named = type});
}

static const char *setting_name(const tl_xml *setting)
{
    return strcmp(setting->name, "property") == 0 ? tl_xml_get(setting, "name") : setting->name;
}

void tl_dtsx_reject_value(tl_dtsx *self, const tl_xml *setting)
{
    tl_dtsx_reject(self, setting, "%s=%.60s is not supported", setting_name(setting),
                   setting->text);
}

void tl_dtsx_reject_unread(tl_dtsx *self, const tl_xml *first, const char *harmless)
{
    for (const tl_xml *at = first; at; at = at->next) {
        bool off = tl_name_equal(at->text, "") || tl_name_equal(at->text, "0") ||
                   tl_name_equal(at->text, "false");
        if (!at->read && !off && !tl_dtsx_is_listed(harmless, setting_name(at)))
            tl_dtsx_reject_value(self, at);
    }
}

void tl_dtsx_reject_overrides(tl_dtsx *self, const tl_xml *owner, const char *harmless)
{
    TL_XML_NAMED (at, owner, "PropertyExpression")
        if (!at->read && !tl_dtsx_is_listed(harmless, tl_xml_get(at, "Name")))
            tl_dtsx_reject(self, at, "%s for %s is not supported",
                           tl_xml_get_flag(at, "Configured") ? "a configuration" : "an expression",
                           tl_xml_get(at, "Name"));
}

void tl_dtsx_declare_path(tl_dtsx *self, tl_path_name name, tl_schema columns)
{
    tl_package_paths *paths = &self->package->paths;
    paths->names = tl_dtsx_grow(self, paths->names, paths->count, sizeof name);
    paths->columns = tl_dtsx_grow(self, paths->columns, paths->count, sizeof columns);
    paths->names[paths->count] = name;
    paths->columns[paths->count++] = columns;
}

/* ---- Variables ---- */

tl_xml *tl_dtsx_own_variable(const tl_xml *owner, const char *name)
{
    const char *colons = strstr(name, "::");
    TL_XML_EACH (item, owner, "Variables")
        if (strcmp(tl_xml_get(item, "ObjectName"), colons ? colons + 2 : name) == 0 &&
            (!colons || tl_span_equal((tl_span){name, (size_t)(colons - name)},
                                      tl_span_of(tl_xml_get(item, "Namespace")))))
            return item;
    return NULL;
}

static const char *narrow_cast(const tl_xml *at, const char *name)
{
    static const char *const casts[] = {[2] = "(DT_I2)",   [3] = "(DT_I4)",   [16] = "(DT_I1)",
                                        [17] = "(DT_UI1)", [18] = "(DT_UI2)", [19] = "(DT_UI4)"};
    const tl_xml *variable = NULL;
    for (; at && name && !variable; at = at->parent)
        variable = tl_dtsx_own_variable(at, name);
    size_t code = (size_t)tl_xml_get_number(tl_xml_child(variable, "VariableValue"), "DataType");
    return code < TL_COUNT(casts) && casts[code] ? casts[code] : "";
}

/* Puts a cast to its own type in front of each variable that is a narrow integer. */
static const char *cast_variables(tl_dtsx *self, const tl_xml *at, const char *expression)
{
    tl_tree tree = {.text = expression};
    tl_buffer *text = tl_dtsx_begin_text(self);
    for (tl_token token; (token = tl_token_read(&tree, expression)).kind != TL_TOKEN_END;) {
        tl_buffer_add(text, expression, (size_t)(token.source.data - expression));
        if (token.kind == TL_TOKEN_VARIABLE)
            tl_buffer_add_text(text, narrow_cast(at, tl_token_name(&tree, token)));
        tl_buffer_add(text, token.source.data, token.source.size);
        expression = token.source.data + token.source.size;
    }
    tl_tree_free(&tree);
    return tl_dtsx_end_text(self);
}

/* ---- Nodes ---- */

static tl_node *make_node(tl_dtsx *self, const tl_xml *at, tl_node_shape shape, const char *text)
{
    tl_node *node = tl_dtsx_array(self, 1, sizeof *node);
    *node = (tl_node){.place = at->place, .shape = shape, .text = text};
    return node;
}

tl_node *tl_dtsx_text(tl_dtsx *self, const tl_xml *at, const char *text)
{
    return make_node(self, at, TL_NODE_TEXT, text);
}

tl_node *tl_dtsx_flag(tl_dtsx *self, const tl_xml *at, bool value)
{
    return tl_dtsx_text(self, at, value ? "true" : "false");
}

tl_node *tl_dtsx_expression(tl_dtsx *self, const tl_xml *at, const char *text)
{
    tl_error error;
    if (tl_expr_check(text, &error) < 0)
        tl_dtsx_reject(self, at, "%s", error.text);
    else if (tl_dtsx_counts_bits(text))
        text = cast_variables(self, at, text);
    tl_node *node = tl_dtsx_text(self, at, text);
    node->computed = true;
    return node;
}

tl_node *tl_dtsx_list(tl_dtsx *self, const tl_xml *at)
{
    return make_node(self, at, TL_NODE_LIST, NULL);
}

tl_node *tl_dtsx_map(tl_dtsx *self, const tl_xml *at)
{
    return make_node(self, at, TL_NODE_MAP, NULL);
}

tl_node *tl_dtsx_stored(tl_dtsx *self, const tl_xml *setting)
{
    return setting && *setting->text ? tl_dtsx_text(self, setting, setting->text) : NULL;
}

tl_node *tl_dtsx_variable(tl_dtsx *self, const tl_xml *setting)
{
    if (!setting || !*setting->text)
        return NULL;
    return tl_dtsx_expression(self, setting, tl_dtsx_printf(self, "@[%s]", setting->text));
}

tl_node *tl_dtsx_override(tl_dtsx *self, const tl_xml *owner, const char *property, tl_node *stored)
{
    const tl_xml *found = tl_xml_member(owner, "PropertyExpression", "Name", property);
    return found ? tl_dtsx_expression(self, found, found->text) : stored;
}

void tl_dtsx_add(tl_dtsx *self, tl_node *parent, const char *name, const tl_node *item)
{
    if (!item)
        return;
    parent->items = tl_dtsx_grow(self, parent->items, parent->count, sizeof *item);
    parent->items[parent->count] = *item;
    parent->items[parent->count++].name = name;
}

void tl_element_set(tl_element *self, const tl_key *keys, const char *key, const tl_node *value)
{
    size_t index = tl_key_index(keys, key);
    assert(keys[index].name);
    if (value)
        self->settings[index] = value;
}

/* What SSIS calls a required setting, where our key would not say. */
static const char *ssis_name(const char *key)
{
    static const char *const names[][2] = {
        {"set", "Expression"},     {"by", "sort keys"},   {"on", "join columns"},
        {"command", "Executable"}, {"sql", "SqlCommand"}, {"query", "SqlCommand"},
        {"cases", "pivot values"},
    };
    for (size_t i = 0; i < TL_COUNT(names); i++)
        if (strcmp(names[i][0], key) == 0)
            return names[i][1];
    return key;
}

void tl_dtsx_require(tl_dtsx *self, const tl_xml *at, const tl_element *element, const tl_key *keys)
{
    for (size_t i = 0; keys[i].name; i++)
        if (keys[i].required && keys[i].type != TL_KEY_LIST && !element->settings[i])
            tl_dtsx_reject(self, at, "it is unfinished: it has no %s", ssis_name(keys[i].name));
}

/* ---- Names ---- */

bool tl_dtsx_is_listed(const char *list, const char *name)
{
    return tl_word_is_among(tl_span_of(name), list, strncmp);
}

const char *tl_dtsx_class_word(tl_dtsx *self, const char *class_name)
{
    char *name = tl_dtsx_printf(self, "%.*s", (int)strcspn(class_name, ","), class_name);
    char *dot = strrchr(name, '.');
    if (dot && isdigit((unsigned char)dot[1])) {
        *dot = '\0';
        dot = strrchr(name, '.');
    }
    return dot ? dot + 1 : name;
}
