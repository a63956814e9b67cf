#include "proto/value/value.h"

bool tl_type_is_valid(int type, int scale)
{
    if (type < 0 || type >= TL_TYPE_COUNT || scale < 0)
        return false;
    if (type == TL_DECIMAL)
        return scale <= 38;
    if (type == TL_TIME || type == TL_TIMESTAMP || type == TL_TIMESTAMPTZ)
        return scale <= 9;
    return scale == 0 || (type == TL_TEXT && scale <= TL_JSON_VALUES_SCALE);
}

const char *tl_type_name(tl_type type)
{
    static const char *const names[TL_TYPE_COUNT] = {
        "text",    "bytes", "bool", "int",       "uint",        "float", "double",
        "decimal", "date",  "time", "timestamp", "timestamptz", "guid",
    };
    return names[type];
}
