#include "agent/wrap/exec/command_line.h"
#include "agent/wrap/exec/script.h"
#include "proto/base/escape.h"
#include "tests/unit/unit.h"

static const char *name_of(const char *line, tl_arena *arena)
{
    return tl_name_of_command((char *[]){"/bin/sh", "-ec", (char *)line, NULL}, arena);
}

UNIT_TEST(a_job_is_named_for_its_script)
{
    static const char *const cases[][2] = {
        {"/opt/jobs/nightly --full", "nightly"},
        {"python3.11 -u -W ignore 'my jobs/load.py' x", "load.py"},
        {"python -m etl.load", "etl.load"},
        {"python -c 'print(1)'", "inline"},
        {"python3 - x", "inline"},
        {"bash", "inline"},
        {"bash -euo pipefail run.sh", "run.sh"},
        {"env -u X A=1 nice -n 5 timeout -s INT 1h flock /l Rscript fit.R", "fit.R"},
        {"uv run --with polars python load.py", "load.py"},
        {"java -cp lib -jar etl.jar", "etl.jar"},
        {"set -e; cd /x && A=1 <in ./extract | load", "extract"},
        {"for f in *.csv; do gzip $f; done", "gzip"},
        {"extract | while read x; do :; done", "extract"},
        {"env", "env"},
    };
    tl_arena arena = {0};
    for (size_t i = 0; i < TL_COUNT(cases); i++)
        ck_assert_str_eq(name_of(cases[i][0], &arena), cases[i][1]);
    tl_arena_free(&arena);
}

UNIT_TEST(secrets_are_hidden_where_they_stand)
{
    static const char *const cases[][2] = {
        {"a --password=x b", "a --password=*** b"},
        {"a --api-key 'x y'|b", "a --api-key ***|b"},
        {"DB_TOKEN=\"x;y\" a", "DB_TOKEN=*** a"},
        {"sh -c 'a --token x'", "sh -c 'a --token ***'"},
        {"'https://h/p?token=x&n=1'", "'https://h/p?token=***&n=1'"},
        {"-H 'Authorization: Bearer x'", "-H 'Authorization: Bearer ***'"},
        {"db://u:p@ss/w0rd@h/d", "db://u:***@h/d"},
        {"a --token \"$T\" PASSWORD=$P db://u:$P@h"},
        {"a --no-password db --token-file f --password --next PWD=/x key=1"},
        {"http://h:80/a@b ssh://git@h:22"},
        {"-H 'Authorization: Basic eDp5'", "-H 'Authorization: Basic ***'"},
        {"/usr/bin/mysql -uada -px!y db | sort -px", "/usr/bin/mysql -uada -p*** db | sort -px"},
        {"sqlcmd -S h -P 'x y' -Q 'a;b' -Px", "sqlcmd -S h -P *** -Q 'a;b' -P***"},
        {"curl -u 'ada:x' --user bob:y h:80", "curl -u 'ada:***' --user bob:*** h:80"},
        {"sshpass -p x ssh h", "sshpass -p *** ssh h"},
        {"sqlplus -s ada/x@db @jobs/load", "sqlplus -s ada/***@db @jobs/load"},
        {"sqlldr userid=ada/x log=out/a", "sqlldr userid=ada/*** log=out/a"},
        {"mysql -p orders; mkdir -p out; curl -u ada --user-agent a:b; sqlplus /nolog Basic x"},
        {"sqlcmd -P \"$P\"; curl -u ada:$P"},
    };
    tl_arena arena = {0};
    for (size_t i = 0; i < TL_COUNT(cases); i++)
        ck_assert_str_eq(tl_hide_in_text(NULL, cases[i][0], &arena), cases[i][1] ?: cases[i][0]);
    tl_arena_free(&arena);
}

UNIT_TEST(a_known_programs_password_is_found_among_its_words)
{
    static const struct {
        char *words[8];
        const char *shown;
    } cases[] = {
        {{"/bin/mysql", "-px y", "-p", "db"}, "/bin/mysql '-p***' -p db"},
        {{"timeout", "9", "bcp", "t", "-P", "x y", "-c"}, "timeout 9 bcp t -P '***' -c"},
        {{"curl", "-u", "ada:x:y", "h:80"}, "curl -u 'ada:***' h:80"},
        {{"sqlplus", "ada/x@y@db", "@a/b"}, "sqlplus 'ada/***@db' @a/b"},
        {{"mkdir", "-p", "out"}, "mkdir -p out"},
    };
    tl_arena arena = {0};
    for (size_t i = 0; i < TL_COUNT(cases); i++)
        ck_assert_str_eq(tl_hide_in_words(NULL, cases[i].words, &arena), cases[i].shown);
    tl_arena_free(&arena);
}

UNIT_TEST(any_line_is_read_within_its_bounds_and_quotes_back)
{
    static const char *const parts[] = {
        "a",   " ",      "|",      "&",   ";",    "(",       ")",        "'",   "\"",
        "`",   "\\",     "$(",     "${",  "$'",   "}",       "{ ",       "<<",  ">",
        "\n",  "#",      "if ",    " fi", "for ", " done",   "case ",    "[[ ", "! ",
        "://", "token=", "sh -c ", ":",   "@",    "curl -u", "sqlplus ", "/"};
    uint64_t seed = 1;
    for (int round = 0; round < 20000; round++) {
        tl_arena arena = {0};
        tl_buffer line = {0}, quoted = {0};
        for (uint64_t count = unit_below(&seed, 24); count; count--)
            tl_buffer_add_text(&line, parts[unit_below(&seed, TL_COUNT(parts))]);
        const char *text = tl_buffer_text(&line);
        for (const tl_pipeline *each = tl_script_read(text, &arena); each; each = each->next)
            for (const tl_stage *stage = each->stages; stage; stage = stage->next)
                unit_expect(stage->text.data + stage->text.size <= text + line.size, "%s", text);
        unit_expect(*name_of(text, &arena) && tl_hide_in_text(NULL, text, &arena), "%s", text);
        tl_shell_quote(text, &quoted);
        unit_expect(strcmp(tl_script_unquote(tl_buffer_span(&quoted), &arena), text) == 0, "%s",
                    text);
        tl_buffer_free(&line);
        tl_buffer_free(&quoted);
        tl_arena_free(&arena);
    }
}
