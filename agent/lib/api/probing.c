#include "agent/lib/api/probing.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/file.h>

#include "agent/lib/api/path.h"
#include "agent/lib/tap/masks.h"

tapline_path *tl_probing_open(tapline_task *task, const tl_probing_options *options)
{
    if (task)
        task->recorder->own_last_rows = options->last_rows;
    tapline_path *path =
        tl_path_open(task, &(tapline_route){options->name}, !options->from_file, NULL, 0);
    for (size_t i = 0; path && i < options->mask_count; i++)
        tl_buffer_add(&path->masks, options->masks[i], strlen(options->masks[i]) + 1);
    for (size_t i = 0; i < options->input_count; i++)
        (void)tapline_path_input(path, options->inputs[i]);
    return path;
}

void tl_probing_reach(tapline_path *path)
{
    if (!path->route.waiting)
        return;
    path->route.waiting = false;
    (void)tl_recorder_write(path->shape.recorder, TL_PRIORITY_STRUCTURE, path->task->key,
                            &TL_RECORD(PATH, path, &path->route));
}

void tl_probing_pipes(tapline_path *path, uint64_t pipe, uint64_t *next_pipes, size_t count)
{
    Tapline__Path route = path->route;
    route.pipe = pipe;
    route.next_pipes = next_pipes;
    route.n_next_pipes = count;
    (void)tl_recorder_write(path->shape.recorder, TL_PRIORITY_STRUCTURE, path->task->key,
                            &TL_RECORD(PATH, path, &route));
}

/* The lock lasts as long as the process, and its file goes with the run's folder. */
bool tl_probing_has_twin(tapline_path *path)
{
    const tl_recorder *recorder = path->shape.recorder;
    if (recorder->off)
        return false;
    uint64_t name = tl_tail_name(&path->tail);
    tl_file_name file =
        tl_home_file(&recorder->home, "runs/%s/%016" PRIx64 ".probe", recorder->run.text, name);
    int fd = open(file.text, O_RDONLY | O_CREAT | O_CLOEXEC, 0600);
    return fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK;
}

void tl_probing_draft(tapline_path *path, bool draft)
{
    tl_tail_wipe(&path->tail);
    tl_count_set(&path->tail.header->draft_rows, 0);
    path->shape.schema.width = 0;
    path->sample_places = NULL;
    path->draft = draft;
}

void tl_probing_form(tapline_path *path, Tapline__Form form, tl_span title)
{
    const tl_secrets *secrets = &path->shape.recorder->secrets;
    tl_buffer header = {0}, *both = &path->form;
    tl_secrets_hide(secrets, tl_wire_span(form.header), &header);
    form.header = tl_wire_bytes(tl_buffer_span(&header));
    tl_buffer_clear(both);
    tl_wire_pack(&form.base, both);
    size_t size = both->size;
    tl_secrets_hide(secrets, title, both);
    tl_span all = both->failed || header.failed ? tl_span_of("") : tl_buffer_span(both);
    path->shape.form = tl_span_first(all, size);
    path->shape.title = tl_span_after(all, path->shape.form.size);
    tl_buffer_free(&header);
    path->last_rows.schema = 0;
    for (size_t i = 0; i < path->capture_count; i++)
        path->captures[i].projection.schema = 0;
}

void tl_probing_announce(tapline_path *path)
{
    if (tl_path_ready(path) == 0 && path->shape.schema.width)
        (void)tl_projection_announce(&path->last_rows, &path->shape, true);
}

size_t tl_probing_masks(tapline_path *path)
{
    (void)tl_path_ready(path);
    return path->masks.size;
}

bool tl_probing_is_masked(const tapline_path *path, const char *name)
{
    return tl_masks_cover(&path->masks, name);
}

bool tl_probing_is_secret(const tapline_path *path, const char *name)
{
    return path && tl_secrets_cover_name(&path->shape.recorder->secrets, name);
}

void tl_probing_rows(tapline_path *path, const tapline_column *columns, size_t rows, size_t masks)
{
    path->masks_allowed = masks;
    (void)tapline_rows(path, columns, rows);
}
