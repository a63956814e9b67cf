/* path.c - a path's handle, which ends with its task, and the ways of giving it rows. */
#include "agent/python/native/native.h"

#include <pthread.h>

#include "agent/lib/api/picking.h"
#include "agent/lib/api/routing.h"
#include "proto/rows/arrow_abi.h"
#include "proto/rows/builder.h"

typedef struct {
    PyObject ob_base;
    tapline_path *handle;
    tl_py_task *task;
    PyObject *describe;
    tl_buffer last_fields; /* so that a None does not change its column's type; under the GIL */
    pthread_mutex_t lock;  /* keeps other columns from coming between ours and their rows */
    unsigned lock_forks;
} path;

static tapline_path *handle_of(const path *self)
{
    return tl_py_task_handle(self->task) ? self->handle : NULL;
}

/* The path to which this thread is giving picked rows: see picking.h. */
static _Thread_local const path *picking;

static PyThreadState *enter(path *self)
{
    if (self->lock_forks != tl_py_forks)
        pthread_mutex_init(&self->lock, NULL);
    self->lock_forks = tl_py_forks;
    PyThreadState *thread = tl_py_enter();
    pthread_mutex_lock(&self->lock);
    if (picking == self)
        tl_picking_set(handle_of(self), true);
    return thread;
}

static void leave(path *self, PyThreadState *thread)
{
    if (picking == self)
        tl_picking_set(handle_of(self), false);
    pthread_mutex_unlock(&self->lock);
    tl_py_leave(thread);
}

PyObject *tl_py_path_open(PyObject *task, PyObject *arguments)
{
    PyObject *name, *describe;
    tl_arena arena = {0};
    tl_span source;
    path *self = NULL;
    if (PyArg_ParseTuple(arguments, "UO", &name, &describe) && tl_py_text(name, &arena, &source))
        self = (path *)PyType_GenericAlloc(tl_py_path_type, 0);
    if (self) {
        self->task = (tl_py_task *)Py_NewRef(task);
        pthread_mutex_init(&self->lock, NULL);
        self->describe = Py_NewRef(describe);
        PyThreadState *thread = tl_py_enter();
        self->handle = tapline_path_open(tl_py_task_handle(self->task), source.data, NULL, 0);
        tl_py_leave(thread);
    }
    tl_arena_free(&arena);
    return (PyObject *)self;
}

static void destroy(path *self)
{
    Py_DECREF((PyObject *)self->task);
    Py_DECREF(self->describe);
    tl_buffer_free(&self->last_fields);
    PyObject_Free(self);
    Py_DECREF((PyObject *)tl_py_path_type);
}

/* Counts those of the next rows that no tap wants, nor the last rows. Gives how many they are, and
 * the numbers of those that the profile picks, as the bytes of 64-bit integers. */
static PyObject *skip(path *self, PyObject *count)
{
    size_t rows = PyLong_AsSize_t(count);
    if (PyErr_Occurred())
        return NULL;
    tl_buffer picks = {0};
    PyThreadState *thread = enter(self);
    size_t wanted = tl_picking_wanted(handle_of(self));
    size_t skipped = rows > wanted ? rows - wanted : 0;
    tl_picking_skip(handle_of(self), skipped, &picks);
    leave(self, thread);
    PyObject *result = Py_BuildValue("ny#", (Py_ssize_t)skipped, tl_buffer_span(&picks).data,
                                     (Py_ssize_t)picks.size);
    tl_buffer_free(&picks);
    return result;
}

/* Counts rows that will not be given, and returns True, unless a tap wants them. */
static PyObject *count_only(path *self, PyObject *count)
{
    size_t rows = PyLong_AsSize_t(count);
    if (PyErr_Occurred())
        return NULL;
    PyThreadState *thread = enter(self);
    bool untapped = tl_picking_wanted(handle_of(self)) != SIZE_MAX;
    if (untapped)
        tl_picking_skip(handle_of(self), rows, NULL);
    leave(self, thread);
    return PyBool_FromLong(untapped);
}

static PyObject *set_picking(path *self, PyObject *on)
{
    picking = on == Py_True ? self : NULL;
    Py_RETURN_NONE;
}

static PyObject *note_gap(path *self, PyObject *reason)
{
    const char *text = PyUnicode_AsUTF8AndSize(reason, NULL);
    if (!text)
        return NULL;
    PyThreadState *thread = tl_py_enter();
    tl_path_note_uncounted(handle_of(self), text);
    tl_py_leave(thread);
    Py_RETURN_NONE;
}

static PyObject *add_input(path *self, PyObject *name)
{
    tl_arena arena = {0};
    tl_span text;
    bool read = tl_py_text(name, &arena, &text);
    if (read) {
        PyThreadState *thread = tl_py_enter();
        (void)tapline_path_input(handle_of(self), text.data);
        tl_py_leave(thread);
    }
    tl_arena_free(&arena);
    return read ? Py_NewRef(Py_None) : NULL;
}

/* Rows on their way from Python objects to the library. */
typedef struct {
    size_t width, rows;
    tapline_field *fields;
    tl_py_cell **cells;      /* of each column; NULL for one that came as a buffer */
    tapline_column *columns; /* those that came so */
    tl_arena arena;
} table;

static bool table_begin(table *self, const path *owner, PyObject *names, Py_ssize_t rows)
{
    Py_ssize_t width = PyTuple_Size(names);
    if (width < 0 || rows < 0)
        return false;
    self->width = (size_t)width;
    self->rows = (size_t)rows;
    self->fields = tl_arena_array(&self->arena, self->width, sizeof *self->fields);
    self->cells = tl_arena_array(&self->arena, self->width, sizeof *self->cells);
    self->columns = tl_arena_array(&self->arena, self->width, sizeof *self->columns);
    if (!self->fields || !self->cells || !self->columns)
        return PyErr_NoMemory();
    tl_span last =
        tl_span_first(tl_buffer_span(&owner->last_fields), self->width * sizeof *self->fields);
    memcpy(self->fields, last.data, last.size);
    for (size_t i = last.size / sizeof *self->fields; i < self->width; i++)
        self->fields[i].scale = TL_UNTYPED_SCALE;
    for (size_t i = 0; i < self->width; i++) {
        tl_span name;
        if (!tl_py_text(PyTuple_GetItem(names, (Py_ssize_t)i), &self->arena, &name))
            return false;
        self->fields[i].name = name.data;
    }
    return true;
}

static bool table_add_cells(table *self, size_t column)
{
    self->cells[column] = tl_arena_array(&self->arena, self->rows, sizeof **self->cells);
    return self->cells[column] || PyErr_NoMemory();
}

/* Takes the reference to `value`, which may be NULL with an exception set. */
static bool table_set(table *self, const path *owner, size_t column, size_t row, PyObject *value)
{
    bool read =
        value && tl_py_cell_read(&self->cells[column][row], value, owner->describe, &self->arena);
    Py_XDECREF(value);
    return read;
}

static void give_batch(table *self, tapline_path *handle)
{
    tl_builder builder = {0};
    bool failed = tl_builder_resize(&builder, self->width) < 0;
    for (size_t i = 0; !failed && i < self->width; i++) {
        if (!self->cells[i])
            continue;
        tl_column_builder *out = &builder.columns[i];
        tl_column_builder_reset(out, (tl_type)self->fields[i].type, self->fields[i].scale);
        for (size_t row = 0; row < self->rows; row++)
            tl_column_builder_add(out, &self->cells[i][row].value);
        tl_column view = tl_column_builder_view(out);
        self->columns[i] = (tapline_column){view.values, view.offsets, view.validity};
        failed = tl_column_builder_failed(out);
    }
    (void)tapline_rows(handle, failed ? NULL : self->columns, self->rows);
    tl_builder_free(&builder);
}

static bool table_give(table *self, path *owner)
{
    tapline_value *row =
        self->rows == 1 ? tl_arena_array(&self->arena, self->width, sizeof *row) : NULL;
    for (size_t i = 0; i < self->width; i++) {
        if (!self->cells[i])
            row = NULL;
        else if (!tl_py_cells_unify(self->cells[i], self->rows, &self->fields[i], &self->arena))
            return false;
        if (row)
            memcpy(&row[i], &self->cells[i]->value, sizeof *row);
    }
    tl_buffer_clear(&owner->last_fields);
    tl_buffer_add(&owner->last_fields, self->fields, self->width * sizeof *self->fields);

    PyThreadState *thread = enter(owner);
    tapline_path *handle = handle_of(owner);
    (void)tapline_path_columns(handle, self->fields, self->width);
    if (row)
        (void)tapline_row(handle, row);
    else
        give_batch(self, handle);
    leave(owner, thread);
    return true;
}

/* Returns 1, 0 if the row has a cell with no column, or -1. */
static int read_row(table *self, const path *owner, size_t row, PyObject *cells, PyObject *keys)
{
    bool keyed = keys != Py_None;
    Py_ssize_t left = keyed ? PyDict_Size(cells) : PySequence_Size(cells);
    for (size_t i = 0; i < self->width && left >= 0; i++) {
        PyObject *value = NULL;
        if (left && keyed)
            value = Py_XNewRef(PyDict_GetItemWithError(cells, PyTuple_GetItem(keys, i)));
        else if (left)
            value = PySequence_GetItem(cells, (Py_ssize_t)i);
        left -= value != NULL;
        if (!value && !PyErr_Occurred())
            value = Py_NewRef(Py_None);
        if (!table_set(self, owner, i, row, value))
            return -1;
    }
    return left < 0 ? -1 : left == 0;
}

/* (rows, names, keys): a list of dicts with these keys, or of sequences if `keys` is None. Gives
 * False, and records nothing, if a row is of another class than the first or has more cells. */
static PyObject *take_rows(path *self, PyObject *const *arguments, Py_ssize_t count)
{
    if (count != 3 ||
        (arguments[2] != Py_None && PyTuple_Size(arguments[2]) != PyTuple_Size(arguments[1])))
        return PyErr_Format(PyExc_TypeError, "rows takes a list, names, and a key for each");
    table batch = {0};
    int fits = table_begin(&batch, self, arguments[1], PyList_Size(arguments[0])) ? 1 : -1;
    for (size_t i = 0; fits > 0 && i < batch.width; i++)
        fits = table_add_cells(&batch, i) ? 1 : -1;
    for (size_t i = 0; fits > 0 && i < batch.rows; i++) {
        PyObject *row = Py_XNewRef(PyList_GetItem(arguments[0], (Py_ssize_t)i));
        if (row && Py_TYPE(row) != Py_TYPE(PyList_GetItem(arguments[0], 0)))
            fits = 0;
        else
            fits = row ? read_row(&batch, self, i, row, arguments[2]) : -1;
        Py_XDECREF(row);
    }
    if (fits > 0 && !table_give(&batch, self))
        fits = -1;
    tl_arena_free(&batch.arena);
    return fits < 0 ? NULL : PyBool_FromLong(fits);
}

/* (type, scale, values, validity or None). Bytes cannot change, so they are not copied. */
static bool read_packed(table *self, size_t column, PyObject *packed)
{
    int type, scale;
    PyObject *values;
    const char *validity;
    Py_ssize_t validity_size;
    if (!PyArg_ParseTuple(packed, "iiSz#", &type, &scale, &values, &validity, &validity_size))
        return false;
    if (!tl_type_is_valid(type, scale) || !tl_type_width(type) ||
        (size_t)PyBytes_Size(values) != self->rows * tl_type_width(type) ||
        (validity && (size_t)validity_size != tl_bitmap_size(self->rows)))
        return PyErr_Format(PyExc_ValueError, "a packed column has the wrong type or size");
    self->fields[column].type = (tapline_type)type;
    self->fields[column].scale = scale;
    self->columns[column] =
        (tapline_column){PyBytes_AsString(values), NULL, (const uint8_t *)validity};
    return true;
}

/* (schema, array, validity or None), of which the first two are Arrow's capsules. */
static bool read_arrow(table *self, const path *owner, size_t column, PyObject *packed)
{
    PyObject *capsules[2];
    const uint8_t *validity;
    Py_ssize_t validity_size;
    if (!PyArg_ParseTuple(packed, "OOz#", &capsules[0], &capsules[1], &validity, &validity_size))
        return false;
    struct ArrowSchema *schema = PyCapsule_GetPointer(capsules[0], "arrow_schema");
    struct ArrowArray *array = schema ? PyCapsule_GetPointer(capsules[1], "arrow_array") : NULL;
    if (!array || !table_add_cells(self, column))
        return false;
    if (validity && (size_t)validity_size != tl_bitmap_size(self->rows))
        return PyErr_Format(PyExc_ValueError, "a column's validity has the wrong size");
    tl_arrow_node node;
    if (tl_arrow_node_read(&node, schema, array, &self->arena) < 0)
        return PyErr_NoMemory();
    self->fields[column].type = (tapline_type)node.type;
    self->fields[column].scale = node.scale;

    PyThreadState *thread = tl_py_enter();
    tapline_task *task = tl_py_task_handle(owner->task);
    int result = task ? tl_py_cells_from_arrow(self->cells[column], self->rows, &node, validity,
                                               task, &self->arena)
                      : 0;
    tl_py_leave(thread);
    return result == 0 || PyErr_NoMemory();
}

static bool read_column(table *self, const path *owner, size_t column, PyObject *values)
{
    if (PyTuple_Check(values))
        return PyTuple_Size(values) == 3 ? read_arrow(self, owner, column, values)
                                         : read_packed(self, column, values);
    bool read = table_add_cells(self, column);
    for (size_t row = 0; read && row < self->rows; row++)
        read = table_set(self, owner, column, row, PySequence_GetItem(values, (Py_ssize_t)row));
    return read;
}

static PyObject *take_columns(path *self, PyObject *arguments)
{
    PyObject *columns, *names;
    Py_ssize_t rows;
    table batch = {0};
    bool read = PyArg_ParseTuple(arguments, "OOn", &columns, &names, &rows) &&
                table_begin(&batch, self, names, rows);
    for (size_t i = 0; read && i < batch.width; i++) {
        PyObject *values = PyTuple_GetItem(columns, (Py_ssize_t)i);
        read = values && read_column(&batch, self, i, values);
    }
    read = read && table_give(&batch, self);
    tl_arena_free(&batch.arena);
    return read ? Py_NewRef(Py_None) : NULL;
}

static void give_arrow(path *self, const struct ArrowSchema *schema, const struct ArrowArray *array)
{
    PyThreadState *thread = enter(self);
    (void)tapline_arrow(handle_of(self), schema, array);
    leave(self, thread);
}

/* Here and below, the capsules release what they hold. */
static PyObject *take_array(path *self, PyObject *arguments)
{
    PyObject *capsules[2];
    if (!PyArg_ParseTuple(arguments, "OO", &capsules[0], &capsules[1]))
        return NULL;
    struct ArrowSchema *schema = PyCapsule_GetPointer(capsules[0], "arrow_schema");
    struct ArrowArray *array = schema ? PyCapsule_GetPointer(capsules[1], "arrow_array") : NULL;
    if (!array)
        return NULL;
    give_arrow(self, schema, array);
    Py_RETURN_NONE;
}

static PyObject *take_stream(path *self, PyObject *capsule)
{
    struct ArrowArrayStream *stream = PyCapsule_GetPointer(capsule, "arrow_array_stream");
    if (!stream)
        return NULL;
    if (!stream->release)
        return PyErr_Format(PyExc_ValueError, "the Arrow stream has been released");
    struct ArrowSchema schema;
    struct ArrowArray array;
    int fault = stream->get_schema(stream, &schema);
    if (!fault) {
        while (!(fault = stream->get_next(stream, &array)) && array.release) {
            give_arrow(self, &schema, &array);
            array.release(&array);
        }
        schema.release(&schema);
    }
    return fault ? PyErr_Format(PyExc_OSError, "%s", stream->get_last_error(stream) ?: "")
                 : Py_NewRef(Py_None);
}

static PyMethodDef methods[] = {
    {"skip", (PyCFunction)skip, METH_O},
    {"count", (PyCFunction)count_only, METH_O},
    {"picking", (PyCFunction)set_picking, METH_O},
    {"input", (PyCFunction)add_input, METH_O},
    {"gap", (PyCFunction)note_gap, METH_O},
    {"rows", TL_PY_FAST(take_rows)},
    {"columns", (PyCFunction)take_columns, METH_VARARGS},
    {"array", (PyCFunction)take_array, METH_VARARGS},
    {"stream", (PyCFunction)take_stream, METH_O},
    {0},
};

PyType_Spec tl_py_path_spec = {
    "tapline._native.Path", sizeof(path), 0, Py_TPFLAGS_DISALLOW_INSTANTIATION,
    (PyType_Slot[]){{Py_tp_dealloc, destroy}, {Py_tp_methods, methods}, {0}}};
