/* provenance.h - the names under which a run says what code it ran, and who started it. */
#ifndef TL_WIRE_PROVENANCE_H
#define TL_WIRE_PROVENANCE_H

/* Details. A file's is this prefix and its name. It holds the file's hash or, for one that turned
 * out to be the job's output, TL_CODE_WRITTEN. The version is a hash of the others. */
#define TL_CODE_FILE        "code file "
#define TL_CODE_WRITTEN     "written by the job"
#define TL_CODE_VERSION     "code version"
#define TL_CODE_COMMIT      "git commit"
#define TL_CODE_UNCOMMITTED " with uncommitted changes"

/* A detail of each task that is a node of dbt: its status in dbt's own word. */
#define TL_DBT_STATUS "dbt status"

/* The detail of a file or a table is one of these, its namespace in OpenLineage, a space and its
 * name there. It holds the identification string or the source of the path that has its rows. */
#define TL_INPUT_DATASET  "input dataset "
#define TL_OUTPUT_DATASET "output dataset "

/* Each holds NAMESPACE/JOB/RUN_ID. */
#define TL_LINEAGE_PARENT_ID "OPENLINEAGE_PARENT_ID"
#define TL_LINEAGE_ROOT_ID   "OPENLINEAGE_ROOT_PARENT_ID"

/* The variables in which Airflow, systemd and GitHub Actions name what they start. Each becomes a
 * parameter of the same name, and is left out when runs are compared. */
#define TL_ORCHESTRATOR_IDS(X)                                                                     \
    X("AIRFLOW_CTX_DAG_ID")                                                                        \
    X("AIRFLOW_CTX_TASK_ID")                                                                       \
    X("AIRFLOW_CTX_DAG_RUN_ID")                                                                    \
    X("AIRFLOW_CTX_TRY_NUMBER")                                                                    \
    X(TL_LINEAGE_PARENT_ID)                                                                        \
    X(TL_LINEAGE_ROOT_ID)                                                                          \
    X("INVOCATION_ID")                                                                             \
    X("GITHUB_REPOSITORY")                                                                         \
    X("GITHUB_WORKFLOW")                                                                           \
    X("GITHUB_JOB")                                                                                \
    X("GITHUB_RUN_ID")                                                                             \
    X("GITHUB_RUN_NUMBER")                                                                         \
    X("GITHUB_RUN_ATTEMPT")

/* The same as the inside of an array, and as a list in SQL. */
#define TL_AS_ELEMENT(name)      name,
#define TL_AS_SQL_ITEM(name)     "'" name "', "
#define TL_ORCHESTRATOR_ID_NAMES TL_ORCHESTRATOR_IDS(TL_AS_ELEMENT)
#define TL_SQL_ORCHESTRATOR_IDS  "(" TL_ORCHESTRATOR_IDS(TL_AS_SQL_ITEM) "'')"

#endif
