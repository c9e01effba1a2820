/* The warm path of a call: `Caller`, `guarded` and `switch` of calls/calling.py. */

#include "terms.h"

#include <stddef.h>

typedef struct {
    PyObject_HEAD vectorcallfunc call;
    PyObject *by_count, *by_names, *resolve;
} Caller;

/* Calls `code` and lets go of it. Generic functions may call each other with no Python frame between them. */
static PyObject *run(PyObject *code, PyObject *const *arguments, size_t flags, PyObject *names) {
    PyObject *result = NULL;
    if (PyFunction_Check(code))
        result = PyObject_Vectorcall(code, arguments, flags, names);
    else if (!Py_EnterRecursiveCall(" in a generic function")) {
        result = PyObject_Vectorcall(code, arguments, flags, names);
        Py_LeaveRecursiveCall();
    }
    Py_DECREF(code);
    return result;
}

/* Calls the code that `resolve(values, names)` gives. */
static PyObject *run_resolved(PyObject *resolve, PyObject *const *arguments, Py_ssize_t count, PyObject *names) {
    if (PyErr_Occurred()) return NULL;
    PyObject *values = PyTuple_New(count + (names ? COUNT(names) : 0)), *no_names = PyTuple_New(0), *code = NULL;
    for (Py_ssize_t n = 0; values && n < COUNT(values); n++)
        PyTuple_SET_ITEM(values, n, Py_NewRef(arguments[n]));
    if (values && no_names) code = PyObject_CallFunctionObjArgs(resolve, values, names ? names : no_names, NULL);
    Py_XDECREF(values);
    Py_XDECREF(no_names);
    return code ? run(code, arguments, count, names) : NULL;
}

/* `level[ref(type(value))]`, as a new reference. A class already has that weak reference, so none is made. */
static PyObject *entry_for(PyObject *level, PyObject *value) {
    PyObject *key = PyWeakref_NewRef((PyObject *)Py_TYPE(value), NULL);
    PyObject *found = key ? Py_XNewRef(PyDict_GetItemWithError(level, key)) : NULL;
    Py_XDECREF(key);
    return found;
}

static PyObject *call(PyObject *object, PyObject *const *arguments, size_t flags, PyObject *names) {
    Caller *self = (Caller *)object;
    if (!self->resolve) return PyErr_Format(PyExc_TypeError, "this generic function was not initialized");
    if (names && !COUNT(names)) names = NULL;
    Py_ssize_t count = PyVectorcall_NARGS(flags), total = count + (names ? COUNT(names) : 0);
    PyObject *levels = names ? PyDict_GetItemWithError(self->by_names, names) : self->by_count;
    PyObject *found = levels && total < PyList_GET_SIZE(levels) ? Py_NewRef(PyList_GET_ITEM(levels, total)) : NULL;
    /* A metaclass can run code to hash a class, so each level is held while it is read. */
    for (Py_ssize_t n = 0; found && n < total; n++) {
        PyObject *next = entry_for(found, arguments[n]);
        Py_DECREF(found);
        found = next;
    }
    if (found == Py_None) Py_CLEAR(found);
    return found ? run(found, arguments, flags, names) : run_resolved(self->resolve, arguments, count, names);
}

static PyObject *bind(PyObject *self, PyObject *instance, PyObject *Py_UNUSED(owner)) {
    return !instance || instance == Py_None ? Py_NewRef(self) : PyMethod_New(self, instance);
}

static int initialize(Caller *self, PyObject *arguments, PyObject *Py_UNUSED(keywords)) {
    PyObject *by_count, *by_names, *resolve;
    if (!PyArg_ParseTuple(arguments, "O!O!O", &PyList_Type, &by_count, &PyDict_Type, &by_names, &resolve)) return -1;
    Py_XSETREF(self->by_count, Py_NewRef(by_count));
    Py_XSETREF(self->by_names, Py_NewRef(by_names));
    Py_XSETREF(self->resolve, Py_NewRef(resolve));
    self->call = call;
#if PY_VERSION_HEX < 0x030C0000 /* from 3.12 on, a subclass inherits this */
    if (Py_TYPE(self)->tp_call == PyVectorcall_Call) Py_TYPE(self)->tp_flags |= Py_TPFLAGS_HAVE_VECTORCALL;
#endif
    /* Then `obj.m(1)` makes no bound method. */
    if (Py_TYPE(self)->tp_descr_get == bind) Py_TYPE(self)->tp_flags |= Py_TPFLAGS_METHOD_DESCRIPTOR;
    return 0;
}

static int traverse(Caller *self, visitproc visit, void *arg) {
    Py_VISIT(self->by_count);
    Py_VISIT(self->by_names);
    Py_VISIT(self->resolve);
    return 0;
}

static int clear(Caller *self) {
    Py_CLEAR(self->resolve);
    Py_CLEAR(self->by_count);
    Py_CLEAR(self->by_names);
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
    .tp_descr_get = bind,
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
    return is_current > 0 ? run(Py_NewRef(AT(held, 2)), arguments, count, names)
                          : run_resolved(AT(held, 3), arguments, count, names);
}

static PyObject *call_switch(PyObject *held, PyObject *const *arguments, Py_ssize_t count, PyObject *names) {
    Py_ssize_t position = PyLong_AsSsize_t(AT(held, 0));
    if (position < 0 || position >= count + (names ? COUNT(names) : 0))
        return PyErr_Format(PyExc_TypeError, "this call has no value at that position");
    PyObject *key = PyObject_CallOneArg(AT(held, 1), arguments[position]);
    PyObject *found = key ? Py_XNewRef(PyDict_GetItemWithError(AT(held, 2), key)) : NULL;
    Py_XDECREF(key);
    return found ? run(found, arguments, count, names) : run_resolved(AT(held, 3), arguments, count, names);
}

#define WITH_KEYWORDS(function) {"call", (PyCFunction)(void (*)(void))function, METH_FASTCALL | METH_KEYWORDS, NULL}

/* A function that holds its four arguments. */
static PyObject *closure(PyMethodDef *definition, PyObject *held) {
    return COUNT(held) == 4 ? PyCFunction_New(definition, held) : PyErr_Format(PyExc_TypeError, "expected 4 arguments");
}

PyObject *guarded(PyObject *Py_UNUSED(module), PyObject *arguments) {
    static PyMethodDef definition = WITH_KEYWORDS(call_guarded);
    return closure(&definition, arguments);
}

PyObject *make_switch(PyObject *Py_UNUSED(module), PyObject *arguments) {
    static PyMethodDef definition = WITH_KEYWORDS(call_switch);
    return closure(&definition, arguments);
}
