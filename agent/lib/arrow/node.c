#include "agent/lib/arrow/node.h"

#include <stdlib.h>

#include "proto/value/digits.h"

enum { DEEPEST = 64, MOST_PLACES = 1000 };

/* A format that ends in a colon has parameters after it. */
static const struct {
    const char *format;
    tl_arrow_layout layout;
    int buffers;
    size_t width;
    tl_type type;
    int scale;
} formats[] = {
    {"n", TL_ARROW_NULL},
    {"b", TL_ARROW_BITS, 2, 0, TL_BOOL},
    {"c", TL_ARROW_SIGNED, 2, 1, TL_INT},
    {"s", TL_ARROW_SIGNED, 2, 2, TL_INT},
    {"i", TL_ARROW_SIGNED, 2, 4, TL_INT},
    {"l", TL_ARROW_SIGNED, 2, 8, TL_INT},
    {"C", TL_ARROW_UNSIGNED, 2, 1, TL_INT},
    {"S", TL_ARROW_UNSIGNED, 2, 2, TL_INT},
    {"I", TL_ARROW_UNSIGNED, 2, 4, TL_INT},
    {"L", TL_ARROW_UNSIGNED, 2, 8, TL_UINT},
    {"e", TL_ARROW_HALF, 2, 2, TL_FLOAT},
    {"f", TL_ARROW_VERBATIM, 2, 4, TL_FLOAT},
    {"g", TL_ARROW_VERBATIM, 2, 8, TL_DOUBLE},
    {"u", TL_ARROW_BYTES, 3, 4, TL_TEXT},
    {"U", TL_ARROW_BYTES, 3, 8, TL_TEXT},
    {"vu", TL_ARROW_VIEWS, 3, 16, TL_TEXT},
    {"z", TL_ARROW_BYTES, 3, 4, TL_BYTES},
    {"Z", TL_ARROW_BYTES, 3, 8, TL_BYTES},
    {"vz", TL_ARROW_VIEWS, 3, 16, TL_BYTES},
    {"w:", TL_ARROW_FIXED_BYTES, 2, 0, TL_BYTES},
    {"d:", TL_ARROW_WIDE, 2},
    {"tdD", TL_ARROW_SIGNED, 2, 4, TL_DATE},
    {"tdm", TL_ARROW_MILLISECOND_DATE, 2, 8, TL_DATE},
    {"tts", TL_ARROW_SIGNED, 2, 4, TL_TIME, 0},
    {"ttm", TL_ARROW_SIGNED, 2, 4, TL_TIME, 3},
    {"ttu", TL_ARROW_SIGNED, 2, 8, TL_TIME, 6},
    {"ttn", TL_ARROW_SIGNED, 2, 8, TL_TIME, 9},
    {"tss:", TL_ARROW_SIGNED, 2, 8, TL_TIMESTAMP, 0},
    {"tsm:", TL_ARROW_SIGNED, 2, 8, TL_TIMESTAMP, 3},
    {"tsu:", TL_ARROW_SIGNED, 2, 8, TL_TIMESTAMP, 6},
    {"tsn:", TL_ARROW_SIGNED, 2, 8, TL_TIMESTAMP, 9},
    {"tDs", TL_ARROW_SIGNED, 2, 8, TL_DECIMAL, 0}, /* a duration is shown as its seconds */
    {"tDm", TL_ARROW_SIGNED, 2, 8, TL_DECIMAL, 3},
    {"tDu", TL_ARROW_SIGNED, 2, 8, TL_DECIMAL, 6},
    {"tDn", TL_ARROW_SIGNED, 2, 8, TL_DECIMAL, 9},
    {"tiM", TL_ARROW_INTERVAL, 2, 4},
    {"tiD", TL_ARROW_INTERVAL, 2, 8},
    {"tin", TL_ARROW_INTERVAL, 2, 16},
    {"+s", TL_ARROW_STRUCT, 1},
    {"+l", TL_ARROW_LIST, 2, 4},
    {"+L", TL_ARROW_LIST, 2, 8},
    {"+vl", TL_ARROW_LIST_VIEW, 3, 4},
    {"+vL", TL_ARROW_LIST_VIEW, 3, 8},
    {"+w:", TL_ARROW_FIXED_LIST, 1},
    {"+m", TL_ARROW_MAP, 2, 4},
    {"+us:", TL_ARROW_SPARSE_UNION, 1},
    {"+ud:", TL_ARROW_DENSE_UNION, 2, 4},
    {"+r", TL_ARROW_RUNS},
    {"_pli128", TL_ARROW_WIDE, 2, 16}, /* these two are Polars's own */
    {"_plu128", TL_ARROW_WIDE_UNSIGNED, 2, 16},
};

/* "<precision>,<scale>" and perhaps ",<bits>". */
static bool read_decimal(tl_arrow_node *self, const char *parameters)
{
    char *end;
    long precision = strtol(parameters, &end, 10);
    if (*end != ',')
        return false;
    long places = strtol(end + 1, &end, 10);
    long bits = *end == ',' ? strtol(end + 1, &end, 10) : 128;
    if (*end || places < -MOST_PLACES || places > MOST_PLACES ||
        (bits != 32 && bits != 64 && bits != 128 && bits != 256))
        return false;
    self->width = (size_t)bits / 8;
    self->places = (int)places;
    if (precision <= TL_DECIMAL_DIGITS && tl_type_is_valid(TL_DECIMAL, self->places)) {
        self->layout = TL_ARROW_SIGNED;
        self->type = TL_DECIMAL;
        self->scale = self->places;
    }
    return true;
}

/* A fixed offset or a name. If the system has no such zone, its instants are shown in UTC. */
static void read_zone(tl_arrow_node *self, const char *zone, tl_arena *arena)
{
    self->type = TL_TIMESTAMPTZ;
    if ((*zone == '+' || *zone == '-') && strlen(zone) == 6 && zone[3] == ':') {
        long minutes = strtol(zone + 1, NULL, 10) * 60 + strtol(zone + 4, NULL, 10);
        self->offset_minutes = (int)(*zone == '-' ? -minutes : minutes);
    } else if (strcmp(zone, "UTC") != 0) {
        self->zone = tl_zone_read(zone, arena);
    }
}

static bool read_parameters(tl_arrow_node *self, const char *parameters, tl_arena *arena)
{
    if (self->layout == TL_ARROW_WIDE)
        return read_decimal(self, parameters);
    if (self->type == TL_TIMESTAMP && *parameters)
        read_zone(self, parameters, arena);
    if (self->layout != TL_ARROW_FIXED_BYTES && self->layout != TL_ARROW_FIXED_LIST)
        return true;
    char *end;
    self->width = strtoul(parameters, &end, 10);
    return tl_is_digit(*parameters) && !*end && self->width <= INT32_MAX;
}

static bool read_format(tl_arrow_node *self, tl_arena *arena)
{
    for (size_t i = 0; i < TL_COUNT(formats); i++) {
        size_t size = strlen(formats[i].format);
        bool has_parameters = formats[i].format[size - 1] == ':';
        if (strncmp(self->format, formats[i].format, size + !has_parameters) != 0)
            continue;
        self->layout = formats[i].layout;
        self->width = formats[i].width;
        self->type = formats[i].type;
        self->scale = formats[i].scale;
        const struct ArrowArray *array = self->array;
        if (array->n_buffers < formats[i].buffers || (formats[i].buffers && !array->buffers))
            return false;
        if (has_parameters && !read_parameters(self, self->format + size, arena))
            return false;
        return formats[i].buffers < 2 || array->buffers[1] || array->length == 0;
    }
    return false;
}

static tl_span take_counted(const char **metadata)
{
    int32_t size;
    memcpy(&size, *metadata, sizeof size);
    *metadata += sizeof size + (size_t)size;
    return (tl_span){*metadata - size, (size_t)size};
}

static bool is_uuid(const char *metadata)
{
    if (!metadata)
        return false;
    int32_t pairs;
    memcpy(&pairs, metadata, sizeof pairs);
    for (metadata += sizeof pairs; pairs > 0; pairs--) {
        tl_span key = take_counted(&metadata), value = take_counted(&metadata);
        if (key.size == 20 && memcmp(key.data, "ARROW:extension:name", key.size) == 0)
            return value.size == 10 && memcmp(value.data, "arrow.uuid", value.size) == 0;
    }
    return false;
}

static bool is_index(const tl_arrow_node *self)
{
    return (self->layout == TL_ARROW_SIGNED || self->layout == TL_ARROW_UNSIGNED) &&
           (self->type == TL_INT || self->type == TL_UINT);
}

static bool children_fit(const tl_arrow_node *self)
{
    switch (self->layout) {
    case TL_ARROW_LIST:
    case TL_ARROW_LIST_VIEW:
    case TL_ARROW_FIXED_LIST:
        return self->child_count == 1;
    case TL_ARROW_MAP:
        return self->child_count == 1 && self->children->layout == TL_ARROW_STRUCT &&
               self->children->child_count == 2;
    case TL_ARROW_DICTIONARY:
    case TL_ARROW_RUNS:
        return self->child_count == 2 && is_index(self->children);
    default:
        return true;
    }
}

static void give_up(tl_arrow_node *self)
{
    *self = (tl_arrow_node){TL_ARROW_UNKNOWN, .name = self->name, .format = self->format};
}

static int read_node(tl_arrow_node *self, const struct ArrowSchema *schema,
                     const struct ArrowArray *array, tl_arena *arena, int depth);

static int read_children(tl_arrow_node *self, const struct ArrowSchema *schema, tl_arena *arena,
                         int depth)
{
    const struct ArrowArray *array = self->array;
    self->child_count = schema->dictionary ? 2 : (size_t)schema->n_children;
    if (self->child_count == 0)
        return 0;
    tl_arrow_node *children = tl_arena_array(arena, self->child_count, sizeof *children);
    if (!children)
        return -ENOMEM;
    if (schema->dictionary) {
        children[0] = *self;
        self->layout = TL_ARROW_DICTIONARY;
        self->children = children;
        return read_node(&children[1], schema->dictionary, array->dictionary, arena, depth);
    }
    self->children = children;
    for (size_t i = 0; i < self->child_count; i++) {
        if (read_node(&children[i], schema->children[i], array->children[i], arena, depth) < 0)
            return -ENOMEM;
        if (self->layout == TL_ARROW_STRUCT && children[i].array &&
            children[i].array->length - array->offset < array->length)
            give_up(&children[i]);
    }
    return 0;
}

static int read_node(tl_arrow_node *self, const struct ArrowSchema *schema,
                     const struct ArrowArray *array, tl_arena *arena, int depth)
{
    *self = (tl_arrow_node){.name = schema && schema->name ? schema->name : "",
                            .format = schema && schema->format ? schema->format : "",
                            .array = array};
    if (!schema || !array || depth > DEEPEST || array->offset < 0 || array->length < 0 ||
        schema->n_children < 0 || array->n_children != schema->n_children ||
        (schema->n_children && (!schema->children || !array->children)) ||
        !read_format(self, arena)) {
        give_up(self);
        return 0;
    }
    bool has_validity = self->layout != TL_ARROW_NULL && self->layout != TL_ARROW_RUNS &&
                        self->layout != TL_ARROW_SPARSE_UNION &&
                        self->layout != TL_ARROW_DENSE_UNION;
    self->validity = has_validity && array->null_count ? array->buffers[0] : NULL;
    if (self->layout == TL_ARROW_FIXED_BYTES && self->width == 16 && is_uuid(schema->metadata)) {
        self->layout = TL_ARROW_VERBATIM;
        self->type = TL_GUID;
    }
    if (read_children(self, schema, arena, depth + 1) < 0)
        return -ENOMEM;
    if (!children_fit(self)) {
        give_up(self);
    } else if (self->layout >= TL_ARROW_DICTIONARY && self->children) {
        self->type = self->children[1].type;
        self->scale = self->children[1].scale;
    }
    return 0;
}

int tl_arrow_node_read(tl_arrow_node *self, const struct ArrowSchema *schema,
                       const struct ArrowArray *array, tl_arena *arena)
{
    return read_node(self, schema, array, arena, 0);
}
