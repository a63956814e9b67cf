#include "collector/app/bisect/bisect.h"

#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#include "collector/answers/words.h"
#include "collector/app/bisect/search.h"
#include "collector/app/bisect/trial.h"
#include "collector/app/messages.h"
#include "collector/render/original.h"

enum { NUMBERS_SHOWN = 10, NO_ANSWER = -ENODATA };

typedef struct {
    uint64_t start, end; /* in the text of all the rows, where its gap comes before it */
    uint64_t position;
} stored_row;

typedef struct {
    char *const *command;
    int64_t limit;
    tl_original original;
    tl_span text;   /* of the rows, mapped from a scratch file */
    tl_buffer rows; /* stored_row */
    size_t count, tries;
    tl_trial wanted, latest;
    tl_error error;
} bisect_job;

/* ---- The rows ---- */

static int open_scratch(tl_output *file, tl_error *error)
{
    *file =
        (tl_output){.fd = tl_scratch_open(), .path = (char *)tl_scratch_folder(), .direct = true};
    return file->fd < 0 ? tl_fail_errno(error, "cannot write in %s", file->path) : 0;
}

static int store_rows(bisect_job *self)
{
    tl_original *original = &self->original;
    tl_error *error = &self->error;
    tl_output file;
    int result = open_scratch(&file, error);
    if (result < 0)
        return result;
    tl_original_writer writer = {{&file}, ""};
    uint64_t size = 0;
    for (; result == 0 && (result = tl_original_next(original, error)) > 0; self->count++) {
        stored_row row = {size + original->gap.size, .position = original->position};
        size = row.end = row.start + original->row.size;
        tl_buffer_add(&self->rows, &row, sizeof row);
        result = tl_original_write(&writer, original->gap, error)
                     ?: tl_original_write(&writer, original->row, error);
    }
    result = tl_original_finish(&writer, tl_span_of("\n"), result, error); /* it cannot be empty */
    void *text = result ? NULL : mmap(NULL, size + 1, PROT_READ, MAP_SHARED, file.fd, 0);
    close(file.fd);
    if (text == MAP_FAILED || self->rows.failed)
        return tl_fail_memory(error);
    self->text = (tl_span){text, size + 1};
    return result;
}

static int write_rows(bisect_job *self, const tl_row_choice *choice, tl_output *output)
{
    const tl_original *original = &self->original;
    const stored_row *rows = (const stored_row *)self->rows.data;
    tl_original_writer writer = {
        {output, original->compression}, original->encoding, tl_screen_of(output->fd)};
    int result = tl_original_write(&writer, original->head, &self->error);
    tl_span ending = tl_span_of("");
    for (size_t i = 0; result == 0 && i < tl_row_choice_count(choice); i++) {
        size_t row = tl_row_choice_at(choice, i);
        uint64_t start = i ? rows[row - 1].end : rows[row].start;
        result = tl_original_write(
            &writer, (tl_span){self->text.data + start, rows[row].end - start}, &self->error);
        ending = row + 1 == self->count ? original->ending : original->line_end;
    }
    return tl_original_finish(&writer, ending, result, &self->error);
}

/* ---- Tries ---- */

static int run_on(bisect_job *self, const tl_row_choice *rows)
{
    tl_output input;
    int result = open_scratch(&input, &self->error);
    if (result < 0)
        return result;
    result = write_rows(self, rows, &input);
    lseek(input.fd, 0, SEEK_SET);
    result =
        result ?: tl_trial_run(&self->latest, self->command, input.fd, self->limit, &self->error);
    close(input.fd);
    self->tries += result == 0;
    return result;
}

static int fails(void *context, const tl_row_choice *rows)
{
    bisect_job *self = context;
    int result = run_on(self, rows);
    if (result < 0)
        return result;
    if (self->tries == 1)
        self->wanted = self->latest;
    bool failed = tl_trial_failed(&self->latest);
    bool same = failed && tl_trials_agree(&self->wanted, &self->latest);
    tl_error how = {""};
    if (failed && (!same || self->tries == 1))
        tl_trial_describe(&self->latest, &how);
    tl_say("try %zu, %s: %s%s", self->tries, tl_rows_words(tl_row_choice_count(rows)).text,
           !failed            ? "passes"
           : self->tries == 1 ? "fails with "
           : same             ? "fails"
                              : "fails in another way, with ",
           how.text);
    return same;
}

static int confirm(bisect_job *self, const tl_row_choice *rows)
{
    int result = fails(self, rows);
    if (result != 0)
        return result < 0 ? result : 0;
    return tl_fail(
        &self->error, NO_ANSWER,
        "the failure comes and goes: the same rows did not fail in the same way again. "
        "The command may depend on chance, on time, or on what an earlier try left behind");
}

/* Makes sure that the failure is there, that it stays, and that it takes some row. */
static int check_failure(bisect_job *self, const tl_row_choice *all)
{
    int result = fails(self, all);
    if (result == 0)
        return tl_fail(&self->error, NO_ANSWER,
                       "the command passes on the full set of %s, so there is no failure to find",
                       tl_rows_words(self->count).text);
    if (result > 0 && self->wanted.timed_out)
        tl_say("looking for the rows on which it hangs; if it is only slow, raise --timeout");
    if (result < 0 || (result = confirm(self, all)) < 0)
        return result;
    const tl_row_choice none = {0};
    if ((result = fails(self, &none)) <= 0 || (result = confirm(self, &none)) < 0)
        return result;
    return tl_fail(&self->error, NO_ANSWER,
                   "the command fails in the same way with no rows at all, so no row is to blame");
}

static void report(const bisect_job *self, const tl_row_choice *best, bool finished)
{
    size_t count = tl_row_choice_count(best);
    tl_error numbers = {""}, how;
    for (size_t i = 0; count <= NUMBERS_SHOWN && i < count; i++) {
        const stored_row *row = (const stored_row *)self->rows.data + tl_row_choice_at(best, i);
        tl_error_append(&numbers, "%s%s%s",
                        i           ? " and "
                        : count > 1 ? " (rows "
                                    : " (row ",
                        tl_count_words(row->position + 1).text, i + 1 == count ? ")" : "");
    }
    tl_say("%s %zu tries: the command fails on %s%s of %s, with %s",
           finished ? "done in" : "interrupted, and this is the best after", self->tries,
           tl_rows_words(count).text, numbers.text, tl_count_words(self->count).text,
           tl_trial_describe(&self->wanted, &how));
}

static int search(bisect_job *self)
{
    tl_bisection bisection = {fails, self, {0, self->count}};
    tl_output output = {.fd = STDOUT_FILENO, .path = "the output", .direct = true};
    tl_trials_begin();
    int result = check_failure(self, &bisection.best);
    result = result ?: tl_bisection_run(&bisection);
    /* Twice, since a failure by chance would lead the search to any row. */
    result = result ?: confirm(self, &bisection.best) ?: confirm(self, &bisection.best);
    if (result == 0 || (result == -EINTR && self->tries)) {
        report(self, &bisection.best, result == 0);
        result = write_rows(self, &bisection.best, &output) ?: result;
    }
    tl_bisection_free(&bisection);
    return result == -ENOMEM ? tl_fail_memory(&self->error) : result;
}

int tl_bisect(tl_store *store, const tl_row_source *source, char *const *command, int64_t limit)
{
    bisect_job self = {command, limit};
    tl_buffer notes = {0};
    int result = tl_original_open(&self.original, store, source, &(tl_export_options){0}, &notes,
                                  &self.error)
                     ?: store_rows(&self);
    if (result == 0 && self.count == 0)
        result = tl_fail(&self.error, -ENOENT, "no rows were kept on %s", source->path.id_string);
    if (result == 0) {
        tl_say_lines(tl_buffer_text(&notes));
        result = search(&self);
    }
    if (self.text.data)
        munmap((void *)self.text.data, self.text.size);
    tl_original_close(&self.original);
    tl_buffer_free(&self.rows);
    tl_buffer_free(&notes);
    if (result == -EINTR)
        return 128 + SIGINT;
    int status = tl_exit_status(result, &self.error);
    return result == NO_ANSWER ? TL_EXIT_FAILED : status;
}
