/* The warm path of a call: `Caller` and `guarded` of calls/calling.py. */

#include "terms.h"

#include <stddef.h>

typedef struct {
    PyObject_HEAD vectorcallfunc call;
    PyObject *caches, *names, *resolve;
} Caller;

/* Calls the code that `resolve(arguments, keywords)` gives. */
static PyObject *call_resolved(PyObject *resolve, PyObject *const *arguments, Py_ssize_t count, PyObject *names) {
    PyObject *positional = PyTuple_New(count), *keywords = PyDict_New(), *code = NULL, *result = NULL;
    bool is_ready = positional && keywords;
    for (Py_ssize_t n = 0; is_ready && n < count; n++)
        PyTuple_SET_ITEM(positional, n, Py_NewRef(arguments[n]));
    for (Py_ssize_t n = 0; is_ready && names && n < COUNT(names); n++)
        is_ready = PyDict_SetItem(keywords, AT(names, n), arguments[count + n]) == 0;
    if (is_ready) code = PyObject_CallFunctionObjArgs(resolve, positional, keywords, NULL);
    if (code) result = PyObject_Vectorcall(code, arguments, count, names);
    Py_XDECREF(positional);
    Py_XDECREF(keywords);
    Py_XDECREF(code);
    return result;
}

static PyObject *call(PyObject *object, PyObject *const *arguments, size_t flags, PyObject *names) {
    Caller *self = (Caller *)object;
    Py_ssize_t count = PyVectorcall_NARGS(flags);
    if (!self->resolve) return PyErr_Format(PyExc_TypeError, "this generic function was not initialized");
    PyObject *found = count < PyList_GET_SIZE(self->caches) ? Py_NewRef(PyList_GET_ITEM(self->caches, count)) : NULL;
    /* A metaclass can run code to hash a class, so each level is held while it is read. */
    for (Py_ssize_t n = 0; found && n < count; n++)
        Py_SETREF(found, Py_XNewRef(PyDict_GetItemWithError(found, (PyObject *)Py_TYPE(arguments[n]))));
    for (Py_ssize_t n = 0; found && names && n < COUNT(names); n++)
        if (PySet_Contains(self->names, AT(names, n))) Py_CLEAR(found);
    if (found == Py_None) Py_CLEAR(found);
    if (!found) return PyErr_Occurred() ? NULL : call_resolved(self->resolve, arguments, count, names);
    PyObject *result = PyObject_Vectorcall(found, arguments, flags, names);
    Py_DECREF(found);
    return result;
}

static int initialize(Caller *self, PyObject *arguments, PyObject *Py_UNUSED(keywords)) {
    PyObject *caches, *names, *resolve;
    if (!PyArg_ParseTuple(arguments, "O!O!O", &PyList_Type, &caches, &PySet_Type, &names, &resolve)) return -1;
    Py_XSETREF(self->caches, Py_NewRef(caches));
    Py_XSETREF(self->names, Py_NewRef(names));
    Py_XSETREF(self->resolve, Py_NewRef(resolve));
    self->call = call;
#if PY_VERSION_HEX < 0x030C0000 /* from 3.12 on, a subclass inherits this */
    if (Py_TYPE(self)->tp_call == PyVectorcall_Call) Py_TYPE(self)->tp_flags |= Py_TPFLAGS_HAVE_VECTORCALL;
#endif
    return 0;
}

static int traverse(Caller *self, visitproc visit, void *arg) {
    Py_VISIT(self->caches);
    Py_VISIT(self->names);
    Py_VISIT(self->resolve);
    return 0;
}

static int clear(Caller *self) {
    Py_CLEAR(self->resolve);
    Py_CLEAR(self->caches);
    Py_CLEAR(self->names);
    return 0;
}

static void deallocate(Caller *self) {
    PyObject_GC_UnTrack(self);
    clear(self);
    Py_TYPE(self)->tp_free(self);
}

PyTypeObject CallerType = {
    PyVarObject_HEAD_INIT(NULL, 0).tp_name = "subtyping.native._speedups.Caller",
    .tp_basicsize = sizeof(Caller),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_HAVE_VECTORCALL,
    .tp_vectorcall_offset = offsetof(Caller, call),
    .tp_call = PyVectorcall_Call,
    .tp_new = PyType_GenericNew,
    .tp_init = (initproc)initialize,
    .tp_traverse = (traverseproc)traverse,
    .tp_clear = (inquiry)clear,
    .tp_dealloc = (destructor)deallocate,
};

static PyObject *call_guarded(PyObject *held, PyObject *const *arguments, Py_ssize_t count, PyObject *names) {
    PyObject *token = PyObject_CallNoArgs(AT(held, 0));
    int is_current = token ? PyObject_RichCompareBool(token, AT(held, 1), Py_EQ) : -1;
    Py_XDECREF(token);
    if (is_current < 0) return NULL;
    return is_current ? PyObject_Vectorcall(AT(held, 2), arguments, count, names)
                      : call_resolved(AT(held, 3), arguments, count, names);
}

PyObject *guarded(PyObject *Py_UNUSED(module), PyObject *arguments) {
    static PyMethodDef definition = {"call", (PyCFunction)(void (*)(void))call_guarded, METH_FASTCALL | METH_KEYWORDS,
                                     NULL};
    return COUNT(arguments) == 4 ? PyCFunction_New(&definition, arguments)
                                 : PyErr_Format(PyExc_TypeError, "expected 4 arguments");
}
