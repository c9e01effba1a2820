/* The variables of the one-pass intersection, as in intersection/one_pass/cells.py. */

#include "terms.h"

#include <setjmp.h>

/* Past any of these, the pair goes to Python. They bound the time to microseconds, and a pass to 12 KB of stack. */
enum {
    MOST_CELLS = 24,
    MOST_UPPERS = 4,
    MOST_PLACES = 40,
    MOST_ROWS = 6,
    MOST_MADE = 128,
    MOST_VISITS = 1000,
    MOST_NESTING = 24
};

typedef struct Cell Cell;
typedef struct Row Row;
/* A term under its variables, or else a row. With neither, it is absent. */
typedef struct {
    PyObject *term;
    Cell *scope;
    Row *row;
} Ref;
struct Row {
    Ref *elements, tail, length;
    int count;
};
struct Cell {
    PyObject *binder;
    Cell *outer;
    Ref lower, value, uppers[MOST_UPPERS];
    int count;
    bool is_diagonal;
};
typedef struct {
    Cell *at[MOST_CELLS];
    int count;
} Cells;
typedef struct {
    Ref *place, one, other;
} Waiting;

/* What one query has used, in all of its parts. */
typedef struct {
    int meets, depth;
} Room;

typedef struct {
    jmp_buf exit;
    Room *room;
    int cell_count, place_count, row_count, waiting_count, made_count, visits, depth;
    Cell cells[MOST_CELLS];
    Ref places[MOST_PLACES];
    Row rows[MOST_ROWS];
    Waiting waiting[MOST_PLACES];
    PyObject *made[MOST_MADE]; /* every reference that the pass owns, so that it can leave from anywhere */
} Pass;

enum { GAVE_UP = 1, EMPTY };
/* No Python frame lies between these and their `setjmp`. An exception is a way to give up. */
#define GIVE_UP_IF(condition)                                                                                          \
    do {                                                                                                               \
        if (condition) longjmp(pass->exit, GAVE_UP);                                                                   \
    } while (0)
#define EMPTY_IF(condition)                                                                                            \
    do {                                                                                                               \
        if (condition) longjmp(pass->exit, EMPTY);                                                                     \
    } while (0)

static inline Ref ref_to(PyObject *term, Cell *scope) { return (Ref){term, scope, NULL}; }
static inline Ref part(Ref whole, PyObject *term) { return ref_to(term, whole.scope); }

static inline Cell *cell_of(Ref ref) {
    if (!is(ref.term, BOUND)) return NULL;
    for (long index = number(ref.term, F_INDEX); index; index--)
        ref.scope = ref.scope->outer;
    return ref.scope;
}

static inline Ref resolved(Ref ref) {
    for (Cell *cell; (cell = cell_of(ref)) && cell->value.term;)
        ref = cell->value;
    return ref;
}

static inline int position_in(Cells *cells, Cell *cell) {
    int n = cells->count - 1;
    while (n >= 0 && cells->at[n] != cell)
        n--;
    return n;
}

static inline PyObject *kept(Pass *pass, PyObject *made) {
    if (made && pass->made_count == MOST_MADE) Py_CLEAR(made);
    GIVE_UP_IF(!made);
    return pass->made[pass->made_count++] = made;
}

static inline bool holds(Pass *pass, PyObject *left, PyObject *right) {
    Verdict verdict = decide(left, right);
    GIVE_UP_IF(verdict == ASK);
    return verdict;
}

/* Adds the variables that are left in `ref`, each after those in its bounds. */
void gather(Pass *pass, Ref ref, Cells *cells);
/* `around` has the variables of the result, outermost first. */
PyObject *written(Pass *pass, Ref ref, Cells *around);
PyObject *whole(Pass *pass, Ref found);

/* A new reference, or NULL to ask Python. */
PyObject *meet_within(Room *room, PyObject *left, PyObject *right);
PyObject *meet_in_one_pass(Room *room, PyObject *left, PyObject *right);
