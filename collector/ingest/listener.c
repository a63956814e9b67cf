#include "collector/ingest/listener.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "proto/base/clock.h"
#include "proto/base/file.h"
#include "proto/base/hash.h"
#include "proto/wire/socket.h"

#define COMPLAINT_INTERVAL (10 * TL_SECOND)
#define BLANKS             " \t\r"

enum {
    ENFORCE_DOMAIN = 93, /* ZMQ_ZAP_ENFORCE_DOMAIN, which only the draft header names */
    QUEUED_PER_HOST = 2, /* beyond that TCP holds a host back, and our memory does not grow */
};

/* The frames of a ZAP request, by RFC 27. */
enum {
    ZAP_VERSION,
    ZAP_REQUEST,
    ZAP_DOMAIN,
    ZAP_ADDRESS,
    ZAP_ROUTE,
    ZAP_MECHANISM,
    ZAP_KEY,
    ZAP_FRAMES
};

static bool is_host_name(const char *name, size_t size)
{
    return size > 0 && size <= TL_HOST_NAME_MAX && strcspn(name, BLANKS "\n#") >= size;
}

static void read_line(tl_listener *self, const char *line, size_t number)
{
    tl_curve_key key;
    line += strspn(line, BLANKS);
    size_t key_size = strcspn(line, BLANKS "#");
    const char *name = line + key_size + strspn(line + key_size, BLANKS);
    size_t name_size = strcspn(name, BLANKS "#");
    if (tl_curve_key_parse(line, key_size, &key) && is_host_name(name, name_size)) {
        char *listed = tl_hash_table_put(&self->allowed, (tl_span){(const char *)&key, sizeof key});
        if (listed && !*listed)
            memcpy(listed, name, name_size);
    } else if (key_size) {
        fprintf(stderr, "tapline: %s:%zu is left out: it is not a public key and then a name\n",
                tl_home_file(self->home, "allowed").text, number);
    }
}

bool tl_listener_refresh(tl_listener *self)
{
    struct stat file = {0};
    int fd = open(tl_home_file(self->home, "allowed").text, O_RDONLY | O_CLOEXEC);
    if (fd < 0 ? errno != ENOENT : fstat(fd, &file) < 0)
        return false;
    int64_t stamp[] = {(int64_t)file.st_ino, file.st_size, file.st_ctim.tv_sec,
                       file.st_ctim.tv_nsec};
    tl_buffer text = {0};
    bool changed = tl_hash(stamp, sizeof stamp) != self->version &&
                   (fd < 0 || tl_read_all(fd, file.st_size, &text) == 0);
    if (changed) {
        self->version = tl_hash(stamp, sizeof stamp);
        tl_hash_table_free(&self->allowed);
        self->allowed = (tl_hash_table){.value_size = TL_HOST_NAME_MAX + 1};
        size_t number = 0;
        for (char *rest = *tl_buffer_text(&text) ? text.data : NULL; rest;)
            read_line(self, strsep(&rest, "\n"), ++number);
    }
    tl_buffer_free(&text);
    if (fd >= 0)
        close(fd);
    return changed;
}

const char *tl_listener_name_of(const tl_listener *self, const tl_curve_key *key)
{
    return tl_hash_table_get(&self->allowed, (tl_span){(const char *)key, sizeof *key});
}

static void complain(tl_listener *self, const char *address, const char *key)
{
    if (self->complaint_clock && tl_clock() < self->complaint_clock + COMPLAINT_INTERVAL)
        return;
    self->complaint_clock = tl_clock();
    fprintf(stderr, "tapline: refused %s; to let it in: tapline allow NAME %s\n", address, key);
}

static void send_verdict(tl_listener *self, tl_span request, const char *user)
{
    const tl_span frames[] = {tl_span_of("1.0"), request,          tl_span_of(user ? "200" : "400"),
                              tl_span_of(""),    tl_span_of(user), tl_span_of("")};
    for (size_t i = 0; i < TL_COUNT(frames); i++)
        (void)TEMP_FAILURE_RETRY(zmq_send(self->zap_handler, frames[i].data, frames[i].size,
                                          i + 1 < TL_COUNT(frames) ? ZMQ_SNDMORE : 0));
}

/* Returns false if nobody is waiting. */
static bool admit_one(tl_listener *self)
{
    char frames[ZAP_FRAMES + 1][256] = {0};
    int sizes[ZAP_FRAMES + 1] = {0}, more = true;
    for (size_t i = 0; more; i += i < ZAP_FRAMES) {
        sizes[i] = TEMP_FAILURE_RETRY(
            zmq_recv(self->zap_handler, frames[i], sizeof frames[i] - 1, ZMQ_DONTWAIT));
        if (sizes[i] < 0)
            return false;
        zmq_getsockopt(self->zap_handler, ZMQ_RCVMORE, &more, &(size_t){sizeof more});
    }
    tl_curve_key key;
    memcpy(&key, frames[ZAP_KEY], sizeof key);
    tl_curve_text text = tl_curve_key_text(&key);
    bool allowed = strcmp(frames[ZAP_MECHANISM], "CURVE") == 0 && sizes[ZAP_KEY] == sizeof key &&
                   tl_listener_name_of(self, &key);
    if (!allowed)
        complain(self, frames[ZAP_ADDRESS], text.text);
    send_verdict(self, tl_span_of(frames[ZAP_REQUEST]), allowed ? text.text : NULL);
    return true;
}

void tl_listener_admit(tl_listener *self)
{
    while (admit_one(self))
        ;
}

int tl_listener_open(tl_listener *self, const tl_home *home, void *context,
                     const tl_address *address, const tl_key_pair *keys, tl_error *error)
{
    *self =
        (tl_listener){home, tl_socket_new(context, ZMQ_ROUTER), tl_socket_new(context, ZMQ_REP)};
    tl_listener_refresh(self);
    void *router = self->router;
    /* Unless every one of these takes effect, nothing listens. */
    bool listening =
        router && self->zap_handler && zmq_bind(self->zap_handler, "inproc://zeromq.zap.01") == 0 &&
        tl_socket_set(router, ZMQ_CURVE_SERVER, true) &&
        zmq_setsockopt(router, ZMQ_CURVE_SECRETKEY, &keys->private_key, sizeof keys->private_key) ==
            0 &&
        zmq_setsockopt(router, ZMQ_ZAP_DOMAIN, "tapline", strlen("tapline")) == 0 &&
        tl_socket_set(router, ENFORCE_DOMAIN, true) &&
        tl_socket_set(router, ZMQ_ROUTER_MANDATORY, true) &&
        tl_socket_set(router, ZMQ_RCVHWM, QUEUED_PER_HOST) &&
        tl_socket_set(router, ZMQ_TCP_KEEPALIVE, true) &&
        tl_socket_set(router, ZMQ_IPV6, strchr(address->text, '[') != NULL) &&
        zmq_bind(router, address->text) == 0 &&
        zmq_getsockopt(router, ZMQ_LAST_ENDPOINT, self->address.text,
                       &(size_t){sizeof self->address.text}) == 0;
    return listening ? 0
                     : tl_fail(error, -EIO, "cannot listen on %s: %s", address->text,
                               errno == ENODEV ? "it takes one of this host's IP addresses, or *"
                                               : zmq_strerror(errno));
}

void tl_listener_close(tl_listener *self)
{
    tl_socket_close(self->router);
    tl_socket_close(self->zap_handler);
    tl_hash_table_free(&self->allowed);
}

int tl_listener_allow(const tl_home *home, const tl_curve_key *key, const char *name,
                      tl_error *error)
{
    if (!is_host_name(name, strlen(name)))
        return tl_fail(error, -EINVAL, "a host's name is one word of up to %d bytes, with no #",
                       TL_HOST_NAME_MAX);
    tl_listener list = {home};
    tl_listener_refresh(&list);
    const char *known = tl_listener_name_of(&list, key);
    int result = !known ? tl_home_create(home, error)
                 : strcmp(known, name) == 0
                     ? 0
                     : tl_fail(error, -EEXIST, "that key is already allowed, as %s", known);
    if (result == 0 && !known) {
        /* It begins a new line, as a file that was edited by hand may not end in one. */
        tl_file_name file = tl_home_file(home, "allowed");
        int fd = open(file.text, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
        bool first = fd >= 0 && lseek(fd, 0, SEEK_END) == 0;
        if (fd < 0 ||
            dprintf(fd, "%s%s %s\n", first ? "" : "\n", tl_curve_key_text(key).text, name) < 0 ||
            fsync(fd) < 0)
            result = tl_fail_errno(error, "cannot write %s", file.text);
        (void)tl_sync_name(file.text);
        if (fd >= 0)
            close(fd);
    }
    tl_listener_close(&list);
    return result;
}
