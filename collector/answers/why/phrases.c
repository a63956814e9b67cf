#include "collector/answers/why/phrases.h"

#include <strings.h>

#include "collector/answers/log/pattern.h"

/* `words` ends with NULL. Case is ignored. */
static bool has_any(tl_span text, const char *const *words)
{
    text = tl_span_first(text, TL_LINE_BYTES);
    for (; *words; words++)
        for (size_t at = 0, size = strlen(*words); at + size <= text.size; at++)
            if ((text.data[at] | ' ') == **words && strncasecmp(text.data + at, *words, size) == 0)
                return true;
    return false;
}

#define HAS_ANY(text, ...) has_any(text, (const char *const[]){__VA_ARGS__, NULL})

bool tl_cause_blames_memory(tl_span text)
{
    return HAS_ANY(text, "out of memory", "outofmemory", "memoryerror", "cannot allocate memory",
                   "bad_alloc", "memory exhausted", "memory allocation of");
}

bool tl_cause_is_broken_pipe(tl_span text)
{
    return HAS_ANY(text, "broken pipe", "brokenpipe", "epipe");
}

bool tl_cause_complains(tl_span text)
{
    return tl_cause_blames_memory(text) ||
           HAS_ANY(text, "cannot", "can't", "could not", "unable to", "no such", "not found",
                   "denied", "refused", "invalid", "killed", "timed out", "segmentation fault");
}
