#include "agent/shipper/watch.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "agent/lib/spool/control.h"
#include "agent/lib/spool/examples.h"
#include "agent/lib/spool/held_rows.h"
#include "agent/lib/spool/tail.h"
#include "agent/lib/spool/tap_file.h"
#include "proto/base/clock.h"
#include "proto/base/hash.h"

#define HELD_ROWS_PATIENCE (20 * TL_SECOND)

/* What is known about whether a run's rows are wanted. */
struct question {
    bool asked;
    Tapline__Ack__Examples answer;
};

struct run_watch {
    const tl_watch *watch;
    Tapline__Envelope header;
    bool over;           /* its owner has finished */
    bool keep_last_rows; /* something in it failed or was killed */
    uint32_t failures;
    bool all_reported;
    bool has_rows;    /* which could be wanted */
    tl_buffer *spent; /* the files to remove once the reports are stored, each ending in NUL */
};

void tl_watch_list_runs(const tl_home *home, tl_buffer *runs)
{
    tl_buffer_clear(runs);
    DIR *entries = opendir(tl_home_file(home, "runs").text);
    for (struct dirent *entry; entries && (entry = readdir(entries));) {
        tl_uuid run;
        if (tl_uuid_parse(entry->d_name, &run) && tl_control_exists(home, run.text))
            tl_buffer_add(runs, &run, sizeof run);
    }
    if (entries)
        closedir(entries);
}

/* Whether the run has this stream in the spool, or any if `key` is 0. */
static bool has_stream(const struct run_watch *self, uint64_t key)
{
    for (size_t i = 0; i < self->watch->source_count; i++) {
        const tl_source *source = self->watch->sources[i];
        if (!source->gone &&
            (key ? source->name.key == key : strcmp(source->name.run.text, self->header.run) == 0))
            return true;
    }
    return false;
}

/* Whether a report differs from the last one sent on this connection, which `mark` stands for. */
static bool has_changed(const struct run_watch *self, const Tapline__Record *report, uint64_t extra,
                        uint64_t *mark)
{
    tl_buffer packed = {0};
    tl_wire_pack(&report->base, &packed);
    uint64_t hash = (tl_hash(packed.data, packed.size) ^ self->watch->shipping->link.epoch) + extra;
    bool changed = packed.failed || hash != *mark;
    *mark = hash;
    tl_buffer_free(&packed);
    return changed;
}

static int send_reports(const struct run_watch *self)
{
    tl_shipping *shipping = self->watch->shipping;
    if (tl_packer_is_empty(shipping->packer))
        return 0;
    return tl_packer_send(shipping->packer, &self->header, &shipping->link, (tl_receipt){0});
}

static void add_last_rows(void *packer, tl_span plain)
{
    (void)tl_packer_add_rows(packer, plain);
}

/* Rows that passed a probe which died before it knew what they were. No tap has had them. */
static void count_draft(Tapline__Count *count, uint64_t rows)
{
    count->rows += rows;
    for (size_t i = 0; i < count->n_captures; i++) {
        count->captures[i]->seen += rows;
        count->captures[i]->dropped += rows;
    }
}

static void add_packed(void *packer, tl_span record)
{
    tl_packer_add_packed(packer, record);
}

/* Sends what a probe held back, in an envelope of its own so that it replaces the tail's rows. The
 * wait lets whoever asks about the failure see them. Returns 1 if they may yet come. */
static int report_held_rows(const struct run_watch *self, uint64_t path)
{
    tl_shipping *shipping = self->watch->shipping;
    tl_file_name file =
        tl_held_rows_file(tl_control_folder(shipping->home, self->header.run).text, path);
    if (access(file.text, F_OK) < 0)
        return 0;
    tl_held_state state;
    for (int64_t start = tl_clock();
         (state = tl_held_rows_state(file.text, self->failures)) == TL_HELD_COMING &&
         tl_clock() - start < HELD_ROWS_PATIENCE;
         tl_sleep(2 * TL_MILLISECOND))
        tl_link_show_progress(&shipping->link, self->watch->clock);
    if (state == TL_HELD_WAITING)
        return !self->over;
    int result = send_reports(self) ?: tl_held_rows_read(file.text, add_packed, shipping->packer);
    tl_buffer_add(self->spent, file.text, strlen(file.text) + 1);
    return result > 0 ? send_reports(self) : result;
}

/* Its counts are stored and final, so it is of no more interest unless the run goes wrong. */
static void set_aside(const struct run_watch *self, const char *file, uint64_t path)
{
    const tl_home *home = self->watch->shipping->home;
    const char *run = self->header.run;
    tl_file_name ended = tl_ended_folder(home, run), moved;
    (void)mkdir(ended.text, 0700);
    snprintf(moved.text, sizeof moved.text, "%.*s%s", PATH_MAX - 64, ended.text,
             strrchr(file, '/'));
    (void)rename(file, moved.text);
    tl_examples_file_move(tl_control_folder(home, run).text, path, ended.text);
}

static int report_tail(tl_tail *tail, const char *file, void *context)
{
    struct run_watch *self = context;
    tl_packer *packer = self->watch->shipping->packer;
    tl_tail_header *header = tail->header;
    bool still = atomic_load(&header->closed) || !has_stream(self, header->stream);
    tl_link_show_progress(&self->watch->shipping->link, self->watch->clock);
    tl_tail_counts counts;
    tl_tail_count(tail, &counts);
    if (still)
        count_draft(&counts.count, counts.draft_rows);

    /* It may speak of a path, tap or schema that the collector has yet to hear of. A clock in the
     * future is from before a reboot. */
    int64_t described = atomic_load(&header->described_clock);
    if (described == 0 ? !still : described >= self->watch->clock && described <= tl_clock()) {
        self->all_reported = false;
        return 0;
    }
    self->has_rows |= header->wanted_rows && counts.count.rows;
    bool with_rows = self->keep_last_rows && (still || self->over);
    Tapline__Loss loss = TAPLINE__LOSS__INIT;
    loss.records = 1;
    loss.reason = "a path's counts were damaged";
    Tapline__Record record =
        counts.damaged ? TL_RECORD(LOSS, loss, &loss) : TL_RECORD(COUNT, count, &counts.count);
    int result = 0;
    if (described && has_changed(self, &record, with_rows, &header->reported)) {
        record.clock = still ? 0 : (uint64_t)self->watch->clock;
        tl_packer_add_record(packer, &record);
        result = with_rows ? tl_tail_read(tail, add_last_rows, packer) : 0;
    } else if (described && !self->keep_last_rows && !self->over && header->closed &&
               !has_stream(self, header->stream)) {
        set_aside(self, file, header->path);
    }
    if (with_rows && still && result == 0 && (result = report_held_rows(self, header->path)) == 0) {
        tl_tail_forbid_reuse(tail);
        tl_buffer_add(self->spent, file, strlen(file) + 1);
    }
    return result >= 0 && tl_packer_is_full(packer) ? send_reports(self) : MIN(result, 0);
}

static int report_examples(const struct run_watch *self, const char *folder)
{
    tl_packer *packer = self->watch->shipping->packer;
    DIR *entries = opendir(folder);
    if (!entries)
        return errno == ENOENT ? 0 : tl_errno();
    int result = 0;
    for (struct dirent *entry; result >= 0 && (entry = readdir(entries));) {
        tl_file_name file;
        snprintf(file.text, sizeof file.text, "%s/%s", folder, entry->d_name);
        if ((result = tl_examples_file_read(file.text, add_packed, packer)) <= 0)
            continue;
        tl_buffer_add(self->spent, file.text, strlen(file.text) + 1);
        result = tl_packer_is_full(packer) ? send_reports(self) : 0;
    }
    closedir(entries);
    return result;
}

static void take_answer(const tl_receipt *receipt, const Tapline__Ack *ack)
{
    ((struct question *)receipt->sender)->answer = ack->examples;
}

static void report_loss(const struct run_watch *self, tl_control *control)
{
    int cause = atomic_load(&control->loss_cause);
    Tapline__Loss loss = TAPLINE__LOSS__INIT;
    loss.records = atomic_load(&control->lost_records);
    loss.reason = cause ? (char *)tl_loss_reason(cause) : NULL;
    Tapline__Record record = TL_RECORD(LOSS, loss, &loss);
    if (cause && has_changed(self, &record, 0, &control->reported))
        tl_packer_add_record(self->watch->shipping->packer, &record);
}

/* A viewer that has died or lost touch must not go on filling the store. */
static void withdraw_abandoned_taps(const struct run_watch *self, const char *folder)
{
    tl_shipping *shipping = self->watch->shipping;
    tl_tap_file *taps = tl_tap_file_list(folder, &(int){0});
    for (const tl_tap_file *file = taps; file; file = file->next) {
        const Tapline__Tap *tap = file->order->tap;
        if (tap->viewer && !tl_tap_is_watched(file->state) &&
            tl_tap_file_withdraw(shipping->home, file->order, NULL) == 0)
            tl_packer_add_record(shipping->packer,
                                 &TL_RECORD(ABANDONED_TAP, abandoned_tap, tap->key));
    }
    tl_tap_file_free_list(taps);
}

static void spend_run(const tl_watch *watch, const tl_uuid *run, tl_buffer *spent)
{
    const tl_home *home = watch->shipping->home;
    tl_buffer_printf(spent, "%s%c%s%c", tl_ended_folder(home, run->text).text, 0,
                     tl_control_folder(home, run->text).text, 0);
}

static int report_run(const tl_watch *watch, tl_uuid *run, struct question *question,
                      tl_buffer *spent)
{
    tl_mapping mapping;
    int result = tl_control_open(&mapping, watch->shipping->home, run->text);
    if (result < 0 && result != -ENODATA)
        return result == -ENOENT ? 0 : result;
    tl_control empty = {0}, *control = result == 0 ? mapping.data : &empty;

    struct run_watch self = {watch, TAPLINE__ENVELOPE__INIT, .all_reported = true, .spent = spent};
    self.header.run = run->text;
    uint32_t phase = atomic_load(&control->phase);
    bool no_streams = !has_stream(&self, 0);
    self.over = phase >= TL_RUN_BEGUN && !has_stream(&self, control->owner_stream);
    self.keep_last_rows = control->keep_last_rows || (self.over && phase != TL_RUN_ENDED) ||
                          (no_streams && control->open_tasks > 0) ||
                          question->answer == TAPLINE__ACK__EXAMPLES__EXAMPLES_WANTED;
    self.failures = tl_control_failures(control);
    report_loss(&self, control);
    if (result == 0)
        tl_mapping_close(&mapping);

    tl_file_name folder = tl_control_folder(watch->shipping->home, run->text);
    withdraw_abandoned_taps(&self, folder.text);
    tl_file_name ended = tl_ended_folder(watch->shipping->home, run->text);
    self.has_rows = access(ended.text, F_OK) == 0;
    result = tl_tail_each(folder.text, report_tail, &self);
    if (result == 0 && self.keep_last_rows)
        result = tl_tail_each(ended.text, report_tail, &self);
    if (result == 0 && self.keep_last_rows && (self.over || no_streams))
        result = report_examples(&self, folder.text) ?: report_examples(&self, ended.text);
    bool done = no_streams && self.all_reported;
    question->asked = done && self.over && self.has_rows && !self.keep_last_rows;
    if (done && !question->asked)
        spend_run(watch, run, spent);
    int sent = question->asked
                   ? tl_packer_send(watch->shipping->packer, &self.header, &watch->shipping->link,
                                    (tl_receipt){take_answer, question})
                   : send_reports(&self);
    return result < 0 ? result : sent;
}

/* A file, or a folder of files. */
static void remove_spent(const tl_watch *self, const char *path)
{
    tl_disposer *disposer = &self->shipping->disposer;
    DIR *entries = opendir(path);
    for (struct dirent *entry; entries && (entry = readdir(entries));) {
        if (entry->d_type != DT_DIR)
            tl_disposer_remove(disposer, dirfd(entries), entry->d_name);
        tl_link_show_progress(&self->shipping->link, self->clock);
    }
    if (entries)
        closedir(entries);
    tl_disposer_remove(disposer, AT_FDCWD, path);
    tl_link_show_progress(&self->shipping->link, self->clock);
}

/* Returns 1 if the run's rows must go on waiting. */
static int act_on_answer(const tl_watch *self, tl_uuid *run, struct question *question,
                         tl_buffer *spent)
{
    if (question->answer == TAPLINE__ACK__EXAMPLES__EXAMPLES_WANTED)
        return report_run(self, run, question, spent);
    if (question->answer == TAPLINE__ACK__EXAMPLES__EXAMPLES_UNDECIDED)
        return 1;
    spend_run(self, run, spent);
    return 0;
}

static int report_runs(const tl_watch *self, tl_uuid *runs, struct question *questions,
                       size_t count, tl_buffer *spent)
{
    int result, waiting = 0;
    for (size_t i = 0; i < count; i++)
        if ((result = report_run(self, &runs[i], &questions[i], spent)) < 0)
            return result;
    if ((result = tl_link_drain(&self->shipping->link)) < 0)
        return result;
    for (size_t i = 0; i < count; i++) {
        result = questions[i].asked ? act_on_answer(self, &runs[i], &questions[i], spent) : 0;
        if (result < 0)
            return result;
        waiting |= result;
    }
    return tl_link_drain(&self->shipping->link) ?: waiting;
}

/* No late answer may reach a question that was freed. So a failure is never -EAGAIN, which is the
 * one after which the shipper keeps its connection. */
int tl_watch_runs(const tl_watch *self, const tl_buffer *runs)
{
    size_t count = runs->size / sizeof(tl_uuid);
    struct question *questions = calloc(count + 1, sizeof *questions);
    if (!questions)
        return -ENOMEM;
    tl_buffer spent = {0};
    int result = report_runs(self, (tl_uuid *)runs->data, questions, count, &spent);
    for (size_t at = 0; result >= 0 && at < spent.size; at += strlen(spent.data + at) + 1)
        remove_spent(self, spent.data + at);
    tl_buffer_free(&spent);
    free(questions);
    return result == -EAGAIN ? -EIO : result;
}
