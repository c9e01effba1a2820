/* Subtyping on ordinary types: yes, no, or "ask the solver".
 *
 *     Tuple{Vector{Int}, Union{Int, Nothing}} <: Tuple{Vector{T}, Union{T, Nothing}} where T
 *
 * The rules are those of solver/closed.py and solver/matching.py, under the same names. But where Python
 * would start its search, this file has a small one of its own: `for_each_member` splits the left unions
 * and tries the members of the right ones in order, for at most `MOST_STEPS`. A case that it is not sure
 * of gives ASK, so only its yes and its no need to be right, and `python -m fuzz check` holds them to Python's.
 *
 * No binder is opened: a term goes with a list of frames, one for each variable around it. Nothing is
 * allocated and no Python code runs, so the interpreter's lock covers a whole query.
 *
 * Corpus: reports/two-different-optionals
 */

#include "terms.h"

/* Past any of these, the query goes to the solver. They bound the time to microseconds, and the stack to 64 KB. */
enum { MOST_STEPS = 1500, MOST_DEPTH = 48, MOST_FRAMES = 60, MOST_LOWERS = 6, MOST_CHOICES = 8, MOST_SPLITS = 8 };

typedef struct Frame Frame;
typedef struct {
    PyObject *term;
    Frame *scope;
} Ref;

/* A covariant place in the left side, five bits for each step down to it. */
typedef uint64_t Path;
static const Path ROOT = 1, TOO_FAR = 0;
/* Inside a pinned value or a Vararg, a right variable is chosen before the left is taken apart. */
static const Path INNER = UINT64_MAX;

/* A frame that has a value and is no right variable is an alias: it stands for that value. */
struct Frame {
    PyObject *binder;
    Frame *outer;
    bool is_right, is_inner, was_respelled;
    int count; /* of lower bounds */
    Ref value, lowers[MOST_LOWERS];
    Path paths[MOST_LOWERS];
};

typedef struct {
    Frame frames[MOST_FRAMES];
    int used, steps, depth;
} Query;

/* One search for a right side's variables: for each member of the left, some member of each right union. */
typedef struct {
    Query *query;
    struct {
        Path path;
        Py_ssize_t member, count;
    } splits[MOST_SPLITS];
    struct {
        Py_ssize_t member, count;
    } choices[MOST_CHOICES];
    int split_count, choice_count, choices_made;
    bool wants_split, in_bound, under_choice, has_guessed;
} Match;

static Verdict holds(Query *query, Ref left, Ref right);
static Verdict below(Match *match, Ref left, Path path, Ref right);

static inline Ref part(Ref whole, PyObject *term) { return (Ref){term, whole.scope}; }
static inline Ref lower_of(Frame *frame) { return (Ref){GET(frame->binder, F_LOWER), frame->outer}; }
static inline Ref upper_of(Frame *frame) { return (Ref){GET(frame->binder, F_UPPER), frame->outer}; }
static inline Verdict both(Verdict a, Verdict b) { return a == NO || b == NO ? NO : a == YES ? b : ASK; }
static inline Verdict either(Verdict a, Verdict b) { return a == YES || b == YES ? YES : a == NO ? b : ASK; }
static inline Verdict only_yes(Verdict verdict) { return verdict == YES ? YES : ASK; }

static Path step(Path path, Py_ssize_t position) {
    return path == INNER ? INNER : path == TOO_FAR || path >> 58 || position > 30 ? TOO_FAR : path << 5 | position;
}

static Frame *variable(Ref ref) {
    if (!is(ref.term, BOUND)) return NULL;
    for (long index = number(ref.term, F_INDEX); index; index--)
        ref.scope = ref.scope->outer;
    return ref.scope;
}

static inline bool is_alias(Frame *frame) { return !frame->is_right && frame->value.term; }

static inline Ref resolved(Ref ref) {
    for (Frame *frame; (frame = variable(ref)) && is_alias(frame);)
        ref = frame->value;
    return ref;
}

static inline bool is_same(Ref a, Ref b) {
    if (a.term != b.term) return is(a.term, BOUND) && variable(a) == variable(b);
    for (uint64_t mask = loose(a.term); mask; mask >>= 1, a.scope = a.scope->outer, b.scope = b.scope->outer)
        if (mask & 1 && a.scope != b.scope) return false;
    return true;
}

static bool has_unknown(Ref ref) {
    for (uint64_t mask = loose(ref.term); mask; mask >>= 1, ref.scope = ref.scope->outer)
        if (mask & 1 && ref.scope->is_right) return true;
    return false;
}

static bool has_alias(Ref ref) {
    for (uint64_t mask = loose(ref.term); mask; mask >>= 1, ref.scope = ref.scope->outer)
        if (mask & 1 && is_alias(ref.scope)) return true;
    return false;
}

/* Whether the term mentions a left variable that comes into scope only after this right one is chosen. */
static bool is_hidden_from(Frame *slot, Ref ref) {
    for (uint64_t mask = loose(ref.term); mask; mask >>= 1, ref.scope = ref.scope->outer) {
        if (mask & 1 && ref.scope > slot &&
            (is_alias(ref.scope) ? is_hidden_from(slot, ref.scope->value) : ref.scope->is_inner)) {
            return true;
        }
    }
    return false;
}

/* Steps under a binder. False if there is no frame left. */
static bool enter(Query *query, Ref *ref, bool is_right, bool is_inner) {
    if (query->used == MOST_FRAMES) return false;
    Frame *frame = &query->frames[query->used++];
    frame->binder = ref->term;
    frame->outer = ref->scope;
    frame->value.term = NULL;
    frame->count = 0;
    frame->is_right = is_right;
    frame->is_inner = is_inner;
    frame->was_respelled = false;
    *ref = (Ref){GET(ref->term, F_BODY), frame};
    return true;
}

/* Whether a union might be split here, or in the bound of a variable here. It errs towards true. */
static bool has_choices(Query *query, Ref left) {
    left = resolved(left);
    if (number(left.term, F_FLAGS) & CHOICES) return true;
    if (!is_loose(left.term) || is(left.term, DATA)) return false;
    if (--query->steps < 0 || query->depth >= MOST_DEPTH) return true;
    bool found = false;
    int used = query->used;
    query->depth++;
    if (is(left.term, BOUND))
        found = has_choices(query, upper_of(variable(left)));
    else if (is(left.term, WHERE))
        found = !enter(query, &left, false, false) || has_choices(query, left);
    else if (is(left.term, TUPLE))
        for (Py_ssize_t n = 0; !found && n < COUNT(GET(left.term, F_ELEMENTS)); n++)
            found = has_choices(query, part(left, AT(GET(left.term, F_ELEMENTS), n)));
    query->depth--;
    query->used = used;
    return found;
}

static bool is_leaf(PyObject *term) {
    return number(term, F_FLAGS) & CONCRETE || is(term, VALUE) ||
           (is(term, DATA) && GET(term, F_HEAD) == terms.type_head);
}

static bool may_be_diagonal(Frame *frame) {
    PyObject *lower = GET(frame->binder, F_LOWER);
    return number(frame->binder, F_USAGE) >= SOMETIMES_REPEATED && (lower == terms.bottom || is_leaf(lower));
}

/* Whether a left variable can be below this other than by way of its upper bound. */
static bool may_hide_variable(PyObject *term) {
    term = core(term);
    for (Py_ssize_t n = 0; is(term, UNION) && n < COUNT(GET(term, F_PARTS)); n++)
        if (!optional(AT(GET(term, F_PARTS), n), F_HEAD)) return true;
    return is(term, BOUND);
}

static bool clash_by_name(PyObject *left, PyObject *right) {
    PyObject *low = optional(left, F_HEAD), *high = optional(right, F_HEAD);
    return low && high && low != high && low != terms.type_head && !inherits(low, high);
}

/* Invariance. Only the pattern may have right variables, and it has none if `match` is NULL. */
static Verdict equal(Query *query, Match *match, Ref value, Ref pattern);

static Verdict pin(Query *query, Frame *slot, Ref value) {
    if (is_hidden_from(slot, value)) {
        Frame *hidden = variable(value);
        if (!hidden || lower_of(hidden).term != terms.bottom) return ASK;
        return upper_of(hidden).term == terms.bottom || may_hide_variable(upper_of(hidden).term) ? ASK : NO;
    }
    if (!slot->value.term) {
        slot->value = value;
        return YES;
    }
    slot->was_respelled |= value.term != slot->value.term;
    return equal(query, NULL, value, slot->value);
}

/* The scope in which a declared supertype is written: an alias for each parameter. NULL if there is no room. */
static Frame *parameters_of(Query *query, Ref value) {
    Ref declared = {GET(GET(value.term, F_HEAD), F_WRAPPER), NULL};
    for (Py_ssize_t n = 0; n < COUNT(GET(value.term, F_PARTS)); n++) {
        Ref given = resolved(part(value, AT(GET(value.term, F_PARTS), n)));
        if (given.term == terms.bottom || !enter(query, &declared, false, false)) return NULL;
        declared.scope->value = given;
    }
    return declared.scope;
}

static Verdict equal_parts(Query *query, Match *match, Ref value, Ref pattern) {
    PyObject *values = GET(value.term, F_PARTS), *patterns = GET(pattern.term, F_PARTS), *passes = NULL;
    PyObject *head = GET(value.term, F_HEAD), *ancestor = GET(pattern.term, F_HEAD);
    if (head != ancestor && COUNT(patterns) && !(passes = PyDict_GetItem(GET(head, F_PASSES), ancestor))) return ASK;
    Verdict verdict = YES;
    for (Py_ssize_t n = 0; verdict != NO && n < COUNT(patterns); n++) {
        Ref given = part(value, AT(passes ? passes : values, n));
        if (PyLong_CheckExact(given.term))
            given.term = AT(values, PyLong_AsLong(given.term));
        else if (passes && is_loose(given.term) && !(given.scope = parameters_of(query, value)))
            return ASK;
        verdict = both(verdict, equal(query, match, given, part(pattern, AT(patterns, n))));
    }
    return verdict;
}

static Verdict equal_tuples(Query *query, Match *match, Ref value, Ref pattern) {
    PyObject *values = GET(value.term, F_ELEMENTS), *slots = GET(pattern.term, F_ELEMENTS);
    PyObject *tail = optional(pattern.term, F_TAIL), *length = optional(pattern.term, F_LENGTH);
    Py_ssize_t surplus = COUNT(values) - COUNT(slots);
    if (optional(value.term, F_TAIL)) {
        bool is_alike = !surplus && COUNT(GET(value.term, F_PARTS)) == COUNT(GET(pattern.term, F_PARTS));
        return is_alike ? only_yes(equal_parts(query, match, value, pattern)) : ASK;
    }
    if (surplus < 0 || (surplus && !tail)) return NO;
    if (tail && (!length || surplus >= COUNT(terms.lengths))) return ASK;
    Verdict verdict = tail ? equal(query, match, (Ref){AT(terms.lengths, surplus), NULL}, part(pattern, length)) : YES;
    for (Py_ssize_t n = 0; verdict != NO && n < COUNT(values); n++) {
        Ref slot = part(pattern, n < COUNT(slots) ? AT(slots, n) : tail);
        verdict = both(verdict, equal(query, match, part(value, AT(values, n)), slot));
    }
    return verdict;
}

/* Equality as two questions. The first pins the unknowns, and in the second each is an alias. */
static Verdict equal_both_ways(Match *match, Ref value, Ref pattern) {
    Verdict verdict = below(match, value, INNER, pattern);
    if (verdict != YES) return verdict;
    Frame *slots[MOST_FRAMES], *frame = pattern.scope;
    int count = 0;
    for (uint64_t mask = loose(pattern.term); mask; mask >>= 1, frame = frame->outer) {
        if (!(mask & 1 && frame->is_right)) continue;
        if (!frame->value.term) {
            /* Its least value is the likeliest, but another may do where this one does not. */
            if (has_unknown(lower_of(frame))) return ASK;
            frame->value = frame->count ? frame->lowers[0] : lower_of(frame);
            match->has_guessed = true;
        }
        slots[count++] = frame;
    }
    for (int n = 0; n < count; n++)
        slots[n]->is_right = false;
    verdict = holds(match->query, pattern, value);
    for (int n = 0; n < count; n++)
        slots[n]->is_right = true;
    return verdict;
}

static Verdict equal_by_shape(Query *query, Match *match, Ref value, Ref pattern) {
    if (is(value.term, DATA) && is(pattern.term, DATA))
        return GET(value.term, F_HEAD) == GET(pattern.term, F_HEAD) ? equal_parts(query, match, value, pattern) : NO;
    if (!match || !has_unknown(pattern)) {
        Verdict verdict = holds(query, value, pattern);
        return verdict == NO ? NO : both(verdict, holds(query, pattern, value));
    }
    if (is(pattern.term, BOUND)) return pin(query, variable(pattern), value);
    if (is(value.term, TUPLE) && is(pattern.term, TUPLE)) return equal_tuples(query, match, value, pattern);
    Frame *rigid = variable(value);
    bool is_union = is(pattern.term, UNION);
    for (Py_ssize_t n = 0; n < (is_union ? COUNT(GET(pattern.term, F_PARTS)) : 1); n++) {
        PyObject *member = is_union ? AT(GET(pattern.term, F_PARTS), n) : pattern.term;
        /* Nothing with a name is below a left variable that has no lower bound. */
        if (rigid && lower_of(rigid).term == terms.bottom && optional(member, F_HEAD)) return NO;
        if (clash_by_name(member, value.term)) return NO;
    }
    return equal_both_ways(match, value, pattern);
}

static Verdict equal(Query *query, Match *match, Ref value, Ref pattern) {
    value = resolved(value);
    pattern = resolved(pattern);
    if (is_same(value, pattern)) return YES;
    if (!((number(value.term, F_FLAGS) | number(pattern.term, F_FLAGS)) & IRREGULAR)) return NO;
    if (--query->steps < 0 || query->depth >= MOST_DEPTH) return ASK;
    query->depth++;
    Verdict verdict = equal_by_shape(query, match, value, pattern);
    query->depth--;
    return verdict;
}

static Verdict nominal(Query *query, Match *match, Ref left, Ref right) {
    if (GET(left.term, F_HEAD) != terms.type_head || GET(right.term, F_HEAD) == terms.type_head)
        return is_kind(left.term) ? ASK : equal_parts(query, match, left, right);
    Ref operand = resolved(part(left, AT(GET(left.term, F_PARTS), 0)));
    Kind kind = kind_of(operand.term);
    if (kind > TUPLE && has_alias(operand)) return ASK;
    PyObject *of_union = operand.term == terms.bottom ? terms.typeof_bottom : terms.union_;
    return right.term == (kind <= TUPLE   ? terms.datatype
                          : kind == WHERE ? terms.unionall
                          : kind == UNION ? of_union
                                          : NULL);
}

/* An alias can give a Vararg a number for its length, or `Union{}` for its element. */
static bool may_have_fixed_length(Ref row) {
    Ref tail = resolved(part(row, GET(row.term, F_TAIL)));
    return optional(row.term, F_LENGTH) || tail.term == terms.bottom || (has_alias(tail) && !is(core(tail.term), DATA));
}

static Verdict tuples(Query *query, Match *match, Ref left, Path path, Ref right) {
    PyObject *elements = GET(left.term, F_ELEMENTS), *slots = GET(right.term, F_ELEMENTS);
    PyObject *rest = optional(left.term, F_TAIL), *tail = optional(right.term, F_TAIL),
             *length = optional(right.term, F_LENGTH);
    Py_ssize_t surplus = COUNT(elements) - COUNT(slots);
    Verdict verdict = YES;
    if (rest && has_alias(left) && may_have_fixed_length(left)) return ASK;
    if (tail ? surplus < 0 : surplus || rest) return NO;
    if (length && rest) {
        PyObject *own = optional(left.term, F_LENGTH);
        Ref unknown = {GET(terms.type_head, F_WRAPPER), NULL};
        if (own)
            verdict = surplus ? ASK : equal(query, match, part(left, own), part(right, length));
        else if (!match || !enter(query, &unknown, false, path == INNER))
            verdict = ASK;
        else
            verdict = equal(query, match, part(unknown, AT(GET(unknown.term, F_PARTS), 0)), part(right, length));
    } else if (length) {
        if (surplus >= COUNT(terms.lengths)) return ASK;
        verdict = equal(query, match, (Ref){AT(terms.lengths, surplus), NULL}, part(right, length));
    }
    for (Py_ssize_t n = 0; verdict != NO && n < COUNT(elements); n++) {
        Ref element = part(left, AT(elements, n)), slot = part(right, n < COUNT(slots) ? AT(slots, n) : tail);
        if (slot.term == terms.any || (slot.term == element.term && !is_loose(slot.term))) continue;
        verdict = both(verdict, match ? below(match, element, step(path, n), slot) : holds(query, element, slot));
    }
    if (verdict == NO || !rest) return verdict;
    if (!match || !has_unknown(part(right, tail)))
        return both(verdict, holds(query, part(left, rest), part(right, tail)));
    /* A Vararg stands for many elements, and two are enough to make a variable diagonal. */
    for (int use = 0; use < 2; use++)
        verdict = both(verdict, below(match, part(left, rest), INNER, part(right, tail)));
    return verdict;
}

/* The member of a left union that this run is about. If none is fixed yet, the run is void. */
static bool split(Match *match, Ref *left, Path *path) {
    int n = 0;
    while (n < match->split_count && match->splits[n].path != *path)
        n++;
    if (n == match->split_count) {
        if (*path != TOO_FAR && n < MOST_SPLITS && !match->wants_split) {
            match->splits[n].path = *path;
            match->splits[n].count = COUNT(GET(left->term, F_PARTS));
            match->wants_split = true;
        }
        return false;
    }
    left->term = AT(GET(left->term, F_PARTS), match->splits[n].member);
    *path = step(*path, 31);
    return true;
}

static Verdict choose(Match *match, Ref left, Path path, Ref right) {
    PyObject *members = GET(right.term, F_PARTS), *options[32];
    Py_ssize_t count = 0;
    /* Whether each option that fits some of an inner left fits all of it. */
    bool takes_whole = !is(core(left.term), UNION),
         is_divisible = number(left.term, F_FLAGS) & OPENS || has_choices(match->query, left);
    Frame *rigid = variable(left);
    /* A variable fits a member as itself, or else piece by piece through its bound. */
    bool has_pieces = rigid && is_divisible;
    if (has_pieces && path != INNER) return ASK;
    for (Py_ssize_t n = 0; n < COUNT(members); n++) {
        Ref member = part(right, AT(members, n));
        if (has_pieces ? !may_hide_variable(member.term) : clash_by_name(left.term, member.term)) continue;
        if (!has_unknown(member)) {
            Verdict verdict = holds(match->query, left, member);
            if (verdict == YES) return YES;
            if (verdict == NO && !has_choices(match->query, left)) continue;
        }
        if (count == 31) return ASK;
        options[count++] = member.term;
        Frame *slot = variable(member);
        takes_whole &= slot ? !may_be_diagonal(slot) && (rigid || !is_divisible) : is(core(member.term), DATA);
    }
    if (has_pieces && !count) return below(match, upper_of(rigid), path, right);
    if (has_pieces) options[count++] = NULL;
    if (count < 2) return count ? below(match, left, path, part(right, options[0])) : NO;
    if ((path == INNER && !takes_whole) || match->choices_made == MOST_CHOICES) return ASK;
    int choice = match->choices_made++;
    if (choice == match->choice_count)
        match->choices[match->choice_count++].member = 0;
    else if (match->choices[choice].count != count)
        return ASK; /* the steps have run out since the last run */
    match->choices[choice].count = count;
    bool before = match->under_choice;
    match->under_choice = true;
    PyObject *option = options[match->choices[choice].member];
    Verdict verdict =
        option ? below(match, left, path, part(right, option)) : below(match, upper_of(rigid), path, right);
    match->under_choice = before;
    return verdict;
}

static Verdict below_by_shape(Match *match, Ref left, Path path, Ref right) {
    Query *query = match->query;
    Frame *slot = variable(right), *rigid = variable(left);
    if (slot && slot->is_right) {
        if (slot->count == MOST_LOWERS || (match->in_bound && may_be_diagonal(slot))) return ASK;
        if (is_hidden_from(slot, left)) {
            if (slot->value.term) return below(match, left, path, slot->value);
            return rigid && !may_be_diagonal(slot) ? below(match, upper_of(rigid), path, right) : ASK;
        }
        slot->lowers[slot->count] = left;
        slot->paths[slot->count++] = path;
        return YES;
    }
    if (is(left.term, UNION)) {
        if (path != INNER) return split(match, &left, &path) ? below(match, left, path, right) : ASK;
        Verdict verdict = YES;
        for (Py_ssize_t n = 0; verdict != NO && n < COUNT(GET(left.term, F_PARTS)); n++)
            verdict = both(verdict, below(match, part(left, AT(GET(left.term, F_PARTS), n)), INNER, right));
        return verdict;
    }
    if (is(left.term, WHERE) && !is(right.term, UNION))
        return enter(query, &left, false, path == INNER) ? below(match, left, path, right) : ASK;
    if (is(right.term, UNION)) return is(left.term, VALUE) ? ASK : choose(match, left, path, right);
    if (rigid) return may_hide_variable(right.term) ? ASK : below(match, upper_of(rigid), path, right);
    if (is_kind(left.term) && GET(right.term, F_HEAD) == terms.type_head) {
        /* Not for `Type{Union{T,S}}`: all types are below that one, and yet Julia puts no kind below it. */
        PyObject *named = AT(GET(core(right.term), F_PARTS), 0);
        if (is(named, BOUND) || is(named, DATA))
            return below(match, (Ref){GET(terms.type_head, F_WRAPPER), NULL}, path, right);
    }
    if (is(right.term, WHERE)) {
        /* This variable would have to be chosen anew for each member of the left. */
        if (path == INNER && !is(left.term, DATA) && number(left.term, F_FLAGS) & IRREGULAR) return ASK;
        if (path == INNER && number(left.term, F_FLAGS) & OPENS) return ASK;
        while (is(right.term, WHERE))
            if (!enter(query, &right, true, false)) return ASK;
        return below(match, left, path, right);
    }
    if (is(left.term, DATA) && is(right.term, DATA)) return nominal(query, match, left, right);
    if (is(left.term, TUPLE) && is(right.term, TUPLE)) return tuples(query, match, left, path, right);
    return slot ? ASK : NO;
}

static Verdict below(Match *match, Ref left, Path path, Ref right) {
    Query *query = match->query;
    left = resolved(left);
    right = resolved(right);
    if (left.term == terms.bottom || right.term == terms.any) return YES;
    if (clash_by_name(left.term, right.term)) return NO;
    if (--query->steps < 0 || query->depth >= MOST_DEPTH || match->wants_split) return ASK;
    query->depth++;
    Verdict verdict = ASK;
    bool is_closed = !has_unknown(right);
    if (is_closed) verdict = holds(query, left, right);
    /* Under a choice, each member of the left may fit another option. */
    if (!is_closed || (verdict != YES && match->under_choice && path != INNER && has_choices(query, left)))
        verdict = below_by_shape(match, left, path, right);
    query->depth--;
    return verdict;
}

/* No concrete type is above two such members of a union. */
static bool are_plain_names(PyObject *members) {
    for (Py_ssize_t n = 0; n < COUNT(members); n++)
        if (!is(core(AT(members, n)), DATA) || GET(AT(members, n), F_HEAD) == terms.type_head) return false;
    return true;
}

/* `fits_one_concrete_type`, for lower bounds that are plain types or one left variable. */
static Verdict is_one_concrete_type(Match *match, Frame *slot) {
    bool are_same = true, is_abstract = false;
    Ref first = {NULL, NULL};
    if (lower_of(slot).term != terms.bottom) return ASK;
    int same = 1;
    while (same < slot->count && is_same(slot->lowers[0], slot->lowers[same]))
        same++;
    if (same == slot->count && variable(slot->lowers[0]) && may_be_diagonal(variable(slot->lowers[0]))) return YES;
    for (int n = 0; n < slot->count; n++) {
        Ref *lower = &slot->lowers[n];
        if (is(core(lower->term), UNION) && slot->paths[n] == INNER)
            return are_plain_names(GET(core(lower->term), F_PARTS)) ? NO : ASK;
        if (is(lower->term, UNION) && !split(match, lower, &slot->paths[n])) return ASK;
        Ref top = *lower;
        Frame *rigid = variable(top);
        if (rigid) top = upper_of(rigid);
        if (!n) first = *lower;
        are_same &= is_same(first, *lower);
        bool is_of_types = GET(top.term, F_HEAD) == terms.type_head && !(are_same && !rigid && is(top.term, DATA));
        if (!optional(top.term, F_HEAD) || is_of_types || has_alias(top) || has_choices(match->query, top)) return ASK;
        if (rigid && (is_leaf(top.term) || lower_of(rigid).term != terms.bottom)) return ASK;
        if (!are_same && (GET(first.term, F_HEAD) == terms.type_head || is(top.term, TUPLE))) return ASK;
        is_abstract |= !is_leaf(top.term);
    }
    if (are_same) return variable(first) ? may_be_diagonal(variable(first)) : !is_abstract;
    Verdict verdict = is_abstract ? NO : YES;
    for (int n = 1; verdict != NO && n < slot->count; n++)
        verdict = both(verdict, equal(match->query, NULL, first, slot->lowers[n]));
    return verdict;
}

static Verdict within_bounds(Match *match, Frame *slot) {
    Ref floor = lower_of(slot), ceiling = upper_of(slot);
    Verdict verdict = YES;
    if (has_unknown(floor)) return ASK;
    /* A choice may have led to these bounds. */
    match->under_choice = match->choices_made > 0;
    if (slot->value.term) {
        verdict = holds(match->query, floor, slot->value);
        for (int n = 0; verdict != NO && n < slot->count; n++)
            verdict = both(verdict, below(match, slot->lowers[n], slot->paths[n], slot->value));
        return verdict == NO ? NO : both(verdict, below(match, slot->value, INNER, ceiling));
    }
    bool is_linked = has_unknown(ceiling);
    if (slot->count > 1 && may_be_diagonal(slot) && (verdict = is_one_concrete_type(match, slot)) == NO) return NO;
    if (is_linked && floor.term != terms.bottom) return ASK;
    for (int n = 0; verdict != NO && n < slot->count; n++) {
        Ref lower = slot->lowers[n];
        if (n && is_same(lower, slot->lowers[0]) && number(lower.term, F_FLAGS) & CONCRETE) continue;
        if (is_linked && (n || is(ceiling.term, BOUND) || is_loose(lower.term)) && has_choices(match->query, lower))
            return ASK;
        verdict = both(verdict, below(match, lower, slot->paths[n], ceiling));
    }
    return verdict;
}

static Verdict run(Match *match, Ref left, Ref right, int first_frame) {
    Query *query = match->query;
    query->used = first_frame;
    match->choices_made = 0;
    match->in_bound = match->under_choice = match->has_guessed = false;
    Verdict verdict = below_by_shape(match, left, ROOT, right);
    /* Inner variables first, since their bounds say more about the outer ones. A check may add more. */
    uint64_t checked = 0;
    match->in_bound = true;
    for (int n = query->used - 1; verdict != NO && !match->wants_split && n >= first_frame; n--) {
        if (!query->frames[n].is_right || checked >> n & 1) continue;
        checked |= (uint64_t)1 << n;
        verdict = both(verdict, within_bounds(match, &query->frames[n]));
        n = query->used;
    }
    return match->has_guessed ? only_yes(verdict) : verdict;
}

/* If so, no choice can help. */
static bool clash_in_an_element(PyObject *left, PyObject *right) {
    if (!is(left, TUPLE) || !is(right, TUPLE)) return false;
    PyObject *elements = GET(left, F_ELEMENTS), *slots = GET(right, F_ELEMENTS);
    for (Py_ssize_t n = 0; n < COUNT(elements) && n < COUNT(slots); n++)
        if (clash_by_name(AT(elements, n), AT(slots, n))) return true;
    return false;
}

static Verdict for_each_member(Match *match, Ref left, Ref right, int first_frame) {
    Verdict verdict = NO;
    int runs = 0;
    match->choice_count = 0;
    do {
        Verdict found = run(match, left, right, first_frame);
        if (match->wants_split) break;
        if (match->query->steps < 0) return ASK;
        if ((verdict = either(verdict, found)) == YES) return YES;
        if (!runs++ && match->choices_made && clash_in_an_element(left.term, core(right.term))) return NO;
        match->choice_count = match->choices_made;
        while (match->choice_count &&
               ++match->choices[match->choice_count - 1].member == match->choices[match->choice_count - 1].count) {
            match->choice_count--;
        }
    } while (match->choice_count);
    if (!match->wants_split) return verdict;
    int n = match->split_count++;
    verdict = YES;
    for (Py_ssize_t member = 0; verdict != NO && member < match->splits[n].count; member++) {
        if (--match->query->steps < 0) {
            verdict = ASK;
            break;
        }
        match->splits[n].member = member;
        match->wants_split = false;
        verdict = both(verdict, for_each_member(match, left, right, first_frame));
    }
    match->split_count = n;
    match->wants_split = false;
    return verdict;
}

static Verdict search(Query *query, Ref left, Ref right) {
    Match match;
    match.query = query;
    match.split_count = 0;
    match.wants_split = false;
    return for_each_member(&match, left, right, query->used);
}

static Verdict decide_by_shape(Query *query, Ref left, Ref right) {
    if (is(left.term, TUPLE) && is(right.term, TUPLE)) return tuples(query, NULL, left, ROOT, right);
    if (is(left.term, DATA) && is(right.term, DATA)) {
        if (is_kind(left.term)) return is(AT(GET(right.term, F_PARTS), 0), BOUND) ? ASK : NO;
        return nominal(query, NULL, left, right);
    }
    Verdict verdict = YES;
    if (is(left.term, UNION)) {
        PyObject *members = GET(left.term, F_PARTS);
        for (Py_ssize_t n = 0; verdict != NO && n < COUNT(members); n++) {
            if (query->steps < 0) return ASK;
            verdict = both(verdict, holds(query, part(left, AT(members, n)), right));
        }
        return verdict;
    }
    Frame *low = variable(left), *high = variable(right);
    verdict = high ? holds(query, left, lower_of(high)) : NO;
    if (high && !low) return verdict;
    if (is(right.term, UNION)) {
        PyObject *members = GET(right.term, F_PARTS);
        if ((query->steps -= COUNT(members) / 4) < 0 || is(left.term, VALUE)) return ASK;
        for (Py_ssize_t n = 0; verdict != YES && n < COUNT(members); n++)
            if (!low || may_hide_variable(AT(members, n)))
                verdict = either(verdict, holds(query, left, part(right, AT(members, n))));
        if (!low && (verdict == YES || !COUNT(members) || !has_choices(query, left))) return verdict;
    }
    if (low) {
        if (is(right.term, WHERE) && may_hide_variable(right.term) && is_loose(right.term)) verdict = ASK;
        return verdict == YES ? YES : either(verdict, holds(query, upper_of(low), right));
    }
    if (is(left.term, WHERE)) return enter(query, &left, false, false) ? holds(query, left, right) : ASK;
    return is(right.term, WHERE) || is(right.term, UNION) ? search(query, left, right) : NO;
}

static Verdict holds(Query *query, Ref left, Ref right) {
    left = resolved(left);
    right = resolved(right);
    if (right.term == terms.any || left.term == terms.bottom || is_same(left, right)) return YES;
    PyObject *low = optional(left.term, F_HEAD), *high = optional(right.term, F_HEAD);
    if (low && high && low != high && low != terms.type_head) {
        if (!inherits(low, high)) return NO;
        if (!COUNT(GET(right.term, F_PARTS))) return YES;
    }
    if (low && high && low != terms.type_head && is(right.term, WHERE) && takes_all(right.term)) return YES;
    /* The elements of signatures meet again and again, and these are the ones that take work. */
    bool is_kept = query->depth && (!high || is(right.term, WHERE)) && !is_loose(left.term) && !is_loose(right.term);
    Verdict verdict = is_kept ? recall(left.term, right.term) : ASK;
    if (verdict != ASK || --query->steps < 0 || query->depth >= MOST_DEPTH) return verdict;
    int used = query->used;
    query->depth++;
    verdict = decide_by_shape(query, left, right);
    query->depth--;
    query->used = used;
    if (is_kept && verdict != ASK) remember(left.term, right.term, verdict);
    return verdict;
}

Verdict decide(PyObject *left, PyObject *right) {
    Query query;
    query.used = query.depth = 0;
    query.steps = MOST_STEPS;
    if (left == right || !is(left, TUPLE) || !is(right, TUPLE))
        return holds(&query, (Ref){left, NULL}, (Ref){right, NULL});
    query.depth = 1;
    return tuples(&query, NULL, (Ref){left, NULL}, ROOT, (Ref){right, NULL});
}

int static_parameters(PyObject *call, PyObject *signature, PyObject **values) {
    Query query;
    Match match;
    query.used = query.depth = 0;
    query.steps = MOST_STEPS;
    match.query = &query;
    match.split_count = match.choice_count = 0;
    match.wants_split = false;
    if (!is(call, TUPLE) || !is(signature, WHERE) || number(call, F_FLAGS) & (CHOICES | OPENS)) return -1;
    if (run(&match, (Ref){call, NULL}, (Ref){signature, NULL}, 0) != YES || match.choices_made || match.has_guessed ||
        query.steps < 0) {
        return -1;
    }
    int count = 0;
    for (; is(signature, WHERE); signature = GET(signature, F_BODY), count++) {
        Frame *slot = &query.frames[count];
        PyObject *value = slot->value.term ? slot->value.term : slot->count ? slot->lowers[0].term : NULL;
        if (count == MOST_PARAMETERS || !value || is_loose(value) || slot->was_respelled) return -1;
        for (int n = 0; !slot->value.term && n < slot->count; n++) {
            if (slot->lowers[n].term != value || !(number(value, F_FLAGS) & CONCRETE) ||
                lower_of(slot).term != terms.bottom) {
                return -1;
            }
        }
        values[count] = value;
    }
    return count;
}
