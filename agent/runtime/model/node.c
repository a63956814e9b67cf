#include "agent/runtime/model/node.h"

#include "proto/base/hash_table.h"
#include "proto/base/names.h"
#include "proto/expr/expr.h"
#include "proto/value/value_text.h"
#include <stdio.h>

static int expect(const tl_node *node, tl_node_shape shape, const char *name, tl_error *error)
{
    static const char *const words[] = {
        [TL_NODE_NULL] = "nothing",
        [TL_NODE_TEXT] = "a single value",
        [TL_NODE_LIST] = "a list",
        [TL_NODE_MAP] = "keys with values",
    };
    if (node->shape == shape)
        return 0;
    bool bracketed = shape == TL_NODE_TEXT && node->shape != TL_NODE_NULL;
    return tl_refuse(node->place, error, "'%s' takes %s, but has %s%s", name, words[shape],
                     words[node->shape], bracketed ? "; quote text that starts with [ or {" : "");
}

const tl_node *tl_node_peek(const tl_node *map, const char *name)
{
    for (size_t i = 0; map->shape == TL_NODE_MAP && i < map->count; i++)
        if (map->items[i].shape == TL_NODE_TEXT && tl_name_equal(map->items[i].name, name))
            return &map->items[i];
    return NULL;
}

static int refuse_repeat(const tl_node *item, const tl_node *first, tl_error *error)
{
    return tl_refuse(item->place, error, "'%s' is already given on line %zu", item->name,
                     first->place.line);
}

int tl_node_check_unique(const tl_node *map, tl_error *error)
{
    tl_hash_table seen = {.ignore_case = true};
    int result = 0;
    for (size_t i = 0; result == 0 && i < map->count; i++) {
        uint32_t first = tl_hash_table_add(&seen, tl_span_of(map->items[i].name));
        if (first == TL_NO_KEY)
            result = tl_fail_memory(error);
        else if (first < i)
            result = refuse_repeat(&map->items[i], &map->items[first], error);
    }
    tl_hash_table_free(&seen);
    return result;
}

/* One name may stand for a list of one. */
static int take_names(tl_node *node, tl_arena *arena, tl_error *error)
{
    if (node->shape == TL_NODE_TEXT) {
        node->items = (void *)tl_arena_copy(arena, node, sizeof *node);
        if (!node->items)
            return tl_fail_memory(error);
        node->shape = TL_NODE_LIST;
        node->count = 1;
    }
    int result = expect(node, TL_NODE_LIST, node->name, error);
    for (size_t i = 0; result == 0 && i < node->count; i++)
        if (!node->items[i].text)
            result = tl_refuse(node->items[i].place, error, "'%s' lists only names", node->name);
    return result;
}

static int take_expression(tl_node *node, tl_error *error)
{
    node->text += node->text[0] == '=';
    node->computed = true;
    return tl_at(node->place, tl_expr_check(node->text, error), error);
}

static int take_expressions(tl_node *node, tl_error *error)
{
    int result = expect(node, TL_NODE_MAP, node->name, error);
    for (size_t i = 0; result == 0 && i < node->count; i++)
        if ((result = expect(&node->items[i], TL_NODE_TEXT, node->items[i].name, error)) == 0)
            result = take_expression(&node->items[i], error);
    return result < 0 ? result : tl_node_check_unique(node, error);
}

/* A list of names, or one name, stands for a map with empty entries. */
static int take_columns(tl_node *node, tl_arena *arena, tl_error *error)
{
    int result = node->shape == TL_NODE_MAP ? 0 : take_names(node, arena, error);
    for (size_t i = 0; result == 0 && node->shape == TL_NODE_LIST && i < node->count; i++)
        node->items[i] = (tl_node){node->items[i].place, TL_NODE_NULL, node->items[i].text};
    node->shape = TL_NODE_MAP;
    if (result == 0 && node->count > TL_COLUMNS_MAX)
        result = tl_refuse(node->place, error, "a path has at most %d columns", TL_COLUMNS_MAX);
    return result < 0 ? result : tl_node_check_unique(node, error);
}

int tl_node_take_value(tl_node *node, const char *name, tl_error *error)
{
    int result = expect(node, TL_NODE_TEXT, name, error);
    return result == 0 && node->text[0] == '=' && node->text[1] ? take_expression(node, error)
                                                                : result;
}

/* One value may stand for a list of one. A null in the list is a NULL. */
static int take_values(tl_node *node, tl_arena *arena, tl_error *error)
{
    int result = node->shape == TL_NODE_TEXT ? take_names(node, arena, error)
                                             : expect(node, TL_NODE_LIST, node->name, error);
    for (size_t i = 0; result == 0 && i < node->count; i++) {
        if (node->items[i].shape == TL_NODE_NULL)
            node->items[i].text = NULL;
        else
            result = tl_node_take_value(&node->items[i], node->name, error);
    }
    return result;
}

/* Each becomes a list. */
static int take_rows(tl_node *node, tl_arena *arena, tl_error *error)
{
    int result = expect(node, TL_NODE_LIST, node->name, error);
    for (size_t i = 0; result == 0 && i < node->count; i++) {
        node->items[i].name = node->name;
        if (node->items[i].shape != TL_NODE_NULL)
            result = take_values(&node->items[i], arena, error);
    }
    return result;
}

static int take(tl_node *node, const tl_key *key, bool computable, tl_arena *arena, tl_error *error)
{
    if (key->type == TL_KEY_NAMES)
        return take_names(node, arena, error);
    if (key->type == TL_KEY_COLUMNS)
        return take_columns(node, arena, error);
    if (key->type == TL_KEY_EXPRESSIONS)
        return take_expressions(node, error);
    if (key->type == TL_KEY_VALUES)
        return take_values(node, arena, error);
    if (key->type == TL_KEY_ROWS)
        return take_rows(node, arena, error);
    if (key->type == TL_KEY_EXPRESSION)
        return expect(node, TL_NODE_TEXT, key->name, error) ?: take_expression(node, error);
    if (!tl_key_is_single(key))
        return expect(node, key->type == TL_KEY_MAP ? TL_NODE_MAP : TL_NODE_LIST, key->name, error);
    return computable ? tl_node_take_value(node, key->name, error)
                      : expect(node, TL_NODE_TEXT, key->name, error);
}

static int match_item(tl_node *item, const tl_key_set *sets, size_t set_count, tl_arena *arena,
                      tl_error *error)
{
    tl_nearest nearest = {.wanted = item->name};
    for (const tl_key_set *set = sets; set < sets + set_count; set++) {
        for (size_t i = 0; set->keys[i].name; i++) {
            tl_nearest_offer(&nearest, set->keys[i].name);
            if (!tl_name_equal(set->keys[i].name, item->name))
                continue;
            if (set->found[i])
                return refuse_repeat(item, set->found[i], error);
            if (item->shape == TL_NODE_NULL)
                return 0;
            set->found[i] = item;
            return take(item, &set->keys[i], set->computable, arena, error);
        }
    }
    return tl_at(item->place, tl_nearest_fail(&nearest, "key", error), error);
}

int tl_node_match(const tl_node *map, const char *what, const tl_key_set *sets, size_t set_count,
                  tl_arena *arena, tl_error *error)
{
    if (map->shape != TL_NODE_MAP)
        return tl_refuse(map->place, error,
                         "expected a %s here, as keys with values like '%s: ...'", what,
                         sets->keys->name);
    for (size_t i = 0; i < map->count; i++) {
        int result = match_item(&map->items[i], sets, set_count, arena, error);
        if (result < 0)
            return result;
    }
    for (const tl_key_set *set = sets; set < sets + set_count; set++) {
        for (size_t i = 0; set->keys[i].name; i++) {
            const tl_node *node = set->found[i];
            if (set->keys[i].required && (!node || (!node->text && node->count == 0)))
                return tl_refuse(map->place, error, "this %s needs '%s'", what, set->keys[i].name);
        }
    }
    return 0;
}

const char *tl_word_with_spaces(const char *word, char room[TL_WORD_SIZE])
{
    snprintf(room, TL_WORD_SIZE, "%s", word);
    for (char *joint = room; (joint = strpbrk(joint, "_-"));)
        *joint = ' ';
    return room;
}

int tl_node_choose(const tl_node *self, const char *text, const char *const *words, tl_error *error)
{
    char key[TL_WORD_SIZE], room[TL_WORD_SIZE];
    snprintf(key, sizeof key, "'%s'", self->name);
    size_t count = 0;
    while (words[count])
        count++;
    return tl_at(self->place,
                 tl_name_choose(key, tl_word_with_spaces(text, room), words, count, error), error);
}

int tl_literal_parse(const tl_field *field, const char *text, tl_value *value, tl_error *error)
{
    static const char *const examples[TL_TYPE_COUNT] = {
        [TL_BOOL] = "true or false",
        [TL_INT] = "a whole number",
        [TL_UINT] = "a whole number from 0",
        [TL_FLOAT] = "a number like 1.5",
        [TL_DOUBLE] = "a number like 1.5",
        [TL_DECIMAL] = "a number like 1.5",
        [TL_DATE] = "a date like 2024-12-31",
        [TL_TIME] = "a time like 23:59:00",
        [TL_TIMESTAMP] = "a time like 2024-12-31T23:59:00",
        [TL_TIMESTAMPTZ] = "a time like 2024-12-31T23:59:00+01:00",
        [TL_GUID] = "a GUID",
    };
    *value = (tl_value){.null = !text};
    int result = text ? tl_value_parse(field->type, field->scale, tl_span_of(text), value) : 0;
    if (result == -ERANGE)
        return tl_fail(error, -EINVAL, "'%s' has the type %s and the scale %d, too small for '%s'",
                       field->name, tl_type_name(field->type), field->scale, text);
    if (result < 0)
        return tl_fail(error, -EINVAL, "'%s' takes %s, not '%s'", field->name,
                       examples[field->type], text);
    return 0;
}

int tl_node_read(const tl_node *self, tl_type type, tl_value *value, tl_error *error)
{
    if (!self)
        return 0;
    tl_field field = {self->name, type};
    return tl_at(self->place, tl_literal_parse(&field, self->text, value, error), error);
}
