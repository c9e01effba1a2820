/* `plainly_disjoint` of relation/screens.py, line for line. */

#include "terms.h"

/* As in tuning.py. */
enum { SCREENED_WIDTH = 16, SCREEN_DEPTH = 2 };
/* Past this many binders, the screen says nothing. */
enum { MOST_BINDERS = 64 };

typedef struct Binders {
    PyObject *binder;
    struct Binders *outer;
} Binders;
typedef struct {
    Binders cells[MOST_BINDERS];
    int used;
} Room;

static PyObject *erased(Room *room, PyObject *term, Binders **scope) {
    for (;;) {
        if (is(term, WHERE)) {
            if (room->used == MOST_BINDERS) return terms.any;
            room->cells[room->used] = (Binders){term, *scope};
            *scope = &room->cells[room->used++];
            term = GET(term, F_BODY);
        } else if (is(term, BOUND)) {
            for (long index = number(term, F_INDEX); index; index--)
                *scope = (*scope)->outer;
            term = GET((*scope)->binder, F_UPPER);
            *scope = (*scope)->outer;
        } else {
            return term;
        }
    }
}

static bool disjoint(Room *room, PyObject *left, PyObject *right, Binders *ours, Binders *theirs, int depth) {
    if (left == right) return false;
    if (are_disjoint_by_name(left, right)) return true;
    left = erased(room, left, &ours);
    right = erased(room, right, &theirs);
    if (GET(left, F_HEAD) != GET(right, F_HEAD) || !optional(left, F_HEAD))
        return width(left) * width(right) <= SCREENED_WIDTH && are_all_disjoint_by_name(left, right);
    int used = room->used;
    if (is(left, TUPLE)) {
        PyObject *firsts = GET(left, F_ELEMENTS), *seconds = GET(right, F_ELEMENTS);
        if (COUNT(firsts) != COUNT(seconds) && !optional(COUNT(firsts) < COUNT(seconds) ? left : right, F_TAIL))
            return true;
        Py_ssize_t count = Py_MIN(COUNT(firsts), COUNT(seconds));
        if (depth < SCREEN_DEPTH) count = Py_MIN(count, depth ? SCREENED_WIDTH : 0);
        for (Py_ssize_t n = 0; n < count; n++, room->used = used)
            if (disjoint(room, AT(firsts, n), AT(seconds, n), ours, theirs, depth - 1)) return true;
        return false;
    }
    if (!is(left, DATA)) return left != right;
    for (Py_ssize_t n = 0; n < COUNT(GET(left, F_PARTS)); n++, room->used = used) {
        PyObject *first = AT(GET(left, F_PARTS), n), *second = AT(GET(right, F_PARTS), n);
        Binders *one = ours, *other = theirs;
        if (optional(first, F_HEAD) && optional(second, F_HEAD)) {
            bool are_regular = !((number(first, F_FLAGS) | number(second, F_FLAGS)) & IRREGULAR);
            if (first != second && (GET(first, F_HEAD) != GET(second, F_HEAD) || are_regular)) return true;
        } else if (optional(first, F_HEAD) || optional(second, F_HEAD)) {
            first = erased(room, first, &one);
            if (are_disjoint_by_name(first, erased(room, second, &other))) return true;
        }
    }
    return false;
}

bool plainly_disjoint(PyObject *left, PyObject *right) {
    Room room;
    room.used = 0;
    return disjoint(&room, left, right, NULL, NULL, SCREEN_DEPTH);
}
