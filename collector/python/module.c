/* tapline._reader, which is apart from tapline._native so that a job that only records never loads
 * it. It finds SQLite by its soname, and so shares the one copy that Python's sqlite3 uses: a
 * second would drop the first one's locks on the store. */
#define PY_SSIZE_T_CLEAN
#define Py_LIMITED_API 0x030b0000
#include <Python.h>
#include <stdlib.h>

#include "collector/arrow/stream.h"
#include "collector/python/requests.h"
#include "proto/base/clock.h"

#define DATASET "tapline.dataset"
#define SCAN    "tapline.scan"
#define STREAM  "arrow_array_stream"

static PyObject *read_error;

static PyObject *text_of(tl_span text)
{
    return PyUnicode_DecodeUTF8(text.data, (Py_ssize_t)text.size, "backslashreplace");
}

static PyObject *raise_error(const tl_error *error)
{
    PyObject *text = PyErr_Occurred() ? NULL : text_of(tl_span_of(error->text));
    if (text)
        PyErr_SetObject(read_error, text);
    Py_XDECREF(text);
    return NULL;
}

/* Takes the item, which may be NULL. After a failure the list is NULL. */
static void set_item(PyObject **list, size_t index, PyObject *item)
{
    if (!item || PyList_SetItem(*list, (Py_ssize_t)index, item) < 0)
        Py_CLEAR(*list);
}

static void free_capsule(PyObject *capsule)
{
    const char *name = PyCapsule_GetName(capsule);
    void *pointer = PyCapsule_GetPointer(capsule, name);
    struct ArrowArrayStream *stream = pointer;
    if (strcmp(name, DATASET) == 0) {
        tl_dataset_release(pointer);
    } else if (strcmp(name, SCAN) == 0) {
        tl_dataset_scan_close(pointer);
    } else {
        if (stream->release)
            stream->release(stream);
        free(stream);
    }
}

typedef struct {
    PyThreadState *thread;
    int64_t next_check;
} waiting_caller;

/* Lets Ctrl-C stop a query. Taking the GIL can be slow, so it does that only now and then. */
static bool is_interrupted(void *context)
{
    waiting_caller *caller = context;
    if (tl_clock() < caller->next_check)
        return false;
    PyEval_RestoreThread(caller->thread);
    bool interrupted = PyErr_Occurred() || PyErr_CheckSignals() < 0;
    caller->thread = PyEval_SaveThread();
    caller->next_check = tl_clock() + TL_SECOND / 10;
    return interrupted;
}

static PyObject *describe(tl_python_request *request)
{
    tl_dataset *dataset = request->dataset;
    PyObject *fields = PyList_New((Py_ssize_t)dataset->schema.width);
    for (size_t i = 0; fields && i < dataset->schema.width; i++) {
        const tl_field *field = &dataset->schema.fields[i];
        set_item(&fields, i, Py_BuildValue("ss", field->name, tl_type_name(field->type)));
    }
    PyObject *capsule = fields ? PyCapsule_New(dataset, DATASET, free_capsule) : NULL;
    if (capsule)
        request->dataset = NULL;
    return Py_BuildValue("NNLN", capsule, fields, (long long)dataset->rows,
                         capsule ? text_of(tl_buffer_span(&request->notes)) : NULL);
}

static PyObject *ask(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    const char *question;
    PyObject *pairs;
    if (!PyArg_ParseTuple(arguments, "sO!", &question, &PyTuple_Type, &pairs))
        return NULL;
    waiting_caller caller = {0};
    tl_python_request request = {.is_interrupted = is_interrupted, .context = &caller};
    tl_param param;
    for (Py_ssize_t i = 0; i < PyTuple_Size(pairs) && !PyErr_Occurred(); i++)
        if (PyArg_ParseTuple(PyTuple_GetItem(pairs, i), "ss", &param.name, &param.value))
            tl_params_add(&request.params, param);
    PyObject *answer = NULL;
    if (!PyErr_Occurred()) {
        caller.thread = PyEval_SaveThread();
        int result = tl_python_answer(&request, question);
        PyEval_RestoreThread(caller.thread);
        answer = result < 0 ? raise_error(&request.params.error) : describe(&request);
    }
    tl_dataset_release(request.dataset);
    tl_buffer_free(&request.notes);
    tl_params_free(&request.params);
    return answer;
}

static PyObject *stream(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    PyObject *capsule;
    int views;
    if (!PyArg_ParseTuple(arguments, "Op", &capsule, &views))
        return NULL;
    tl_dataset *dataset = PyCapsule_GetPointer(capsule, DATASET);
    if (!dataset)
        return NULL;
    struct ArrowArrayStream *arrow = malloc(sizeof *arrow);
    if (!arrow || tl_arrow_stream_open(dataset, views, arrow) < 0) {
        free(arrow);
        return PyErr_NoMemory();
    }
    return PyCapsule_New(arrow, STREAM, free_capsule);
}

/* ---- Plain rows ---- */

static PyObject *scan(PyObject *Py_UNUSED(module), PyObject *capsule)
{
    tl_dataset *dataset = PyCapsule_GetPointer(capsule, DATASET);
    if (!dataset)
        return NULL;
    tl_dataset_scan *opened = tl_dataset_scan_open(dataset, false);
    return opened ? PyCapsule_New(opened, SCAN, free_capsule) : PyErr_NoMemory();
}

static PyObject *object_of(tl_type type, tl_value value)
{
    if (value.null)
        return Py_NewRef(Py_None);
    switch (type) {
    case TL_BYTES:
        return PyBytes_FromStringAndSize(value.text.data, (Py_ssize_t)value.text.size);
    case TL_BOOL:
        return PyBool_FromLong(value.boolean);
    case TL_INT:
        return PyLong_FromLongLong(value.integer);
    case TL_UINT:
        return PyLong_FromUnsignedLongLong(value.unsigned_integer);
    case TL_FLOAT:
    case TL_DOUBLE:
        return PyFloat_FromDouble(type == TL_FLOAT ? value.single : value.real);
    default:
        return text_of(value.text);
    }
}

/* Decimals and times are given as text, of which _read.py makes Python's own objects. */
static PyObject *list_of(tl_column column, size_t rows)
{
    tl_typed_column text = {column};
    bool failed = (column.type == TL_DECIMAL || tl_type_is_temporal(column.type)) &&
                  tl_typed_column_read(&text, &column, rows, &(tl_reading){0}) < 0;
    PyObject *list = failed ? PyErr_NoMemory() : PyList_New((Py_ssize_t)rows);
    for (size_t row = 0; list && row < rows; row++)
        set_item(&list, row, object_of(text.column.type, tl_column_value(&text.column, row)));
    tl_typed_column_free(&text);
    return list;
}

static PyObject *next_columns(PyObject *Py_UNUSED(module), PyObject *capsule)
{
    tl_dataset_scan *opened = PyCapsule_GetPointer(capsule, SCAN);
    if (!opened)
        return NULL;
    tl_arrow_batch rows;
    tl_error error;
    PyThreadState *thread = PyEval_SaveThread();
    int result = tl_dataset_scan_next(opened, &rows, &error);
    PyEval_RestoreThread(thread);
    size_t width = rows.rows ? rows.width : 0;
    PyObject *columns = result < 0 ? raise_error(&error) : PyList_New((Py_ssize_t)width);
    for (size_t i = 0; columns && i < width; i++)
        set_item(&columns, i, list_of(rows.columns[i].column, rows.rows));
    tl_arrow_batch_free(&rows);
    return columns;
}

static PyMethodDef functions[] = {
    {"ask", ask, METH_VARARGS},
    {"stream", stream, METH_VARARGS},
    {"scan", scan, METH_O},
    {"next_columns", next_columns, METH_O},
    {0},
};

static struct PyModuleDef definition = {PyModuleDef_HEAD_INIT, "tapline._reader", NULL, -1,
                                        functions};

PyMODINIT_FUNC PyInit__reader(void);

PyMODINIT_FUNC PyInit__reader(void)
{
    read_error = PyErr_NewExceptionWithDoc(
        "tapline.ReadError", "The rows cannot be read. The message says why.", NULL, NULL);
    PyObject *module = read_error ? PyModule_Create(&definition) : NULL;
    if (module && PyModule_AddObjectRef(module, "ReadError", read_error) < 0)
        Py_CLEAR(module);
    return module;
}
