/* A job of the package `flow`, whose paths and rows are the lines of stdin. Tabs part the words.
 *
 *   path SOURCE OUTPUT DESTINATION NAME:TYPE...   the destination is - outside a graph
 *   input NAME                                    of the latest path
 *   row CELL...                                   \N is NULL; a type is text, int or double
 *   parameter NAME VALUE
 *   variable NAME VALUE
 *   fail STAGE                                    which fails, although the run succeeds */
#include <stdio.h>
#include <stdlib.h>
#include <tapline.h>

enum { MOST_WORDS = 32, ROUTE_WORDS = 4 };

static tapline_field fields[MOST_WORDS];

static tapline_path *open_path(tapline_task *run, char **words, size_t count)
{
    for (size_t i = ROUTE_WORDS; i < count; i++) {
        char *type = words[i];
        const char *name = strsep(&type, ":");
        fields[i - ROUTE_WORDS] = (tapline_field){name, !type || *type == 't' ? TAPLINE_TEXT
                                                        : *type == 'i'        ? TAPLINE_INT
                                                                              : TAPLINE_DOUBLE};
    }
    tapline_route route = {words[1], words[2], strcmp(words[3], "-") != 0 ? words[3] : NULL};
    return tapline_route_open(run, &route, fields, count - ROUTE_WORDS);
}

static void send_row(tapline_path *path, char **cells, size_t count)
{
    tapline_value row[MOST_WORDS];
    for (size_t i = 0; i < count; i++)
        row[i] = strcmp(cells[i], "\\N") == 0     ? tapline_null()
                 : fields[i].type == TAPLINE_TEXT ? tapline_text(cells[i])
                 : fields[i].type == TAPLINE_INT  ? tapline_int(strtoll(cells[i], NULL, 10))
                                                  : tapline_double(strtod(cells[i], NULL));
    tapline_row(path, row);
}

int main(void)
{
    tapline_task *run = tapline_run("flow", NULL);
    tapline_path *path = NULL;
    for (char line[1024]; fgets(line, sizeof line, stdin);) {
        char *words[MOST_WORDS] = {line}, *rest = line;
        size_t count = 0;
        line[strcspn(line, "\n")] = '\0';
        while (rest && count < MOST_WORDS)
            words[count++] = strsep(&rest, "\t");
        if (strcmp(line, "path") == 0 && count > ROUTE_WORDS)
            path = open_path(run, words, count);
        else if (strcmp(line, "input") == 0)
            tapline_path_input(path, words[1]);
        else if (strcmp(line, "row") == 0)
            send_row(path, words + 1, count - 1);
        else if (strcmp(line, "parameter") == 0)
            tapline_parameter(run, words[1], words[2]);
        else if (strcmp(line, "variable") == 0)
            tapline_variable(run, words[1], words[2]);
        else
            tapline_end(tapline_task_begin(run, words[1], &(tapline_task_options){TAPLINE_STAGE}),
                        TAPLINE_FAILED);
    }
    return tapline_end(run, TAPLINE_SUCCEEDED) != 0;
}
