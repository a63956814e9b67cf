#include "collector/app/notify/notice.h"

#include <unistd.h>

#include "collector/answers/health/health.h"
#include "collector/app/notify/quoting.h"
#include "proto/base/clock.h"
#include "proto/value/json_writer.h"

/* A cause that differs in every run, as one with a temporary name does, must not flood a chat. */
enum { CHANGES_TOLD = 3 };

static bool is_about_last_run(const tl_package_health *health)
{
    return health->state == TL_HEALTH_FAILED || health->state == TL_HEALTH_UNUSUAL;
}

/* ---- The words ---- */

typedef struct {
    const tl_package_health *health; /* NULL in a test */
    const char *dashboard;
    int64_t run;
    tl_buffer cause, command, link, text;
    char host[HOST_NAME_MAX + 1];
} notice;

static void add_text(notice *self)
{
    const tl_package_health *health = self->health;
    tl_buffer *text = &self->text;
    tl_quote_for_chat(health ? health->package : "tapline", text);
    tl_buffer_add_text(text, " on ");
    tl_quote_for_chat(self->host, text);
    if (!health)
        tl_buffer_add_text(text, " can reach you. This is a test.");
    else
        tl_buffer_printf(text, "%s: %s",
                         health->state == TL_HEALTH_OK ? " has recovered" : " is in trouble",
                         health->reason);
    if (self->cause.size) {
        tl_buffer_add_text(text, "\nCause: ");
        tl_quote_for_chat(tl_buffer_text(&self->cause), text);
    }
    if (health && health->state != TL_HEALTH_OK)
        tl_buffer_printf(text, "\nNext: `%s`", tl_buffer_text(&self->command));
    if (self->link.size)
        tl_buffer_printf(text, "\n%s", tl_buffer_text(&self->link));
}

static void compose(notice *self)
{
    const tl_package_health *health = self->health;
    (void)gethostname(self->host, sizeof self->host - 1);
    self->run = health && health->state != TL_HEALTH_MISSED ? health->run : 0;
    if (health && health->cause && is_about_last_run(health))
        tl_quote_without_values(health->cause, health->state == TL_HEALTH_FAILED, &self->cause);
    if (self->run)
        tl_buffer_printf(&self->command, "tapline why %lld", (long long)self->run);
    else
        tl_buffer_add_text(&self->command, "tapline health");
    if (self->dashboard)
        tl_buffer_printf(&self->link, "%s/", self->dashboard);
    if (self->dashboard && self->run)
        tl_buffer_printf(&self->link, "runs/%lld", (long long)self->run);
    add_text(self);
}

/* Slack and Mattermost show `text`, and ignore the keys that they do not know. */
static void write_notice(const tl_package_health *health, const char *dashboard, tl_buffer *out)
{
    notice self = {health, dashboard};
    compose(&self);
    tl_json_begin_object(out, NULL);
    tl_json_text(out, "text", tl_buffer_text(&self.text));
    tl_json_text(out, "package_name", health ? health->package : NULL);
    tl_json_text(out, "state", health ? tl_health_words[health->state] : "test");
    if (self.run)
        tl_json_int(out, "execution_id", self.run);
    else
        tl_json_null(out, "execution_id");
    tl_json_text(out, "reason", health ? health->reason : NULL);
    tl_json_text(out, "cause", self.cause.size ? tl_buffer_text(&self.cause) : NULL);
    tl_json_text(out, "next_command", tl_buffer_text(&self.command));
    tl_json_text(out, "link", dashboard ? tl_buffer_text(&self.link) : NULL);
    tl_json_text(out, "host", self.host);
    tl_json_end_line(out);
    tl_buffer *parts[] = {&self.cause, &self.command, &self.link, &self.text};
    for (size_t i = 0; i < TL_COUNT(parts); i++) {
        out->failed |= parts[i]->failed;
        tl_buffer_free(parts[i]);
    }
}

void tl_notice_of_test(const char *dashboard, tl_buffer *out)
{
    write_notice(NULL, dashboard, out);
}

/* ---- The rule ---- */

static bool is_news(tl_store *store, const tl_receiver *receiver, const tl_package_health *health,
                    tl_told told)
{
    if (health->undecided || health->trouble == told.trouble)
        return false;
    if (told.trouble && told.state == health->state && told.changes >= CHANGES_TOLD)
        return false;
    /* While a late run is going, the package is back in the state that its last run left it in. */
    return !is_about_last_run(health) ||
           (health->run != told.run &&
            !tl_run_ended_before(store, health->run, receiver->added_time));
}

static void tell(tl_store *outbox, int64_t receiver, const char *dashboard,
                 const tl_package_health *health, tl_told before)
{
    tl_told told = {0};
    if (health->state != TL_HEALTH_OK)
        told = (tl_told){health->state, health->trouble,
                         is_about_last_run(health) ? health->run : before.run,
                         before.trouble && before.state == health->state ? before.changes + 1 : 0};
    tl_buffer body = {0};
    write_notice(health, dashboard, &body);
    if (body.failed)
        tl_store_fail_memory(outbox);
    tl_outbox_queue(outbox, receiver, tl_buffer_span(&body));
    tl_outbox_set_told(outbox, receiver, health->package, told);
    tl_buffer_free(&body);
}

/* Returns whether there was any news. */
static int look(tl_store *outbox, tl_store *store, bool queue, tl_error *error)
{
    tl_receivers receivers = {0};
    tl_health health = {0};
    bool any = false;
    int result = tl_outbox_receivers(outbox, &receivers, error);
    if (receivers.count)
        result = tl_health_read(&health, store, NULL, tl_wall_time(), error);
    for (size_t r = 0; result == 0 && r < receivers.count; r++)
        for (size_t p = 0; p < health.count; p++) {
            const tl_receiver *receiver = &receivers.items[r];
            const tl_package_health *package = &health.packages[p];
            tl_told told = tl_outbox_told(outbox, receiver->id, package->package);
            bool news = is_news(store, receiver, package, told);
            if (news && queue)
                tell(outbox, receiver->id, receivers.dashboard, package, told);
            any |= news;
        }
    tl_health_free(&health);
    tl_arena_free(&receivers.arena);
    return result ?: tl_store_check(store, error) ?: any;
}

int tl_notices_are_due(tl_store *outbox, tl_store *store, tl_error *error)
{
    tl_store_begin_snapshot(outbox);
    int result = look(outbox, store, false, error);
    tl_store_end_snapshot(outbox);
    return tl_store_check(outbox, error) ?: result;
}

/* The store is read under the outbox's lock, so that an older view never follows a newer one. */
int tl_notices_queue(tl_store *outbox, tl_store *store, tl_error *error)
{
    tl_outbox_begin(outbox);
    int result = look(outbox, store, true, error);
    return tl_outbox_end(outbox, result < 0 ? result : 0, error);
}
