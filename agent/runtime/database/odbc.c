#include "agent/runtime/database/odbc.h"

#include <dlfcn.h>
#include <stdbool.h>
#include <stddef.h>

struct tl_odbc tl_odbc;

static void *find(void *library, const char *name, bool *missing)
{
    void *function = dlsym(library, name);
    *missing |= !function;
    return function;
}

int tl_odbc_load(tl_error *error)
{
    if (tl_odbc.environment)
        return 0;
    void *library = dlopen("libodbc.so.2", RTLD_NOW);
    if (!library)
        return tl_fail(error, -ENOENT, "%s; databases need unixODBC, so install it", dlerror());
    bool missing = false;
#define FIND(name) tl_odbc.name = find(library, "SQL" #name, &missing);
    TL_ODBC_FUNCTIONS(FIND)
    if (missing || !SQL_SUCCEEDED(tl_odbc.AllocHandle(SQL_HANDLE_ENV, NULL, &tl_odbc.environment)))
        return tl_fail(error, -EIO, "unixODBC cannot start; install it again");
    tl_odbc.SetEnvAttr(tl_odbc.environment, SQL_ATTR_ODBC_VERSION, tl_odbc_number(SQL_OV_ODBC3), 0);
    return 0;
}
