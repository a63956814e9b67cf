#include "collector/web/viewers.h"

bool tl_viewers_add(tl_viewers *self, tl_viewer *viewer)
{
    tl_viewers_sweep(self, TL_VIEWER_ABANDONED);
    bool added = false;
    pthread_mutex_lock(&self->lock);
    for (size_t i = 0; i < TL_VIEWERS_MAX && !added; i++)
        if ((added = !self->seats[i].viewer))
            self->seats[i] = (struct tl_viewer_seat){viewer, .used = tl_clock()};
    pthread_mutex_unlock(&self->lock);
    return added;
}

tl_viewer *tl_viewers_borrow(tl_viewers *self, int64_t tap)
{
    tl_viewer *found = NULL;
    pthread_mutex_lock(&self->lock);
    for (size_t i = 0; i < TL_VIEWERS_MAX && !found; i++)
        if (self->seats[i].viewer && tl_viewer_tap(self->seats[i].viewer) == tap) {
            found = self->seats[i].viewer;
            self->seats[i].users++;
        }
    pthread_mutex_unlock(&self->lock);
    return found;
}

void tl_viewers_return(tl_viewers *self, const tl_viewer *viewer, bool over)
{
    pthread_mutex_lock(&self->lock);
    for (size_t i = 0; i < TL_VIEWERS_MAX; i++)
        if (self->seats[i].viewer == viewer) {
            self->seats[i].users--;
            self->seats[i].used = over ? 0 : tl_clock();
        }
    pthread_mutex_unlock(&self->lock);
}

void tl_viewers_sweep(tl_viewers *self, int64_t idle)
{
    tl_viewer *left[TL_VIEWERS_MAX];
    size_t count = 0;
    pthread_mutex_lock(&self->lock);
    int64_t now = tl_clock();
    for (size_t i = 0; i < TL_VIEWERS_MAX; i++) {
        struct tl_viewer_seat *seat = &self->seats[i];
        if (seat->viewer && seat->users == 0 && now - seat->used >= idle) {
            left[count++] = seat->viewer;
            seat->viewer = NULL;
        }
    }
    pthread_mutex_unlock(&self->lock);
    while (count > 0)
        tl_viewer_close(left[--count]);
}
