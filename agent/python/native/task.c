/* task.c - a task's handle. Dropping the object does not end the task. */
#include "agent/python/native/native.h"

#include <stdlib.h>

#include "agent/lib/api/task.h"

tapline_task *tl_py_task_handle(const tl_py_task *self)
{
    for (const tl_py_task *outer = self->parent; outer; outer = outer->parent)
        if (!outer->handle)
            return NULL;
    return self->handle;
}

PyObject *tl_py_task_new(tapline_task *handle, tl_py_task *parent)
{
    tl_py_task *self = PyObject_New(tl_py_task, tl_py_task_type);
    if (self) {
        self->handle = handle;
        self->parent = (tl_py_task *)Py_XNewRef((PyObject *)parent);
    }
    return (PyObject *)self;
}

static void destroy(tl_py_task *self)
{
    Py_XDECREF((PyObject *)self->parent);
    PyObject_Free(self);
    Py_DECREF((PyObject *)tl_py_task_type);
}

static PyObject *begin(tl_py_task *self, PyObject *name)
{
    tl_arena arena = {0};
    tl_span text;
    if (!tl_py_text(name, &arena, &text))
        return NULL;
    PyThreadState *thread = tl_py_enter();
    tapline_task *handle = tapline_task_begin(tl_py_task_handle(self), text.data, NULL);
    tl_py_leave(thread);
    tl_arena_free(&arena);
    return tl_py_task_new(handle, self);
}

static tapline_task *take_handle(tl_py_task *self)
{
    tapline_task *handle = tl_py_task_handle(self);
    self->handle = NULL;
    return handle;
}

static PyObject *end(tl_py_task *self, PyObject *arguments)
{
    int outcome, exit_code;
    if (!PyArg_ParseTuple(arguments, "ii", &outcome, &exit_code))
        return NULL;
    PyThreadState *thread = tl_py_enter_alone();
    tapline_task *handle = take_handle(self);
    if (exit_code)
        tapline_exit_status(handle, exit_code, 0);
    tapline_end(handle, (tapline_outcome)outcome);
    tl_py_leave(thread);
    Py_RETURN_NONE;
}

static void end_by_status(int status, void *handle)
{
    tapline_exit_status(handle, status & 0xff, 0);
    tapline_end(handle, status & 0xff ? TAPLINE_FAILED : TAPLINE_SUCCEEDED);
}

/* Python tells no one what sys.exit was given, but the C library does. For an outermost task. */
static PyObject *end_at_exit(tl_py_task *self, PyObject *Py_UNUSED(none))
{
    PyThreadState *thread = tl_py_enter_alone();
    if (!self->parent)
        on_exit(end_by_status, take_handle(self));
    tl_py_leave(thread);
    Py_RETURN_NONE;
}

/* The hot path: (type, description, subcomponent, code, percent). */
static PyObject *fire(tl_py_task *self, PyObject *const *arguments, Py_ssize_t count)
{
    if (count != 5)
        return PyErr_Format(PyExc_TypeError, "fire takes 5 arguments");
    tapline_event event = {(tapline_event_type)PyLong_AsLong(arguments[0]),
                           .code = (int32_t)PyLong_AsUnsignedLongMask(arguments[3]),
                           .percent = (int32_t)PyLong_AsUnsignedLongMask(arguments[4])};
    tl_arena arena = {0};
    tl_span description, subcomponent;
    PyObject *result = NULL;
    if (!PyErr_Occurred() && tl_py_text(arguments[1], &arena, &description) &&
        tl_py_text(arguments[2], &arena, &subcomponent)) {
        event.description = description.data;
        event.description_size = description.size;
        event.subcomponent = subcomponent.data;
        PyThreadState *thread = tl_py_enter();
        bool listening = tapline_fire(tl_py_task_handle(self), &event);
        tl_py_leave(thread);
        result = PyBool_FromLong(listening);
    }
    tl_arena_free(&arena);
    return result;
}

static PyObject *call_with_texts(tl_py_task *self, PyObject *arguments,
                                 int (*call)(tapline_task *, const char *, const char *))
{
    PyObject *name, *value, *result = NULL;
    tl_arena arena = {0};
    tl_span texts[2];
    if (PyArg_ParseTuple(arguments, "OO", &name, &value) && tl_py_text(name, &arena, &texts[0]) &&
        tl_py_text(value, &arena, &texts[1])) {
        PyThreadState *thread = tl_py_enter();
        (void)call(tl_py_task_handle(self), texts[0].data, texts[1].data);
        tl_py_leave(thread);
        result = Py_NewRef(Py_None);
    }
    tl_arena_free(&arena);
    return result;
}

static PyObject *parameter(tl_py_task *self, PyObject *arguments)
{
    return call_with_texts(self, arguments, tapline_parameter);
}

static PyObject *variable(tl_py_task *self, PyObject *arguments)
{
    return call_with_texts(self, arguments, tapline_variable);
}

static PyObject *detail(tl_py_task *self, PyObject *arguments)
{
    return call_with_texts(self, arguments, tapline_detail);
}

static PyObject *secret(tl_py_task *self, PyObject *arguments)
{
    return call_with_texts(self, arguments, tapline_secret);
}

static PyObject *hides(tl_py_task *self, PyObject *name)
{
    tl_arena arena = {0};
    tl_span text;
    if (!tl_py_text(name, &arena, &text))
        return NULL;
    PyThreadState *thread = tl_py_enter();
    tapline_task *handle = tl_py_task_handle(self);
    bool hidden = false;
    if (handle && text.data) {
        TL_HOLD_LOCK(handle->recorder);
        hidden = tl_secrets_cover_name(&handle->recorder->secrets, text.data);
    }
    tl_py_leave(thread);
    tl_arena_free(&arena);
    return PyBool_FromLong(hidden);
}

/* Text that the library owns is copied before another thread can end it. */
static PyObject *leave_with(PyThreadState *thread, const char *const *texts)
{
    tl_buffer joined = {0};
    for (size_t i = 0; texts[i]; i++)
        tl_buffer_add(&joined, texts[i], strlen(texts[i]) + (texts[i + 1] != NULL));
    tl_py_leave(thread);
    PyObject *result = PyUnicode_DecodeFSDefaultAndSize(tl_buffer_span(&joined).data,
                                                        joined.failed ? 0 : joined.size);
    tl_buffer_free(&joined);
    return result;
}

static PyObject *uuid(tl_py_task *self, PyObject *Py_UNUSED(none))
{
    PyThreadState *thread = tl_py_enter();
    return leave_with(thread, (const char *[]){tapline_uuid(tl_py_task_handle(self)), NULL});
}

static PyObject *problem(tl_py_task *self, PyObject *Py_UNUSED(none))
{
    PyThreadState *thread = tl_py_enter();
    tapline_task *handle = tl_py_task_handle(self);
    return leave_with(thread, (const char *[]){handle ? tapline_problem(handle) : NULL, NULL});
}

static PyObject *environment(tl_py_task *self, PyObject *Py_UNUSED(none))
{
    PyThreadState *thread = tl_py_enter_alone();
    return leave_with(thread, tapline_environment(tl_py_task_handle(self)));
}

static PyMethodDef methods[] = {
    {"begin", (PyCFunction)begin, METH_O},
    {"end", (PyCFunction)end, METH_VARARGS},
    {"end_at_exit", (PyCFunction)end_at_exit, METH_NOARGS},
    {"fire", TL_PY_FAST(fire)},
    {"parameter", (PyCFunction)parameter, METH_VARARGS},
    {"variable", (PyCFunction)variable, METH_VARARGS},
    {"detail", (PyCFunction)detail, METH_VARARGS},
    {"secret", (PyCFunction)secret, METH_VARARGS},
    {"hides", (PyCFunction)hides, METH_O},
    {"uuid", (PyCFunction)uuid, METH_NOARGS},
    {"problem", (PyCFunction)problem, METH_NOARGS},
    {"environment", (PyCFunction)environment, METH_NOARGS},
    {"path", tl_py_path_open, METH_VARARGS},
    {0},
};

PyType_Spec tl_py_task_spec = {
    "tapline._native.Task", sizeof(tl_py_task), 0, Py_TPFLAGS_DISALLOW_INSTANTIATION,
    (PyType_Slot[]){{Py_tp_dealloc, destroy}, {Py_tp_methods, methods}, {0}}};
