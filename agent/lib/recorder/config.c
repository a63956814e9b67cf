#include "agent/lib/recorder/config.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#include <utf8proc.h>

#include "agent/include/tapline.h"
#include "proto/base/escape.h"
#include "proto/base/file.h"
#include "proto/base/names.h"
#include "proto/wire/home.h"

#define BLANKS " \t"

enum { LARGEST_FILE = 1 << 20 };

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

static int read_line(tl_config *self, char *line, tl_error *error)
{
    line = skip_blanks(line);
    if (!*line || *line == '#')
        return 0;
    char *name = strsep(&line, "=");
    if (line && tl_name_equal(name, "mask"))
        return read_mask(self, skip_blanks(line), error);
    if (line && (tl_name_equal(name, "last-rows") || tl_name_equal(name, "last_rows")))
        return read_last_rows(self, skip_blanks(line), error);
    if (line && tl_name_equal(name, "profiles"))
        return read_profiles(self, line, error);
    return tl_fail(error, -EINVAL,
                   "expected `mask = A, B`, `last-rows = N` or `profiles = off` (the store's "
                   "settings are changed with `tapline config`)");
}

static int read_lines(tl_config *self, const char *file, tl_buffer *content, tl_error *error)
{
    tl_buffer_add_byte(content, '\0');
    if (content->failed)
        return tl_fail_memory(error);
    char *line = content->data, *last = line + content->size - 1;
    line += tl_utf8_mark_size(line);
    for (int number = 1; line < last; number++) {
        char *end = line + strcspn(line, "\r\n");
        bool has_nul = !*end && end < last;
        char *next = end + 1 + (end[0] == '\r' && end[1] == '\n');
        *end = '\0';
        int result = has_nul ? tl_fail(error, -EILSEQ, "this is not UTF-8; save the file as that")
                             : read_line(self, line, error);
        if (result < 0) {
            tl_error_prefix(error, "%s, line %d", file, number);
            return result;
        }
        line = next;
    }
    return 0;
}

static int read_file(tl_config *self, const char *file, tl_error *error)
{
    int fd = open(file, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return tl_fail_errno(error, "cannot read %s", file);
    tl_buffer content = {0};
    struct stat about;
    int result = 0;
    if (fstat(fd, &about) < 0 || !S_ISREG(about.st_mode) || about.st_size > LARGEST_FILE)
        result = tl_fail(error, -EINVAL, "%s is not an ordinary file of at most 1 MiB", file);
    else if ((result = tl_read_all(fd, LARGEST_FILE, &content)) < 0)
        tl_error_set_system(error, result, "cannot read %s", file);
    else
        result = read_lines(self, file, &content, error);
    tl_buffer_free(&content);
    close(fd);
    return result;
}

/* A HOME that cannot be entered is another user's, left behind by `su` or the like. */
static bool is_absent(const char *file)
{
    struct stat about;
    const char *user_home = secure_getenv("HOME");
    return lstat(file, &about) < 0 &&
           (errno == ENOENT || errno == ENOTDIR ||
            (user_home && strncmp(file, user_home, strlen(user_home)) == 0 &&
             eaccess(user_home, X_OK) < 0));
}

int tl_config_read(tl_config *self, tl_error *error)
{
    const char *chosen = secure_getenv("TAPLINE_CONFIG");
    if (chosen && *chosen)
        return read_file(self, chosen, error);
    tl_home folder;
    if (tl_home_find_xdg(&folder, "XDG_CONFIG_HOME", ".config/tapline", NULL) < 0)
        return 0;
    tl_file_name file = tl_home_file(&folder, "tapline.conf");
    return is_absent(file.text) ? 0 : read_file(self, file.text, error);
}
