#include "agent/lib/secrets/login.h"

#include "proto/base/names.h"
#include "proto/value/digits.h"

enum { MOST_OPTIONS = 4 };

struct tl_login {
    const char *programs;
    const char *options[MOST_OPTIONS];
    bool only_joined; /* after a space comes something else, as in `mysql -p orders` */
    char after_user;  /* what parts a user's name from the password, if they come together */
    char end;         /* what ends the password, if not its argument's end */
};

/* Each program needs a clue in prefilter.c. */
static const tl_login logins[] = {
    {"mysql mysqldump mysqlimport mysqladmin mariadb mariadb-dump mariadb-import",
     {"-p"},
     .only_joined = true},
    {"sqlcmd bcp freebcp bsqldb tsql sqsh", {"-P"}},
    {"mongo mongosh mongodump mongorestore mongoexport mongoimport beeline", {"-p"}},
    {"sshpass", {"-p"}},
    {"redis-cli valkey-cli", {"-a", "--pass"}},
    {"curl", {"-u", "--user", "-U", "--proxy-user"}, .after_user = ':'},
    {"lftp", {"-u"}, .after_user = ','},
    {"sqlplus sqlldr expdp impdp",
     {"userid=", "USERID=", ""},
     .only_joined = true,
     .after_user = '/',
     .end = '@'},
};

const tl_login *tl_login_of(tl_span program)
{
    for (const tl_login *login = logins; login < logins + TL_COUNT(logins); login++)
        if (tl_word_is_among(program, login->programs, strncmp))
            return login;
    return NULL;
}

bool tl_login_may_be_option(tl_span option)
{
    for (const tl_login *login = logins; option.size > 1 && login < logins + TL_COUNT(logins);
         login++)
        for (const char *const *each = login->options;
             each < login->options + MOST_OPTIONS && *each; each++)
            if (**each == '-' && (*each)[1] == option.data[1] &&
                (option.data[1] != '-' || tl_span_is_word(option, *each)))
                return true;
    return false;
}

/* NULL if `argument` is not that option. */
static const char *value_of(const tl_login *self, const char *option, const char *argument)
{
    size_t size = strlen(option);
    if (strncmp(argument, option, size) != 0)
        return NULL;
    const char *after = argument + size, *next = after + strspn(after, " \t");
    if (next > after)
        return self->only_joined ? NULL : next;
    return strncmp(option, "--", 2) == 0 ? NULL : after;
}

const char *tl_login_password(const tl_login *self, const char *argument)
{
    for (size_t i = 0; i < MOST_OPTIONS && self->options[i]; i++) {
        const char *value = value_of(self, self->options[i], argument);
        if (value && !self->after_user)
            return value;
        /* A script, as in `sqlplus @jobs/load`, or a setting, as in `log=out/load`, is no user. */
        const char *stops = self->end ? " \t\n@=" : " \t\n";
        size_t size = value ? strcspn(value, stops) : 0;
        const char *mark = size ? memchr(value, self->after_user, size) : NULL;
        if (mark && mark > value)
            return mark + 1;
    }
    return NULL;
}

tl_span tl_login_trim(const tl_login *self, tl_span rest)
{
    const char *end = self->end && rest.size ? memrchr(rest.data, self->end, rest.size) : NULL;
    return (tl_span){rest.data, end ? (size_t)(end - rest.data) : rest.size};
}
