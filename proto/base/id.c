#include "proto/base/id.h"

#include <stdlib.h>
#include <string.h>
#include <uuid/uuid.h>

tl_uuid tl_uuid_new(void)
{
    /* Not uuid_generate_random, which reseeds the host program's random(). */
    uuid_t bytes;
    arc4random_buf(bytes, sizeof bytes);
    bytes[6] = (bytes[6] & 0x0f) | 0x40;
    bytes[8] = (bytes[8] & 0x3f) | 0x80;
    tl_uuid uuid;
    uuid_unparse_lower(bytes, uuid.text);
    return uuid;
}

bool tl_uuid_parse(const char *text, tl_uuid *uuid)
{
    const char *end = text + strlen(text);
    if (text[0] == '{' && end[-1] == '}') {
        text++;
        end--;
    }
    uuid_t bytes;
    if (uuid_parse_range(text, end, bytes) != 0)
        return false;
    uuid_unparse_lower(bytes, uuid->text);
    return true;
}

uint64_t tl_key_new(void)
{
    uint64_t key;
    arc4random_buf(&key, sizeof key);
    return key % INT64_MAX + 1;
}
