/* native.h - tapline._native: libtapline's handles as Python objects, on the stable ABI. */
#ifndef TL_PYTHON_NATIVE_H
#define TL_PYTHON_NATIVE_H

#define Py_LIMITED_API 0x030b0000
#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include "agent/include/tapline.h"
#include "agent/lib/arrow/node.h"
#include "proto/base/arena.h"
#include "proto/rows/batch.h"

typedef struct tl_py_task {
    PyObject ob_base;
    tapline_task *handle; /* NULL once it has been ended */
    struct tl_py_task *parent;
} tl_py_task;

extern PyType_Spec tl_py_task_spec, tl_py_path_spec;
extern PyTypeObject *tl_py_task_type, *tl_py_path_type;

/* Every call into the library lies between an enter and a leave. They let go of the GIL, since the
 * library may wait for room, and take a lock under which no handle can be ended. */
PyThreadState *tl_py_enter(void);
PyThreadState *tl_py_enter_alone(void); /* to end one */
void tl_py_leave(PyThreadState *thread);

/* How many forks lie behind this process. A lock from before one may be held by nobody. */
extern unsigned tl_py_forks;

/* Between those: the task's handle, or NULL if it or a task round it has ended. */
tapline_task *tl_py_task_handle(const tl_py_task *self);

/* `parent` may be NULL, and so may `handle`. */
PyObject *tl_py_task_new(tapline_task *handle, tl_py_task *parent);
PyObject *tl_py_path_open(PyObject *task, PyObject *arguments);

/* A str as UTF-8 that ends in NUL, valid as long as it and the arena. Bytes that were decoded with
 * `surrogateescape` are themselves again. None gives a NULL pointer. Like all that follow, this
 * returns false with an exception set. */
bool tl_py_text(PyObject *text, tl_arena *arena, tl_span *out);

/* A Python value, copied. */
typedef struct {
    tl_value value;
    tl_type type;
    int scale;
} tl_py_cell;

/* `describe` is called for all but None, bool, small int, float, str and bytes. It gives one of
 * those, or a type, a scale and the value's text. */
bool tl_py_cell_read(tl_py_cell *self, PyObject *value, PyObject *describe, tl_arena *arena);

/* (what `describe` gave, as_json): the cell's text, or its JSON. */
PyObject *tl_py_cell_text(PyObject *module, PyObject *arguments);

/* Reads an Arrow array of `count` values, where `validity` may make more of them NULL. It lies
 * between an enter and a leave, so it sets no exception: it returns 0 or -ENOMEM. */
int tl_py_cells_from_arrow(tl_py_cell *cells, size_t count, const tl_arrow_node *node,
                           const uint8_t *validity, tapline_task *task, tl_arena *arena);

/* Gives a column's cells one type, which is text if they differ, and puts it in `field`. If all
 * are NULL the field keeps the type that it has. */
bool tl_py_cells_unify(tl_py_cell *cells, size_t count, tapline_field *field, tl_arena *arena);

#define TL_PY_FAST(function) (PyCFunction)(void (*)(void))(function), METH_FASTCALL

#endif
