#include "agent/wrap/exec/bash_env.h"

#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "proto/base/escape.h"
#include "proto/base/file.h"

bool tl_bash_env_is_unusable(const char *script)
{
    if (getenv("POSIXLY_CORRECT") ||
        fnmatch("*@(posix|verbose|xtrace)*", getenv("SHELLOPTS") ?: "", FNM_EXTMATCH) == 0)
        return true;
    for (const char *at = script; (at = strstr(at, "set ")); at++) {
        char words[128];
        snprintf(words, sizeof words, "%s", at);
        if ((at == script || strchr(" \t;&\n", at[-1])) &&
            fnmatch("set *([-+]+([a-zA-Z]) |pipefail )@(-*([a-zA-Z])v|verbose)*", words,
                    FNM_EXTMATCH) == 0)
            return true;
    }
    return false;
}

/* The last argument of a command becomes $_, so a comment at the end of `eval` keeps that as it
 * was. Stderr is dropped for the sake of `set -x`. */
static void add_quietly(const char *code, tl_buffer *out)
{
    tl_buffer_add_text(out, "{ builtin eval ");
    tl_shell_quote(code, out);
    tl_buffer_add_text(out, " $'\\n#' \"${_%%$'\\n'*}\"; } 2>/dev/null\n");
}

int tl_bash_env_set(const char *before, const char *after)
{
    const char *users = getenv("BASH_ENV");
    tl_buffer text = {0}, restore = {0};
    tl_buffer_add_text(&restore, users ? "BASH_ENV=" : "unset BASH_ENV");
    if (users)
        tl_shell_quote(users, &restore);
    add_quietly(tl_buffer_text(&restore), &text);
    add_quietly(before, &text);
    if (users)
        tl_buffer_add_text(&text, "[[ ! -e ${BASH_ENV@P} ]] || . \"${BASH_ENV@P}\"\n");
    tl_buffer_add_text(&text, after);

    int file = memfd_create("tapline", MFD_CLOEXEC);
    char path[48];
    snprintf(path, sizeof path, "/proc/%d/fd/%d", getpid(), file);
    if (!text.failed && !restore.failed && tl_write_all(file, text.data, text.size) == 0)
        setenv("BASH_ENV", path, 1);
    tl_buffer_free(&restore);
    tl_buffer_free(&text);
    return file;
}
