#include "agent/lib/recorder/config.h"

#include <stdlib.h>
#include <utf8proc.h>

#include "agent/include/tapline.h"
#include "proto/base/names.h"
#include "proto/wire/config_file.h"

#define BLANKS " \t"

static char *skip_blanks(char *text)
{
    return text + strspn(text, BLANKS);
}

static bool needs_no_quotes(utf8proc_int32_t character)
{
    utf8proc_category_t kind = utf8proc_category(character);
    return (kind >= UTF8PROC_CATEGORY_LU && kind <= UTF8PROC_CATEGORY_NO) || character == '_' ||
           character == '-' || character == '.' || character == '*';
}

/* The size of the name that `text` starts with. It ends before a byte that is not UTF-8. */
static size_t name_size(const char *text, bool quoted)
{
    for (size_t size = 0;;) {
        utf8proc_int32_t character;
        utf8proc_ssize_t bytes = utf8proc_iterate((const uint8_t *)text + size, -1, &character);
        if (bytes <= 0 || !character || character == '"' || character == ',' ||
            !(quoted || needs_no_quotes(character)))
            return size;
        size += (size_t)bytes;
    }
}

/* Strict, since `a b` or `a; b` taken for one name would mask nothing, and nobody would know. */
static int read_mask(tl_config *self, char *text, tl_error *error)
{
    do {
        bool quoted = *text == '"';
        char *name = text + quoted;
        size_t size = name_size(name, quoted);
        bool whole = size && (!quoted || name[size] == '"');
        text = whole ? skip_blanks(name + size + quoted) : name;
        if (!whole || (*text && *text != ','))
            return tl_fail(error, -EINVAL,
                           "mask takes names in UTF-8 with commas between them, and one with a "
                           "space or a sign goes in double quotes, as in: email, \"Card #\"");
        tl_buffer_add(&self->mask, name, size);
        tl_buffer_add_byte(&self->mask, ',');
        text = skip_blanks(text + (*text == ','));
    } while (*text);
    if (self->mask.size > self->room)
        return tl_fail(error, -E2BIG, "the run has room for only %zu bytes of masks", self->room);
    return self->mask.failed ? tl_fail_memory(error) : 0;
}

static int read_last_rows(tl_config *self, char *text, tl_error *error)
{
    size_t digits = strspn(text, "0123456789");
    long count = strtol(text, NULL, 10);
    if (!digits || *skip_blanks(text + digits) || count > TL_MOST_LAST_ROWS)
        return tl_fail(error, -EINVAL, "last-rows takes a number from 0 to %d", TL_MOST_LAST_ROWS);
    self->last_rows = count ? (int)count : TAPLINE_NO_LAST_ROWS;
    return 0;
}

/* Returns 1 for "on", 0 for "off", or -1. */
static int read_switch(const char *word)
{
    static const char *const words[] = {"off", "on", "no", "yes", "false", "true", "0", "1"};
    for (size_t i = 0; i < TL_COUNT(words); i++)
        if (tl_name_equal(word, words[i]))
            return (int)(i % 2);
    return -1;
}

bool tl_config_environment_has_no_profiles(void)
{
    const char *setting = secure_getenv("TAPLINE_PROFILES");
    return setting && *setting && read_switch(setting) != 1;
}

static int read_profiles(tl_config *self, const char *text, tl_error *error)
{
    int on = read_switch(text);
    self->no_profiles = on != 1;
    return on < 0 ? tl_fail(error, -EINVAL, "profiles takes on or off") : 0;
}

static int read_setting(void *self, const char *name, char *value, tl_error *error)
{
    if (value && tl_name_equal(name, "mask"))
        return read_mask(self, value, error);
    if (value && (tl_name_equal(name, "last-rows") || tl_name_equal(name, "last_rows")))
        return read_last_rows(self, value, error);
    if (value && tl_name_equal(name, "profiles"))
        return read_profiles(self, value, error);
    if (value && tl_name_equal(name, "home")) /* tl_home_find reads it */
        return 0;
    return tl_fail(error, -EINVAL,
                   "expected `mask = A, B`, `last-rows = N`, `profiles = off` or `home = FOLDER` "
                   "(the store's settings are changed with `tapline config`)");
}

int tl_config_read(tl_config *self, tl_error *error)
{
    return tl_config_files_read(read_setting, self, error);
}
