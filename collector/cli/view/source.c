#include "collector/cli/view/source.h"

#include <fcntl.h>
#include <unistd.h>

#include "proto/base/clock.h"
#include "proto/base/signals.h"

#define HURRY (200 * TL_MILLISECOND)

volatile sig_atomic_t tl_view_source_signal;
static int sink = -1;

static void note_signal(int number)
{
    int saved = errno;
    tl_view_source_signal = number;
    if (sink >= 0)
        dup2(sink, STDOUT_FILENO);
    errno = saved;
}

void tl_view_source_catch_signals(bool mute)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    sink = mute ? open("/dev/null", O_WRONLY | O_CLOEXEC) : -1;
    tl_signals_catch(numbers, TL_COUNT(numbers), note_signal, 0);
    signal(SIGPIPE, SIG_IGN);
}

bool tl_view_source_has_changed(tl_view_source *self)
{
    /* Just after a step, the next batch is worth fetching before the shipper's next round. */
    if (self->state.phase == TL_VIEWING_FLOWING && tl_clock() < self->hurry_until)
        (void)tl_client_catch_up(self->reading.client, NULL);
    return self->viewer && tl_store_version(self->reading.store) != self->version;
}

int tl_view_source_refresh(tl_view_source *self, tl_error *error)
{
    self->version = tl_store_version(self->reading.store);
    int result =
        tl_viewing_read(&self->state, self->reading.store, &self->source,
                        self->viewer ? tl_viewer_released(self->viewer) : 0, &self->rowset, error);
    if (result == 0 && self->rowset.schema.width == 0 && self->tap->n_columns == 0)
        self->rowset.schema = self->expected;
    if (result < 0 || self->rowset.block_count == 0)
        return result;
    tl_rowset_override(&self->rowset, &self->overrides);
    return tl_overrides_check(&self->overrides, &self->rowset.schema, 1, error);
}

int tl_view_source_steer(tl_view_source *self, tl_viewer_order order, uint64_t hold,
                         tl_error *error)
{
    self->version = -1;
    self->hurry_until = tl_clock() + HURRY;
    return self->viewer ? tl_viewer_steer(self->viewer, order, hold, error) : 0;
}

static int find_column(const tl_view_source *self, const char *option, const char *name,
                       size_t *column, tl_error *error)
{
    int found = name ? tl_schema_find(&self->rowset.schema, name, error) : (int)*column;
    if (found < 0)
        tl_error_prefix(error, "%s", option);
    else
        *column = (size_t)found;
    return found < 0 ? found : 0;
}

int tl_view_source_choose_chart(tl_view_source *self, tl_chart_kind kind, tl_chart_request *request,
                                tl_error *error)
{
    *request = (tl_chart_request){kind, .where = self->where};
    int result = tl_chart_suggest(request, self->reading.store, &self->rowset, error);
    if (result < 0 || kind != self->chart)
        return result;
    request->sums = self->y;
    result = find_column(self, "--x", self->x, &request->x, error);
    return result < 0 ? result : find_column(self, "--y", self->y, &request->y, error);
}

void tl_view_source_close(tl_view_source *self)
{
    tl_viewer_close(self->viewer);
    tl_rowset_close(&self->rowset);
    tl_viewing_free(&self->state);
    tl_reader_close(&self->reading);
    tl_arena_free(&self->arena);
}
