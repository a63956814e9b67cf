#include "collector/cli/manual.h"

#include "agent/include/tapline.h"
#include "collector/cli/syntax.h"
#include "proto/base/file.h"

const char *const tl_group_headings[] = {
    [TL_GROUP_RUNNING] = "Running",     [TL_GROUP_TAPPING] = "Tapping",
    [TL_GROUP_ASKING] = "Asking",       [TL_GROUP_DEPLOYING] = "Deploying",
    [TL_GROUP_OPERATING] = "Operating", NULL,
};

static const char closing_sections[] =
    ".SH ENVIRONMENT\n"
    ".TP\n.B TAPLINE_HOME\nWhere runs are kept, in place of \\fI$XDG_STATE_HOME/tapline\\fR.\n"
    "Every command's \\fB\\-\\-home\\fR \\fIFOLDER\\fR does the same.\n"
    ".TP\n.B TAPLINE_CONFIG\nThe configuration file, in place of the user's own.\n"
    ".SH FILES\n"
    ".TP\n.I /etc/tapline/tapline.conf, ~/.config/tapline/tapline.conf\n"
    "Optional. Their lines \\fBmask = A, B\\fR and \\fBlast\\-rows = N\\fR apply to every run,\n"
    "and \\fBhome = FOLDER\\fR names the usual home.\n"
    "The store's settings are apart from them: see \\fBtapline\\-config\\fR(1).\n"
    ".SH EXIT STATUS\n"
    "0 when done; 1 for a failed run, differences or damage; 2 for any other trouble.\n";

/* Adds text so that roff prints it as it is, and it can be pasted into a shell. */
static void add_literal(tl_buffer *out, tl_span text)
{
    static const char *const escapes[128] = {
        ['\\'] = "\\e",  ['-'] = "\\-",   ['\''] = "\\(aq", ['`'] = "\\(ga",
        ['"'] = "\\(dq", ['~'] = "\\(ti", ['^'] = "\\(ha",
    };
    for (size_t i = 0; i < text.size; i++) {
        unsigned char byte = text.data[i];
        if (byte == '.' && (i == 0 || text.data[i - 1] == '\n'))
            tl_buffer_add_text(out, "\\&");
        if (byte < TL_COUNT(escapes) && escapes[byte])
            tl_buffer_add_text(out, escapes[byte]);
        else
            tl_buffer_add_byte(out, (char)byte);
    }
}

static void add(tl_buffer *out, const char *before, const char *text, const char *after)
{
    tl_buffer_add_text(out, before);
    add_literal(out, tl_span_of(text));
    tl_buffer_add_text(out, after);
}

static const char *page_name(const tl_command *command, tl_buffer *name)
{
    tl_buffer_clear(name);
    tl_buffer_add_text(name, "tapline-");
    for (const char *at = command->name; *at; at++)
        tl_buffer_add(name, *at == ' ' ? "-" : at, 1);
    return tl_buffer_text(name);
}

static void add_head(tl_buffer *out, const char *name, const char *summary)
{
    add(out, ".TH ", name, " 1 \"\" \"Tapline " TAPLINE_VERSION "\" \"Tapline Manual\"\n");
    add(out, ".nh\n.ad l\n.SH NAME\n", name, " \\- ");
    add(out, "", summary, "\n.SH SYNOPSIS\n");
}

static void add_option(tl_buffer *out, const struct argp_option *option)
{
    tl_buffer_add_text(out, ".TP\n");
    if (tl_syntax_letter(option))
        tl_buffer_printf(out, "\\fB\\-%c\\fR%s", option->key, option->name ? ", " : "");
    if (option->name)
        add(out, "\\fB\\-\\-", option->name, "\\fR");
    bool optional = option->flags & OPTION_ARG_OPTIONAL;
    if (option->arg)
        add(out, optional ? "[=\\fI" : " \\fI", option->arg, optional ? "\\fR]" : "\\fR");
    add(out, "\n", option->doc, "\n");
}

/* Those under no heading come first, or they would seem to be under the one before. */
static void add_options(tl_buffer *out, const tl_syntax *syntax)
{
    for (size_t i = 0; i < syntax->count; i++)
        if (!syntax->headings[i])
            add_option(out, syntax->options[i]);
    for (size_t i = 0; i < syntax->count; i++) {
        const char *heading = syntax->headings[i];
        if (heading && (i == 0 || heading != syntax->headings[i - 1]))
            add(out, ".SS ", heading, "\n");
        if (heading)
            add_option(out, syntax->options[i]);
    }
}

/* What follows \v in argp's text is prose, and examples, which are indented. */
static void add_examples(tl_buffer *out, const char *text)
{
    tl_buffer_add_text(out, ".SH EXAMPLES\n");
    while (*text) {
        tl_span line = {text, strcspn(text, "\n")};
        bool example = *text == ' ';
        if (line.size && strncmp(text, "Example", strlen("Example")) != 0) {
            tl_buffer_add_text(out, example ? ".EX\n" : ".PP\n");
            add_literal(out, line);
            tl_buffer_add_text(out, example ? "\n.EE\n" : "\n");
        }
        text += line.size + (text[line.size] != '\0');
    }
}

static void add_command(tl_buffer *out, const tl_command *command, const char *name)
{
    tl_syntax syntax = tl_syntax_of(command->argp);
    add_head(out, name, command->summary);
    const char *form = syntax.forms;
    do {
        size_t size = strcspn(form, "\n");
        add(out, "\\fBtapline ", command->name, syntax.count ? "\\fR [OPTION...] " : "\\fR ");
        add_literal(out, (tl_span){form, size});
        tl_buffer_add_text(out, "\n.br\n");
        form += size + (form[size] != '\0');
    } while (*form);

    const char *doc = command->argp->doc, *examples = strchrnul(doc, '\v');
    tl_buffer_add_text(out, ".SH DESCRIPTION\n");
    add_literal(out, (tl_span){doc, (size_t)(examples - doc)});
    tl_buffer_add_text(out, syntax.count ? "\n.SH OPTIONS\n" : "\n");
    add_options(out, &syntax);
    if (*examples)
        add_examples(out, examples + 1);
    tl_buffer_add_text(out, ".SH SEE ALSO\n.BR tapline (1)\n");
}

static void add_overview(tl_buffer *out, const tl_command *const *commands, tl_buffer *name)
{
    add_head(out, "tapline", "a flight recorder for data jobs");
    tl_buffer_add_text(out, "\\fBtapline\\fR COMMAND [OPTION...]\n.SH DESCRIPTION\n"
                            "Tapline shows what happened in a job, and which rows went through "
                            "each step.\n.SH COMMANDS\n");
    for (; *commands; commands++) {
        add(out, ".TP\n\\fB", page_name(*commands, name), "\\fR(1)\n");
        add(out, "", (*commands)->summary, "\n");
    }
    tl_buffer_add_text(out, closing_sections);
}

/* Empties `page`. */
static int save(tl_buffer *page, const char *folder, const char *name, tl_error *error)
{
    tl_buffer path = {0};
    tl_output file = {0};
    tl_buffer_printf(&path, "%s/%s.1", folder, name);
    int result = page->failed || path.failed
                     ? tl_fail_memory(error)
                     : tl_output_open(&file, tl_buffer_text(&path), 0666, error);
    if (result == 0)
        result = tl_output_write(&file, page->data, page->size, error);
    if (result == 0)
        result = tl_output_keep(&file, error);
    tl_output_close(&file);
    tl_buffer_free(&path);
    tl_buffer_clear(page);
    return result;
}

int tl_manual_write(const tl_command *const *commands, const char *folder, tl_error *error)
{
    tl_buffer page = {0}, name = {0};
    add_overview(&page, commands, &name);
    int result = save(&page, folder, "tapline", error);
    for (; result == 0 && *commands; commands++) {
        add_command(&page, *commands, page_name(*commands, &name));
        result = save(&page, folder, tl_buffer_text(&name), error);
    }
    tl_buffer_free(&page);
    tl_buffer_free(&name);
    return result;
}

static void print_reference_item(const tl_command *command, FILE *out)
{
    tl_syntax syntax = tl_syntax_of(command->argp);
    int form = (int)strcspn(syntax.forms, "\n");
    fprintf(out, "- `%s%s%.*s`: %s.", command->name, form ? " " : "", form, syntax.forms,
            command->summary);
    for (size_t i = 0; i < syntax.count; i++) {
        const struct argp_option *option = syntax.options[i];
        fputs(i == 0 ? "\n  Options: " : ", ", out);
        if (option->name)
            fprintf(out, "`--%s`", option->name);
        else
            fprintf(out, "`-%c`", option->key);
    }
    fputs(syntax.count ? ".\n" : "\n", out);
}

void tl_manual_print_reference(const tl_command *const *commands, FILE *out)
{
    for (size_t group = 0; tl_group_headings[group]; group++) {
        fprintf(out, "\n### %s\n\n", tl_group_headings[group]);
        for (const tl_command *const *each = commands; *each; each++)
            if ((*each)->group == group)
                print_reference_item(*each, out);
    }
}
