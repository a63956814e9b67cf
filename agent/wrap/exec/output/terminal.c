#include "agent/wrap/exec/output/terminal.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

/* Without OPOST, only the real terminal turns LF into CR LF. With EXTPROC, the master hears of each
 * change of modes. */
static int set_own_modes(int master, struct termios modes)
{
    modes.c_oflag &= ~OPOST;
    modes.c_lflag |= EXTPROC;
    return tcsetattr(master, TCSANOW, &modes);
}

int tl_terminal_open(int real, int ends[2])
{
    const int flags = O_RDWR | O_NOCTTY | O_CLOEXEC;
    struct termios modes;
    int master = posix_openpt(flags);
    if (master < 0)
        return -1;
    if (unlockpt(master) < 0 || tcgetattr(real, &modes) < 0 || set_own_modes(master, modes) < 0 ||
        ioctl(master, TIOCPKT, &(int){1}) < 0 ||
        (ends[1] = ioctl(master, TIOCGPTPEER, flags)) < 0) {
        close(master);
        return -1;
    }
    ends[0] = master;
    tl_terminal_resize(master, real);
    return 0;
}

/* Curses, for one, sets the keyboard's modes through stdout. */
static void pass_modes_on(int master, int real)
{
    struct termios wanted, present;
    if (tcgetattr(master, &wanted) < 0 || tcgetattr(real, &present) < 0)
        return;
    if (wanted.c_oflag & OPOST || !(wanted.c_lflag & EXTPROC))
        set_own_modes(master, wanted);
    wanted.c_oflag |= present.c_oflag & OPOST;
    wanted.c_lflag &= ~EXTPROC;
    wanted.c_cflag = present.c_cflag;
    if (tcgetpgrp(real) == getpgrp())
        tcsetattr(real, TCSANOW, &wanted);
}

ssize_t tl_terminal_read(int master, int real, char **data, size_t size)
{
    for (;;) {
        ssize_t got = read(master, *data, size);
        if (got <= 0)
            return got;
        if (**data == TIOCPKT_DATA && got > 1) {
            ++*data;
            return got - 1;
        }
        if (**data & TIOCPKT_IOCTL)
            pass_modes_on(master, real);
    }
}

/* A terminal serves one reader at a time, so while one waits, even a read of nothing would block.
 */
static bool has_waiting_reader(int master)
{
    char nothing;
    int slave = ioctl(master, TIOCGPTPEER, O_RDONLY | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
    if (slave < 0)
        return false;
    bool taken = read(slave, &nothing, 0) < 0 && errno == EAGAIN;
    close(slave);
    return taken;
}

bool tl_terminal_pass_keys(int master, int real)
{
    char keys[256];
    int typed = 0;
    if (!has_waiting_reader(master) || ioctl(real, FIONREAD, &typed) < 0 || typed == 0)
        return false;
    ssize_t size = read(real, keys, sizeof keys);
    return size > 0 && write(master, keys, (size_t)size) == size;
}

bool tl_terminal_resize(int master, int real)
{
    struct winsize wanted, present;
    return ioctl(real, TIOCGWINSZ, &wanted) == 0 && ioctl(master, TIOCGWINSZ, &present) == 0 &&
           memcmp(&wanted, &present, sizeof wanted) != 0 && ioctl(master, TIOCSWINSZ, &wanted) == 0;
}
