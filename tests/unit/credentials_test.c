#include <stdlib.h>

#include "agent/lib/secrets/secrets.h"
#include "agent/wrap/exec/command_line.h"
#include "tests/unit/unit.h"

/* Gives a line as it would be recorded. */
static const char *shown(tl_secrets *secrets, tl_span line)
{
    tl_buffer out = {0};
    if (tl_secrets_find_in_message(secrets, line, false, &out))
        line = tl_buffer_span(&out);
    const char *copy = tl_arena_copy(&secrets->arena, line.data, line.size);
    tl_buffer_free(&out);
    return copy;
}

static const char *spell(const char *form, const char *value, tl_arena *arena)
{
    const char *place = strchr(form, '~');
    return tl_arena_printf(arena, "%.*s%s%s", (int)(place - form), form, value, place + 1);
}

/* Each has ~ where the credential is. */
static const char *const forms[] = {
    "PGPASSWORD=~ psql orders",
    "MYSQL_PWD=~ mysql",
    "export DB_PASS=~",
    "DB_PASSWORD_PROD=~",
    "DB_PASSWORD2=~",
    "gpg --passphrase ~ -d f",
    "load --api-key=~ --full",
    "az 'AccountName=a;AccountKey=~;EndpointSuffix=b'",
    "isql 'Driver=x; Uid=ada; Pwd=~; Server=db'",
    "curl -d '{\"user\":\"ada\",\"password\":\"~\"}' h",
    "curl -d \"{\\\"password\\\": \\\"~\\\"}\" h",
    "get 'https://h/c?sv=2024&sig=~&se=1'",
    "get 'https://h/c?X-Amz-Signature=~'",
    "git clone https://~@h/r.git",
    "git clone https://~:x-oauth-basic@h/r.git",
    "load jdbc:oracle:thin:ada/~@db:1521/x",
    "load 'jdbc:postgresql://db/x?user=ada&password=~'",
    "load postgresql+psycopg2://ada:~@db:5432/x",
    "load redis://:~@db",
    "curl -H 'Authorization: Bearer ~' h",
    "curl -H \"X-Api-Key: ~\" h",
    "curl -H 'PRIVATE-TOKEN: ~' h",
    "curl -u ada:~ h",
    "/usr/bin/mysql -uada -p~ orders",
    "sqlcmd -S db -P ~ -Q 'a;b'",
    "sqlplus -s ada/~@db",
    "sqlplus ada/~",
    "mariadb -p~",
    "bcp t in f -P ~",
    "sqsh -P ~",
    "mongodump -p ~",
    "beeline -p ~",
    "sshpass -p ~ ssh h",
    "redis-cli -a ~",
    "lftp -u ada,~ h",
    "expdp ada/~@db",
    "CLIENT_SECRET=~",
    "psql -c \"ALTER USER ada PASSWORD '~'\"",
    "create user ada identified by '~';",
    "COPY t FROM 's3://b/k' SECRET_ACCESS_KEY '~' CSV",
    "CREATE SECRET (TYPE s3, SECRET '~')",
    "say Bearer ~",
    "sh -c 'PGPASSWORD=~ psql orders'",
};

UNIT_TEST(a_command_line_and_a_line_of_output_lose_the_same_credentials)
{
    for (size_t i = 0; i < TL_COUNT(forms); i++)
        for (int indent = 0; indent < 18; indent++) {
            tl_secrets secrets = {0};
            tl_arena *arena = &secrets.arena;
            const char *form = tl_arena_printf(arena, "%*s%s", indent, "", forms[i]);
            const char *line = spell(form, indent % 2 ? "Qz7" : "Qz7made-up", arena);
            ck_assert_str_eq(shown(&secrets, tl_span_of(line)), spell(form, "***", arena));
            ck_assert_str_eq(tl_hide_in_text(NULL, line, arena), spell(form, "***", arena));
            ck_assert(!tl_has_credential(spell(form, "***", arena)));
            tl_secrets_free(&secrets);
        }
}

UNIT_TEST(credentials_are_hidden_as_programs_print_them)
{
    static const char *const cases[][2] = {
        {"+ PGPASSWORD='a b'\\''c'", "+ PGPASSWORD=***"},
        {"++ export 'DB_PASS=a b'\\''c'", "++ export 'DB_PASS=***'"},
        {"+ mysql '-pa b' db", "+ mysql '-p***' db"},
        {"DB_PASS=a;b&c|d", "DB_PASS=***"},
        {"declare -x API_TOKEN=\"a \\\" b\"", "declare -x API_TOKEN=***"},
        {"can't reach host=db password='a b' user=ada",
         "can't reach host=db password=*** user=ada"},
        {"connect(user='ada', password='a b', port=1)",
         "connect(user='ada', password=***, port=1)"},
        {"{'user': 'ada', 'password': 'a b'}", "{'user': 'ada', 'password': '***'}"},
        {"{'Authorization': 'Basic eDp5'}", "{'Authorization': '***'}"},
        {"Command '['sqlcmd', '-P', 'xy']' failed", "Command '['sqlcmd', '-P', '***']' failed"},
        {"['load', '--token', 'xy']", "['load', '--token', '***']"},
        {"Server=db;Password=a b;Uid=ada", "Server=db;Password=***;Uid=ada"},
        {"Password=a b;Uid=ada", "Password=***;Uid=ada"},
        {"tcp://h:a,db://ada:xy@h", "tcp://h:a,db://ada:***@h"},
        {"+ psql -c 'alter user a password '\\''a b'\\'''",
         "+ psql -c 'alter user a password '\\''***'\\'''"},
        {"  password: xy", "  password: ***"},
        {"aws_secret_access_key = xy", "aws_secret_access_key = ***"},
        {"    API_KEY = \"x y\"", "    API_KEY = ***"},
        {"got token: made1up2 from h", "got token: *** from h"},
        {"> Authorization: Basic eDp5", "> Authorization: Basic ***"},
    };
    tl_secrets secrets = {0};
    for (size_t i = 0; i < TL_COUNT(cases); i++)
        ck_assert_str_eq(shown(&secrets, tl_span_of(cases[i][0])), cases[i][1]);
    tl_secrets_free(&secrets);
}

UNIT_TEST(ordinary_lines_stay_whole)
{
    static const char *const lines[] = {
        "FATAL:  password authentication failed for user \"ada\"",
        "Access denied for user 'ada'@'db' (using password: YES)",
        "token expired",
        "syntax error near unexpected token 'fi'; secret 'orders' was not found, ordered by 'name'",
        "read -p 'Enter your password ' x; echo 'done'",
        "token: expired",
        "bad refresh-token: expired at 2027-01-02T03:04:05Z",
        "Enter password: ",
        "Password: authentication failed",
        "Authorization: failed for user ada",
        "cat: /run/secrets/db-password: No such file or directory",
        "error: the --password option is required; --token must be set",
        "Bearer token is missing",
        "2027-01-02 03:04:05 INFO token_count=512 max_tokens=9 password_changed_at=2027-01-01",
        "TOKEN_TTL_MS=86400000 SECRET_NAME=customer PWD=/srv pass=2 first_pass=1 sig=15 key=7",
        "{\"token_type\": \"bearer\", \"password\": null}",
        "{\"url\":\"http://h:80\",\"to\":\"a@b\"}",
        "    token = fetch_token(session)",
        "    if password == other or token=None:",
        "UPDATE users SET password=? WHERE token=%s",
        "mysql: [Warning] Using a password on the command line interface can be insecure.",
        "+ mysql -p orders; mkdir -p out; ls -a; sort -u a:b",
        "git@h:a/b.git ssh://git@h/r https://ada@h/r abfss://raw1@lake/x jdbc:oracle:thin:@db:1/x",
        "sql/load.sql read 3 rows/s",
        "sk-learn-nightly-training-results-of-2027 ASIAN_MARKETS_SUMMARY hf_hub_download_timeout",
        "-----BEGIN CERTIFICATE-----",
        "bWFkZSB1cCBtYWRlIHVwIG1hZGUgdXAgbWFkZSB1cCBtYWRlIHVwIG1hZGUgdXAg",
    };
    tl_secrets secrets = {0};
    for (size_t i = 0; i < TL_COUNT(lines); i++)
        ck_assert_str_eq(shown(&secrets, tl_span_of(lines[i])), lines[i]);
    ck_assert_ptr_null(secrets.first);
    tl_secrets_free(&secrets);
}

UNIT_TEST(a_token_is_known_by_its_prefix)
{
    static const char *const prefixes[] = {
        "ghp_",      "gho_",       "ghu_",     "ghs_",  "ghr_",     "github_pat_11_",
        "glpat-",    "xoxb-1-",    "xoxp-",    "xapp-", "sk_live_", "sk_test_",
        "rk_live_",  "whsec_",     "sk-proj-", "AKIA",  "ASIA",     "AIza",
        "dckr_pat_", "eyJa.eyJb.", "hf_",      "npm_",  "shpat_",   "pypi-"};
    for (size_t i = 0; i < TL_COUNT(prefixes); i++) {
        tl_secrets secrets = {0};
        const char *line = tl_arena_printf(&secrets.arena, "sent (%s%048d).", prefixes[i], 7);
        ck_assert_str_eq(shown(&secrets, tl_span_of(line)), "sent (***).");
        tl_secrets_free(&secrets);
    }
}

UNIT_TEST(a_private_key_is_hidden_in_one_message_or_in_many)
{
    tl_secrets secrets = {0};
    tl_arena *arena = &secrets.arena;
    const char *begin = spell("-----BEGIN RSA ~ KEY-----", "PRIVATE", arena);
    const char *end = spell("-----END RSA ~ KEY-----", "PRIVATE", arena);
    const char *full = tl_arena_printf(arena, "ab+/%060d", 1);
    const char *whole = tl_arena_printf(arena, "read %s\n%s\nQUI=\n%s.", begin, full, end);
    ck_assert_str_eq(shown(&secrets, tl_span_of(whole)),
                     tl_arena_printf(arena, "read %s***%s.", begin, end));

    const char *const lines[][2] = {{begin},
                                    {"Proc-Type: 4,ENCRYPTED"},
                                    {""},
                                    {full, "***"},
                                    {"another process"},
                                    {spell("INFO ~", full, arena), "INFO ***"},
                                    {"QUI=", "***"},
                                    {end},
                                    {"done"},
                                    {full}};
    for (size_t i = 0; i < TL_COUNT(lines); i++)
        ck_assert_str_eq(shown(&secrets, tl_span_of(lines[i][0])), lines[i][1] ?: lines[i][0]);

    /* A key that never ends does not take the rest of the log with it. */
    shown(&secrets, tl_span_of(begin));
    for (int i = 0; i < 8; i++)
        ck_assert_str_eq(shown(&secrets, tl_span_of("done")), "done");
    ck_assert_str_eq(shown(&secrets, tl_span_of(full)), full);
    tl_secrets_free(&secrets);
}

UNIT_TEST(a_name_that_describes_a_secret_is_not_one)
{
    static const char *const telling[] = {
        "PGPASSWORD",   "MYSQL_PWD",       "DB_PASS",         "smtpPass",      "SSHPASS",
        "--passphrase", "AccountKey",      "SECRET_KEY_BASE", "password_hash", "GITHUB_TOKEN_2",
        "API Key",      "VAULT_SECRET_ID", "id_token",        "file_password", "token_name_token"};
    static const char *const others[] = {"TOKEN_TTL_MS",
                                         "SECRET_NAME",
                                         "token_count",
                                         "password_changed_at",
                                         "tokenType",
                                         "--token-file",
                                         "--no-password",
                                         "--password-stdin",
                                         "has_password",
                                         "tokens",
                                         "AWS_ACCESS_KEY_ID",
                                         "secretary",
                                         "PWD",
                                         "OLDPWD",
                                         "_pass",
                                         "--pass",
                                         "first_pass",
                                         "bypass",
                                         "pass_rate",
                                         "key"};
    for (size_t i = 0; i < TL_COUNT(telling); i++)
        unit_expect(tl_name_suggests_secret(telling[i]), "%s", telling[i]);
    for (size_t i = 0; i < TL_COUNT(others); i++)
        unit_expect(!tl_name_suggests_secret(others[i]), "%s", others[i]);
}

/* The text is on the heap with no NUL after it, so that a sanitizer sees a read past its end. */
UNIT_TEST(any_text_is_scanned_within_its_bounds)
{
    static const char *const parts[] = {"a",
                                        " ",
                                        "'",
                                        "\"",
                                        "\\",
                                        "{",
                                        "}",
                                        "=",
                                        ":",
                                        ";",
                                        "&",
                                        "\n",
                                        "-",
                                        "/",
                                        "@",
                                        "$",
                                        "1",
                                        "'\\''",
                                        "://",
                                        "password",
                                        "-p",
                                        "https",
                                        "x-",
                                        "\t",
                                        "', '",
                                        "***",
                                        "?",
                                        "sig",
                                        "Bearer ",
                                        "mysql ",
                                        "sqlplus ",
                                        "ghp_",
                                        "--token",
                                        "jdbc:oracle:thin:",
                                        "Authorization",
                                        "-----BEGIN ",
                                        "PRIVATE KEY-----"};
    tl_prefilter prefilter = {0};
    uint64_t seed = 1;
    for (int round = 0; round < 50000; round++) {
        tl_buffer line = {0};
        for (uint64_t count = 1 + unit_below(&seed, 12); count; count--)
            tl_buffer_add_text(&line, parts[unit_below(&seed, TL_COUNT(parts))]);
        char *text = memcpy(malloc(line.size), line.data, line.size);
        tl_credential_scan scan = {{text, line.size}, round % 2};
        const char *from = text;
        for (tl_span found; (found = tl_credential_next(&scan)).size;
             from = found.data + found.size)
            unit_expect(found.data >= from && found.size <= (size_t)(text + line.size - found.data),
                        "%s", tl_buffer_text(&line));
        unit_expect(from == text || tl_prefilter_matches(&prefilter, scan.text), "no clue in %s",
                    tl_buffer_text(&line));
        free(text);
        tl_buffer_free(&line);
    }
}
