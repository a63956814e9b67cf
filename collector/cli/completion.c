#include "collector/cli/completion.h"

#include <ctype.h>
#include <stdio.h>

#include "collector/answers/chart/chart.h"
#include "collector/answers/home/names.h"
#include "collector/answers/log/events.h"
#include "collector/answers/runs/runs.h"
#include "collector/cli/options/format.h"
#include "collector/cli/syntax.h"
#include "collector/rows/lookup.h"

enum { MOST_ARGUMENTS = 8, MOST_OFFERS = 50 };

typedef struct {
    tl_syntax syntax;
    const char *arguments[MOST_ARGUMENTS];
    size_t count;
    const char *form; /* the rest of the form that an option chose, as `--next PACKAGE` does */
    const char *run;  /* or package: whose paths to offer */
    tl_span lead;     /* `--option=`, if the word starts so */
    const char *typed;
    bool wants_files;
} completion;

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

static bool has_control(const char *text)
{
    while (*text && !iscntrl((unsigned char)*text))
        text++;
    return *text;
}

/* Recorded names are anyone's text, and must not reach the terminal as commands to it. */
static void offer(const completion *self, tl_span word, const char *description)
{
    tl_buffer line = {0};
    tl_buffer_add(&line, word.data, word.size);
    const char *text = tl_buffer_text(&line);
    if (*text && starts_with(text, self->typed) && !has_control(text))
        printf("%.*s%s\t%s\n", (int)self->lead.size, self->lead.data ?: "", text,
               description && !has_control(description) ? description : "");
    tl_buffer_free(&line);
}

void tl_complete_name(const tl_command *const *commands, const char *family, const char *typed)
{
    completion self = {.typed = typed};
    const char *previous = "";
    for (; *commands; previous = (*commands++)->name) {
        const char *name = (*commands)->name, *summary = (*commands)->summary;
        size_t size = strcspn(name, " ");
        if (!family && strncmp(name, previous, size + 1) != 0)
            offer(&self, (tl_span){name, size}, name[size] ? NULL : summary);
        else if (family && name[size] && strlen(family) == size && starts_with(name, family))
            offer(&self, tl_span_of(name + size + 1), summary);
    }
}

static void offer_names(const completion *self, tl_store *store, bool with_runs)
{
    tl_table names = {&tl_name_schema};
    if (with_runs) {
        offer(self, tl_span_of("last"), "The newest run");
        tl_names_of_runs(store, self->typed, MOST_OFFERS, &names);
    }
    tl_names_of_packages(store, self->typed, MOST_OFFERS, &names);
    for (size_t i = 0; i < names.rows; i++) {
        const tl_value *row = tl_table_row(&names, i);
        offer(self, row[0].text, row[1].null ? NULL : row[1].text.data);
    }
    tl_table_free(&names);
}

static void offer_paths(const completion *self, tl_store *store)
{
    tl_arena arena = {0};
    tl_path_name *paths = NULL;
    size_t count = 0;
    int64_t run;
    tl_error ignored;
    if (self->run && tl_lookup_run(store, self->run, &run, &ignored) == 0 &&
        tl_lookup_paths(store, run, &arena, &paths, &count, &ignored) == 0)
        for (size_t i = 0; i < count; i++)
            offer(self, tl_span_of(paths[i].secondary ? paths[i].id_string : paths[i].source),
                  paths[i].package_path);
    tl_arena_free(&arena);
}

/* Whether a word of a form, such as `[RUN]` or `PATH[=FILE]`, stands for `kind`. */
static bool stands_for(const char *word, const char *kind)
{
    word += *word == '[';
    return starts_with(word, kind) && !isupper((unsigned char)word[strlen(kind)]);
}

static bool names_run(const char *word)
{
    return stands_for(word, "RUN") || stands_for(word, "OTHER");
}

static void offer_values(completion *self, const char *word)
{
    bool is_path = stands_for(word, "PATH");
    self->wants_files = !is_path && !names_run(word) && !stands_for(word, "PACKAGE");
    tl_home home;
    tl_store *store = NULL;
    if (self->wants_files || tl_home_find(&home, NULL) < 0 ||
        tl_store_open_reader(&home, &store, NULL) < 0)
        return;
    if (is_path)
        offer_paths(self, store);
    else
        offer_names(self, store, names_run(word));
    tl_store_close(store);
}

/* Returns whether the option is one that takes a word of a few. */
static bool offer_choices(const completion *self, const char *option)
{
    static const struct {
        const char *option, *const *words;
        size_t count;
    } choices[] = {
        {"format", tl_format_words, TL_FORMAT_HTML},
        {"status", tl_status_words, TL_COUNT(tl_status_words)},
        {"level", tl_level_words, TL_COUNT(tl_level_words)},
        {"stream", tl_stream_words, TL_COUNT(tl_stream_words)},
        {"chart", tl_chart_words, TL_COUNT(tl_chart_words)},
    };
    for (size_t i = 0; option && i < TL_COUNT(choices); i++) {
        if (strcmp(option, choices[i].option) != 0)
            continue;
        for (size_t j = 0; j < choices[i].count; j++)
            offer(self, tl_span_of(choices[i].words[j]), NULL);
        return true;
    }
    return false;
}

static void offer_options(completion *self)
{
    self->lead = tl_span_of("--");
    self->typed += strspn(self->typed, "-");
    for (size_t i = 0; i < self->syntax.count; i++)
        offer(self, tl_span_of(self->syntax.options[i]->name), self->syntax.options[i]->doc);
    offer(self, tl_span_of("help"), "Show the options and an example");
}

/* The option that `word` is, if that takes a value. */
static const struct argp_option *option_with_value(const completion *self, const char *word)
{
    size_t size = strcspn(word, "=");
    for (size_t i = 0; word[0] == '-' && i < self->syntax.count; i++) {
        const struct argp_option *option = self->syntax.options[i];
        if (!option->arg || (option->flags & OPTION_ARG_OPTIONAL && !word[size]))
            continue;
        if (word[1] == '-' ? option->name && strlen(option->name) == size - 2 &&
                                 !strncmp(word + 2, option->name, size - 2)
                           : size == 2 && word[1] == tl_syntax_letter(option))
            return option;
    }
    return NULL;
}

static const char *next_word(const char *form)
{
    form += strcspn(form, " \n");
    return *form == ' ' ? form + 1 : "";
}

static bool has_paths(const char *word)
{
    return names_run(word) || stands_for(word, "PACKAGE");
}

static void note_option(completion *self, const struct argp_option *option, const char *value)
{
    if (has_paths(option->arg))
        self->run = value;
}

static void note_flag(completion *self, const char *flag)
{
    for (const char *end = self->syntax.forms; (end = strchr(end, '\n')); end++)
        if (starts_with(end + 1, flag) && end[1 + strlen(flag)] == ' ')
            self->form = next_word(end + 1);
}

static void offer_argument(completion *self, const tl_command *command)
{
    const char *word = self->form ?: self->syntax.forms;
    for (size_t i = 0; i < self->count; i++, word = next_word(word))
        if (has_paths(word))
            self->run = self->arguments[i];
    /* A package that is to be run is a file, not a name in the store. */
    if (command->group == TL_GROUP_RUNNING && strcmp(word, "PACKAGE") == 0)
        self->wants_files = true;
    else
        offer_values(self, word);
}

int tl_complete_arguments(const tl_command *command, char **words)
{
    completion self = {tl_syntax_of(command->argp)};
    const struct argp_option *open = NULL; /* the option whose value comes next */
    for (; words[1]; words++) {
        const char *word = *words, *equals = strchr(word, '=');
        if (open) {
            note_option(&self, open, word);
            open = NULL;
        } else if (strcmp(word, "--") == 0) {
            return TL_EXIT_FAILED;
        } else if ((open = option_with_value(&self, word)) && equals) {
            note_option(&self, open, equals + 1);
            open = NULL;
        } else if (word[0] == '-') {
            note_flag(&self, word);
        } else if (self.count < MOST_ARGUMENTS) {
            self.arguments[self.count++] = word;
        }
    }
    self.typed = *words;
    const char *equals = strchr(*words, '=');
    if (!open && equals && (open = option_with_value(&self, *words))) {
        self.typed = equals + 1;
        self.lead = (tl_span){*words, (size_t)(self.typed - *words)};
    }
    if (open) {
        self.run = self.run ?: self.arguments[0];
        if (!offer_choices(&self, open->name))
            offer_values(&self, open->arg);
    } else if (self.typed[0] == '-') {
        offer_options(&self);
    } else {
        offer_argument(&self, command);
    }
    return self.wants_files ? TL_EXIT_FAILED : TL_EXIT_DONE;
}
