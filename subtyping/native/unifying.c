/* The usual cases of intersection/one_pass/unifying.py and shapes.py, under the same names.
 *
 *     (Tuple{Vector{T}, T} where T) ∩ Tuple{Vector{Int}, Real}  =  Tuple{Vector{Int}, Int}
 *
 * It gives up wherever they do, and where they meet members pair by pair, so each result is the very term
 * that theirs is. Change a rule there first.
 *
 * Corpus: growth/meet-many-vars
 */

#include "cells.h"

static const Ref NOTHING = {NULL, NULL, NULL};
static Ref by_shape(Pass *pass, Ref left, Ref right);
static void unify(Pass *pass, Ref kept, Ref other);

static Ref closed(PyObject *term) { return ref_to(term, NULL); }
static bool has_lower(Cell *cell) { return cell->lower.term != terms.bottom; }

static Ref ceiling(Ref ref) {
    Cell *cell = cell_of(ref);
    return cell ? ref_to(GET(cell->binder, F_UPPER), cell->outer) : ref;
}

static Ref without_idle(Pass *pass, Ref ref) {
    while (cell_of(ref) && number(cell_of(ref)->binder, F_USAGE) == ONCE)
        ref = ceiling(ref);
    bool is_open = !is(ref.term, UNION) || !is_loose(ref.term);
    for (Py_ssize_t n = 0; !is_open && n < width(ref.term); n++)
        is_open = is_loose(without_idle(pass, part(ref, member(ref.term, n))).term);
    GIVE_UP_IF(!is_open);
    return ref;
}

static bool is_named_in_bounds(PyObject *term, uint64_t bit) {
    if (!(loose(term) & bit)) return !bit; /* past 64 binders it may be */
    if (is(term, WHERE)) {
        return (loose(GET(term, F_LOWER)) | loose(GET(term, F_UPPER))) & bit ||
               is_named_in_bounds(GET(term, F_BODY), bit << 1);
    }
    for (Py_ssize_t n = 0; n < COUNT(GET(term, F_PARTS)); n++)
        if (is_named_in_bounds(AT(GET(term, F_PARTS), n), bit)) return true;
    return false;
}

static bool may_name_types(PyObject *term) {
    PyObject *head = optional(term, F_HEAD);
    if (!is(term, UNION) && !is(term, TUPLE)) return !head || is(core(term), TUPLE) || inherits(head, terms.type_head);
    for (Py_ssize_t n = 0; n < COUNT(GET(term, F_PARTS)); n++)
        if (may_name_types(AT(GET(term, F_PARTS), n))) return true;
    return false;
}

static bool are_apart(Ref one, Ref other) {
    for (Py_ssize_t n = 0; n < width(one.term) * width(other.term); n++) {
        PyObject *ours = core(ceiling(part(one, member(one.term, n / width(other.term)))).term);
        if (!are_all_disjoint_by_name(ours, core(ceiling(part(other, member(other.term, n % width(other.term)))).term)))
            return false;
    }
    return true;
}

/* `Cell.is_lone`, for a variable of a `Type{T}` that is an argument by itself. */
static bool is_lone_argument(Cell *cell, PyObject *argument) {
    PyObject *body = GET(cell->binder, F_BODY), *parts = GET(body, F_PARTS);
    int uses = 0;
    for (Py_ssize_t n = 0; is(body, TUPLE) && n < COUNT(parts); n++)
        if (loose(AT(parts, n)) & 1) uses += AT(parts, n) == argument && n < COUNT(GET(body, F_ELEMENTS)) ? 1 : 2;
    return (body == argument || uses == 1) && !cell->value.term && GET(cell->binder, F_LOWER) == terms.bottom;
}

static Ref telling_length(Ref row) {
    PyObject *parts = GET(row.term, F_PARTS), *length = optional(row.term, F_LENGTH);
    Cell *cell = length ? cell_of(part(row, length)) : NULL;
    bool is_idle = cell && GET(cell->binder, F_BODY) == row.term && GET(cell->binder, F_UPPER) == terms.any &&
                   GET(cell->binder, F_LOWER) == terms.bottom;
    for (Py_ssize_t n = 0; is_idle && n < COUNT(parts) - 1; n++)
        is_idle = !(loose(AT(parts, n)) & 1);
    return is_idle ? NOTHING : part(row, length);
}

static void add_upper(Pass *pass, Cell *cell, Ref upper) {
    GIVE_UP_IF(cell->count == MOST_UPPERS);
    cell->uppers[cell->count++] = upper;
}

static Ref entered(Pass *pass, Ref ref) {
    while (is(ref.term, WHERE)) {
        PyObject *lower = GET(ref.term, F_LOWER), *upper = GET(ref.term, F_UPPER), *body = GET(ref.term, F_BODY);
        long usage = number(ref.term, F_USAGE);
        GIVE_UP_IF(pass->cell_count == MOST_CELLS || (usage && (lower != terms.bottom || is_named_in_bounds(body, 1))));
        Cell *cell = &pass->cells[pass->cell_count++];
        cell->binder = ref.term;
        cell->outer = ref.scope;
        cell->is_diagonal = usage > ONCE;
        cell->value = NOTHING;
        cell->lower = part(ref, lower);
        cell->uppers[0] = part(ref, upper);
        cell->count = upper != terms.any;
        ref = ref_to(body, cell);
    }
    return ref;
}

static bool has_cells(Pass *pass, Ref one, Ref other) {
    Cells cells;
    cells.count = 0;
    gather(pass, one, &cells);
    gather(pass, other, &cells);
    return cells.count;
}

/* It gives up if a variable is left. */
static PyObject *as_closed(Pass *pass, Ref ref) {
    Cells none;
    none.count = 0;
    return written(pass, ref, &none);
}

static Ref meet_closed(Pass *pass, PyObject *left, PyObject *right) {
    return closed(kept(pass, meet_within(pass->room, left, right)));
}

/* Nothing, if the place has to wait. */
static Ref meet_parts(Pass *pass, Ref left, Ref right) {
    left = without_idle(pass, left);
    right = without_idle(pass, right);
    if (left.term == terms.any || right.term == terms.any) return left.term == terms.any ? right : left;
    if (is_loose(left.term) || is_loose(right.term)) return by_shape(pass, left, right);
    Ref found = meet_closed(pass, left.term, right.term);
    EMPTY_IF(found.term == terms.bottom);
    return found;
}

static Ref meet_variable(Pass *pass, Ref variable, Ref other) {
    Cell *cell = cell_of(variable), *rival = cell_of(other), *heir = cell_of(resolved(variable));
    if (!cell->is_diagonal || (rival && !rival->is_diagonal)) return NOTHING;
    GIVE_UP_IF(!rival && may_name_types(other.term));
    rival ? unify(pass, variable, other) : add_upper(pass, heir ? heir : cell, other);
    return variable;
}

static Ref meet_union(Pass *pass, Ref choices, Ref other) {
    PyObject *members = core(choices.term), *near = NULL;
    for (Py_ssize_t n = 0; n < width(members); n++) {
        Ref one = part(choices, member(members, n));
        Cell *cell = is(choices.term, UNION) ? cell_of(one) : NULL;
        if ((optional(one.term, F_HEAD) || (cell && !cell->is_diagonal)) && are_apart(one, other)) continue;
        GIVE_UP_IF(near || !optional(one.term, F_HEAD));
        near = one.term;
    }
    EMPTY_IF(!near);
    return meet_parts(pass, part(entered(pass, choices), near), other);
}

static bool is_surely_below(Pass *pass, Ref low, Ref high) {
    if (high.term == terms.any) return true;
    Cell *cell = cell_of(low);
    for (int n = 0; cell && cell != cell_of(high) && n < cell->count; n++)
        if (!is(cell->uppers[n].term, BOUND) && is_surely_below(pass, cell->uppers[n], high)) return true;
    if (cell) return cell == cell_of(high);
    if (is_loose(high.term) || is(high.term, VALUE) || is(low.term, VALUE)) return false;
    if (!is_loose(low.term)) return holds(pass, low.term, high.term);
    bool is_below = true;
    for (Py_ssize_t n = 0; is_below && n < width(core(low.term)); n++) {
        PyObject *name = optional(member(core(low.term), n), F_HEAD);
        is_below = false;
        for (Py_ssize_t m = 0; name && m < width(high.term); m++) {
            PyObject *above = member(high.term, m);
            is_below |= optional(above, F_HEAD) && takes_all(above) && inherits(name, GET(above, F_HEAD));
        }
    }
    return is_below;
}

static Ref meet_bounds(Pass *pass, Ref one, Ref other) {
    one = resolved(one);
    other = resolved(other);
    if (!has_cells(pass, one, other)) {
        PyObject *first = as_closed(pass, one), *second = as_closed(pass, other);
        GIVE_UP_IF(is(first, VALUE) || is(second, VALUE));
        return meet_closed(pass, first, second);
    }
    if (is_surely_below(pass, one, other)) return one;
    if (is_surely_below(pass, other, one)) return other;
    GIVE_UP_IF(!are_apart(one, other));
    return closed(terms.bottom);
}

static void meet_tails(Pass *pass, Row *row, Ref left, Ref right, Py_ssize_t surplus) {
    Ref ours = telling_length(left), theirs = telling_length(right), length = ours.term ? ours : theirs;
    Ref tails[] = {part(left, GET(left.term, F_TAIL)), part(right, GET(right.term, F_TAIL))};
    GIVE_UP_IF(surplus && theirs.term);
    if (ours.term && theirs.term) unify(pass, ours, theirs);
    for (int n = 0; n < 2; n++)
        GIVE_UP_IF(cell_of(tails[n]) && cell_of(tails[n])->is_diagonal);
    Ref rest = meet_bounds(pass, tails[0], tails[1]);
    if (rest.term != terms.bottom) {
        row->tail = rest;
        row->length = length;
    } else {
        GIVE_UP_IF(resolved(tails[0]).term == terms.bottom || resolved(tails[1]).term == terms.bottom);
        if (length.term) unify(pass, length, closed(AT(terms.lengths, 0)));
    }
}

/* `left` has no fewer fixed elements. */
static Ref meet_tuples(Pass *pass, Ref left, Ref right) {
    PyObject *elements = GET(left.term, F_ELEMENTS), *slots = GET(right.term, F_ELEMENTS),
             *tail = optional(right.term, F_TAIL);
    Py_ssize_t count = COUNT(elements), surplus = count - COUNT(slots);
    EMPTY_IF(surplus && !tail);
    GIVE_UP_IF(surplus > 1 && is_loose(tail) && !is(tail, BOUND) && !is(tail, DATA));
    GIVE_UP_IF(pass->row_count == MOST_ROWS || pass->place_count + count > MOST_PLACES);
    Row *row = &pass->rows[pass->row_count++];
    *row = (Row){&pass->places[pass->place_count], NOTHING, NOTHING, (int)count};
    pass->place_count += row->count;
    for (Py_ssize_t n = 0; n < count; n++) {
        Ref one = part(left, AT(elements, n)), other = part(right, n < COUNT(slots) ? AT(slots, n) : tail),
            *place = &row->elements[n];
        *place = one.term == other.term && !is_loose(one.term) ? one : meet_parts(pass, one, other);
        if (!place->term && !place->row) pass->waiting[pass->waiting_count++] = (Waiting){place, one, other};
    }
    if (optional(left.term, F_TAIL) && tail) {
        meet_tails(pass, row, left, right, surplus);
    } else {
        if (optional(left.term, F_LENGTH))
            unify(pass, part(left, GET(left.term, F_LENGTH)), closed(AT(terms.lengths, 0)));
        if (optional(right.term, F_LENGTH))
            unify(pass, part(right, GET(right.term, F_LENGTH)), closed(AT(terms.lengths, surplus)));
    }
    return (Ref){NULL, NULL, row};
}

static Ref by_shape(Pass *pass, Ref left, Ref right) {
    if (is(left.term, BOUND)) return meet_variable(pass, left, right);
    if (is(right.term, BOUND)) return meet_variable(pass, right, left);
    PyObject *low = optional(left.term, F_HEAD), *high = optional(right.term, F_HEAD);
    if (!low || !high) return low ? meet_union(pass, right, left) : meet_union(pass, left, right);
    EMPTY_IF(are_disjoint_by_name(left.term, right.term));
    if (!inherits(low, high)) return by_shape(pass, right, left);
    left = entered(pass, left);
    right = entered(pass, right);
    if (is(left.term, TUPLE) && is(right.term, TUPLE)) {
        return COUNT(GET(left.term, F_ELEMENTS)) < COUNT(GET(right.term, F_ELEMENTS)) ? meet_tuples(pass, right, left)
                                                                                      : meet_tuples(pass, left, right);
    }
    GIVE_UP_IF(!is(left.term, DATA) || !is(right.term, DATA));
    PyObject *given = GET(left.term, F_PARTS), *parts = GET(right.term, F_PARTS);
    if (is_kind(left.term)) {
        Cell *cell = high == terms.type_head ? cell_of(part(right, AT(parts, 0))) : NULL;
        GIVE_UP_IF(!cell || cell != right.scope || !cell->count || !is_lone_argument(cell, right.term));
        return right;
    }
    PyObject *sources = low == high || !COUNT(parts) ? given : PyDict_GetItem(GET(low, F_PASSES), high);
    GIVE_UP_IF(!sources);
    for (Py_ssize_t n = 0; n < COUNT(parts); n++) {
        PyObject *source = AT(sources, n);
        if (PyLong_CheckExact(source))
            source = AT(given, PyLong_AsLong(source));
        else
            GIVE_UP_IF(low != high && is_loose(source));
        if (source != AT(parts, n) || is_loose(source)) unify(pass, part(left, source), part(right, AT(parts, n)));
    }
    return left;
}

/* For a name with all of its parameters too, where it enters no binder. */
static void unify_partly_applied(Pass *pass, Ref kept, Ref other) {
    int before = pass->cell_count;
    Ref first = entered(pass, kept);
    int middle = pass->cell_count;
    Ref second = entered(pass, other);
    uint64_t own = ((uint64_t)1 << (middle - before)) - 1, rival = ((uint64_t)1 << (pass->cell_count - middle)) - 1;
    GIVE_UP_IF(!is(first.term, DATA) || !is(second.term, DATA) || ++pass->depth > MOST_NESTING);
    GIVE_UP_IF(own | rival && GET(first.term, F_HEAD) != GET(second.term, F_HEAD));
    EMPTY_IF(GET(first.term, F_HEAD) != GET(second.term, F_HEAD));
    for (int n = before; n < pass->cell_count; n++) {
        GIVE_UP_IF(has_lower(&pass->cells[n]));
        pass->cells[n].count = 0;
        pass->cells[n].is_diagonal = false;
    }
    for (Py_ssize_t n = 0; n < COUNT(GET(first.term, F_PARTS)); n++) {
        PyObject *one = AT(GET(first.term, F_PARTS), n), *two = AT(GET(second.term, F_PARTS), n);
        if (!(loose(one) & own || loose(two) & rival)) unify(pass, part(first, one), part(second, two));
    }
    pass->depth--;
    if (!(own | rival)) return;
    Cells around;
    around.count = 0;
    gather(pass, kept, &around);
    gather(pass, other, &around);
    GIVE_UP_IF(written(pass, kept, &around) != written(pass, other, &around));
}

static void unify(Pass *pass, Ref kept, Ref other) {
    kept = resolved(kept);
    other = resolved(other);
    Cell *cell = cell_of(kept), *rival = cell_of(other);
    GIVE_UP_IF(++pass->visits > MOST_VISITS);
    if (cell && rival) {
        if (cell == rival) return;
        GIVE_UP_IF(has_lower(cell) && has_lower(rival));
        if (has_lower(rival)) cell->lower = rival->lower;
        for (int n = 0; n < rival->count; n++)
            add_upper(pass, cell, rival->uppers[n]);
        rival->value = kept;
        rival->count = 0;
        rival->lower = closed(terms.bottom);
    } else if (cell || rival) {
        Cells inside;
        inside.count = 0;
        gather(pass, cell ? other : kept, &inside);
        GIVE_UP_IF(position_in(&inside, cell ? cell : rival) >= 0);
        (cell ? cell : rival)->value = cell ? other : kept;
    } else if (is_loose(kept.term) || is_loose(other.term)) {
        unify_partly_applied(pass, kept, other);
    } else if (kept.term != other.term) {
        EMPTY_IF(!((number(kept.term, F_FLAGS) | number(other.term, F_FLAGS)) & IRREGULAR) ||
                 !holds(pass, kept.term, other.term) || !holds(pass, other.term, kept.term));
    }
}

static Ref settled(Pass *pass, Ref one, Ref other) {
    Ref sides[] = {resolved(one), resolved(other)};
    if (!is_loose(sides[0].term) && !is_loose(sides[1].term) && !is(sides[0].term, VALUE) &&
        !is(sides[1].term, VALUE)) {
        Ref found = meet_closed(pass, sides[0].term, sides[1].term);
        GIVE_UP_IF(found.term == terms.bottom);
        return found;
    }
    for (int side = 0; side < 2; side++) {
        Ref bound = sides[1 - side];
        Cell *cell = cell_of(sides[side]);
        if (!cell || cell->is_diagonal) continue;
        if (cell == cell_of(bound)) return sides[side];
        for (int n = 0; !is_loose(bound.term) && n < cell->count; n++)
            if (!is_loose(cell->uppers[n].term) && holds(pass, cell->uppers[n].term, bound.term)) return sides[side];
        if (has_lower(cell) || is(bound.term, VALUE) || may_name_types(bound.term)) continue;
        if (number(bound.term, F_FLAGS) & CONCRETE) return cell->lower = bound;
        Ref shared = entered(pass, closed(terms.part));
        add_upper(pass, shared.scope, bound);
        for (int n = 0; n < cell->count; n++)
            add_upper(pass, shared.scope, cell->uppers[n]);
        return cell->lower = shared;
    }
    longjmp(pass->exit, GAVE_UP);
}

static void require_below(Pass *pass, Ref value, Ref upper) {
    if (value.term == terms.bottom || upper.term == terms.any) return;
    GIVE_UP_IF(GET(value.term, F_HEAD) == terms.type_head && (is_kind(upper.term) || is(upper.term, UNION)));
    if (!has_cells(pass, value, upper)) {
        EMPTY_IF(!holds(pass, as_closed(pass, value), as_closed(pass, upper)));
    } else if (!is_surely_below(pass, value, upper)) {
        GIVE_UP_IF(!is(value.term, DATA) || may_name_types(value.term) || !optional(upper.term, F_HEAD));
        EMPTY_IF(!inherits(GET(value.term, F_HEAD), GET(upper.term, F_HEAD)));
        by_shape(pass, value, upper);
    }
}

static void merge_bounds(Pass *pass, Cell *cell) {
    for (int n = 0; cell->is_diagonal && n < cell->count; n++)
        GIVE_UP_IF(may_name_types(cell->uppers[n].term));
    Ref upper = cell->count ? cell->uppers[0] : closed(terms.any);
    for (int n = 1; n < cell->count; n++)
        upper = meet_bounds(pass, upper, cell->uppers[n]);
    cell->uppers[0] = upper;
    cell->count = 1;
    if (has_lower(cell) && !is_surely_below(pass, cell->lower, upper))
        GIVE_UP_IF(!holds(pass, as_closed(pass, cell->lower), as_closed(pass, upper)));
    if (!is_loose(upper.term) &&
        (upper.term == cell->lower.term || (cell->is_diagonal && number(upper.term, F_FLAGS) & CONCRETE))) {
        cell->value = upper;
        cell->count = 0;
        cell->lower = closed(terms.bottom);
    }
}

static void settle_bounds(Pass *pass) {
    Cells valued;
    do {
        valued.count = 0;
        for (Cell *cell = pass->cells; cell < pass->cells + pass->cell_count; cell++)
            if (cell->value.term && (cell->count || has_lower(cell))) valued.at[valued.count++] = cell;
        for (int n = 0; n < valued.count; n++) {
            Cell held = *valued.at[n];
            valued.at[n]->count = 0;
            valued.at[n]->lower = closed(terms.bottom);
            EMPTY_IF(has_lower(&held) && !holds(pass, as_closed(pass, held.lower), as_closed(pass, held.value)));
            for (int m = 0; m < held.count; m++)
                require_below(pass, resolved(held.value), resolved(held.uppers[m]));
        }
    } while (valued.count);
    for (Cell *cell = pass->cells; cell < pass->cells + pass->cell_count; cell++)
        if (!cell->value.term && (cell->count > 1 || cell->is_diagonal || has_lower(cell))) merge_bounds(pass, cell);
}

/* Apart from the frame that holds the pass, since `longjmp` leaves the changed locals of this one undefined. */
static Py_NO_INLINE PyObject *run(Pass *pass, PyObject *left, PyObject *right) {
    switch (setjmp(pass->exit)) {
        case GAVE_UP: return NULL;
        case EMPTY: return terms.bottom;
    }
    Ref found = by_shape(pass, closed(left), closed(right));
    for (Waiting *next = pass->waiting; next < pass->waiting + pass->waiting_count; next++)
        *next->place = settled(pass, next->one, next->other);
    settle_bounds(pass);
    return whole(pass, found);
}

PyObject *meet_in_one_pass(Room *room, PyObject *left, PyObject *right) {
    Pass pass;
    pass.room = room;
    pass.cell_count = pass.place_count = pass.row_count = pass.waiting_count = pass.made_count = pass.visits =
        pass.depth = 0;
    PyObject *result = Py_XNewRef(run(&pass, left, right));
    while (pass.made_count)
        Py_DECREF(pass.made[--pass.made_count]);
    return result;
}
