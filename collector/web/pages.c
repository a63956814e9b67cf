#include "collector/web/pages.h"

/* The assembler finds the file by the compiler's -I. */
#define EMBED(name, file)                                                                          \
    __asm__(".pushsection .rodata\n" #name ":\n.incbin \"dashboards/" file "\"\n" #name            \
            "_end:\n.popsection");                                                                 \
    extern __attribute__((visibility("hidden"))) const char(name)[], name##_end[]

#define BYTES_OF(name) ((tl_span){name, (uintptr_t)name##_end - (uintptr_t)(name)})

EMBED(tl_embedded_page, "index.html");
EMBED(tl_embedded_script, "app.js");
EMBED(tl_embedded_style, "app.css");

tl_page_file tl_page_file_at(const char *address)
{
    if (strcmp(address, "/app.js") == 0)
        return (tl_page_file){"text/javascript; charset=utf-8", BYTES_OF(tl_embedded_script)};
    if (strcmp(address, "/app.css") == 0)
        return (tl_page_file){"text/css; charset=utf-8", BYTES_OF(tl_embedded_style)};
    return (tl_page_file){"text/html; charset=utf-8", BYTES_OF(tl_embedded_page)};
}
