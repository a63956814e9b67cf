#include "proto/wire/config_file.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "proto/base/escape.h"
#include "proto/base/file.h"
#include "proto/wire/home.h"

#define BLANKS " \t"

enum { LARGEST_FILE = 1 << 20 };

typedef struct {
    tl_config_visitor *visit;
    void *context;
} reader;

static int read_line(const reader *self, char *line, tl_error *error)
{
    line += strspn(line, BLANKS);
    if (!*line || *line == '#')
        return 0;
    const char *name = strsep(&line, "=");
    return self->visit(self->context, name, line ? line + strspn(line, BLANKS) : NULL, error);
}

static int read_lines(const reader *self, const char *file, tl_buffer *content, tl_error *error)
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

static int read_file(const reader *self, const char *file, tl_error *error)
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

int tl_config_files_read(tl_config_visitor *visit, void *context, tl_error *error)
{
    const reader self = {visit, context};
    int result = is_absent(TL_SYSTEM_CONFIG) ? 0 : read_file(&self, TL_SYSTEM_CONFIG, error);
    if (result < 0)
        return result;
    const char *chosen = secure_getenv("TAPLINE_CONFIG");
    if (chosen && *chosen)
        return read_file(&self, chosen, error);
    tl_home folder;
    if (tl_home_find_xdg(&folder, "XDG_CONFIG_HOME", ".config/tapline", NULL) < 0)
        return 0;
    tl_file_name file = tl_home_file(&folder, "tapline.conf");
    return is_absent(file.text) ? 0 : read_file(&self, file.text, error);
}
