/* cell.c - Python values as typed cells. What no type holds exactly stays text. */
#include "agent/python/native/native.h"

#include "agent/lib/api/task.h"
#include "proto/value/json_text.h"
#include "proto/value/value_text.h"

static bool copy(tl_span *text, tl_arena *arena)
{
    text->data = tl_arena_copy(arena, text->data, text->size);
    return text->data || PyErr_NoMemory();
}

static bool copy_bytes(PyObject *bytes, tl_arena *arena, tl_span *out)
{
    *out = (tl_span){PyBytes_AsString(bytes), (size_t)PyBytes_Size(bytes)};
    return copy(out, arena);
}

bool tl_py_text(PyObject *text, tl_arena *arena, tl_span *out)
{
    Py_ssize_t size = 0;
    out->data = text == Py_None ? NULL : PyUnicode_AsUTF8AndSize(text, &size);
    out->size = (size_t)size;
    if (out->data || text == Py_None)
        return true;
    static const char *const handlers[] = {"surrogateescape", "surrogatepass"};
    PyObject *bytes = NULL;
    for (size_t i = 0; !bytes && i < TL_COUNT(handlers); i++) {
        if (!PyErr_ExceptionMatches(PyExc_UnicodeEncodeError))
            return false;
        PyErr_Clear();
        bytes = PyUnicode_AsEncodedString(text, "utf-8", handlers[i]);
    }
    bool copied = bytes && copy_bytes(bytes, arena, out);
    Py_XDECREF(bytes);
    return copied;
}

static bool read_text(tl_py_cell *self, PyObject *text, tl_arena *arena)
{
    return tl_py_text(text, arena, &self->value.text) && copy(&self->value.text, arena);
}

static bool read_description(tl_py_cell *self, PyObject *description, tl_arena *arena)
{
    int type, scale;
    PyObject *text;
    if (!PyTuple_Check(description))
        return tl_py_cell_read(self, description, NULL, arena);
    if (!PyArg_ParseTuple(description, "iiU", &type, &scale, &text) ||
        !read_text(self, text, arena))
        return false;
    tl_value parsed;
    if (tl_type_is_valid(type, scale) &&
        tl_value_parse(type, scale, self->value.text, &parsed) == 0)
        *self = (tl_py_cell){parsed, type, scale};
    return true;
}

bool tl_py_cell_read(tl_py_cell *self, PyObject *value, PyObject *describe, tl_arena *arena)
{
    *self = (tl_py_cell){{.null = value == Py_None}};
    if (value == Py_None)
        return true;
    if (PyUnicode_CheckExact(value))
        return read_text(self, value, arena);
    if (PyBool_Check(value)) {
        *self = (tl_py_cell){{.boolean = value == Py_True}, TL_BOOL};
        return true;
    }
    if (PyLong_CheckExact(value)) {
        int overflow;
        *self = (tl_py_cell){{.integer = PyLong_AsLongLongAndOverflow(value, &overflow)}, TL_INT};
        if (!overflow)
            return true;
    } else if (PyFloat_Check(value)) {
        *self = (tl_py_cell){{.real = PyFloat_AsDouble(value)}, TL_DOUBLE};
        return true;
    } else if (PyBytes_Check(value)) {
        self->type = TL_BYTES;
        return copy_bytes(value, arena, &self->value.text);
    }
    *self = (tl_py_cell){0};
    if (!describe || PyUnicode_Check(value))
        return read_text(self, value, arena);
    PyObject *description = PyObject_CallFunctionObjArgs(describe, value, NULL);
    bool read = description && read_description(self, description, arena);
    Py_XDECREF(description);
    return read;
}

PyObject *tl_py_cell_text(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    PyObject *description, *text = NULL;
    int as_json;
    tl_py_cell cell;
    tl_arena arena = {0};
    tl_buffer out = {0};
    if (PyArg_ParseTuple(arguments, "Op", &description, &as_json) &&
        read_description(&cell, description, &arena)) {
        (as_json ? tl_json_scalar : tl_value_print)(cell.type, cell.scale, &cell.value, &out);
        text = out.failed ? PyErr_NoMemory()
                          : PyUnicode_DecodeUTF8(out.data, (Py_ssize_t)out.size, "surrogateescape");
    }
    tl_buffer_free(&out);
    tl_arena_free(&arena);
    return text;
}

int tl_py_cells_from_arrow(tl_py_cell *cells, size_t count, const tl_arrow_node *node,
                           const uint8_t *validity, tapline_task *task, tl_arena *arena)
{
    TL_HOLD_LOCK(task->recorder);
    tl_arrow_scratch scratch = {&task->recorder->secrets};
    int result = 0;
    for (size_t row = 0; row < count && result == 0; row++) {
        tl_value value = validity && !tl_bit(validity, row) ? (tl_value){.null = true}
                                                            : tl_arrow_cell(node, row, &scratch);
        if (!value.null && tl_type_is_variable(node->type) &&
            !(value.text.data = tl_arena_copy(arena, value.text.data, value.text.size)))
            result = -ENOMEM;
        cells[row] = (tl_py_cell){value, node->type, node->scale};
    }
    tl_buffer_free(&scratch.text);
    tl_buffer_free(&scratch.json);
    tl_buffer_free(&scratch.hidden);
    return result;
}

bool tl_py_cells_unify(tl_py_cell *cells, size_t count, tapline_field *field, tl_arena *arena)
{
    const tl_py_cell *first = NULL;
    bool mixed = false;
    for (const tl_py_cell *cell = cells; cell < cells + count; cell++) {
        if (cell->value.null)
            continue;
        first = first ?: cell;
        mixed |= cell->type != first->type || cell->scale != first->scale;
    }
    if (first) {
        field->type = mixed ? TAPLINE_TEXT : (tapline_type)first->type;
        field->scale = mixed ? 0 : first->scale;
    }
    for (tl_py_cell *cell = cells; mixed && cell < cells + count; cell++) {
        if (cell->value.null || tl_type_is_variable(cell->type))
            continue;
        char text[TL_VALUE_TEXT_MAX];
        cell->value.text =
            (tl_span){text, tl_value_format(cell->type, cell->scale, &cell->value, text)};
        if (!copy(&cell->value.text, arena))
            return false;
    }
    return true;
}
