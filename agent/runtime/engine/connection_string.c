#include "agent/runtime/engine/connection_string.h"

#include "agent/runtime/model/path_map.h"
#include "proto/base/names.h"
#include "proto/value/digits.h"

/* In braces a value may hold anything, and `}}` stands for `}`. */
static const char *value_end(const char *value)
{
    value += strspn(value, " ");
    if (*value == '{')
        while (*(value = strchrnul(value, '}')) && *++value == '}')
            value++;
    return strchrnul(value, ';');
}

tl_span tl_connection_value(const char *string, const char *key)
{
    for (const char *at = string; *(at += strspn(at, ";"));) {
        tl_span name = {at, strcspn(at, "=;")};
        const char *value = at + name.size + (at[name.size] == '=');
        at = value_end(value);
        if (tl_span_is_word(tl_span_trimmed(name), key))
            return tl_span_trimmed((tl_span){value, (size_t)(at - value)});
    }
    return (tl_span){0};
}

static const char *without_braces(tl_span value, tl_arena *arena)
{
    if (value.size < 2 || *value.data != '{')
        return tl_arena_copy(arena, value.data, value.size);
    char *plain = tl_arena_array(arena, value.size, 1);
    for (size_t from = 1, to = 0; plain && from + 1 < value.size; from++) {
        plain[to++] = value.data[from];
        from += value.data[from] == '}';
    }
    return plain;
}

static void hide_password(const tl_context *context, const char *string)
{
    static const char *const keys[] = {"pwd", "password"};
    for (size_t i = 0; context->execution && i < TL_COUNT(keys); i++) {
        tl_span value = tl_connection_value(string, keys[i]);
        if (!value.size)
            continue;
        tapline_secret(context->recording, NULL, without_braces(value, context->arena));
        tapline_secret(context->recording, NULL,
                       tl_arena_copy(context->arena, value.data, value.size));
    }
}

/* A SQLite database is a file, and is found as a package's other files are. `written` is the
 * string in the package, or NULL if the user gave it. */
static int place_file(const tl_context *context, const tl_node *written, const char **string,
                      tl_error *error)
{
    tl_span driver = tl_connection_value(*string, "driver");
    tl_span file = tl_connection_value(*string, "database");
    if (!driver.size || !file.size || *file.data == ':' || strncmp(file.data, "file:", 5) == 0 ||
        !tl_name_contains(without_braces(driver, context->arena) ?: "", "sqlite"))
        return 0;
    const tl_scope *scope = &context->scope;
    const char *folder =
        written && written->computed ? tl_scope_base_folder(scope, NULL, file) : NULL;
    folder = written ? folder ?: scope->package->folder : scope->arguments->folder;
    const char *path = tl_arena_copy(context->arena, file.data, file.size);
    int result =
        path ? tl_path_resolve(scope, folder, context->arena, &path, error) : tl_fail_memory(error);
    if (result < 0)
        return result;
    *string = tl_arena_printf(context->arena, "%.*s%s%s", (int)(file.data - *string), *string, path,
                              file.data + file.size);
    return *string ? 0 : tl_fail_memory(error);
}

static int string_of(const tl_context *context, const tl_connection *connection,
                     const char **string, tl_error *error)
{
    const tl_scope *scope = &context->scope;
    const char *given = tl_redirection_find(scope->arguments->connections, connection->name, true);
    if (!given && !connection->string)
        return tl_refuse(connection->place, error,
                         "the connection '%s' has no ODBC string; give one with --connection "
                         "'%s=Driver=...'",
                         connection->name, connection->name);
    *string = given;
    int result = given ? 0 : tl_scope_evaluate_text(scope, connection->string, string, error);
    if (result != 0)
        return result;
    hide_password(context, *string);
    result = place_file(context, given ? NULL : connection->string, string, error);
    return tl_at(connection->place, result, error);
}

int tl_connection_string(const tl_context *context, const tl_setting *name, const char **string,
                         tl_error *error)
{
    if (!name->text)
        return TL_NOT_YET;
    const tl_package *package = context->scope.package;
    tl_nearest nearest = {.wanted = name->text};
    for (size_t i = 0; i < package->connection_count; i++) {
        if (tl_name_equal(package->connections[i].name, name->text))
            return string_of(context, &package->connections[i], string, error);
        tl_nearest_offer(&nearest, package->connections[i].name);
    }

    /* Someone may have put the string itself here, and it is not to be quoted. */
    if (strchr(name->text, '='))
        return tl_refuse(name->node->place, error,
                         "'connection' takes a name; put the string under 'connections'");
    tl_nearest_explain(&nearest, "connection", error);
    tl_error_append(error, "; declare it under 'connections'");
    return tl_at(name->node->place, -EINVAL, error);
}

void tl_connections_hide(const tl_context *context)
{
    const tl_package *package = context->scope.package;
    for (size_t i = 0; i < package->connection_count; i++) {
        const char *string;
        (void)string_of(context, &package->connections[i], &string, NULL);
    }
}
