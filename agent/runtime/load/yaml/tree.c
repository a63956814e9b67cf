#include "agent/runtime/load/yaml/tree.h"

#include <yaml.h>

#include "agent/lib/secrets/secrets.h"
#include "proto/base/names.h"

enum { DEPTH_MAX = 32 };

typedef struct {
    const char *file;
    tl_arena *arena;
    tl_span text;
    yaml_parser_t parser;
    yaml_event_t event; /* the one that is being looked at */
} reader;

/* Text that was copied from a page has these, and YAML takes them for letters. The parser may
 * notice only on the next line. Returns the line of one, or 0. */
static size_t find_no_break_space(const reader *self, size_t line)
{
    tl_span rest = self->text;
    for (size_t at = 1; rest.size && at <= line; at++) {
        const char *end = memchr(rest.data, '\n', rest.size);
        size_t size = end ? (size_t)(end + 1 - rest.data) : rest.size;
        if (at + 1 >= line && memmem(rest.data, size, "\xc2\xa0", 2))
            return at;
        rest = tl_span_after(rest, size);
    }
    return 0;
}

static int refuse_syntax(const reader *self, tl_error *error)
{
    const yaml_parser_t *parser = &self->parser;
    if (parser->error == YAML_MEMORY_ERROR)
        return tl_fail_memory(error);
    tl_place place = {self->file, parser->problem_mark.line + 1};
    if (parser->error == YAML_READER_ERROR) {
        for (size_t i = 0; i < parser->problem_offset && i < self->text.size; i++)
            place.line += self->text.data[i] == '\n';
        return tl_refuse(place, error, "bad YAML: %s; save the file as UTF-8", parser->problem);
    }
    size_t suspect = find_no_break_space(self, place.line);
    if (suspect) {
        place.line = suspect;
        return tl_refuse(place, error,
                         "bad YAML: %s; type a plain space in place of this line's no-break space",
                         parser->problem);
    }
    tl_error_set(error, "bad YAML: %s", parser->problem);
    if (parser->context)
        tl_error_append(error, " %s at line %zu", parser->context, parser->context_mark.line + 1);
    tl_error_append(error, "; indent with spaces, and put single quotes round a value that has "
                           "': ' in it or starts with @, [ or \"");
    return tl_at(place, -EINVAL, error);
}

static int advance(reader *self, tl_error *error)
{
    yaml_event_delete(&self->event);
    return yaml_parser_parse(&self->parser, &self->event) ? 0 : refuse_syntax(self, error);
}

static tl_place here(const reader *self)
{
    return (tl_place){self->file, self->event.start_mark.line + 1};
}

static int read_scalar(reader *self, tl_node *node, tl_error *error)
{
    static const char *const nulls[] = {"", "~", "null"};
    node->text =
        tl_arena_copy(self->arena, self->event.data.scalar.value, self->event.data.scalar.length);
    if (!node->text)
        return tl_fail_memory(error);
    if (strlen(node->text) != self->event.data.scalar.length)
        return tl_refuse(node->place, error, "a value cannot hold a NUL character");
    node->shape = TL_NODE_TEXT;
    for (size_t i = 0; i < TL_COUNT(nulls); i++)
        if (self->event.data.scalar.plain_implicit && strcmp(node->text, nulls[i]) == 0)
            node->shape = TL_NODE_NULL;
    return 0;
}

static int read_node(reader *self, int depth, tl_node *node, tl_error *error);

static int read_pair(reader *self, int depth, tl_node *node, tl_error *error)
{
    tl_node key;
    int result = read_node(self, depth, &key, error);
    if (result < 0)
        return result;
    if (!key.text)
        return tl_refuse(key.place, error, "a key must be text, not a list or a map");
    if ((result = advance(self, error)) < 0 || (result = read_node(self, depth, node, error)) < 0)
        return result;
    node->name = key.text;
    node->place = key.place;
    return 0;
}

static int read_items(reader *self, int depth, tl_node *node, tl_error *error)
{
    tl_buffer items = {0};
    int result;
    while ((result = advance(self, error)) == 0 && self->event.type != YAML_MAPPING_END_EVENT &&
           self->event.type != YAML_SEQUENCE_END_EVENT) {
        tl_node item;
        result = (node->shape == TL_NODE_MAP ? read_pair : read_node)(self, depth, &item, error);
        if (result == 0 && ++node->count > TL_COLUMNS_MAX)
            result = tl_refuse(item.place, error, "a list or map has at most %d entries",
                               TL_COLUMNS_MAX);
        if (result < 0)
            break;
        tl_buffer_add(&items, &item, sizeof item);
    }
    node->items = (void *)tl_arena_copy(self->arena, tl_buffer_span(&items).data, items.size);
    if (result == 0 && (items.failed || !node->items))
        result = tl_fail_memory(error);
    tl_buffer_free(&items);
    return result;
}

static int read_node(reader *self, int depth, tl_node *node, tl_error *error)
{
    *node = (tl_node){.place = here(self)};
    if (self->event.type == YAML_SCALAR_EVENT)
        return read_scalar(self, node, error);
    if (self->event.type == YAML_ALIAS_EVENT)
        return tl_refuse(node->place, error, "a package takes no YAML aliases; use a variable");
    if (depth == DEPTH_MAX)
        return tl_refuse(node->place, error, "lists and maps nest at most %d deep", DEPTH_MAX);
    node->shape = self->event.type == YAML_MAPPING_START_EVENT ? TL_NODE_MAP : TL_NODE_LIST;
    return read_items(self, depth + 1, node, error);
}

static int read_stream(reader *self, tl_node *root, tl_error *error)
{
    *root = (tl_node){.place = {self->file, 1}};
    int result;
    while ((result = advance(self, error)) == 0 && self->event.type != YAML_STREAM_END_EVENT) {
        if (self->event.type != YAML_DOCUMENT_START_EVENT)
            continue;
        tl_node document;
        if ((result = advance(self, error)) < 0 ||
            (result = read_node(self, 0, &document, error)) < 0)
            break;
        if (document.shape == TL_NODE_NULL)
            continue;
        if (root->shape != TL_NODE_NULL)
            return tl_refuse(document.place, error, "a file holds one package; this is a second");
        *root = document;
    }
    return result;
}

int tl_yaml_tree_read(const char *file, tl_span text, tl_arena *arena, tl_node *root,
                      tl_error *error)
{
    reader self = {.file = tl_arena_text(arena, file), .text = text, .arena = arena};
    if (!self.file || !yaml_parser_initialize(&self.parser))
        return tl_fail_memory(error);
    yaml_parser_set_input_string(&self.parser, (const yaml_char_t *)text.data, text.size);
    int result = read_stream(&self, root, error);
    yaml_event_delete(&self.event);
    yaml_parser_delete(&self.parser);
    return result;
}

/* ---- Secrets ---- */

/* Each literal of an expression is a text of its own. */
static bool has_credential(const char *text, tl_arena *arena)
{
    char *rest = *text == '=' ? tl_arena_text(arena, text) : NULL;
    if (!rest)
        return tl_has_credential(text);
    for (const char *piece; strsep(&rest, "\"") && (piece = strsep(&rest, "\""));)
        if (tl_has_credential(piece))
            return true;
    return false;
}

/* SQL and data flows are passed over: there, `token=x` compares two columns. */
static const tl_node *find_secret(const tl_node *node, const char *owner, tl_arena *arena)
{
    const char *name = node->name ?: "";
    if (tl_name_equal(name, "sql") || tl_name_equal(name, "components"))
        return NULL;
    if (node->text)
        return has_credential(node->text, arena) ||
                       (*node->text != '=' && *node->text != '@' &&
                        tl_secrets_would_guess(tl_name_equal(name, "value") ? owner : name,
                                               node->text))
                   ? node
                   : NULL;
    const tl_node *found = NULL;
    for (size_t i = 0; !found && i < node->count; i++)
        found = find_secret(&node->items[i], name, arena);
    return found;
}

int tl_yaml_check_storable(const char *file, tl_span text, tl_error *error)
{
    tl_arena arena = {0};
    tl_node root;
    int result = tl_yaml_tree_read(file, text, &arena, &root, error);
    const tl_node *secret = result == 0 ? find_secret(&root, "", &arena) : NULL;
    if (secret)
        result = tl_refuse(secret->place, error,
                           "a password is written here, so the file cannot be stored; take it "
                           "from a sensitive parameter, or give --connection-env");
    tl_arena_free(&arena);
    return result;
}
