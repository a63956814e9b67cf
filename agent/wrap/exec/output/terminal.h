/* terminal.h - a pseudo-terminal that stands in for the real one as a job's output.
 *
 * It is nobody's controlling terminal: keys, and the signals that they raise, go from the real
 * terminal straight to the job. */
#ifndef TL_EXEC_OUTPUT_TERMINAL_H
#define TL_EXEC_OUTPUT_TERMINAL_H

#include <stdbool.h>
#include <sys/types.h>

/* As pipe2 with O_CLOEXEC, with the modes and the size of `real`. */
int tl_terminal_open(int real, int ends[2]);

/* As read, but `*data` may move. Modes that the job has set are set on `real` too. */
ssize_t tl_terminal_read(int master, int real, char **data, size_t size);

/* Pagers read their keys from stderr. If a process is waiting to read this terminal, gives it what
 * has been typed on `real`. Returns whether it did. */
bool tl_terminal_pass_keys(int master, int real);

/* Gives it the size of `real`. Returns whether that was a change. */
bool tl_terminal_resize(int master, int real);

#endif
