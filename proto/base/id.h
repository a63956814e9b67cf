/* id.h - names that a process can choose without asking anyone. */
#ifndef TL_BASE_ID_H
#define TL_BASE_ID_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    char text[37]; /* in lower case */
} tl_uuid;

tl_uuid tl_uuid_new(void);

/* Accepts either case, and braces. */
bool tl_uuid_parse(const char *text, tl_uuid *uuid);

/* A random number from 1 to INT64_MAX, for a stream, task, path, schema or tap. */
uint64_t tl_key_new(void);

#endif
