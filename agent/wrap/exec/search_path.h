/* search_path.h - makes sure that a job which calls `tapline` gets the one that runs it. */
#ifndef TL_EXEC_SEARCH_PATH_H
#define TL_EXEC_SEARCH_PATH_H

/* The PATH to give the job, which the caller frees; or NULL if the present one will do. */
char *tl_search_path_for_job(void);

#endif
