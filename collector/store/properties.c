#include "collector/store/properties.h"

#include <stdio.h>
#include <stdlib.h>

#include "proto/base/names.h"

typedef enum { NUMBER, DAYS, SIZE, SWITCH } kind;

static const struct rule {
    const char *name;
    kind kind;
    int64_t least, most;
    const char *expected;
} rules[] = {
    {"RETENTION_WINDOW", DAYS, 1, 3650, "1 to 3650 days"},
    {"OPERATION_CLEANUP_ENABLED", SWITCH, 0, 1, "TRUE or FALSE"},
    {"MAX_PROJECT_VERSIONS", NUMBER, 1, 9999, "a number from 1 to 9999"},
    {"VERSION_CLEANUP_ENABLED", SWITCH, 0, 1, "TRUE or FALSE"},
    {"SERVER_LOGGING_LEVEL", NUMBER, 0, 3, "0 (None), 1 (Basic), 2 (Performance) or 3 (Verbose)"},
    {"ROWS_RETENTION_WINDOW", DAYS, 1, 3650, "1 to 3650 days"},
    {"LAST_ROWS_RETENTION_WINDOW", DAYS, 1, 3650, "1 to 3650 days"},
    {"MAX_STORE_SIZE", SIZE, 1000000, INT64_C(1) << 50, "a size from 1MB, such as 20GB, or 0"},
};

typedef struct {
    kind kind;
    const char *word;
    double worth;
} unit;

static const unit units[] = {
    {DAYS, "d", 1},        {DAYS, "day", 1},      {DAYS, "days", 1},     {DAYS, "w", 7},
    {DAYS, "week", 7},     {DAYS, "weeks", 7},    {DAYS, "y", 365},      {DAYS, "year", 365},
    {DAYS, "years", 365},  {SIZE, "B", 1},        {SIZE, "KB", 1e3},     {SIZE, "MB", 1e6},
    {SIZE, "GB", 1e9},     {SIZE, "TB", 1e12},    {SIZE, "K", 0x1p10},   {SIZE, "M", 0x1p20},
    {SIZE, "G", 0x1p30},   {SIZE, "T", 0x1p40},   {SIZE, "KiB", 0x1p10}, {SIZE, "MiB", 0x1p20},
    {SIZE, "GiB", 0x1p30}, {SIZE, "TiB", 0x1p40},
};

/* Each returns -1 for text that is no such value. */
static int64_t read_switch(const char *text)
{
    static const char *const words[] = {"false", "true", "0", "1", "off", "on", "no", "yes"};
    for (size_t i = 0; i < TL_COUNT(words); i++)
        if (tl_name_equal(text, words[i]))
            return (int64_t)(i % 2);
    return -1;
}

static int64_t read_amount(kind wanted, const char *text)
{
    char *rest;
    double amount = strtod(text, &rest), worth = tl_name_equal(rest, "") ? 1 : 0;
    for (size_t i = 0; i < TL_COUNT(units); i++)
        if (units[i].kind == wanted && tl_name_equal(rest, units[i].word))
            worth = units[i].worth;
    amount *= worth;
    if (rest == text || worth == 0 || !(amount == 0 || (amount >= 1 && amount < 0x1p62)))
        return -1;
    return wanted == SIZE || amount == (double)(int64_t)amount ? (int64_t)amount : -1;
}

static int parse_value(const struct rule *rule, const char *text, tl_property *property,
                       tl_error *error)
{
    int64_t number = rule->kind == SWITCH ? read_switch(text) : read_amount(rule->kind, text);
    if ((number < rule->least || number > rule->most) && !(rule->kind == SIZE && number == 0))
        return tl_fail(error, -EINVAL, "%s cannot be '%s': it takes %s", rule->name, text,
                       rule->expected);
    property->name = rule->name;
    if (rule->kind == SWITCH)
        snprintf(property->value, sizeof property->value, "%s", number ? "TRUE" : "FALSE");
    else
        snprintf(property->value, sizeof property->value, "%lld", (long long)number);
    return 0;
}

int tl_property_parse(const char *name, const char *value, tl_property *property, tl_error *error)
{
    tl_nearest nearest = {.wanted = name};
    for (size_t i = 0; i < TL_COUNT(rules); i++) {
        if (tl_name_equal(name, rules[i].name))
            return parse_value(&rules[i], value, property, error);
        tl_nearest_offer(&nearest, rules[i].name);
    }
    return tl_nearest_fail(&nearest, "setting", error);
}

int tl_property_set(tl_store *store, const char *name, const char *value, tl_error *error)
{
    tl_property property;
    int result = tl_property_parse(name, value, &property, error);
    if (result == 0)
        tl_store_run(store, "UPDATE properties SET value = ? WHERE name = ?",
                     tl_sql_text(property.value), tl_sql_text(property.name));
    return result;
}

int64_t tl_property_number(tl_store *store, const char *name)
{
    return tl_store_int(store,
                        "SELECT iif(value = 'TRUE', 1, value) FROM properties WHERE name = ?",
                        tl_sql_text(name));
}
