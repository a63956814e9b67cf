#include "agent/wrap/exec/watch/peer.h"

#include <arpa/inet.h>
#include <linux/rtnetlink.h>
#include <linux/sock_diag.h>
#include <linux/unix_diag.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "proto/base/clock.h"

#define SEARCH_TIME (20 * TL_MILLISECOND) /* of the processor's */

/* ---- Who has a file open ---- */

static bool is_link(const char *link, const void *wanted)
{
    return strcmp(link, wanted) == 0;
}

typedef bool holding_test(pid_t pid, const char *link);

static bool has_reading_end(pid_t pid, const char *link)
{
    return tl_descriptor_find(pid, 0, S_IRUSR, is_link, link) >= 0;
}

static bool has_writing_end(pid_t pid, const char *link)
{
    return tl_descriptor_find(pid, 0, S_IWUSR, is_link, link) >= 0;
}

static bool has_locked(pid_t pid, const char *file)
{
    for (int fd = -1;
         (fd = tl_descriptor_find(pid, fd + 1, S_IRUSR | S_IWUSR, is_link, file)) >= 0;) {
        char name[32], text[512];
        snprintf(name, sizeof name, "fdinfo/%d", fd);
        tl_process_file(pid, name, text, sizeof text);
        if (strstr(text, "\nlock:"))
            return true;
    }
    return false;
}

static int by_distance(const void *left, const void *right, void *origin)
{
    pid_t from = *(const pid_t *)origin;
    return abs(*(const pid_t *)left - from) - abs(*(const pid_t *)right - from);
}

/* Processes that began at about the same time as the waiter are the likeliest, so they come first.
 * The first of all is the waiter itself, which is how an event loop's own pipes are known. */
static pid_t find_holder(pid_t waiter, const char *link, holding_test *holds)
{
    tl_buffer list = {0};
    tl_process_list(&list);
    pid_t *pids = (pid_t *)list.data, found = 0;
    size_t count = list.size / sizeof *pids;
    if (count)
        qsort_r(pids, count, sizeof *pids, by_distance, &waiter);
    int64_t deadline = tl_read_clock(CLOCK_THREAD_CPUTIME_ID) + SEARCH_TIME;
    for (size_t i = 0; i < count && !found && tl_read_clock(CLOCK_THREAD_CPUTIME_ID) < deadline;
         i++)
        found = holds(pids[i], link) ? pids[i] : 0;
    tl_buffer_free(&list);
    return found;
}

/* Splits a line of one of the kernel's tables at blanks, and returns how many fields it has. */
static size_t split(char *line, char **fields, size_t most)
{
    size_t count = 0;
    for (char *rest; count < most && (fields[count] = strtok_r(line, " \n", &rest)); line = NULL)
        count++;
    return count;
}

/* In /proc/locks, `1: FLOCK ADVISORY WRITE PID ...` is followed by a line for each of its waiters,
 * which has `->` after the number. */
static pid_t find_lock_holder(pid_t waiter, const char *file)
{
    FILE *locks = fopen("/proc/locks", "re");
    long holder = 0, found = 0;
    for (char line[256], *fields[6]; locks && !found && fgets(line, sizeof line, locks);) {
        if (split(line, fields, TL_COUNT(fields)) < TL_COUNT(fields))
            continue;
        if (strcmp(fields[1], "->") != 0)
            holder = strtol(fields[4], NULL, 10);
        else if (strtol(fields[5], NULL, 10) == waiter)
            found = holder;
    }
    if (locks)
        fclose(locks);
    /* The pid is of the process that took the lock. After `flock 9` that one has gone, and the
     * script which has the descriptor holds it. */
    tl_process_status status;
    if (tl_process_read(found, &status) && status.state != 'Z')
        return (pid_t)found;
    pid_t pid = *file ? find_holder(waiter, file, has_locked) : 0;
    /* Its commands inherit the descriptor, so the holder is the outermost. */
    while (pid && has_locked((pid_t)tl_process_parent(pid), file))
        pid = (pid_t)tl_process_parent(pid);
    return pid;
}

/* ---- Sockets: each function gives the inode of the peer's socket if that is on this host ---- */

typedef struct {
    char local[40], remote[40]; /* as the kernel writes them: `0100007F:1538` */
    uint64_t inode;
    long state;
} connection;

/* Finds a connection by its inode or, if that is 0, by its two ends. */
static bool find_connection(pid_t waiter, const char *table, connection *wanted)
{
    enum { LOCAL = 1, REMOTE, STATE, INODE = 9, FIELDS };
    char line[256], *fields[FIELDS];
    snprintf(line, sizeof line, "/proc/%d/net/%s", waiter, table);
    FILE *file = fopen(line, "re");
    bool found = false;
    while (file && !found && fgets(line, sizeof line, file))
        found = split(line, fields, FIELDS) == FIELDS &&
                (wanted->inode ? strtoull(fields[INODE], NULL, 10) == wanted->inode
                               : strcmp(fields[LOCAL], wanted->local) == 0 &&
                                     strcmp(fields[REMOTE], wanted->remote) == 0);
    if (file)
        fclose(file);
    if (!found)
        return false;
    *wanted = (connection){.inode = strtoull(fields[INODE], NULL, 10),
                           .state = strtol(fields[STATE], NULL, 16)};
    snprintf(wanted->local, sizeof wanted->local, "%s", fields[LOCAL]);
    snprintf(wanted->remote, sizeof wanted->remote, "%s", fields[REMOTE]);
    return true;
}

/* The kernel writes an address as words of 32 bits in the machine's own order. */
static void write_address(const char *written, tl_peer *peer)
{
    uint32_t words[4] = {0};
    size_t digits = strcspn(written, ":");
    for (size_t i = 0; i < digits / 8 && i < TL_COUNT(words); i++) {
        char word[9] = "";
        memcpy(word, written + 8 * i, 8);
        words[i] = (uint32_t)strtoul(word, NULL, 16);
    }
    char host[INET6_ADDRSTRLEN] = "";
    bool is_long = digits > 8;
    inet_ntop(is_long ? AF_INET6 : AF_INET, words, host, sizeof host);
    uint16_t port = (uint16_t)strtoul(written + digits + 1, NULL, 16);
    const struct servent *service = getservbyport(htons(port), "tcp");
    snprintf(peer->address, sizeof peer->address, "%s%s%s:%d%s%s%s", is_long ? "[" : "", host,
             is_long ? "]" : "", port, service ? " (" : "", service ? service->s_name : "",
             service ? ")" : "");
}

static uint64_t read_tcp_peer(pid_t waiter, const char *table, uint64_t inode, tl_peer *peer)
{
    connection ours = {.inode = inode}, theirs = {0};
    if (!find_connection(waiter, table, &ours))
        return 0;
    peer->listening = ours.state == TCP_LISTEN;
    write_address(peer->listening ? ours.local : ours.remote, peer);
    memcpy(theirs.local, ours.remote, sizeof theirs.local);
    memcpy(theirs.remote, ours.local, sizeof theirs.remote);
    return find_connection(waiter, table, &theirs) ? theirs.inode : 0;
}

/* /proc does not pair Unix sockets, so the kernel is asked as `ss` asks it: see sock_diag(7).
 * This takes the socket's own name, if it has one, for the address. */
static uint64_t read_unix_peer(uint64_t inode, tl_peer *peer)
{
    struct {
        struct nlmsghdr head;
        struct unix_diag_req body;
    } request = {{sizeof request, SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST},
                 {.sdiag_family = AF_UNIX,
                  .udiag_ino = (uint32_t)inode,
                  .udiag_show = UDIAG_SHOW_NAME | UDIAG_SHOW_PEER,
                  .udiag_cookie = {~0U, ~0U}}};
    struct {
        struct nlmsghdr head;
        struct unix_diag_msg body;
        struct rtattr attributes[64];
    } reply;
    int fd = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, NETLINK_SOCK_DIAG);
    if (fd < 0)
        return 0;
    ssize_t size =
        send(fd, &request, sizeof request, 0) < 0 ? 0 : recv(fd, &reply, sizeof reply, 0);
    close(fd);
    int left = (int)size - (int)(sizeof reply.head + sizeof reply.body);
    if (left < 0 || reply.head.nlmsg_type != SOCK_DIAG_BY_FAMILY)
        return 0;
    peer->listening = reply.body.udiag_state == TCP_LISTEN;
    uint32_t other = 0;
    for (struct rtattr *each = reply.attributes; RTA_OK(each, left); each = RTA_NEXT(each, left))
        if (each->rta_type == UNIX_DIAG_PEER)
            memcpy(&other, RTA_DATA(each), sizeof other);
        else if (each->rta_type == UNIX_DIAG_NAME)
            snprintf(peer->address, sizeof peer->address, "%.*s", (int)RTA_PAYLOAD(each),
                     (const char *)RTA_DATA(each));
    return other;
}

static tl_peer find_socket_peer(pid_t waiter, uint64_t inode)
{
    tl_peer peer = {0};
    uint64_t other = read_unix_peer(inode, &peer);
    if (other) /* the server's end has the name that the client asked for */
        read_unix_peer(other, &peer);
    if (!other && !*peer.address)
        other = read_tcp_peer(waiter, "tcp", inode, &peer);
    if (!other && !*peer.address)
        other = read_tcp_peer(waiter, "tcp6", inode, &peer);
    char link[32];
    snprintf(link, sizeof link, "socket:[%llu]", (unsigned long long)other);
    peer.pid = other ? find_holder(waiter, link, has_reading_end) : 0;
    return peer;
}

tl_peer tl_peer_find(pid_t waiter, const tl_wait_target *target)
{
    const char *link = target->link.text;
    if (target->kind == TL_WAIT_LOCK)
        return (tl_peer){find_lock_holder(waiter, link)};
    if (target->kind == TL_WAIT_SOCKET && *link)
        return find_socket_peer(waiter, tl_link_inode(link, "socket"));
    if (target->kind == TL_WAIT_PIPE && *link)
        return (tl_peer){
            find_holder(waiter, link, target->writing ? has_reading_end : has_writing_end)};
    return (tl_peer){0};
}
