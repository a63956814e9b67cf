#include "agent/wrap/probe/records.h"

#include <inttypes.h>

#include "agent/lib/api/picking.h"
#include "agent/lib/api/task.h"
#include "agent/wrap/probe/fixed.h"
#include "proto/csv/header.h"
#include "proto/csv/syntax.h"

enum {
    HEAD_MAX = 4 << 20,      /* of text that waits for the kind of input to be found */
    SLICE = 256 << 10,       /* of text that is parsed at once */
    COUNTED_SLICE = 1 << 20, /* and of text whose last rows alone are wanted */
    UNTAPPED_MAX = 8 << 20,  /* of a record that no tap wants */

    /* With no tap, faults are looked for at the start, and then where the separators do not add
     * up. Some files never add up, so there is an end to that too. */
    CHECKED_START = 64 << 10,
    CHECKED_MAX = 4 << 20,

    SCAN_STEP = 8 << 10,
};

/* A place between two records. */
typedef struct {
    size_t size, records; /* of the text before it */
} boundary;

/* The whole records at the front of a text. */
typedef struct {
    size_t size;
    size_t unwanted; /* how many come before those that a tap or the last rows want */
    bool uneven;     /* they do not all have the header's number of fields */

    /* A table cannot be read backwards, so the count notes where it was at each step. */
    boundary steps[COUNTED_SLICE / SCAN_STEP + 1];
    size_t last_step;
} extent;

static bool is_table(const tl_records *self)
{
    return self->format.input == TL_INPUT_CSV;
}

/* The size of the text up to the first byte that ends a line, with that byte; 0 if there is none.
 */
static size_t find_line_end(const tl_records *self, tl_span text)
{
    const char *end = memchr(text.data, is_table(self) ? '\n' : self->format.separator, text.size);
    if (is_table(self))
        end = memchr(text.data, '\r', end ? (size_t)(end - text.data) : text.size) ?: end;
    return end ? (size_t)(end - text.data) + 1 : 0;
}

/* ---- Parsing ---- */

static bool is_blank(tl_span line)
{
    size_t at = 0;
    while (at < line.size && (line.data[at] == ' ' || line.data[at] == '\t'))
        at++;
    return at == line.size || tl_csv_is_fence(line);
}

/* Whether a line is a row of an input that has a row to a line. A dump's may be all empty texts. */
static bool is_row(const tl_records *self, tl_span line)
{
    if (self->format.input == TL_INPUT_LINES)
        return true;
    if (self->dump.found)
        return (line.size || self->buffer.table.width == 1) && !tl_csv_is_fence(line);
    return !is_blank(line);
}

static void show_row(void *context, const tl_csv_row *row)
{
    tl_habits_see_delimited(&((tl_records *)context)->buffer.habits, row);
}

static bool keep_fault(void *context, const tl_csv_fault *fault)
{
    tl_row_buffer *buffer = &((tl_records *)context)->buffer;
    static const char *const words[] = {
        [TL_CSV_TOO_FEW_FIELDS] = "has too few fields",
        [TL_CSV_TOO_MANY_FIELDS] = "has too many fields",
        [TL_CSV_STRAY_QUOTE] = "has a stray quote",
        [TL_CSV_UNCLOSED_QUOTE] = "has a quote that is not closed",
    };
    if (fault->kind == TL_CSV_TOO_FEW_FIELDS && tl_is_row_count(fault->record))
        return true;                           /* of `psql --no-align` */
    if (!tl_trim_blanks(fault->record).size) { /* with --keep-empty-rows */
        tl_habits_give_up(&buffer->habits);
        tl_habits_see_line(&buffer->habits, fault->record);
        tl_row_buffer_end_row(buffer, tl_row_buffer_rows(buffer));
    } else {
        tl_row_buffer_add_raw(buffer, fault->record, words[fault->kind]);
    }
    /* It may be the header of other columns, whose rows will be raw text too. */
    if (!buffer->secret && fault->kind <= TL_CSV_TOO_MANY_FIELDS)
        buffer->secret = tl_may_head_secrets(fault->record, 1, buffer);
    return true;
}

static void parse_table(tl_records *self, tl_csv_parser *parser, tl_span text)
{
    tl_row_buffer *buffer = &self->buffer;
    bool was_run_over = parser->run_over.size;
    if (tl_csv_parse(parser, text, &buffer->table) == -ENOMEM)
        tl_recorder_note_loss(buffer->task->recorder, -ENOMEM, 1);
    if (parser->run_over.size && !was_run_over)
        tl_row_buffer_log(buffer, TAPLINE_WARNING, TL_TSV_RUN_OVER_WARNING);
}

/* A bad quote spoils only its own line, so the lines that it ran over are read again. They could be
 * the inside of a masked value, and are then only counted. */
static void parse_as_lines(tl_records *self, tl_span text)
{
    tl_row_buffer *buffer = &self->buffer;
    bool was_count_only = buffer->count_only, masked = buffer->masks || buffer->secret;
    if (masked)
        tl_row_buffer_flush(buffer);
    buffer->count_only |= masked;
    while (text.size > SLICE) {
        size_t size = SLICE + find_line_end(self, tl_span_after(text, SLICE));
        if (size == SLICE)
            break;
        parse_table(self, &self->line_parser, tl_span_first(text, size));
        tl_row_buffer_flush(buffer);
        text = tl_span_after(text, size);
    }
    parse_table(self, &self->line_parser, text);
    if (masked)
        tl_row_buffer_flush(buffer);
    buffer->count_only = was_count_only;
}

static bool confine_fault(void *context, const tl_csv_fault *fault)
{
    tl_records *self = context;
    if (fault->kind != TL_CSV_STRAY_QUOTE && fault->kind != TL_CSV_UNCLOSED_QUOTE)
        return keep_fault(self, fault);
    parse_as_lines(self, fault->record);
    return true;
}

static void check_encoding(tl_records *self, tl_span text)
{
    if (self->format.input != TL_INPUT_LINES && !self->decoder.converter &&
        tl_csv_find_foreign_byte(text, &self->encoding_judged))
        tl_row_buffer_log(
            &self->buffer, TAPLINE_WARNING,
            "bytes that are not UTF-8 are kept as they are; give --encoding, such as CP1252");
}

static void add_line(tl_row_buffer *buffer, tl_span line)
{
    if (buffer->freeform && tl_row_buffer_mentions_secret(buffer, line)) {
        tl_row_buffer_add_raw(buffer, line, "is part of a larger JSON value");
    } else if (buffer->table.width) {
        tl_habits_see_line(&buffer->habits, line);
        tl_column_builder_add_text(buffer->table.columns, line.data, line.size);
    }
}

static void parse_records(tl_records *self, tl_span text)
{
    tl_row_buffer *buffer = &self->buffer;
    check_encoding(self, text);
    if (self->format.may_be_dump || self->dump.found)
        tl_tab_dump_observe(&self->dump, text, buffer);
    if (is_table(self) && !self->dump.found) {
        parse_table(self, &self->parser, text);
        return;
    }
    while (text.size) {
        tl_span line = tl_take_line(&text, self->dump.found ? '\n' : self->format.separator);
        if (self->format.input == TL_INPUT_PRINTED)
            tl_printed_add(&self->printed, line, buffer);
        else if (!is_row(self, line))
            continue;
        else if (self->format.input == TL_INPUT_LINES)
            add_line(buffer, line);
        else if (self->format.input == TL_INPUT_FIXED)
            tl_fixed_add_row(buffer, line);
        else if (self->dump.found)
            tl_tab_dump_add_row(&self->dump, line, buffer);
        else
            tl_json_lines_add(&self->json, line, buffer);
    }
}

static void parse(tl_records *self, tl_span text)
{
    tl_habits_enter(&self->buffer.habits, text);
    parse_records(self, text);
    tl_habits_leave(&self->buffer.habits);
}

/* ---- Counting ---- */

/* The size of the first `count` records of a text that starts between two. */
static size_t size_of_records(const tl_records *self, tl_span text, size_t count)
{
    if (count && is_table(self))
        return tl_csv_scan_some(&(tl_csv_scanner){self->format.separator}, text, count).size;
    tl_span rest = text;
    while (count && rest.size)
        count -= is_row(self, tl_take_line(&rest, self->format.separator));
    return text.size - rest.size;
}

/* Finds where a record starts, going on from a boundary that is not past it. */
static boundary seek(const tl_records *self, tl_span text, const extent *whole, boundary from,
                     size_t record)
{
    for (size_t step = from.size / SCAN_STEP;
         step <= whole->last_step && whole->steps[step].records <= record; step++)
        if (whole->steps[step].size > from.size)
            from = whole->steps[step];
    tl_span rest = tl_span_after(text, from.size);
    return (boundary){from.size + size_of_records(self, rest, record - from.records), record};
}

/* Notes the records that have ended in the next SCAN_STEP bytes, and where the last did. */
static void add_step(extent *whole, size_t records, size_t size)
{
    boundary before = whole->steps[whole->last_step];
    whole->steps[++whole->last_step] = (boundary){size ?: before.size, before.records + records};
}

static void measure_table(tl_records *self, tl_span text, size_t wanted, extent *whole)
{
    size_t stops = 0;
    bool odd = false;
    for (size_t at = 0; at < text.size; at += SCAN_STEP) {
        tl_csv_extent found =
            tl_csv_scan(&self->scanner, tl_span_first(tl_span_after(text, at), SCAN_STEP));
        stops += found.stops;
        odd |= found.odd;
        add_step(whole, found.records, found.size ? at + found.size : 0);
    }
    boundary last = whole->steps[whole->last_step];
    tl_csv_scanner again = {self->format.separator};
    stops -= tl_csv_scan(&again, tl_span_after(text, last.size)).stops;
    whole->size = last.size;
    whole->uneven = stops != last.records * self->buffer.table.width;
    /* Tabs inside quotes may be those of rows that a quote has run over. */
    if (self->format.separator == '\t' && memchr(text.data, '"', last.size))
        odd |= tl_csv_count_byte(tl_span_first(text, last.size), '\t') + last.records > stops;
    whole->unwanted = last.records <= wanted || odd ? 0 : last.records - wanted;
}

/* The size of the lines that end in the first `size` bytes. */
static size_t size_of_lines(const char *text, size_t size, char line_end)
{
    const char *last = memrchr(text, line_end, size);
    return last ? (size_t)(last - text) + 1 : 0;
}

static size_t count_lines(const tl_records *self, tl_span lines)
{
    if (self->format.input == TL_INPUT_LINES)
        return tl_csv_count_byte(lines, self->format.separator);
    size_t count = 0;
    while (lines.size)
        count += is_row(self, tl_take_line(&lines, self->format.separator));
    return count;
}

static void measure_lines(const tl_records *self, tl_span text, size_t wanted, extent *whole)
{
    const char line_end = self->format.separator;
    whole->size = size_of_lines(text.data, text.size, line_end);
    for (size_t at = 0; wanted != SIZE_MAX && at < whole->size; at += SCAN_STEP) {
        tl_span piece = tl_span_first(tl_span_after(text, at), SCAN_STEP);
        size_t ended = size_of_lines(piece.data, piece.size, line_end);
        size_t start = whole->steps[whole->last_step].size, end = ended ? at + ended : start;
        add_step(whole, count_lines(self, (tl_span){text.data + start, end - start}), end);
    }
    size_t records = whole->steps[whole->last_step].records;
    whole->unwanted = records > wanted ? records - wanted : 0;
}

/* Counts the unwanted records, and parses those of them that the profile picks. Returns their size.
 */
static size_t skip_unwanted(tl_records *self, tl_span text, const extent *whole)
{
    size_t count = tl_row_buffer_pick(&self->buffer, whole->unwanted);
    const uint64_t *picks = (const uint64_t *)self->buffer.picks.data;
    boundary end = {0};
    for (size_t at = 0, run; at < count; at += run) {
        run = tl_picking_run(picks + at, count - at);
        boundary start = seek(self, text, whole, end, picks[at]);
        end = seek(self, text, whole, start, picks[at] + run);
        tl_buffer_add(&self->picked, text.data + start.size, end.size - start.size);
    }
    if (count) {
        parse(self, tl_buffer_span(&self->picked));
        tl_row_buffer_end_picks(&self->buffer);
        tl_buffer_clear(&self->picked);
    }
    self->sampled = true;
    return seek(self, text, whole, end, whole->unwanted).size;
}

/* Takes the whole records of a text that starts between two. Returns their size. */
static size_t take_whole(tl_records *self, tl_span text, size_t wanted)
{
    extent whole = {0};
    if (is_table(self))
        measure_table(self, text, wanted, &whole);
    else
        measure_lines(self, text, wanted, &whole);
    if (whole.unwanted && !self->buffer.count_only && self->format.input < TL_INPUT_LINES &&
        self->checked < (whole.uneven ? CHECKED_MAX : CHECKED_START)) {
        self->checked += whole.size;
        whole.unwanted = 0;
    }
    size_t start = whole.unwanted ? skip_unwanted(self, text, &whole) : 0;
    parse(self, (tl_span){text.data + start, whole.size - start});
    return whole.size;
}

/* ---- Records that span pieces ---- */

/* A record has outgrown the limit. If it has lines, a quote must have been left open: they are
 * read as lines, and the table goes on from the last. */
static void give_up_record(tl_records *self)
{
    tl_span rest = tl_buffer_span(&self->unfinished);
    size_t lines = is_table(self) ? rest.size : 0;
    while (lines && !tl_csv_is_break(rest.data[lines - 1]))
        lines--;
    tl_span first = tl_span_first(rest, find_line_end(self, rest));
    if (lines && first.size > TL_CSV_RECORD_MAX)
        tl_row_buffer_drop_overlong(&self->buffer, TL_CSV_RECORD_MAX);
    else
        first.size = 0;
    if (lines)
        parse_as_lines(self, (tl_span){rest.data + first.size, lines - first.size});
    rest = tl_span_after(rest, lines);
    self->overlong = rest.size > TL_CSV_RECORD_MAX || self->unfinished.failed;
    if (self->overlong)
        tl_row_buffer_drop_overlong(&self->buffer, TL_CSV_RECORD_MAX);
    self->unfinished.failed = false;
    tl_buffer_drop(&self->unfinished, self->unfinished.size - (self->overlong ? 0 : rest.size));
    self->scanner.state = TL_CSV_BETWEEN_RECORDS;
    tl_csv_scan(&self->scanner, tl_buffer_span(&self->unfinished));
}

/* A long record that no tap wants is counted without being held. One with a quote must be held,
 * because its lines become rows if that quote is never closed. */
static void pass_over_unwanted(tl_records *self)
{
    if (is_table(self) && memchr(self->unfinished.data, '"', self->unfinished.size))
        return;
    tl_row_buffer_drop_overlong(&self->buffer, UNTAPPED_MAX);
    tl_buffer_clear(&self->unfinished);
    self->scanner.state = TL_CSV_BETWEEN_RECORDS;
    self->overlong = true;
}

/* Takes what belongs to the record that the last piece began. Returns its size. */
static size_t finish_record(tl_records *self, tl_span text, bool tapped)
{
    if (self->overlong) {
        size_t size = find_line_end(self, text);
        self->overlong = size == 0;
        return size ?: text.size;
    }
    size_t end =
        is_table(self) ? tl_csv_scan_some(&self->scanner, text, 1).size : find_line_end(self, text);
    tl_buffer_add(&self->unfinished, text.data, end ?: text.size);
    if (self->unfinished.failed || self->unfinished.size > TL_CSV_RECORD_MAX + (end != 0)) {
        give_up_record(self);
    } else if (end) {
        parse(self, tl_buffer_span(&self->unfinished));
        tl_buffer_clear(&self->unfinished);
    } else if (!tapped && self->unfinished.size > UNTAPPED_MAX) {
        pass_over_unwanted(self);
    }
    return end ?: text.size;
}

static void add_text(tl_records *self, tl_span text)
{
    size_t wanted = tl_row_buffer_wanted(&self->buffer);
    if (self->format.input == TL_INPUT_PRINTED)
        wanted = SIZE_MAX; /* only reading a line tells whether it begins a row */
    while (text.size) {
        if (self->dump.found) /* from now on, quotes do not join lines */
            self->format = (tl_input_format){TL_INPUT_DUMP, '\n'};
        tl_span slice = tl_span_first(text, wanted == SIZE_MAX ? SLICE : COUNTED_SLICE);
        if (self->overlong || self->unfinished.size) {
            slice.size = finish_record(self, slice, wanted == SIZE_MAX);
        } else {
            tl_span rest = tl_span_after(slice, take_whole(self, slice, wanted));
            tl_buffer_add(&self->unfinished, rest.data, rest.size);
        }
        text = tl_span_after(text, slice.size);
    }
    tl_row_buffer_flush(&self->buffer);
}

static void add_new_text(tl_records *self, tl_span text)
{
    add_text(self, text);
    if (!self->window || !text.size)
        return;
    tl_window_add(self->window, text);
    if (!self->overlong && text.data[text.size - 1] != '\r') /* a line feed may belong to it */
        tl_window_note_rows(self->window, self->buffer.position, tl_buffer_span(&self->unfinished));
}

/* ---- The start and the end ---- */

/* Gives the habits what is known before the first row. */
static void begin_habits(tl_records *self, tl_span head)
{
    static const Tapline__Form__Syntax syntaxes[] = {
        [TL_INPUT_CSV] = TL_SYNTAX(DELIMITED), [TL_INPUT_DUMP] = TL_SYNTAX(DUMP),
        [TL_INPUT_JSONL] = TL_SYNTAX(JSON),    [TL_INPUT_LINES] = TL_SYNTAX(LINES),
        [TL_INPUT_FIXED] = TL_SYNTAX(FIXED),   [TL_INPUT_PRINTED] = TL_SYNTAX(PRINTED),
    };
    const tl_input_format *format = &self->format;
    tl_form form = TAPLINE__FORM__INIT;
    form.syntax = syntaxes[format->input];
    form.compression = self->compression;
    if (self->decoder.converter)
        form.encoding = (char *)self->decoder.encoding;
    form.byte_order_mark = self->decoder.had_mark;
    const char *feed = memchr(head.data, '\n', head.size);
    form.gap =
        tl_wire_bytes(tl_span_of(feed ? (feed > head.data && feed[-1] == '\r' ? "\r\n" : "\n")
                                 : memchr(head.data, '\r', head.size) ? "\r"
                                                                      : "\n"));
    const char separator[] = {is_table(self) ? format->separator : (char)'\t', ' '};
    if (is_table(self) || format->input == TL_INPUT_DUMP)
        form.separator =
            tl_wire_bytes((tl_span){separator, is_table(self) && self->buffer.padded ? 2 : 1});
    if (is_table(self) && self->buffer.table.width == 1)
        form.null = tl_wire_bytes(tl_span_of(TL_CSV_LONE_NULL));
    tl_habits *habits = &self->buffer.habits;
    tl_habits_begin(habits, &self->buffer.table, &form, tl_span_first(head, format->start),
                    format->header);
    if (tl_row_buffer_mentions_secret(&self->buffer, habits->title))
        habits->title.size = 0;
}

/* Reads the head, if its kind can be told from the first `sample` bytes. */
static bool begin(tl_records *self, tl_span head, size_t sample, bool whole)
{
    tl_input_format format;
    if (!tl_sniff(tl_span_first(head, sample), whole, &self->buffer, &format))
        return false;
    tl_probing_draft(self->buffer.path, self->buffer.draft);
    self->format = format;
    self->buffer.separator = format.input == TL_INPUT_CSV ? format.separator : 0;
    self->scanner.separator = format.separator;
    bool keep = self->buffer.options->csv.keep_empty_rows;
    self->parser = (tl_csv_parser){format.separator, keep, .on_fault = confine_fault,
                                   .on_row = show_row, .context = self};
    self->line_parser = (tl_csv_parser){format.separator,       keep,
                                        .confine_quotes = true, .tsv_quotes_as_text = true,
                                        .on_fault = keep_fault, .on_row = show_row,
                                        .context = self};
    if (format.input == TL_INPUT_DUMP)
        self->dump = (tl_tab_dump){.found = true, .escapes = TL_ESCAPES_USED};
    begin_habits(self, head);
    if (format.input == TL_INPUT_PRINTED) /* masks are checked against its columns */
        parse_records(self, (tl_span){head.data + format.title, format.start - format.title});
    if (self->window) {
        self->window->lines = tl_csv_count_byte(tl_span_first(head, format.start), '\n');
        tl_window_note_rows(self->window, 0, tl_span_of(""));
    }
    add_new_text(self, tl_span_after(head, format.start));
    return true;
}

/* The size of the head's lines that have ended, or of all of it if none has. */
static size_t ended_lines(tl_span head)
{
    return size_of_lines(head.data, head.size, '\n')
               ?: size_of_lines(head.data, head.size, '\r') ?: head.size;
}

void tl_records_settle(tl_records *self)
{
    tl_span head = tl_buffer_span(&self->head);
    begin(self, head, ended_lines(head), true);
}

/* Records the head as it would be read if nothing followed, in case nothing does. */
static void draft(tl_records *self)
{
    tl_records guess = {
        {self->buffer.task, self->buffer.path, self->buffer.options, .draft = true}};
    tl_span head = tl_buffer_span(&self->head);
    size_t size = ended_lines(head), last = size_of_lines(head.data, size - 1, '\n');
    begin(&guess, head, size, true);
    bool could_be_header = false;
    for (const char *separator = TL_CSV_SEPARATORS; *separator; separator++)
        could_be_header |= memchr(head.data + last, *separator, size - last) != NULL;
    self->drafted = guess.buffer.position > 1 && (is_table(&guess) || !could_be_header);
    tl_records_free(&guess);
}

static void add_to_head(tl_records *self, tl_span text)
{
    tl_buffer_add(&self->head, text.data, text.size);
    if (self->head.failed)
        tl_recorder_note_loss(self->buffer.task->recorder, -ENOMEM, 1);
    if (self->head.size > HEAD_MAX || self->head.failed)
        tl_records_settle(self);
    else if ((memchr(text.data, '\n', text.size) || memchr(text.data, '\r', text.size)) &&
             !begin(self, tl_buffer_span(&self->head), SIZE_MAX, false))
        draft(self);
}

/* No bytes mean the end. */
static void decode(tl_records *self, tl_span bytes)
{
    if (!self->decoder.started)
        self->decoder.encoding = self->buffer.options->csv.encoding;
    self->decoder.keep_bad_bytes = true;
    tl_span text = bytes;
    if (!tl_csv_decoder_is_idle(&self->decoder)) {
        tl_buffer_clear(&self->decoded);
        if (tl_csv_decode(&self->decoder, bytes, &self->decoded, NULL) == -ENOMEM)
            tl_recorder_note_loss(self->buffer.task->recorder, -ENOMEM, 1);
        text = tl_buffer_span(&self->decoded);
    }
    if (self->format.input)
        add_new_text(self, text);
    else
        add_to_head(self, text);
}

void tl_records_add(tl_records *self, tl_span bytes)
{
    tl_probing_reach(self->buffer.path);
    decode(self, bytes);
    if (self->format.input)
        tl_buffer_free(&self->head);
}

/* Many files lack their last line break, so a record that parses is taken to be whole. */
static void take_last_record(tl_records *self)
{
    tl_row_buffer *buffer = &self->buffer;
    uint64_t unparsed = buffer->unparsed;
    parse(self, tl_buffer_span(&self->unfinished));
    tl_printed_end(&self->printed, buffer);
    tl_row_buffer_flush(buffer);
    if (buffer->unparsed == unparsed && !self->overlong)
        return;
    tapline_keep_last_rows(buffer->task);
    tl_row_buffer_log(buffer, TAPLINE_WARNING,
                      "the input ended in mid-record, in row %" PRIu64
                      "; its writer may have failed",
                      buffer->position);
}

void tl_records_end(tl_records *self, bool whole)
{
    tl_row_buffer *buffer = &self->buffer;
    tl_probing_reach(buffer->path);
    self->whole = whole;
    if (whole)
        decode(self, tl_span_of(""));
    tl_span head = tl_buffer_span(&self->head);
    if (!self->format.input && head.size)
        begin(self, head, whole ? head.size : ended_lines(head), true);
    if (whole && self->format.input) {
        take_last_record(self);
        tl_habits_end(&buffer->habits, buffer->path);
    }
    tl_tab_dump_end(&self->dump, buffer);

    uint64_t empty_rows = self->parser.empty_rows + self->line_parser.empty_rows;
    if (empty_rows)
        tl_row_buffer_log(buffer, TAPLINE_WARNING,
                          "rows of nothing but separators or spaces were not counted: %" PRIu64
                          "; if they are rows of NULLs, give --keep-empty-rows",
                          empty_rows);
    if (self->decoder.is_utf8)
        tl_row_buffer_log(
            buffer, TAPLINE_WARNING,
            "the input is UTF-8, and its rows were garbled as %s; leave out --encoding",
            self->decoder.encoding);
    else if (self->decoder.bad_bytes)
        tl_row_buffer_log(buffer, TAPLINE_WARNING,
                          "bytes that are not %s were kept as they are: %zu; check --encoding",
                          self->decoder.encoding, self->decoder.bad_bytes);
    if (buffer->unparsed > 1)
        tl_row_buffer_log(buffer, TAPLINE_WARNING,
                          "%s%" PRIu64 " of %" PRIu64 " rows could not be parsed: %" PRIu64
                          " taken as raw text, and %" PRIu64 " only counted",
                          self->sampled ? "at least " : "", buffer->unparsed, buffer->position,
                          buffer->unparsed - buffer->withheld, buffer->withheld);
}

bool tl_records_replay(tl_records *self, const tl_window_mark *first, tl_row_sink *sink)
{
    tl_row_buffer *buffer = &self->buffer;
    uint64_t rows = buffer->position;
    buffer->sink = sink;
    buffer->position = first->rows;
    buffer->announced = 0;
    tl_habits_rewind(&buffer->habits, first->rows);
    tl_buffer_clear(&self->unfinished);
    self->scanner.state = TL_CSV_BETWEEN_RECORDS;
    self->overlong = false;
    tl_span text;
    for (uint64_t at = first->bytes; (text = tl_window_text(self->window, at)).size;
         at += text.size)
        add_text(self, text = tl_span_first(text, COUNTED_SLICE));
    if (self->whole)
        take_last_record(self);
    return buffer->position == rows;
}

void tl_records_free(tl_records *self)
{
    tl_row_buffer_free(&self->buffer);
    tl_buffer_free(&self->head);
    tl_csv_decoder_free(&self->decoder);
    tl_buffer_free(&self->decoded);
    tl_buffer_free(&self->unfinished);
    tl_buffer_free(&self->picked);
    tl_csv_parser_free(&self->parser);
    tl_csv_parser_free(&self->line_parser);
    tl_json_lines_free(&self->json);
    tl_printed_free(&self->printed);
    tl_buffer_free(&self->dump.text);
}
