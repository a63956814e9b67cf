/* odbc.h - unixODBC, which is loaded at its first call. */
#ifndef TL_RUNTIME_DATABASE_ODBC_H
#define TL_RUNTIME_DATABASE_ODBC_H

#include <sql.h>
#include <sqlext.h>

#include "lazy/odbc.h"

/* ODBC takes a number where it declares a pointer. */
static inline SQLPOINTER tl_odbc_number(SQLULEN number)
{
    return ((union {
               SQLULEN number;
               SQLPOINTER pointer;
           }){number})
        .pointer;
}

#endif
