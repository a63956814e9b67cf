#include "collector/store/masking/likeness.h"

#include <ctype.h>
#include <sys/param.h>

#include "proto/value/digits.h"

static tl_value_shape count(tl_span text)
{
    tl_value_shape found = {0};
    text = tl_span_trimmed(text);
    for (size_t i = 0; i < text.size; i++) {
        uint8_t byte = (uint8_t)text.data[i];
        found.at_signs += byte == '@';
        found.spaces += byte == ' ';
        found.digits += isdigit(byte) != 0;
        found.letters += isalpha(byte) || byte >= 0xc0;
    }
    found.seen = found.digits || found.letters;
    return found;
}

void tl_value_shape_learn(tl_value_shape *self, tl_span value)
{
    tl_value_shape its = count(value);
    if (!its.seen)
        return;
    if (!self->seen)
        *self = its;
    *self = (tl_value_shape){true, MIN(self->at_signs, its.at_signs), MIN(self->spaces, its.spaces),
                             MIN(self->digits, its.digits), MIN(self->letters, its.letters)};
}

bool tl_value_shape_fits(const tl_value_shape *self, tl_span text)
{
    tl_value_shape its = count(text);
    if (self->at_signs)
        return its.at_signs > 0;
    return its.seen && 2 * its.letters >= self->letters &&
           (self->digits ? 2 * its.digits >= self->digits : its.spaces || !self->spaces);
}
