#include "collector/ingest/hosts.h"

#include "proto/base/clock.h"

static tl_host *first_of(const tl_hosts *self)
{
    return (tl_host *)self->list.data;
}

static size_t count_of(const tl_hosts *self)
{
    return self->list.size / sizeof(tl_host);
}

tl_host *tl_hosts_hear(tl_hosts *self, const tl_requester *connection)
{
    for (size_t i = 0; i < count_of(self); i++) {
        tl_host *host = first_of(self) + i;
        /* A peer chooses its own route, so only the key says who it is. */
        if (host->connection.size == connection->size &&
            memcmp(host->connection.route, connection->route, connection->size) == 0 &&
            memcmp(&host->connection.key, &connection->key, sizeof connection->key) == 0) {
            host->heard_clock = tl_clock();
            host->heard_time = tl_wall_time();
            return host;
        }
    }
    return NULL;
}

tl_host *tl_hosts_find(const tl_hosts *self, int64_t id)
{
    for (size_t i = 0; i < count_of(self); i++)
        if (first_of(self)[i].id == id)
            return first_of(self) + i;
    return NULL;
}

tl_host *tl_hosts_add(tl_hosts *self, const tl_requester *connection, const Tapline__Hello *hello)
{
    const char *name = tl_listener_name_of(self->listener, &connection->key);
    int64_t id = !name ? 0
                       : tl_store_int(self->store,
                                      "INSERT INTO hosts (name, shipper) VALUES (?, ?)"
                                      " ON CONFLICT DO UPDATE SET silent_since = NULL RETURNING id",
                                      tl_sql_text(name), tl_sql_int(hello->shipper));
    self->list.failed = false; /* it says Hello again */
    tl_host *host = !id ? NULL : tl_hosts_find(self, id) ?: tl_buffer_extend(&self->list, sizeof *host);
    if (host)
        *host = (tl_host){*connection, id, tl_clock(), tl_wall_time()};
    return host;
}

tl_ownership tl_hosts_ownership(tl_hosts *self, const tl_host *host, const tl_uuid *run)
{
    if (!tl_store_run_id(self->store, run))
        return TL_RUN_IS_NEW;
    bool own = tl_store_int(self->store,
                            "SELECT 1 FROM runs r JOIN hosts owner ON owner.id = r.origin"
                            " JOIN hosts sender USING (name) WHERE r.uuid = ? AND sender.id = ?",
                            tl_sql_text(run->text), tl_sql_int(host->id));
    return own ? TL_RUN_IS_OWN : TL_RUN_IS_ANOTHERS;
}

void tl_hosts_assign(tl_hosts *self, const tl_host *host, const tl_uuid *run)
{
    tl_store_run(self->store, "UPDATE runs SET origin = ? WHERE uuid = ?", tl_sql_int(host->id),
                 tl_sql_text(run->text));
}

tl_host *tl_hosts_next_lost(const tl_hosts *self)
{
    int64_t silent_before = tl_clock() - TL_SILENCE_MAX;
    for (size_t i = 0; i < count_of(self); i++) {
        tl_host *host = first_of(self) + i;
        if (host->gone || host->heard_clock < silent_before ||
            !tl_listener_name_of(self->listener, &host->connection.key))
            return host;
    }
    return NULL;
}

void tl_hosts_drop(tl_hosts *self, tl_host *host)
{
    tl_store_run(self->store, "UPDATE hosts SET silent_since = ? WHERE id = ?",
                 tl_sql_int(host->heard_time), tl_sql_int(host->id));
    *host = first_of(self)[count_of(self) - 1];
    self->list.size -= sizeof *host;
}

void tl_hosts_drop_all(tl_hosts *self)
{
    /* Most homes have none, and are spared the wait for a write lock. */
    if (tl_store_int(self->store, "SELECT 1 FROM hosts WHERE silent_since IS NULL"))
        tl_store_run(self->store, "UPDATE hosts SET silent_since = ? WHERE silent_since IS NULL",
                     tl_sql_int(tl_wall_time()));
}
