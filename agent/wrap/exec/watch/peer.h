/* peer.h - finds who is at the other end of a pipe or a socket, or holds a lock. */
#ifndef TL_WATCH_PEER_H
#define TL_WATCH_PEER_H

#include "agent/wrap/exec/watch/wait.h"

typedef struct {
    pid_t pid;         /* 0 if it is on another host or another user's, or was not found in time */
    char address[128]; /* of a socket, if it has one */
    bool listening;    /* the socket has no peer yet, and the address is its own */
} tl_peer;

tl_peer tl_peer_find(pid_t waiter, const tl_wait_target *target);

#endif
