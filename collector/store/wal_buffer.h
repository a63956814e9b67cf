/* wal_buffer.h - the writer's VFS, a shim over the default one that joins writes to the WAL.
 *
 * SQLite makes two calls for each page, neither of them aligned. The file system's work for those
 * is a twentieth of the writer's time for messages, and a sixth for rows. Larger pages would do as
 * well, but every small commit would pay.
 *
 * It also clears the unused middle of each leaf page that is read back from the WAL, as a
 * checkpoint does. SQLite leaves old copies of rows there when it moves them between pages,
 * whatever `secure_delete` says, and they would outlast the pruning of their run. */
#ifndef TL_STORE_WAL_BUFFER_H
#define TL_STORE_WAL_BUFFER_H

#define TL_PAGE_SIZE 16384

/* A page that is no part of a b-tree may begin with a page's number. Up to this one, which is at
 * 2.7 TB, the first byte of that cannot be taken for the mark of a leaf. */
#define TL_PAGES_MAX 0x09ffffff

/* Registers the VFS, if that has yet to be done, and returns its name. */
const char *tl_wal_buffer_vfs(void);

#endif
