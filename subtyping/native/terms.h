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
    F_PARTS, F_HEAD, F_FLAGS, F_LOOSE, F_VARIABLES, F_ELEMENTS, F_TAIL, F_LENGTH,
    F_LOWER, F_UPPER, F_BODY, F_CORE, F_USAGE, F_INDEX, F_ANCESTORS, F_PASSES, F_WRAPPER, FIELDS
} Field;

/* As in terms/nodes.py and terms/occurrences.py. A test holds them equal. */
enum { IRREGULAR = 8, SPLITS = 16, CHOICES = 32, OPENS = 64, CONCRETE = 128 };
enum { SOMETIMES_REPEATED = 2, REPEATED = 3 };

/* What `configure` was told. */
typedef struct {
    PyTypeObject *kinds[OTHER];
    Py_ssize_t offsets[FIELDS];
    PyObject *any, *bottom, *type_head, *datatype, *unionall, *union_, *typeof_bottom, *lengths, *zero, *make_tuple;
} Terms;
extern Terms terms;

#define GET(object, field) (*(PyObject **)((char *)(object) + terms.offsets[field]))
#define COUNT(tuple) PyTuple_GET_SIZE(tuple)
#define AT(tuple, n) PyTuple_GET_ITEM(tuple, n)

static inline Kind kind_of(PyObject *term) {
    Kind kind = DATA;
    while (kind < OTHER && Py_TYPE(term) != terms.kinds[kind]) kind++;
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

static inline PyObject *optional(PyObject *term, Field field) {
    return GET(term, field) == Py_None ? NULL : GET(term, field);
}

/* Heads hash by identity, so no Python code runs. */
static inline bool inherits(PyObject *head, PyObject *ancestor) {
    return head == ancestor || PyDict_Contains(GET(head, F_ANCESTORS), ancestor) > 0;
}

static inline bool is_closed_type(PyObject *term) {
    return kind_of(term) <= WHERE && !is_loose(term) && !PySet_GET_SIZE(GET(term, F_VARIABLES));
}

enum { MOST_PARAMETERS = 32 };

Verdict recall(PyObject *left, PyObject *right);
void remember(PyObject *left, PyObject *right, bool answer);

Verdict decide(PyObject *left, PyObject *right);
/* Fills in a value or None for each outer variable, and gives their number; or -1, to ask the solver. */
int static_parameters(PyObject *call, PyObject *signature, PyObject **values);
bool plainly_disjoint(PyObject *left, PyObject *right);

extern PyTypeObject CallerType;
PyObject *guarded(PyObject *module, PyObject *arguments);

#ifdef __GNUC__
#pragma GCC visibility pop
#endif
