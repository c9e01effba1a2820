/* Writes what the pass found as a term, as intersection/one_pass/writing.py does. Python's constructors make the nodes.
 */

#include "cells.h"

/* The positions of two fields of `Occurrences`. */
enum { IN_TUPLE = 4, SURELY_ONCE = 6 };
/* How far values and bounds are followed, and binders entered. */
enum { MOST_LINKS = 8, MOST_OWN = 24 };

static void gather_from(Pass *pass, uint64_t mask, Cell *cell, Cells *cells, int depth) {
    if (!mask) return;
    GIVE_UP_IF(depth > MOST_LINKS || ++pass->visits > MOST_VISITS);
    gather_from(pass, mask >> 1, cell->outer, cells, depth);
    if (mask & 1 && cell->value.term) {
        gather_from(pass, loose(cell->value.term), cell->value.scope, cells, depth + 1);
    } else if (mask & 1 && position_in(cells, cell) < 0) {
        gather_from(pass, loose(cell->lower.term), cell->lower.scope, cells, depth + 1);
        for (int n = 0; n < cell->count; n++)
            gather_from(pass, loose(cell->uppers[n].term), cell->uppers[n].scope, cells, depth + 1);
        cells->at[cells->count++] = cell;
    }
}

void gather(Pass *pass, Ref ref, Cells *cells) {
    if (ref.term) gather_from(pass, loose(ref.term), ref.scope, cells, 0);
    if (!ref.row) return;
    for (int n = 0; n < ref.row->count; n++)
        gather(pass, ref.row->elements[n], cells);
    gather(pass, ref.row->tail, cells);
    gather(pass, ref.row->length, cells);
}

static bool uses_innermost(PyObject *term, int way) {
    return PyLong_AsUnsignedLongLongMask(AT(GET(term, F_USES), way)) & 1;
}

static PyObject *packed(Pass *pass, PyObject **items, Py_ssize_t count) {
    PyObject *tuple = kept(pass, PyTuple_New(count));
    for (Py_ssize_t n = 0; n < count; n++)
        PyTuple_SET_ITEM(tuple, n, Py_NewRef(items[n]));
    return tuple;
}

#define MAKE(constructor, ...) kept(pass, PyObject_CallFunctionObjArgs(terms.constructor, __VA_ARGS__, NULL))

/* `elements` has room for `MOST_PLACES`. */
static PyObject *tuple_of(Pass *pass, PyObject **elements, Py_ssize_t count, PyObject *tail, PyObject *length) {
    GIVE_UP_IF(tail && (is(tail, VALUE) || tail == terms.bottom));
    if (length && !is(length, BOUND)) {
        for (int n = 0; AT(terms.lengths, n) != length; n++) {
            GIVE_UP_IF(count == MOST_PLACES);
            elements[count++] = tail;
        }
        tail = length = NULL;
    }
    for (Py_ssize_t n = 0; n < count; n++)
        GIVE_UP_IF(is(elements[n], VALUE) || elements[n] == terms.bottom);
    return MAKE(make_tuple, packed(pass, elements, count), tail, length);
}

static void check_parameters(Pass *pass, PyObject *term, PyObject **parts) {
    PyObject *declared = GET(GET(term, F_HEAD), F_WRAPPER);
    bool is_closed = true;
    for (Py_ssize_t n = 0; n < COUNT(GET(term, F_PARTS)); n++)
        is_closed &= !is_loose(parts[n]);
    for (Py_ssize_t n = 0; n < COUNT(GET(term, F_PARTS)); n++, declared = GET(declared, F_BODY)) {
        GIVE_UP_IF(!is(declared, WHERE));
        PyObject *lower = GET(declared, F_LOWER), *upper = GET(declared, F_UPPER), *given = parts[n];
        if (is_loose(given) || !(is_loose(AT(GET(term, F_PARTS), n)) ||
                                 (is_closed && (is_loose(lower) || is_loose(upper) || is(upper, TUPLE))))) {
            continue;
        }
        if (lower == terms.bottom && (given == terms.bottom || upper == terms.any)) continue;
        GIVE_UP_IF(is_loose(lower) || is_loose(upper) || is(upper, TUPLE) || is(given, VALUE) ||
                   !holds(pass, given, upper) || !holds(pass, lower, given));
    }
}

/* `own` counts the binders entered within the reference, and `shift` those of the result outside it. */
static PyObject *term_of(Pass *pass, PyObject *term, Cell *scope, Cells *around, int own, int shift) {
    if (!(loose(term) >> own)) return term;
    GIVE_UP_IF(own + shift > MOST_OWN || ++pass->visits > MOST_VISITS);
    if (is(term, BOUND)) {
        for (long index = number(term, F_INDEX) - own; index; index--)
            scope = scope->outer;
        if (scope->value.term) return term_of(pass, scope->value.term, scope->value.scope, around, 0, shift + own);
        GIVE_UP_IF(position_in(around, scope) < 0);
        return AT(terms.bounds, around->count - 1 - position_in(around, scope) + shift + own);
    }
    PyObject *old = GET(term, F_PARTS), *parts[MOST_PLACES];
    Py_ssize_t count = COUNT(old), same = 0;
    GIVE_UP_IF(count > MOST_PLACES || ++pass->depth > MOST_NESTING);
    for (Py_ssize_t n = 0; n < count; n++) {
        same += (parts[n] = term_of(pass, AT(old, n), scope, around, own + (n == 2 && is(term, WHERE)), shift)) ==
                AT(old, n);
    }
    pass->depth--;
    if (same == count) return term;
    if (is(term, DATA)) {
        check_parameters(pass, term, parts);
        return MAKE(make_data, GET(term, F_HEAD), packed(pass, parts, count));
    }
    if (is(term, TUPLE)) {
        Py_ssize_t fixed = COUNT(GET(term, F_ELEMENTS));
        return tuple_of(pass, parts, fixed, count > fixed ? parts[fixed] : NULL,
                        count > fixed + 1 ? parts[fixed + 1] : NULL);
    }
    if (is(term, WHERE)) {
        GIVE_UP_IF(!(loose(parts[2]) & 1) || is(parts[0], VALUE) || is(parts[1], VALUE) || parts[1] == terms.bottom);
        return MAKE(make_where, parts[0], parts[1], parts[2], GET(term, F_NAME));
    }
    bool is_open = false;
    for (Py_ssize_t n = 0; n < count; is_open |= is_loose(parts[n++]))
        for (Py_ssize_t m = 0; m < n; m++)
            GIVE_UP_IF(!are_disjoint_by_name(parts[m], parts[n]));
    GIVE_UP_IF(!is(term, UNION) || !is_open);
    return MAKE(make_union, packed(pass, parts, count));
}

static PyObject *row_of(Pass *pass, PyObject **elements, Row *row, Cells *around) {
    PyObject *tail = row->tail.term ? written(pass, row->tail, around) : NULL;
    return tuple_of(pass, elements, row->count, tail, row->length.term ? written(pass, row->length, around) : NULL);
}

PyObject *written(Pass *pass, Ref ref, Cells *around) {
    if (ref.term) return term_of(pass, ref.term, ref.scope, around, 0, 0);
    PyObject *elements[MOST_PLACES];
    for (int n = 0; n < ref.row->count; n++)
        elements[n] = written(pass, ref.row->elements[n], around);
    return row_of(pass, elements, ref.row, around);
}

/* Binds the variables of `around` past the first `outer`, and takes them off it. */
static PyObject *wrapped(Pass *pass, PyObject *body, Cells *around, int outer) {
    while (around->count > outer) {
        Cell *cell = around->at[--around->count];
        PyObject *upper = cell->count ? written(pass, cell->uppers[0], around) : terms.any;
        if (is(body, BOUND)) {
            GIVE_UP_IF(number(body, F_INDEX));
            body = upper;
            continue;
        }
        GIVE_UP_IF(is(upper, VALUE) || (number(upper, F_FLAGS) & CONCRETE && uses_innermost(body, SURELY_ONCE)));
        GIVE_UP_IF((cell->is_diagonal && is_loose(upper)) || (upper == terms.bottom && uses_innermost(body, IN_TUPLE)));
        body = MAKE(make_where, written(pass, cell->lower, around), upper, body, GET(cell->binder, F_NAME));
        GIVE_UP_IF(number(body, F_USAGE) >= SOMETIMES_REPEATED && !cell->is_diagonal);
    }
    return body;
}

/* Under a `where` for each variable that `around` lacks. */
static PyObject *bound_in(Pass *pass, Ref ref, Cells *around) {
    int outer = around->count;
    gather(pass, ref, around);
    return wrapped(pass, written(pass, ref, around), around, outer);
}

PyObject *whole(Pass *pass, Ref found) {
    Cells outer = {.count = 0}, seen = outer, rest = outer, own;
    if (found.term) return bound_in(pass, found, &outer);
    int uses[MOST_CELLS] = {0};
    gather(pass, found.row->tail, &rest);
    gather(pass, found.row->length, &rest);
    for (int n = 0; n < rest.count; n++)
        uses[rest.at[n] - pass->cells] = 2;
    for (int n = 0; n < found.row->count; n++) {
        own.count = 0;
        gather(pass, found.row->elements[n], &own);
        while (own.count)
            uses[own.at[--own.count] - pass->cells]++;
    }
    gather(pass, found, &seen);
    for (int n = 0; n < seen.count; n++)
        if (uses[seen.at[n] - pass->cells] > 1) outer.at[outer.count++] = seen.at[n];
    PyObject *elements[MOST_PLACES];
    for (int n = 0; n < found.row->count; n++)
        elements[n] = bound_in(pass, found.row->elements[n], &outer);
    return wrapped(pass, row_of(pass, elements, found.row, &outer), &outer, 0);
}
