/* login.h - where the programs that data jobs call take a password on their command line, when no
 * name gives it away: `mysql -pX`, `sqlcmd -P X`, `curl -u user:X`, `sqlplus user/X@db`. */
#ifndef TL_SECRETS_LOGIN_H
#define TL_SECRETS_LOGIN_H

#include "proto/base/buffer.h"

typedef struct tl_login tl_login;

/* NULL for any other program. `program` has no folder. */
const tl_login *tl_login_of(tl_span program);

/* False if it is certainly no such option of any program. */
bool tl_login_may_be_option(tl_span option);

/* Where the password begins, or NULL. `argument` is one of the program's, and runs on into those
 * that follow it, after a space. */
const char *tl_login_password(const tl_login *self, const char *argument);

/* Cuts off what follows a password in its argument. */
tl_span tl_login_trim(const tl_login *self, tl_span rest);

#endif
