/* Reads terms where they lie. There is no copy to build, to keep in step or to free. */

#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <stdbool.h>
#include <stdint.h>

#ifdef __GNUC__
#pragma GCC visibility push(hidden)
#endif

typedef enum { NO, YES, ASK } Verdict;
typedef enum { DATA, TUPLE, UNION, WHERE, BOUND, VALUE, OTHER } Kind;
typedef enum {
    F_PARTS,
    F_HEAD,
    F_FLAGS,
    F_LOOSE,
    F_VARIABLES,
    F_SIZE,
    F_USES,
    F_ELEMENTS,
    F_TAIL,
    F_LENGTH,
    F_LOWER,
    F_UPPER,
    F_BODY,
    F_CORE,
    F_USAGE,
    F_NAME,
    F_INDEX,
    F_ANCESTORS,
    F_PASSES,
    F_WRAPPER,
    FIELDS
} Field;

/* As in terms/nodes.py and terms/occurrences.py. A test holds them equal. */
enum { IRREGULAR = 8, SPLITS = 16, CHOICES = 32, OPENS = 64, CONCRETE = 128 };
enum { ONCE = 1, SOMETIMES_REPEATED = 2, REPEATED = 3 };

/* What `configure` was told. */
typedef struct {
    PyTypeObject *kinds[OTHER];
    Py_ssize_t offsets[FIELDS];
    PyObject *any, *bottom, *type_head, *datatype, *unionall, *union_, *typeof_bottom, *lengths, *bounds, *zero, *part;
    PyObject *make_data, *make_tuple, *make_union, *make_where, *compare;
} Terms;
extern Terms terms;

#define GET(object, field) (*(PyObject **)((char *)(object) + terms.offsets[field]))
#define COUNT(tuple) PyTuple_GET_SIZE(tuple)
#define AT(tuple, n) PyTuple_GET_ITEM(tuple, n)

static inline Kind kind_of(PyObject *term) {
    Kind kind = DATA;
    while (kind < OTHER && Py_TYPE(term) != terms.kinds[kind])
        kind++;
    return kind;
}

static inline bool is(PyObject *term, Kind kind) { return Py_TYPE(term) == terms.kinds[kind]; }

/* For a field that holds a small number from 0 up. `PyLong_AsLong` would take a third of a query's time. */
static inline long number(PyObject *term, Field field) {
    PyLongObject *held = (PyLongObject *)GET(term, field);
#if PY_VERSION_HEX >= 0x030C0000
    return (long)PyUnstable_Long_CompactValue(held);
#else
    return Py_SIZE(held) ? held->ob_digit[0] : 0;
#endif
}

static inline PyObject *core(PyObject *term) { return is(term, WHERE) ? GET(term, F_CORE) : term; }

static inline bool is_loose(PyObject *term) { return GET(term, F_LOOSE) != terms.zero; }

static inline uint64_t loose(PyObject *term) {
    return is_loose(term) ? PyLong_AsUnsignedLongLongMask(GET(term, F_LOOSE)) : 0;
}

static inline PyObject *optional(PyObject *term, Field field) {
    return GET(term, field) == Py_None ? NULL : GET(term, field);
}

/* Heads hash by identity, so no Python code runs. */
static inline bool inherits(PyObject *head, PyObject *ancestor) {
    return head == ancestor || PyDict_Contains(GET(head, F_ANCESTORS), ancestor) > 0;
}

static inline bool is_kind(PyObject *term) {
    return term == terms.datatype || term == terms.unionall || term == terms.union_;
}

static inline Py_ssize_t width(PyObject *term) { return is(term, UNION) ? COUNT(GET(term, F_PARTS)) : 1; }
static inline PyObject *member(PyObject *term, Py_ssize_t n) {
    return is(term, UNION) ? AT(GET(term, F_PARTS), n) : term;
}

static inline bool are_disjoint_by_name(PyObject *left, PyObject *right) {
    PyObject *first = optional(left, F_HEAD), *second = optional(right, F_HEAD);
    return first && second && !inherits(first, second) && !inherits(second, first);
}

static inline bool are_all_disjoint_by_name(PyObject *left, PyObject *right) {
    for (Py_ssize_t n = 0; n < width(left); n++)
        for (Py_ssize_t m = 0; m < width(right); m++)
            if (!are_disjoint_by_name(member(left, n), member(right, m))) return false;
    return true;
}

/* For a term that has a name: whether, like `AbstractArray`, it takes all that has this name or one below. */
static inline bool takes_all(PyObject *term) {
    if (term != GET(GET(term, F_HEAD), F_WRAPPER)) return false;
    while (is(term, WHERE) && GET(term, F_LOWER) == terms.bottom && GET(term, F_UPPER) == terms.any)
        term = GET(term, F_BODY);
    return !is(term, WHERE);
}

static inline bool is_closed_type(PyObject *term) {
    return kind_of(term) <= WHERE && !is_loose(term) && !PySet_GET_SIZE(GET(term, F_VARIABLES));
}

enum { MOST_PARAMETERS = 32 };

Verdict recall(PyObject *left, PyObject *right);
void remember(PyObject *left, PyObject *right, bool answer);
extern PyObject *meets;
void forget(void);
/* Forgets all if a memo is full. Called between queries, never inside one. */
void trim(void);

Verdict decide(PyObject *left, PyObject *right);
/* Fills in a value or None for each outer variable, and gives their number; or -1, to ask the solver. */
int static_parameters(PyObject *call, PyObject *signature, PyObject **values);
bool plainly_disjoint(PyObject *left, PyObject *right);
/* A term; or else False if the two overlap and neither is below the other, and None if that is not known either. */
PyObject *meet(PyObject *left, PyObject *right);

extern PyTypeObject CallerType;
PyObject *guarded(PyObject *module, PyObject *arguments);
PyObject *make_switch(PyObject *module, PyObject *arguments);

#ifdef __GNUC__
#pragma GCC visibility pop
#endif
