/* `Intersector.meet` of intersection/intersector.py, for the pairs that need no new union.
 *
 *     Tuple{Real, String} ∩ Tuple{Int, Any}  =  Tuple{Int, String}
 *
 * Each place is disjoint, or one side is below the other, or it goes to unifying.c. Anything else goes back
 * to Python.
 *
 * Corpus: growth/founding-type-ntuple-meet
 */

#include "cells.h"

/* As in tuning.py. */
enum { ORDINARY_SIZE = 1000 };
/* A query works out this many parts, each within at most this many others. Past that, it is no ordinary one. */
enum { MOST_MEETS = 32, MOST_MEET_DEPTH = 4 };

/* Borrowed. None to ask the solver, True if each is below the other, and False if they overlap and neither is. */
static PyObject *lesser(PyObject *left, PyObject *right) {
    if (left == right || right == terms.any) return left;
    if (left == terms.any) return right;
    if (plainly_disjoint(left, right)) return terms.bottom;
    Verdict below = decide(left, right), above = below == ASK ? ASK : decide(right, left);
    return above == ASK ? Py_None : below && above ? Py_True : below ? left : above ? right : Py_False;
}

static PyObject *meet_tuples(Room *room, PyObject *left, PyObject *right) {
    if (COUNT(GET(left, F_ELEMENTS)) < COUNT(GET(right, F_ELEMENTS))) return meet_tuples(room, right, left);
    if (optional(left, F_LENGTH) || optional(right, F_LENGTH)) return NULL;
    PyObject *ours = GET(left, F_ELEMENTS), *theirs = GET(right, F_ELEMENTS), *tail = NULL, *found = NULL;
    PyObject *elements = PyTuple_New(COUNT(ours));
    for (Py_ssize_t n = 0; elements && n < COUNT(ours);
         n++) { /* the lengths agree, or the two would be plainly disjoint */
        found = meet_within(room, AT(ours, n), n < COUNT(theirs) ? AT(theirs, n) : GET(right, F_TAIL));
        if (!found || found == terms.bottom)
            Py_CLEAR(elements);
        else
            PyTuple_SET_ITEM(elements, n, found);
    }
    if (!elements) return found;
    bool is_known = !optional(left, F_TAIL) || !optional(right, F_TAIL) ||
                    (tail = meet_within(room, GET(left, F_TAIL), GET(right, F_TAIL)));
    found = is_known
                ? PyObject_CallFunctionObjArgs(terms.make_tuple, elements, tail == terms.bottom ? NULL : tail, NULL)
                : NULL;
    Py_DECREF(elements);
    Py_XDECREF(tail);
    return found;
}

static bool is_ordinary(PyObject *term) {
    int overflow;
    return !is(term, UNION) && PyLong_AsLongAndOverflow(GET(term, F_SIZE), &overflow) <= ORDINARY_SIZE && !overflow;
}

static PyObject *compute(Room *room, PyObject *left, PyObject *right, bool are_equal) {
    if (!are_equal && is(left, TUPLE) && is(right, TUPLE)) return meet_tuples(room, left, right);
    if (!is_ordinary(left) || !is_ordinary(right)) return NULL;
    PyObject *order = PyObject_CallFunctionObjArgs(terms.compare, left, right, NULL);
    if (!order) return NULL;
    PyObject *first = PyLong_AsLong(order) < 0 ? left : right;
    Py_DECREF(order);
    return are_equal ? Py_NewRef(first) : meet_in_one_pass(room, first, first == left ? right : left);
}

/* For a pair that `lesser` leaves open. The memo has None for one that goes to Python. */
static PyObject *recalled(Room *room, PyObject *left, PyObject *right, bool are_equal) {
    PyObject *key = left < right ? PyTuple_Pack(2, left, right) : PyTuple_Pack(2, right, left);
    if (!key) return NULL;
    PyObject *found = Py_XNewRef(PyDict_GetItem(meets, key));
    if (!found && room->meets < MOST_MEETS && room->depth < MOST_MEET_DEPTH) {
        room->meets++;
        room->depth++;
        found = compute(room, left, right, are_equal);
        room->depth--;
        if (!PyErr_Occurred() && PyDict_SetItem(meets, key, found ? found : Py_None) < 0) Py_CLEAR(found);
    }
    Py_DECREF(key);
    if (found == Py_None) Py_CLEAR(found);
    return found;
}

PyObject *meet_within(Room *room, PyObject *left, PyObject *right) {
    PyObject *found = lesser(left, right);
    return PyBool_Check(found) ? recalled(room, left, right, found == Py_True)
           : found == Py_None  ? NULL
                               : Py_NewRef(found);
}

PyObject *meet(PyObject *left, PyObject *right) {
    PyObject *plain = lesser(left, right);
    if (!PyBool_Check(plain)) return Py_NewRef(plain);
    Room room = {0, 0};
    PyObject *found = recalled(&room, left, right, plain == Py_True);
    return found || PyErr_Occurred() ? found : Py_NewRef(plain == Py_True ? Py_None : Py_False);
}
