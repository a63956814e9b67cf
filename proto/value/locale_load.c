/* What ICU knows of a locale. It stands apart, since libtapline links the rest and not ICU. */
#include <stdio.h>
#include <stdlib.h>
#include <unicode/ucol.h>
#include <unicode/udat.h>
#include <unicode/unum.h>
#include <unicode/ustring.h>

#include "lazy/icui18n.h"
#include "lazy/icuuc.h"
#include "proto/value/collation.h"
#include "proto/value/locale.h"

enum { INVARIANT_LCID = 127, SYMBOL_MAX = 64 };

static int find_locale(const char *name, char id[ULOC_FULLNAME_CAPACITY], tl_error *error)
{
    UErrorCode status = U_ZERO_ERROR;
    char *end, language[ULOC_LANG_CAPACITY];
    unsigned long number = strtoul(name, &end, 10);
    if (!*end && number == INVARIANT_LCID)
        snprintf(id, ULOC_FULLNAME_CAPACITY, "en_US");
    else if (!*end && number <= UINT32_MAX)
        uloc_getLocaleForLCID((uint32_t)number, id, ULOC_FULLNAME_CAPACITY - 1, &status);
    else
        uloc_canonicalize(name, id, ULOC_FULLNAME_CAPACITY - 1, &status);
    uloc_getLanguage(id, language, sizeof language - 1, &status);

    /* For a language that it lacks, ICU would quietly take the machine's. */
    for (int i = 0; U_SUCCESS(status) && i < uloc_countAvailable(); i++)
        if (strcmp(uloc_getAvailable(i), language) == 0)
            return 0;
    return tl_fail(error, -EINVAL,
                   "there is no locale '%s'; give a name like de-DE or a number like 1031", name);
}

static void load_order(tl_locale *self, const UDateFormat *dates, UErrorCode *status)
{
    UChar pattern[SYMBOL_MAX];
    int32_t size = udat_toPattern(dates, false, pattern, SYMBOL_MAX, status);
    for (int32_t i = 0; U_SUCCESS(*status) && i < size && !*self->order; i++)
        if (pattern[i] == 'd' || pattern[i] == 'M' || pattern[i] == 'y')
            memcpy(self->order, pattern[i] == 'd' ? "dmy" : pattern[i] == 'M' ? "mdy" : "ymd", 4);
}

static void load_months(tl_locale *self, const UDateFormat *dates, UErrorCode *status)
{
    static const UDateFormatSymbolType forms[TL_MONTH_FORMS] = {
        UDAT_MONTHS, UDAT_SHORT_MONTHS, UDAT_STANDALONE_MONTHS, UDAT_STANDALONE_SHORT_MONTHS};
    for (int i = 0; i < TL_MONTH_FORMS * 12; i++) {
        UChar name[SYMBOL_MAX];
        UErrorCode fits = U_ZERO_ERROR;
        int32_t size = udat_getSymbols(dates, forms[i / 12], i % 12, name, SYMBOL_MAX, status);
        if (U_FAILURE(*status))
            return;
        size -= size && name[size - 1] == '.';
        u_strToUTF8(self->months[i], TL_MONTH_NAME_MAX - 1, NULL, name, size, &fits);
    }
}

int tl_locale_load(tl_locale *self, const char *name, tl_error *error)
{
    char id[ULOC_FULLNAME_CAPACITY] = "";
    if (find_locale(name, id, error) < 0)
        return -EINVAL;
    *self = (tl_locale){0};
    UErrorCode status = U_ZERO_ERROR;
    uloc_setKeywordValue("calendar", "gregorian", id, sizeof id, &status);
    UChar mark[SYMBOL_MAX] = {0};
    UNumberFormat *numbers = unum_open(UNUM_DECIMAL, NULL, 0, id, NULL, &status);
    UDateFormat *dates = udat_open(UDAT_NONE, UDAT_SHORT, id, u"UTC", -1, NULL, 0, &status);
    if (U_SUCCESS(status)) {
        unum_getSymbol(numbers, UNUM_DECIMAL_SEPARATOR_SYMBOL, mark, SYMBOL_MAX, &status);
        self->decimal = *mark == ',' ? ',' : '.';
        load_order(self, dates, &status);
        load_months(self, dates, &status);
    }
    unum_close(numbers);
    udat_close(dates);
    return U_SUCCESS(status)
               ? 0
               : tl_fail(error, -EINVAL, "cannot load locale '%s': %s", name, u_errorName(status));
}

/* ---- Collation ---- */

struct tl_collation {
    UCollator *collator;
    tl_buffer wide, key;
};

int tl_collation_open(const char *locale, tl_collation **collation, tl_error *error)
{
    char id[ULOC_FULLNAME_CAPACITY] = "";
    if (find_locale(locale, id, error) < 0)
        return -EINVAL;
    if (!(*collation = calloc(1, sizeof **collation)))
        return tl_fail_memory(error);
    UErrorCode status = U_ZERO_ERROR;
    (*collation)->collator = ucol_open(id, &status);
    return U_SUCCESS(status)
               ? 0
               : tl_fail(error, -EINVAL, "cannot sort by '%s': %s", locale, u_errorName(status));
}

/* Windows passes over hyphens and apostrophes, so that "co-op" comes just after "coop". ICU's key
 * is followed by their number and then by the text itself, which settle any tie. */
tl_span tl_collation_key(tl_collation *self, tl_span text)
{
    enum { REPLACEMENT = 0xfffd, USUAL_SIZE = 256 };
    UChar *wide = (UChar *)tl_buffer_room(&self->wide, (text.size + 1) * sizeof *wide);
    if (!wide)
        return (tl_span){0};
    UErrorCode status = U_ZERO_ERROR;
    int32_t length = 0, kept = 0;
    u_strFromUTF8WithSub(wide, (int32_t)text.size + 1, &length, text.data ?: "", (int32_t)text.size,
                         REPLACEMENT, NULL, &status);
    for (int32_t i = 0; i < length; i++)
        if (wide[i] != '-' && wide[i] != '\'')
            wide[kept++] = wide[i];

    tl_buffer_clear(&self->key);
    int32_t size = USUAL_SIZE;
    for (int32_t room = 0; size > room;) {
        uint8_t *out = (uint8_t *)tl_buffer_room(&self->key, (size_t)(room = size));
        size = out ? ucol_getSortKey(self->collator, wide, kept, out, room) : 0;
    }
    self->key.size = (size_t)size;
    tl_buffer_add_byte(&self->key, (char)(length - kept));
    tl_buffer_add(&self->key, text.data, text.size);
    return self->key.failed ? (tl_span){0} : tl_buffer_span(&self->key);
}

void tl_collation_close(tl_collation *self)
{
    if (!self)
        return;
    ucol_close(self->collator);
    tl_buffer_free(&self->wide);
    tl_buffer_free(&self->key);
    free(self);
}
