/* Gathers the evidence from which reading.c decides. */
#include "proto/base/hash.h"
#include "proto/value/number_text.h"
#include "proto/value/reading.h"
#include "proto/value/time_text.h"

#define RAISE(member, value) ((member) = (value) > (member) ? (value) : (member))

/* What programs write where a value is missing. */
static bool is_missing(tl_span text)
{
    static const char *const words[] = {"n/a", "na", "nan", "nat", "null", "none", "nil",
                                        "-",   "--", "?",   ".",   "\\n",  "#n/a", "<na>"};
    for (size_t i = 0; text.size <= 4 && i < TL_COUNT(words); i++)
        if (words[i][0] == (*text.data | (*text.data == 'N' ? 0x20 : 0)) &&
            tl_span_is_word(text, words[i]))
            return true;
    return false;
}

static void remember_word(tl_evidence *self, uint64_t hash)
{
    for (size_t i = 0; i < TL_COUNT(self->word_hashes); i++) {
        if (!self->word_hashes[i])
            self->word_hashes[i] = hash;
        if (self->word_hashes[i] == hash)
            return;
    }
}

static void remember_unit(tl_evidence *self, tl_span unit)
{
    if (!*self->unit)
        memcpy(self->unit, unit.data, unit.size);
    else if (!tl_span_equal(tl_span_of(self->unit), unit))
        self->mixed_units = true;
}

static void count_number(tl_number_evidence *self, const tl_written_number *number, uint64_t count)
{
    self->fits += count;
    self->traits |= (uint16_t)number->traits;
    self->places |= UINT32_C(1) << (number->places < 31 ? number->places : 31);
    RAISE(self->most_places, (uint8_t)number->places);
    RAISE(self->padded_places, (uint8_t)(number->padded ? number->places : 0));
    RAISE(self->whole_digits, (uint8_t)number->whole_digits);
    RAISE(self->digits, (uint8_t)number->digits);
}

/* 192.168.100.200 would pass for a number whose thousands are marked by points. */
static bool may_be_address(const tl_written_number *number)
{
    return number->traits == TL_NUMBER_GROUPED && !number->unit.size && number->whole_digits > 9 &&
           number->whole_digits <= 12;
}

static bool add_number(tl_evidence *self, tl_span text, uint64_t count)
{
    tl_written_number number;
    bool fits = tl_written_number_read(text, '.', &number);
    if (fits) {
        count_number(&self->marks[0], &number, count);
        if (number.unit.size)
            remember_unit(self, number.unit);
    }
    /* Most numbers need no second look. */
    if (fits && !(number.traits & (TL_NUMBER_MARKED | TL_NUMBER_GROUPED))) {
        count_number(&self->marks[1], &number, count);
    } else if ((!fits || !number.places || number.places == 3 ||
                (number.traits & TL_NUMBER_GROUPED)) &&
               tl_written_number_read(text, ',', &number)) {
        count_number(&self->marks[1], &number, count);
        if (number.unit.size)
            remember_unit(self, number.unit);
        self->addresses += !fits && may_be_address(&number) ? count : 0;
        fits = true;
    }
    self->numbers += fits ? count : 0;
    return fits;
}

static bool add_moment(tl_evidence *self, tl_span text, uint64_t count)
{
    tl_written_moment found, other;
    bool day_first = tl_written_moment_read(text, false, &found);
    if (found.year_last) {
        bool month_first = tl_written_moment_read(text, true, &other);
        if (day_first && month_first)
            self->either_order += found.moment.nanoseconds != other.moment.nanoseconds ? count : 0;
        else if (day_first)
            self->day_first_only += count;
        else if (month_first)
            self->month_first_only += count;
        else
            return false;
        found = day_first ? found : other;
        self->year_last = true;
    } else if (!day_first) {
        return false;
    }
    self->moments += count;
    tl_int128 instant = tl_moment_instant(&found.moment);
    self->far_moments += instant != (int64_t)instant ? count : 0;
    self->has_clock |= found.has_clock;
    self->has_zone |= found.moment.has_zone;
    RAISE(self->second_places, (uint8_t)found.places);
    return true;
}

void tl_evidence_add_repeated(tl_evidence *self, tl_span text, uint64_t count)
{
    text = tl_trim_blanks(text);
    if (!text.size || !count)
        return;
    self->values += count;
    bool is_letter = (unsigned)((*text.data | 0x20) - 'a') < 26 && *text.data != 'R';
    bool is_iso_date = text.size >= 10 && text.data[4] == '-' && text.data[7] == '-';
    if ((!is_letter && !is_iso_date && add_number(self, text, count)) ||
        add_moment(self, text, count))
        return;
    if (is_missing(text)) {
        self->missing += count;
        return;
    }
    self->words += count;
    if (!self->word_hashes[TL_COUNT(self->word_hashes) - 1])
        remember_word(self, tl_hash(text.data, text.size) | 1);
    bool truth;
    if (tl_truth_read(text, &truth)) {
        self->booleans += count;
        self->lone_fs += text.size == 1 && !truth ? count : 0;
    }
}

void tl_evidence_add(tl_evidence *self, tl_span text)
{
    tl_evidence_add_repeated(self, text, 1);
}

static void merge_numbers(tl_number_evidence *self, const tl_number_evidence *other)
{
    self->fits += other->fits;
    self->traits |= other->traits;
    self->places |= other->places;
    RAISE(self->most_places, other->most_places);
    RAISE(self->padded_places, other->padded_places);
    RAISE(self->whole_digits, other->whole_digits);
    RAISE(self->digits, other->digits);
}

void tl_evidence_merge(tl_evidence *self, const tl_evidence *other)
{
    self->values += other->values;
    self->missing += other->missing;
    self->words += other->words;
    for (size_t i = 0; i < TL_COUNT(other->word_hashes) && other->word_hashes[i]; i++)
        remember_word(self, other->word_hashes[i]);
    self->quoted |= other->quoted;

    self->numbers += other->numbers;
    self->addresses += other->addresses;
    merge_numbers(&self->marks[0], &other->marks[0]);
    merge_numbers(&self->marks[1], &other->marks[1]);
    if (*other->unit)
        remember_unit(self, tl_span_of(other->unit));
    self->mixed_units |= other->mixed_units;

    self->booleans += other->booleans;
    self->lone_fs += other->lone_fs;

    self->moments += other->moments;
    self->day_first_only += other->day_first_only;
    self->month_first_only += other->month_first_only;
    self->either_order += other->either_order;
    self->far_moments += other->far_moments;
    RAISE(self->second_places, other->second_places);
    self->has_clock |= other->has_clock;
    self->has_zone |= other->has_zone;
    self->year_last |= other->year_last;
}
