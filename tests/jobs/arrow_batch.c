/* Gives the library a batch with columns that it cannot read, and fails if that is released. */
#include <tapline.h>

#include "proto/rows/arrow_abi.h"

static int releases;

static void release_schema(struct ArrowSchema *schema)
{
    releases += schema != NULL;
}

static void release_array(struct ArrowArray *array)
{
    releases += array != NULL;
}

int main(void)
{
    int64_t ids[] = {1, 2, 3};
    const void *buffers[] = {NULL, ids};
    struct ArrowSchema future = {"+future", "future"}, id = {"l", "id"}, cut = {"l", "short"};
    struct ArrowSchema schema = {"+s", .n_children = 3, .release = release_schema,
                                 .children = (struct ArrowSchema *[]){&future, &id, &cut}};
    struct ArrowArray whole = {3, .n_buffers = 2, .buffers = buffers}, part = whole;
    part.length = 2;
    struct ArrowArray batch = {2,
                               .offset = 1,
                               .n_buffers = 1,
                               .n_children = 3,
                               .buffers = buffers,
                               .children = (struct ArrowArray *[]){&whole, &whole, &part},
                               .release = release_array};

    tapline_task *run = tapline_run("job", NULL);
    tapline_path *path = tapline_path_open(run, "p", NULL, 0);
    int result = tapline_arrow(path, &schema, &batch);
    memset(ids, 0, sizeof ids);
    batch.release = NULL;
    bool refused = tapline_arrow(path, &schema, &batch) < 0;
    tapline_end(run, TAPLINE_SUCCEEDED);
    return result || releases || !refused;
}
