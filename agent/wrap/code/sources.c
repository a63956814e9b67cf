#include "agent/wrap/code/sources.h"

#include <ctype.h>
#include <dirent.h>
#include <fnmatch.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "agent/wrap/exec/command_line.h"
#include "proto/base/clock.h"
#include "proto/base/file.h"
#include "proto/base/hash.h"

/* The limits are counts and not times, so that the same code always gives the same files. */
enum {
    FILES_MAX = 2000,
    FILE_BYTES_MAX = 1 << 20, /* a longer one is a dump */
    BYTES_MAX = 16 << 20,
    FOLDERS_MAX = 64,
    LOOKUPS_MAX = 20000,
    ENTRIES_MAX = 20000,
    STEPS_MAX = 2,
};

/* Which words may be folders or scripts: in a shell any, in a program quoted ones, in SQL none. */
typedef enum { SHELL, PROGRAM, SQL } language;

#define SEPARATORS " \t\r\n\"'`;|&<>(),=:\\"

static bool matches(const char *pattern, const char *text)
{
    return fnmatch(pattern, text, FNM_EXTMATCH) == 0;
}

static bool has_code_extension(const char *name)
{
    const char *dot = strrchr(name, '.');
    char between[16];
    return dot && strlen(dot) < sizeof between - 2 && !strchr(dot, '|') &&
           snprintf(between, sizeof between, "|%s|", dot + 1) &&
           strstr("|" TL_CODE_EXTENSIONS "|", between);
}

/* An upgrade of the system is no change of the job's code. */
static bool is_of_system(const char *path)
{
    return matches("/@(usr/@(bin|sbin|lib|share)|dev/!(shm*)|proc|sys)?(/*)", path);
}

static bool holds(const char *folder, const char *name)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    return access(path, F_OK) == 0;
}

const char *tl_folder_holding(const char *folder, const char *name, tl_arena *arena)
{
    char *path = tl_arena_text(arena, folder);
    for (char *slash; path && (slash = strrchr(path, '/')); *slash = '\0')
        if (holds(path, name))
            return path;
    return NULL;
}

/* Notes it if there is none. */
static bool has_room(tl_sources *self, size_t used, size_t most)
{
    self->incomplete |= used >= most;
    return used < most;
}

/* ---- The words of the code ---- */

static void add_word(tl_sources *self, const char *word)
{
    if (!word || !*word || tl_hash_table_find(&self->words, tl_span_of(word)) != TL_NO_KEY)
        return;
    const char *copy = tl_arena_text(&self->arena, word);
    const char **slot = copy ? tl_hash_table_put(&self->words, tl_span_of(word)) : NULL;
    if (slot)
        *slot = copy;
}

/* The size of the `$name`, `${name}`, `{name}` or `%s` at the start of a text, or 0. */
static size_t measure_variable(const char *at)
{
    if (*at == '{' || (*at == '$' && at[1] == '{'))
        return strcspn(at, "}") + (strchr(at, '}') != NULL);
    size_t size = *at == '$' || *at == '~' ? 1 : *at == '%' && at[1] ? 2 : 0;
    while (*at == '$' && (isalnum((uint8_t)at[size]) || at[size] == '_'))
        size++;
    return size;
}

/* Adds a word as a pattern for glob. A variable of the environment may name a folder or a file. */
static void add_name(tl_sources *self, const char *word)
{
    char pattern[PATH_MAX] = "", *out = pattern;
    for (size_t size; *word && out < pattern + sizeof pattern - 1; word += size ?: 1) {
        size = measure_variable(word);
        *out++ = size ? '*' : *word;
        if (!size || (*word != '$' && *word != '~'))
            continue;
        const char *name = word + strspn(word, "${");
        name = *word == '~' ? "HOME" : tl_arena_copy(&self->arena, name, strcspn(name, "/.}$-"));
        const char *value = name ? getenv(name) : NULL;
        if (value && strchr(value, '/'))
            add_word(self, value);
    }
    *out = '\0';
    add_word(self, pattern + (strncmp(pattern, "*/", 2) == 0));
}

static void add_module(tl_sources *self, char *name)
{
    for (char *dot = name; (dot = strchr(dot, '.'));)
        *dot = '/';
    add_word(self, tl_arena_printf(&self->arena, "%s.py", name));
    add_word(self, tl_arena_printf(&self->arena, "%s/__init__.py", name));
    add_word(self, tl_arena_printf(&self->arena, "%s/__main__.py", name));
}

/* A quoted name may have spaces in it. */
static void add_quoted(tl_sources *self, const char *quote)
{
    const char *end = strchr(quote + 1, *quote);
    if (!end || end - quote > NAME_MAX || !memchr(quote, ' ', (size_t)(end - quote)))
        return;
    const char *text = tl_arena_copy(&self->arena, quote + 1, (size_t)(end - quote - 1));
    if (text && (has_code_extension(text) || strchr(text, '/')))
        add_name(self, text);
}

static void read_line(tl_sources *self, const char *line, language kind)
{
    bool is_shell = kind == SHELL;
    line += strspn(line, " \t");
    if (*line == '#' || strncmp(line, "-- ", 3) == 0)
        return;
    bool imports =
        kind == PROGRAM && (strncmp(line, "import ", 7) == 0 || strncmp(line, "from ", 5) == 0);
    char word[PATH_MAX], previous[32] = "";
    for (const char *at = line, *start; *(start = at + strspn(at, SEPARATORS));) {
        bool quoted = kind != SQL && start > at && strchr("\"'", start[-1]);
        bool is_output = is_shell && memchr(at, '>', (size_t)(start - at));
        at = start + strcspn(start, SEPARATORS);
        snprintf(word, sizeof word, "%.*s", (int)(at - start), start);
        self->mentions_dbt |= strcasestr(word, "dbt") != NULL;
        if (strcasestr(previous, "target-path") || strcasestr(previous, "target_path"))
            tl_buffer_add(&self->dbt_targets, word, strlen(word) + 1);
        if (quoted && !is_output)
            add_quoted(self, start - 1);
        if (!is_output && *word != '-' &&
            (is_shell || quoted || imports || has_code_extension(word)))
            add_name(self, word);
        if (!is_shell && quoted && strrchr(word, '.') == word && has_code_extension(word))
            add_word(self, tl_arena_printf(&self->arena, "*%s", word)); /* step + ".sql" */
        if (imports || strcmp(previous, "-m") == 0)
            add_module(self, word);
        snprintf(previous, sizeof previous, "%s", word);
    }
}

/* Makes one word of such as "$folder"/$(date).sql, and returns whether that changed the line. */
static bool join_words(char *line)
{
    char *out = line, *at = line;
    for (int depth = 0; *at; at++) {
        if (depth) {
            depth += (*at == '(') - (*at == ')');
        } else if (*at == '$' && at[1] == '(') {
            *out++ = '*';
            depth = 1;
            at++;
        } else if (*at != '"' && *at != '\'') {
            *out++ = *at;
        }
    }
    *out = '\0';
    return out < at;
}

static void read_text(tl_sources *self, char *text, language kind)
{
    for (char *line; (line = strsep(&text, "\n"));) {
        read_line(self, line, kind);
        if (kind == SHELL && join_words(line))
            read_line(self, line, kind);
    }
}

/* ---- Files and folders ---- */

typedef enum {
    NAMED,  /* it is code if it looks so */
    SCRIPT, /* the command runs it, so it is code if it is text */
    LISTED, /* it is in a folder of code, so what it names is there too */
} file_role;

static void add_folder(tl_sources *self, const char *given, int steps);

static bool is_script(const char *path, const struct stat *about)
{
    char start[3];
    return about->st_mode & S_IXUSR && tl_read_start(path, start, sizeof start) >= 0 &&
           strcmp(start, "#!") == 0;
}

static int64_t modified_time(const struct stat *about)
{
    return about->st_mtim.tv_sec * TL_SECOND + about->st_mtim.tv_nsec;
}

static const char *folder_of(tl_sources *self, const char *path)
{
    return tl_arena_copy(&self->arena, path, (size_t)(strrchr(path, '/') - path));
}

static void follow(tl_sources *self, const char *path, char *text)
{
    const char *first_line = tl_arena_copy(&self->arena, text, strcspn(text, "\n")) ?: "";
    bool is_shell = matches("*.?(ba|z|k)sh", path) || matches("#!*sh?([ \r]*)", first_line) ||
                    (*first_line != '#' && !has_code_extension(path));
    read_text(self, text, is_shell ? SHELL : matches("*.@(*ql|SQL|ddl)", path) ? SQL : PROGRAM);
    add_folder(self, folder_of(self, path), 0);
}

static void add_file(tl_sources *self, const char *given, const struct stat *about, file_role role)
{
    char path[PATH_MAX];
    if (!S_ISREG(about->st_mode) || about->st_size > FILE_BYTES_MAX ||
        !(role == SCRIPT || has_code_extension(given) || is_script(given, about)) ||
        !realpath(given, path) || (role != SCRIPT && is_of_system(path)) ||
        tl_hash_table_get(&self->files, tl_span_of(path)) ||
        !has_room(self, self->files.count, FILES_MAX) || !has_room(self, self->bytes, BYTES_MAX))
        return;
    tl_buffer text = {0};
    tl_source file = {tl_arena_text(&self->arena, path)}, *slot;
    if (file.path && tl_read_file(path, FILE_BYTES_MAX, &text) >= 0 &&
        (strlen(tl_buffer_text(&text)) == text.size || has_code_extension(given)) &&
        (slot = tl_hash_table_put(&self->files, tl_span_of(path)))) {
        file.hash = tl_hash(tl_buffer_text(&text), text.size);
        file.modified = modified_time(about);
        *slot = file;
        self->bytes += text.size;
        if (text.size && role != LISTED && !is_of_system(path))
            follow(self, file.path, text.data);
    }
    tl_buffer_free(&text);
}

/* A dbt project has thousands of files, and a second search need not read them again. */
static bool add_unchanged(tl_sources *self, const char *path, const struct stat *about)
{
    const tl_source *known =
        self->earlier ? tl_hash_table_get(self->earlier, tl_span_of(path)) : NULL;
    tl_source *slot = known && known->modified == modified_time(about)
                          ? tl_hash_table_put(&self->files, tl_span_of(path))
                          : NULL;
    if (slot && !slot->path) {
        *slot = *known;
        self->bytes += (size_t)about->st_size;
    }
    return slot;
}

static int is_visible(const struct dirent *entry)
{
    return *entry->d_name != '.';
}

/* What dbt compiles or installs is left out, as is a virtual environment. */
static void add_tree(tl_sources *self, const char *folder)
{
    if (matches("*/@(target|logs|dbt_packages|dbt_modules|node_modules)", folder) ||
        holds(folder, "manifest.json") || holds(folder, "pyvenv.cfg"))
        return;
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, is_visible, alphasort);
    for (int i = 0; i < count; free(entries[i++])) {
        char path[PATH_MAX];
        struct stat about;
        snprintf(path, sizeof path, "%s/%s", folder, entries[i]->d_name);
        if (!has_room(self, self->entries++, ENTRIES_MAX) || lstat(path, &about) < 0)
            continue;
        if (S_ISDIR(about.st_mode))
            add_tree(self, path);
        else if (has_code_extension(path) && !add_unchanged(self, path, &about) &&
                 stat(path, &about) == 0)
            add_file(self, path, &about, LISTED);
    }
    free(entries);
}

static void add_folder(tl_sources *self, const char *given, int steps)
{
    char path[PATH_MAX];
    if (!given || !realpath(given, path) || (steps && (is_of_system(path) || !path[1])) ||
        tl_hash_table_get(&self->folders, tl_span_of(path)) ||
        !has_room(self, self->folders.count, FOLDERS_MAX))
        return;
    tl_source_folder folder = {tl_arena_text(&self->arena, path), steps};
    tl_source_folder *slot = folder.path ? tl_hash_table_put(&self->folders, tl_span_of(path)) : 0;
    if (slot)
        *slot = folder;
}

static void add_path(tl_sources *self, const char *path, int steps)
{
    struct stat about;
    if (stat(path, &about) < 0)
        return;
    if (S_ISDIR(about.st_mode) && steps <= STEPS_MAX)
        add_folder(self, path, steps);
    add_file(self, path, &about, NAMED);
}

static void look_up(tl_sources *self, const char *folder, const char *word, int steps)
{
    bool is_pattern = strpbrk(word, "*?[");
    /* Most words are not names at all, and must not use up the lookups of those that are. */
    bool is_code = has_code_extension(word);
    if ((is_pattern && !is_code) ||
        !has_room(self, is_code ? self->lookups++ : self->guesses++, LOOKUPS_MAX))
        return;
    tl_buffer path = {0};
    for (; *folder; tl_buffer_add_byte(&path, *folder++))
        tl_buffer_add(&path, "\\", is_pattern && strchr("*?[\\", *folder));
    tl_buffer_printf(&path, "/%s", word);
    glob_t found = {0};
    if (!is_pattern)
        add_path(self, tl_buffer_text(&path), steps);
    else if (glob(tl_buffer_text(&path), 0, NULL, &found) == 0)
        for (size_t i = 0; i < found.gl_pathc && has_room(self, self->entries++, ENTRIES_MAX); i++)
            add_path(self, found.gl_pathv[i], steps);
    globfree(&found);
    tl_buffer_free(&path);
}

/* Returns whether there was a word left to try. One that begins with a slash may also be the end
 * of a name, as in "$(dirname "$0")/load.sql". */
static bool search_folder(tl_sources *self, size_t index)
{
    tl_source_folder folder = *tl_sources_folder(self, index);
    size_t count = tl_sources_folder(self, index)->tried = self->words.count;
    for (size_t i = folder.tried; i < count; i++) {
        const char *word = ((const char **)self->words.values.data)[i];
        if (index == 0 && *word == '/')
            look_up(self, "", word, 1);
        look_up(self, folder.path, word, folder.steps + 1);
    }
    return folder.tried < count;
}

/* ---- The whole ---- */

static bool add_script_at(tl_sources *self, const char *path)
{
    struct stat about;
    if (!path || stat(path, &about) < 0 || !S_ISREG(about.st_mode))
        return false;
    add_file(self, path, &about, SCRIPT);
    return true;
}

/* The script is the word that the job is named after. */
static void add_script(tl_sources *self, char *const *command)
{
    const char *name = tl_name_of_command(command, &self->arena);
    char *const *word = command;
    while (*word && strcmp(basename(*word), name) != 0)
        word++;
    const char *script = *word ?: name;
    bool has_folder = strchr(script, '/');
    if (((has_folder || word > command) && add_script_at(self, script)) || has_folder)
        return;
    char *folders = tl_arena_text(&self->arena, getenv("PATH"));
    for (const char *folder; (folder = strsep(&folders, ":"));)
        if (add_script_at(self,
                          tl_arena_printf(&self->arena, "%s/%s", *folder ? folder : ".", name)))
            return;
}

static void read_command(tl_sources *self, char *const *command)
{
    tl_buffer line = {0};
    for (; *command; command++) {
        add_word(self, *command);
        tl_buffer_printf(&line, "%s ", *command);
    }
    if (*tl_buffer_text(&line))
        read_text(self, line.data, SHELL);
    tl_buffer_free(&line);
    add_word(self, getenv("DBT_ENGINE_PROJECT_DIR") ?: getenv("DBT_PROJECT_DIR"));
}

static const char *relative_to(const char *folder, const char *path)
{
    size_t size = folder ? strlen(folder) : 0;
    return size && strncmp(path, folder, size) == 0 && path[size] == '/' ? path + size + 1 : NULL;
}

/* A file keeps its name when the job is deployed to a new folder. */
static void name_files(tl_sources *self)
{
    tl_source *files = (tl_source *)self->files.values.data;
    const char *working = self->folders.count ? tl_sources_folder(self, 0)->path : NULL;
    const char *base = self->has_script ? folder_of(self, files->path) : NULL;
    for (size_t i = 0; i < self->files.count; i++)
        files[i].name =
            relative_to(base, files[i].path) ?: relative_to(working, files[i].path) ?: files[i].path;
}

void tl_sources_find(tl_sources *self, char *const *command)
{
    self->files.value_size = sizeof(tl_source);
    self->folders.value_size = sizeof(tl_source_folder);
    self->words.value_size = sizeof(char *);
    add_folder(self, ".", 0);
    add_script(self, command);
    self->has_script = self->files.count;
    read_command(self, command);
    for (bool busy = true; busy;) {
        busy = false;
        for (size_t i = 0; i < self->folders.count; i++)
            busy |= search_folder(self, i);
    }
    for (size_t i = 0; i < self->folders.count; i++) {
        const char *path = tl_sources_folder(self, i)->path;
        if (matches("*/sql", path) || (self->mentions_dbt && holds(path, "dbt_project.yml")))
            add_tree(self, path);
    }
    name_files(self);
}

void tl_sources_free(tl_sources *self)
{
    tl_hash_table_free(&self->files);
    tl_hash_table_free(&self->folders);
    tl_hash_table_free(&self->words);
    tl_buffer_free(&self->dbt_targets);
    tl_arena_free(&self->arena);
}
