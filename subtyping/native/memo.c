/* The answers and the intersections that are kept. Both are bounded, and an entry holds its terms. */

#include "terms.h"

#include <string.h>

/* Entries lie in the order of their making, and the answer is the low bit of `right`. */
enum {
    LEAST_BITS = 12,
    MOST_BITS = 18,
    MOST_ENTRIES = (1 << MOST_BITS) / 16 * 5,
    MOST_INTERSECTIONS = MOST_ENTRIES / 4
};
typedef struct {
    PyObject *left;
    uintptr_t right;
} Entry;
static Entry entries[MOST_ENTRIES + 1];
static uint32_t count;
/* Open addressing, never half full. Only as much is used as the entries need, so that a few stay in the processor's
 * cache. */
static uint32_t slots[1 << MOST_BITS];
static int bits = LEAST_BITS;

PyObject *meets;

static PyObject *right_of(Entry *entry) { return (PyObject *)(entry->right & ~(uintptr_t)1); }

/* It has the position of the pair's entry, counted from 1, or else 0. */
static uint32_t *slot_for(PyObject *left, PyObject *right) {
    uint64_t mixed = ((uint64_t)(uintptr_t)left * 0x9E3779B97F4A7C15u + (uintptr_t)right) * 0xD6E8FEB86659FD93u;
    uint32_t slot = mixed >> (64 - bits);
    while (slots[slot] && (entries[slots[slot]].left != left || right_of(&entries[slots[slot]]) != right))
        slot = (slot + 1) & ((1u << bits) - 1);
    return &slots[slot];
}

Verdict recall(PyObject *left, PyObject *right) {
    uint32_t position = *slot_for(left, right);
    return position ? (Verdict)(entries[position].right & 1) : ASK;
}

void remember(PyObject *left, PyObject *right, bool answer) {
    if (count == MOST_ENTRIES) return;
    if (count == (1u << bits) / 16 * 5) {
        memset(slots, 0, sizeof *slots << bits);
        bits += 2;
        for (uint32_t n = 1; n <= count; n++)
            *slot_for(entries[n].left, right_of(&entries[n])) = n;
    }
    uint32_t *slot = slot_for(left, right);
    if (!*slot) entries[ *slot = ++count] = (Entry){Py_NewRef(left), (uintptr_t)Py_NewRef(right) | answer};
}

/* Newest first, so that the table is whole whenever freeing a term lets other code run. */
void forget(void) {
    PyDict_Clear(meets);
    while (count) {
        Entry entry = entries[count];
        *slot_for(entry.left, right_of(&entry)) = 0;
        count--;
        Py_DECREF(entry.left);
        Py_DECREF(right_of(&entry));
    }
    bits = LEAST_BITS;
}

void trim(void) {
    if (count == MOST_ENTRIES || PyDict_GET_SIZE(meets) > MOST_INTERSECTIONS) forget();
}
