#include "agent/python/native/native.h"

#include <pthread.h>

PyTypeObject *tl_py_task_type, *tl_py_path_type;

unsigned tl_py_forks;

/* Shared, so that while a viewer holds one thread at a row the others go on. */
static pthread_rwlock_t handles_lock = PTHREAD_RWLOCK_INITIALIZER;

PyThreadState *tl_py_enter(void)
{
    PyThreadState *thread = PyEval_SaveThread();
    pthread_rwlock_rdlock(&handles_lock);
    return thread;
}

PyThreadState *tl_py_enter_alone(void)
{
    PyThreadState *thread = PyEval_SaveThread();
    pthread_rwlock_wrlock(&handles_lock);
    return thread;
}

void tl_py_leave(PyThreadState *thread)
{
    pthread_rwlock_unlock(&handles_lock);
    PyEval_RestoreThread(thread);
}

/* Another thread may have held the lock. The library keeps its own state whole across a fork, and
 * a handle is forgotten before it is ended, so the child has nothing to repair. */
static void after_fork_in_child(void)
{
    pthread_rwlock_init(&handles_lock, NULL);
    tl_py_forks++;
}

static PyObject *run(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    const char *package;
    tapline_run_options options = {0};
    int logging;
    if (!PyArg_ParseTuple(arguments, "yiiz", &package, &logging, &options.last_rows, &options.mask))
        return NULL;
    options.logging = (tapline_logging)logging;
    PyThreadState *thread = tl_py_enter();
    tapline_task *handle = tapline_run(package, &options);
    tl_py_leave(thread);
    return tl_py_task_new(handle, NULL);
}

static PyObject *join(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(none))
{
    PyThreadState *thread = tl_py_enter();
    tapline_task *handle = tapline_join();
    tl_py_leave(thread);
    return handle ? tl_py_task_new(handle, NULL) : Py_NewRef(Py_None);
}

/* A task outside any run. */
static PyObject *nothing(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(none))
{
    return tl_py_task_new(NULL, NULL);
}

/* (function, after, *arguments, **keywords): returns what the function does, having told `after`.
 * Being in C, it adds no frame to the stack. A fault of `after` is not the job's, and is dropped.
 */
static PyObject *call_then(PyObject *Py_UNUSED(module), PyObject *all, PyObject *keywords)
{
    PyObject *after = PyTuple_GetItem(all, 1);
    PyObject *arguments = after ? PyTuple_GetSlice(all, 2, PY_SSIZE_T_MAX) : NULL;
    if (!arguments)
        return NULL;
    PyObject *result = PyObject_Call(PyTuple_GetItem(all, 0), arguments, keywords);
    if (result) {
        PyObject *named = keywords ? Py_NewRef(keywords) : PyDict_New();
        Py_XDECREF(named ? PyObject_CallFunctionObjArgs(after, result, arguments, named, NULL)
                         : NULL);
        Py_XDECREF(named);
        if (PyErr_Occurred() && !PyErr_ExceptionMatches(PyExc_Exception))
            Py_CLEAR(result); /* such as KeyboardInterrupt */
        else
            PyErr_Clear();
    }
    Py_DECREF(arguments);
    return result;
}

static PyMethodDef functions[] = {
    {"call_then", (PyCFunction)(void (*)(void))call_then, METH_VARARGS | METH_KEYWORDS},
    {"run", run, METH_VARARGS},
    {"join", join, METH_NOARGS},
    {"nothing", nothing, METH_NOARGS},
    {"text", tl_py_cell_text, METH_VARARGS},
    {0},
};

static struct PyModuleDef definition = {PyModuleDef_HEAD_INIT, "tapline._native", NULL, -1,
                                        functions};

// clang-format off
#define CONSTANT(name) {#name, TAPLINE_##name}
// clang-format on

static const struct {
    const char *name;
    int value;
} constants[] = {
    CONSTANT(LOG_NONE),    CONSTANT(LOG_BASIC),    CONSTANT(LOG_PERFORMANCE),
    CONSTANT(LOG_VERBOSE), CONSTANT(NO_LAST_ROWS), CONSTANT(CANCELED),
    CONSTANT(FAILED),      CONSTANT(SUCCEEDED),    CONSTANT(PROGRESS),
    CONSTANT(INFORMATION), CONSTANT(DIAGNOSTIC),   CONSTANT(WARNING),
    CONSTANT(ERROR),       CONSTANT(INT),          CONSTANT(UINT),
    CONSTANT(FLOAT),       CONSTANT(DOUBLE),       CONSTANT(DECIMAL),
    CONSTANT(DATE),        CONSTANT(TIME),         CONSTANT(TIMESTAMP),
    CONSTANT(TIMESTAMPTZ), CONSTANT(GUID),
};

PyMODINIT_FUNC PyInit__native(void);

PyMODINIT_FUNC PyInit__native(void)
{
    PyObject *module = PyModule_Create(&definition);
    tl_py_task_type = module ? (PyTypeObject *)PyType_FromSpec(&tl_py_task_spec) : NULL;
    tl_py_path_type = tl_py_task_type ? (PyTypeObject *)PyType_FromSpec(&tl_py_path_spec) : NULL;
    bool failed = !tl_py_path_type || PyModule_AddType(module, tl_py_task_type) < 0 ||
                  PyModule_AddType(module, tl_py_path_type) < 0 ||
                  PyModule_AddStringConstant(module, "VERSION", TAPLINE_VERSION) < 0;
    for (size_t i = 0; !failed && i < TL_COUNT(constants); i++)
        failed = PyModule_AddIntConstant(module, constants[i].name, constants[i].value) < 0;
    if (failed) {
        Py_XDECREF(module);
        return NULL;
    }
    pthread_atfork(NULL, NULL, after_fork_in_child);
    return module;
}
