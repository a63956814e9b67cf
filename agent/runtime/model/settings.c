#include "agent/runtime/model/settings.h"

#include "agent/runtime/model/path_map.h"
#include "proto/value/value_text.h"

enum { CHAIN_MAX = 100 };

/* ---- Expressions ---- */

static int compile(const tl_scope *self, const tl_node *node, tl_schema columns, tl_expr **expr,
                   tl_error *error)
{
    tl_expr_scope names = {columns, self->visible, self->count, self->locale};
    return tl_at(node->place, tl_expr_compile(node->text, &names, expr, error), error);
}

const char *tl_scope_base_folder(const tl_scope *self, const tl_expr *expr, tl_span path)
{
    for (size_t i = 0; i < self->count; i++) {
        const tl_slot *slot = self->slots[i];
        const tl_value *value = &slot->variable.value;
        if (slot->folder && slot->variable.field.type == TL_TEXT && !value->null &&
            value->text.size && value->text.size <= path.size &&
            memcmp(path.data, value->text.data, value->text.size) == 0 &&
            (!expr || tl_expr_reads_variable(expr, &slot->variable)))
            return slot->folder;
    }
    return NULL;
}

/* This numbers the evaluations. One evaluation works each variable out only once, even if several
 * other variables read it. */
static _Thread_local uint64_t reading;

static int refresh(tl_slot *self, int depth, tl_error *error);

/* Returns TL_NOT_YET if any of them is unknown. */
static int refresh_inputs(const tl_scope *self, const tl_expr *expr, int depth, tl_error *error)
{
    int outcome = 0;
    reading += depth == 0;
    for (size_t i = 0; i < self->count; i++) {
        if (!tl_expr_reads_variable(expr, self->visible[i]))
            continue;
        int result = self->values_unknown ? 0 : refresh(self->slots[i], depth, error);
        if (result < 0)
            return result;
        if (self->slots[i]->unknown || self->values_unknown)
            outcome = TL_NOT_YET;
    }
    return outcome;
}

/* The caller frees `expr`, into which the value may point. */
static int evaluate(const tl_scope *self, const tl_node *node, int depth, tl_expr **expr,
                    tl_datum *datum, tl_error *error)
{
    *datum = (tl_datum){0};
    int result = compile(self, node, (tl_schema){0}, expr, error);
    if (result < 0)
        return result;
    datum->field = tl_expr_type(*expr);
    if ((result = refresh_inputs(self, *expr, depth, error)) != 0)
        return result;
    tl_column column;
    if ((result = tl_expr_evaluate(*expr, &(tl_batch){.rows = 1}, &column, error)) < 0)
        return tl_at(node->place, result, error);
    datum->value = tl_column_value(&column, 0);
    if (column.type == TL_TEXT && !datum->value.null)
        datum->folder = tl_scope_base_folder(self, *expr, datum->value.text);
    return 0;
}

static int refresh(tl_slot *self, int depth, tl_error *error)
{
    const tl_node *node = self->declaration->expression;
    if (!node || self->reading == reading)
        return 0;
    if (self->computing)
        return tl_refuse(node->place, error, "the variable '%s' depends on itself", self->name);
    if (depth == CHAIN_MAX)
        return tl_refuse(node->place, error, "over %d variables each depend on the next",
                         CHAIN_MAX);
    tl_expr *expr = NULL;
    tl_datum datum;
    self->computing = true;
    int result = evaluate(self->scope, node, depth + 1, &expr, &datum, error);
    self->computing = false;
    if (result == 0)
        result = tl_at(node->place, tl_slot_assign(self, &datum, error), error);
    self->unknown = result == TL_NOT_YET;
    self->reading = reading;
    tl_expr_free(expr);
    return result < 0 ? result : 0;
}

int tl_slot_refresh(tl_slot *self, tl_error *error)
{
    reading++;
    return refresh(self, 0, error);
}

/* The sensitive ones go first, so that another value that quotes one has it hidden. */
void tl_scope_record(const tl_scope *self, tapline_task *task)
{
    for (int sensitive = 1; sensitive >= 0; sensitive--)
        for (tl_slot **slot = self->slots; slot < self->slots + self->own_count; slot++)
            if ((*slot)->kind != TL_SLOT_SYSTEM && (*slot)->sensitive == sensitive &&
                ((*slot)->given || !(*slot)->declaration->of_manager) &&
                tl_slot_refresh(*slot, NULL) == 0)
                tl_slot_record(*slot, task);
}

int tl_scope_compile(const tl_scope *self, const tl_node *node, tl_schema columns, tl_expr **expr,
                     tl_error *error)
{
    int result = compile(self, node, columns, expr, error);
    if (result == 0 && (result = refresh_inputs(self, *expr, 0, error)) < 0) {
        tl_expr_free(*expr);
        *expr = NULL;
    }
    return result < 0 ? result : 0;
}

int tl_scope_evaluate(const tl_scope *self, const tl_node *node, tl_datum *datum, tl_error *error)
{
    tl_slot *slot;
    if (node->parameter && tl_scope_find(self, node->parameter, &slot, NULL) == 0 && slot->given) {
        *datum = (tl_datum){slot->variable.field, slot->variable.value, slot->folder};
        return slot->unknown ? TL_NOT_YET : 0;
    }
    if (!node->computed) {
        *datum = tl_datum_of_text(node->text);
        return 0;
    }
    tl_expr *expr = NULL;
    int result = evaluate(self, node, 0, &expr, datum, error);
    tl_span *text = &datum->value.text;
    if (result == 0 && tl_type_is_variable(datum->field.type) && !datum->value.null &&
        !(text->data = tl_arena_copy(self->arena, text->data, text->size)))
        result = tl_fail_memory(error);
    tl_expr_free(expr);
    return result;
}

static int print(const tl_scope *self, const tl_node *node, const tl_datum *datum,
                 const char **text, tl_error *error)
{
    if (datum->value.null)
        return tl_refuse(node->place, error, "the expression gives NULL, and a value is needed");
    tl_buffer buffer = {0};
    tl_value_print(datum->field.type, datum->field.scale, &datum->value, &buffer);
    *text = tl_arena_keep(self->arena, &buffer);
    return *text ? 0 : tl_fail_memory(error);
}

int tl_scope_evaluate_text(const tl_scope *self, const tl_node *node, const char **text,
                           tl_error *error)
{
    tl_datum datum;
    int result = tl_scope_evaluate(self, node, &datum, error);
    return result != 0 ? result : print(self, node, &datum, text, error);
}

int tl_scope_test(const tl_scope *self, const tl_node *condition, bool *holds, tl_error *error)
{
    tl_expr *expr = NULL;
    tl_datum datum;
    int result = evaluate(self, condition, 0, &expr, &datum, error);
    tl_expr_free(expr);
    if (result >= 0 && datum.field.type != TL_BOOL)
        return tl_refuse(condition->place, error,
                         "a condition must be true or false; compare it with something");
    if (result == 0 && datum.value.null)
        return tl_refuse(condition->place, error,
                         "the condition gives NULL; test its variables with ISNULL first");
    *holds = result == 0 && datum.value.boolean;
    return result;
}

/* ---- Settings ---- */

static int resolve_file(const tl_scope *self, const char *folder, tl_setting *setting,
                        tl_error *error)
{
    tl_place place = setting->node->place;
    if (!*setting->text)
        return tl_refuse(place, error, "the file name is empty");
    if (tl_path_is_from_windows(setting->text))
        setting->windows_path = setting->text;
    int result =
        tl_path_resolve(self, folder ?: self->package->folder, self->arena, &setting->text, error);
    if (result < 0 || !self->files_unknown)
        return tl_at(place, result, error);
    setting->text = NULL;
    return TL_NOT_YET;
}

static int resolve_setting(const tl_scope *self, const tl_key *key, tl_setting *setting,
                           tl_error *error)
{
    const tl_node *node = setting->node;
    tl_datum datum;
    int result = tl_scope_evaluate(self, node, &datum, error);
    if (result == 0)
        result = print(self, node, &datum, &setting->text, error);
    if (result != 0 || key->type == TL_KEY_TEXT)
        return result;
    if (key->type == TL_KEY_FILE)
        return resolve_file(self, datum.folder, setting, error);
    tl_field field = {key->name, key->type == TL_KEY_INT ? TL_INT : TL_BOOL};
    return tl_at(node->place, tl_literal_parse(&field, setting->text, &setting->value, error),
                 error);
}

/* What --sql has put in place of a setting, or NULL. */
static const char *replacement(const tl_scope *self, const tl_element *element, const tl_key *key)
{
    return element->name && tl_key_holds_sql(key)
               ? tl_redirection_find(self->arguments->sql, element->name, false)
               : NULL;
}

int tl_scope_resolve(const tl_scope *self, const tl_element *element, const tl_key *keys,
                     tl_setting settings[TL_KEYS_MAX], tl_error *error)
{
    int outcome = 0;
    for (size_t i = 0; keys[i].name; i++) {
        settings[i] = (tl_setting){.node = element->settings[i],
                                   .text = replacement(self, element, &keys[i])};
        if (settings[i].text || !settings[i].node || !tl_key_is_single(&keys[i]))
            continue;
        int result = resolve_setting(self, &keys[i], &settings[i], error);
        if (result < 0)
            return result;
        outcome |= result;
    }
    return outcome;
}
