#include "agent/lib/spool/spool.h"

#include <dirent.h>
#include <fnmatch.h>
#include <sys/stat.h>
#include <unistd.h>

#include "proto/base/clock.h"

enum { DRAFT_LIFE_SECONDS = 600 };

int64_t tl_spool_list(const tl_home *home, tl_spool_visitor *visit, void *context)
{
    DIR *entries = opendir(tl_home_file(home, "spool").text);
    if (!entries)
        return errno == ENOENT ? 0 : tl_errno();
    int64_t bytes = 0;
    int result = 0;
    for (struct dirent *entry; result >= 0 && (entry = readdir(entries));) {
        tl_stream_name stream;
        uint32_t index;
        struct stat file;
        if (fstatat(dirfd(entries), entry->d_name, &file, 0) < 0)
            continue;
        if (tl_segment_parse_name(entry->d_name, &stream, &index)) {
            bytes += file.st_size;
            result = visit ? visit(context, &stream, index) : 0;
        } else if (fnmatch("*.new", entry->d_name, 0) == 0 &&
                   time(NULL) - file.st_mtime > DRAFT_LIFE_SECONDS) {
            (void)unlinkat(dirfd(entries), entry->d_name, 0);
        }
    }
    closedir(entries);
    return result < 0 ? result : bytes;
}

struct search {
    const tl_home *home;
    int64_t since;
    bool found;
};

static int look_at_opening(void *context, const tl_stream_name *stream, uint32_t index)
{
    struct search *search = context;
    tl_segment segment;
    if (tl_segment_open(&segment, search->home, stream, index) == 0) {
        int64_t opened = segment.header->stream.clock;
        search->found |= opened > search->since && opened <= tl_clock();
        tl_segment_close(&segment);
    }
    return 0;
}

bool tl_spool_has_stream_since(const tl_home *home, int64_t clock)
{
    struct search search = {home, clock};
    (void)tl_spool_list(home, look_at_opening, &search);
    return search.found;
}
