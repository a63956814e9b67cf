/* odbc.h - unixODBC, loaded when it is first needed so that no other command pays for it. */
#ifndef TL_DATABASE_ODBC_H
#define TL_DATABASE_ODBC_H

#include <sql.h>
#include <sqlext.h>

#include "proto/error.h"

/* clang-format off */
#define TL_ODBC_FUNCTIONS(X)                                                                       \
    X(AllocHandle) X(BindCol) X(BindParameter) X(Cancel) X(ColAttribute) X(DescribeCol)            \
    X(Disconnect) X(DriverConnect) X(EndTran) X(ExecDirect) X(Execute) X(Fetch) X(FreeHandle)      \
    X(FreeStmt) X(GetData) X(GetDiagRec) X(GetInfo) X(MoreResults) X(NumParams) X(NumResultCols)   \
    X(Prepare) X(SetConnectAttr) X(SetEnvAttr) X(SetPos) X(SetStmtAttr)
/* clang-format on */

#define TL_ODBC_MEMBER(name) __typeof__(SQL##name) *(name);

extern struct tl_odbc {
    TL_ODBC_FUNCTIONS(TL_ODBC_MEMBER)
    SQLHENV environment;
} tl_odbc;

int tl_odbc_load(tl_error *error);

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
