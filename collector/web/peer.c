#include "collector/web/peer.h"

#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <microhttpd.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <string.h>
#include <unistd.h>

#include "lazy/microhttpd.h"

typedef union {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
} address;

static void describe(const address *end, __be16 *port, __be32 host[4])
{
    *port = end->v4.sin_port; /* both kinds have it in one place */
    if (end->any.sa_family == AF_INET6)
        memcpy(host, &end->v6.sin6_addr, sizeof end->v6.sin6_addr);
    else
        *host = end->v4.sin_addr.s_addr;
}

/* Asks for the socket whose own end is our far one; see sock_diag(7). */
bool tl_peer_is_this_user(struct MHD_Connection *connection)
{
    int fd = MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    address near = {0}, far = {0};
    if (getsockname(fd, &near.any, &(socklen_t){sizeof near}) < 0 ||
        getpeername(fd, &far.any, &(socklen_t){sizeof far}) < 0)
        return false;
    struct {
        struct nlmsghdr header;
        struct inet_diag_req_v2 body;
    } question = {
        {sizeof question, SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST},
        {far.any.sa_family, IPPROTO_TCP,
         .id.idiag_cookie = {INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE}},
    };
    describe(&far, &question.body.id.idiag_sport, question.body.id.idiag_src);
    describe(&near, &question.body.id.idiag_dport, question.body.id.idiag_dst);
    struct {
        struct nlmsghdr header;
        struct inet_diag_msg body;
    } answer = {0};
    int kernel = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
    if (kernel < 0)
        return false;
    bool answered = send(kernel, &question, sizeof question, 0) > 0 &&
                    recv(kernel, &answer, sizeof answer, MSG_DONTWAIT) == sizeof answer &&
                    answer.header.nlmsg_type == SOCK_DIAG_BY_FAMILY;
    close(kernel);
    /* A listener can match too, and a socket that is closing shows as root's. */
    return answered && answer.body.idiag_state == TCP_ESTABLISHED &&
           answer.body.idiag_uid == geteuid();
}
