#include "proto/expr/tree.h"

#include <stdio.h>

#include "proto/base/escape.h"

enum { EXCERPT_MAX = 100 };

int tl_excerpt_size(tl_span text)
{
    return (int)tl_utf8_first(text, EXCERPT_MAX).size;
}

void tl_tree_explain(tl_tree *self, const char *at, const char *format, ...)
{
    if (self->status)
        return;
    self->status = -EINVAL;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(self->error.text, sizeof self->error.text, format, arguments);
    va_end(arguments);
    size_t position = 1;
    for (const char *byte = self->text; byte < at; byte++)
        position += !tl_utf8_continues(*byte);
    tl_error_prefix(&self->error, "at character %zu", position);
}

bool tl_tree_refuse(tl_tree *self, const tl_expr_node *node, const char *wanted)
{
    return tl_tree_fail(self, node->source.data, "%.*s%s is of type %s, but %s",
                        TL_EXCERPT(node->source), tl_type_name(node->type), wanted);
}

static void *checked(tl_tree *self, void *memory)
{
    if (!memory && !self->status)
        self->status = tl_fail_memory(&self->error);
    return memory;
}

char *tl_tree_copy(tl_tree *self, tl_span text)
{
    return checked(self, tl_arena_copy(&self->arena, text.data, text.size));
}

tl_expr_node *tl_tree_node(tl_tree *self, tl_expr_node_kind kind, tl_span source)
{
    tl_expr_node *node = checked(self, tl_arena_array(&self->arena, 1, sizeof *node));
    if (!node)
        return NULL;
    node->kind = kind;
    node->source = source;
    node->older = self->newest;
    return self->newest = node;
}

void tl_tree_free(tl_tree *self)
{
    for (tl_expr_node *node = self->newest; node; node = node->older) {
        tl_typed_column_free(&node->typed);
        tl_buffer_free(&node->validity);
        tl_buffer_free(&node->offsets);
        tl_buffer_free(&node->values);
        tl_buffer_free(&node->branch);
    }
    tl_arena_free(&self->arena);
}
