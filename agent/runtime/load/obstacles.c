/* Telling what keeps an SSIS package from running. */
#include "agent/runtime/model/scope.h"

static bool stands(const tl_obstacle *obstacle, const tl_arguments *arguments)
{
    return !obstacle->script ||
           (arguments &&
            !tl_redirection_find(arguments->scripts, obstacle->script, !obstacle->named));
}

int tl_package_vet(const tl_package *self, const tl_arguments *arguments, tl_buffer *report,
                   tl_error *error)
{
    const tl_obstacle *first = NULL;
    size_t count = 0;
    for (size_t i = 0; i < self->obstacle_count; i++) {
        const tl_obstacle *each = &self->obstacles[i];
        if (!stands(each, arguments))
            continue;
        if (report)
            tl_buffer_printf(report, "%s%s\n", each->minor ? "warning: " : "", each->text);
        if (!each->minor && count++ == 0)
            first = each;
    }
    if (!first)
        return 0;
    if (report)
        return tl_fail(error, -ENOTSUP,
                       "%s cannot run, for the %zu reason(s) above, and nothing was done; `tapline "
                       "paths` still lists its paths",
                       self->name, count);
    return tl_fail(error, -ENOTSUP, "%s cannot run, for %zu reason(s); the first is %s", self->name,
                   count, first->text);
}
