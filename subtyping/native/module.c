/* The module's functions, and `is_subtype` with its memo in front of the Python function of that name. */

#include "terms.h"

#include <structmember.h>

Terms terms;

/* The pair that `is_subtype` is handing to Python, which would ask here again. Only the addresses are compared. */
static PyObject *handed_on[2];
static PyObject *fallback, *universes, *texts, *scope_name, *universe_name;

/* The term that this text is known to spell. NULL, with no error, if there is none. */
static PyObject *known_term(PyObject *given, PyObject *universe) {
    if (!PyUnicode_CheckExact(given)) return Py_NewRef(given);
    if (universe == Py_None && !(universe = PyDict_GetItem(universes, Py_None))) return NULL;
    PyObject *scope = PyObject_GetAttr(universe, scope_name);
    if (!scope) {
        PyErr_Clear();
        return NULL;
    }
    PyObject *parsed = PyDict_GetItem(texts, scope), *term = parsed ? Py_XNewRef(PyDict_GetItem(parsed, given)) : NULL;
    Py_DECREF(scope);
    return term;
}

static PyObject *is_subtype(PyObject *Py_UNUSED(nothing), PyObject *const *arguments, Py_ssize_t count,
                            PyObject *names) {
    if (count != 2 || (names && (COUNT(names) != 1 || AT(names, 0) != universe_name)))
        return PyObject_Vectorcall(fallback, arguments, count, names);
    PyObject *universe = names ? arguments[2] : Py_None, *result = NULL;
    PyObject *left = known_term(arguments[0], universe), *right = known_term(arguments[1], universe);
    Verdict verdict = left && right ? recall(left, right) : ASK;
    if (verdict != ASK) {
        result = Py_NewRef(verdict ? Py_True : Py_False);
    } else {
        trim();
        bool are_types = left && right && is_closed_type(left) && is_closed_type(right);
        verdict = are_types ? decide(left, right) : ASK;
        if (verdict != ASK) {
            result = PyBool_FromLong(verdict);
        } else {
            handed_on[0] = left;
            handed_on[1] = right;
            result = PyObject_Vectorcall(fallback, arguments, count, names);
            handed_on[0] = NULL;
        }
        /* Text may have changed its meaning while Python ran. */
        if (result && are_types && (verdict != ASK || (left == arguments[0] && right == arguments[1])))
            remember(left, right, result == Py_True);
    }
    Py_XDECREF(left);
    Py_XDECREF(right);
    return result;
}

static PyObject *in_front_of(PyObject *Py_UNUSED(module), PyObject *arguments) {
    static PyMethodDef definition = {"is_subtype", (PyCFunction)(void (*)(void))is_subtype,
                                     METH_FASTCALL | METH_KEYWORDS,
                                     "is_subtype(left, right, *, universe=None, budget=None)\n--\n\n"
                                     "Whether `left <: right`. Raises `Undecided` rather than go past the budget."};
    PyObject *function, *home, *by_name, *by_scope;
    if (!PyArg_ParseTuple(arguments, "OUO!O!", &function, &home, &PyDict_Type, &by_name, &PyDict_Type, &by_scope))
        return NULL;
    Py_XSETREF(universes, Py_NewRef(by_name));
    Py_XSETREF(texts, Py_NewRef(by_scope));
    Py_XSETREF(fallback, Py_NewRef(function));
    return PyCFunction_NewEx(&definition, NULL, home);
}

static bool are_two_types(PyObject *const *arguments, Py_ssize_t count) {
    return count == 2 && is_closed_type(arguments[0]) && is_closed_type(arguments[1]);
}

static PyObject *call_decide(PyObject *Py_UNUSED(module), PyObject *const *arguments, Py_ssize_t count) {
    trim();
    bool is_new = are_two_types(arguments, count) && (arguments[0] != handed_on[0] || arguments[1] != handed_on[1]);
    Verdict verdict = is_new ? decide(arguments[0], arguments[1]) : ASK;
    return verdict == ASK ? Py_NewRef(Py_None) : PyBool_FromLong(verdict);
}

static PyObject *call_disjoint(PyObject *Py_UNUSED(module), PyObject *const *arguments, Py_ssize_t count) {
    return are_two_types(arguments, count) ? PyBool_FromLong(plainly_disjoint(arguments[0], arguments[1]))
                                           : Py_NewRef(Py_None);
}

static PyObject *call_meet(PyObject *Py_UNUSED(module), PyObject *const *arguments, Py_ssize_t count) {
    trim();
    return are_two_types(arguments, count) ? meet(arguments[0], arguments[1]) : Py_NewRef(Py_None);
}

static PyObject *call_parameters(PyObject *Py_UNUSED(module), PyObject *const *arguments, Py_ssize_t count) {
    PyObject *values[MOST_PARAMETERS];
    int found = are_two_types(arguments, count) ? static_parameters(arguments[0], arguments[1], values) : -1;
    PyObject *result = found < 0 ? Py_NewRef(Py_None) : PyTuple_New(found);
    for (int n = 0; result && n < found; n++)
        PyTuple_SET_ITEM(result, n, Py_NewRef(values[n]));
    return result;
}

static PyObject *call_forget(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(nothing)) {
    forget();
    Py_RETURN_NONE;
}

static PyObject *configure(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *kinds, *fields;
    /* The state is the process's, and points into the first copy of the package. Any other copy uses Python. */
    if (terms.any) return PyErr_Format(PyExc_ImportError, "another import of this package has the native path");
    if (!PyArg_ParseTuple(arguments, "O!O!OOOOOOOO!O!OOOOOOO", &PyTuple_Type, &kinds, &PyTuple_Type, &fields,
                          &terms.any, &terms.bottom, &terms.type_head, &terms.datatype, &terms.unionall, &terms.union_,
                          &terms.typeof_bottom, &PyTuple_Type, &terms.lengths, &PyTuple_Type, &terms.bounds,
                          &terms.zero, &terms.part, &terms.make_data, &terms.make_tuple, &terms.make_union,
                          &terms.make_where, &terms.compare)) {
        return NULL;
    }
    if (COUNT(kinds) != OTHER || COUNT(fields) != FIELDS)
        return PyErr_Format(PyExc_ImportError, "built for another release");
    for (int n = 0; n < FIELDS; n++) {
        if (!Py_IS_TYPE(AT(fields, n), &PyMemberDescr_Type))
            return PyErr_Format(PyExc_ImportError, "field %d is no slot", n);
        terms.offsets[n] = ((PyMemberDescrObject *)AT(fields, n))->d_member->offset;
    }
    for (int n = 0; n < OTHER; n++)
        terms.kinds[n] = (PyTypeObject *)AT(kinds, n);
    Py_INCREF(arguments); /* all that `terms` points to lives as long as the process */
    Py_RETURN_NONE;
}

#define FAST(function) (PyCFunction)(void (*)(void)) function, METH_FASTCALL, NULL
static PyMethodDef functions[] = {
    {"configure", configure, METH_VARARGS, NULL}, {"decide", FAST(call_decide)},
    {"plainly_disjoint", FAST(call_disjoint)},    {"meet", FAST(call_meet)},
    {"static_parameters", FAST(call_parameters)}, {"in_front_of", in_front_of, METH_VARARGS, NULL},
    {"forget", call_forget, METH_NOARGS, NULL},   {"guarded", guarded, METH_VARARGS, NULL},
    {"switch", make_switch, METH_VARARGS, NULL},  {NULL, NULL, 0, NULL},
};

static int fill(PyObject *module) {
    /* Objects of a sub-interpreter could be freed with it, under the main one's feet. */
    if (PyInterpreterState_Get() != PyInterpreterState_Main()) {
        PyErr_SetString(PyExc_ImportError, "the native path is for the main interpreter");
        return -1;
    }
    if (!meets) {
        scope_name = PyUnicode_InternFromString("_scope");
        universe_name = PyUnicode_InternFromString("universe");
        if (!scope_name || !universe_name || !(meets = PyDict_New())) return -1;
    }
    return PyModule_AddType(module, &CallerType) < 0 ? -1
                                                     : PyModule_AddStringConstant(module, "SOURCE_HASH", SOURCE_HASH);
}

PyMODINIT_FUNC PyInit__speedups(void) {
    static PyModuleDef_Slot slots[] = {{Py_mod_exec, fill}, {0, NULL}};
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "_speedups", .m_methods = functions,
                                     .m_slots = slots};
    return PyModuleDef_Init(&definition);
}
