"""Hypothesis strategies for small types of every legal shape."""

from hypothesis import assume
from hypothesis import strategies as st

from subtyping import InvalidType, Universe

DECLARATIONS = """
abstract type Animal end
struct Cat <: Animal end
struct Dog <: Animal end
struct Rock end
struct Box{T} end
struct Duo{A, B} end
abstract type Holder{T} end
struct Jar{T} <: Holder{T} end
"""
UNIVERSE = Universe.core()
UNIVERSE.declare(DECLARATIONS)
parse = UNIVERSE.parse

_CONCRETE = ["Cat", "Dog", "Rock"]
_LEAVES = [*_CONCRETE, "Cat", "Animal", "Any", "Box", "Holder", "DataType"]
_WIDER = {"Cat": "Animal", "Dog": "Animal", "Jar": "Holder"}


_VALUES = ["1", "2", ":a", "true", "(1, :a)"]
# What the syntax allows, and how to tell it in a text. A test counts how often each is drawn.
FEATURES = {
    "union": r"Union\{[^}]",
    "empty union": r"Union\{\}",
    "empty tuple": r"Tuple\{\}",
    "value": r"Box\{[\d:t(][\dar]?",
    "type of a type": r"Type\{",
    "kind": r"DataType|UnionAll",
    "free length": r"Vararg\{\w+\}",
    "fixed length": r"NTuple\{\d",
    "variable length": r", N\}",
    "anonymous bound": r"\{[<>]:",
    "upper bound": r"[TV]\d+<:",
    "lower bound": r"[TV]\d+>:",
    "both bounds": r"<:T\d<:",
    "variable below a variable": r"[TV]\d+<:[TV]\d",
    "variable above a variable": r"[TV]\d+>:[TV]\d",
    "variable inside a bound": r"[TV]\d+<:\w+\{[^}]*[TV]\d",
    "inner where": r"\{.*where [^{]*\)[,}]",
}


def _text(random, depth, scope, binders=True):
    def part():
        return _text(random, depth - 1, scope, binders)

    if depth <= 0 or random.randrange(6) == 0:
        return random.choice(scope if scope and random.randrange(3) else _LEAVES)
    shape = random.choice(["tuple", "union", "name", "tuple", "duo", "vararg", *["where"] * 3 * binders, "rare"])
    if shape == "tuple":
        return f"Tuple{{{', '.join(part() for _ in range(random.randint(1, 3)))}}}"
    if shape == "union":
        return f"Union{{{part()}, {part()}}}"
    if shape == "name":
        return f"{random.choice(['Box', 'Jar', 'Holder', 'Type'])}{{{part()}}}"
    if shape == "duo":
        return f"Duo{{{part()}, {part()}}}"
    if shape == "rare":
        forms = [f"Box{{{random.choice(_VALUES)}}}", "Box{Union{}}", "Tuple{}", "UnionAll", "NTuple{2, _}"]
        return random.choice(forms + ["Box{<:_}", "Holder{>:_}"] * binders).replace("_", part())
    if shape == "vararg":
        first = f"{part()}, " * random.randrange(2)
        if binders and random.randrange(3) == 0:
            return f"(Tuple{{Box{{N}}, {first}Vararg{{{part()}, N}}}} where N)"
        return f"Tuple{{{first}Vararg{{{part()}}}}}"
    if len(scope) >= 3:
        return part()
    name = f"T{len(scope)}"
    bound = random.choice(["@", "@", "@<:_", "@<:_", "@>:_", "Cat<:@<:_"]).replace("@", name)
    limit = random.choice(scope) if scope and random.randrange(2) else _text(random, min(depth - 1, 1), scope)
    return f"({_text(random, depth, [*scope, name])} where {bound.replace('_', limit)})"


def concrete_tree(random, depth):
    """A concrete type, as a name and its parts."""
    if depth <= 0 or random.randrange(4) == 0:
        return random.choice(_CONCRETE), []
    name, count = random.choice([("Tuple", 2), ("Box", 1), ("Jar", 1), ("Tuple", 3), ("Duo", 2)])
    return name, [concrete_tree(random, depth - 1) for _ in range(count)]


def _spelled(tree):
    name, parts = tree
    return f"{name}{{{', '.join(map(_spelled, parts))}}}" if parts else name


def _widened(random, tree, variables, covariant=True):
    name, parts = tree
    edit = random.randrange(8)
    if edit < 2:
        return variables.setdefault((_spelled(tree), edit), f"V{len(variables)}")
    texts = [_widened(random, part, variables, covariant and name == "Tuple") for part in parts]
    if edit == 2 and covariant:
        if name == "Tuple":
            return (
                f"Tuple{{{', '.join(texts[:-2])}{', ' * (len(texts) > 2)}Vararg{{Union{{{', '.join(texts[-2:])}}}}}}}"
            )
        name = _WIDER.get(name, name)
    text = f"{name}{{{', '.join(texts)}}}" if texts else name
    return f"Union{{{text}, {_text(random, 1, list(variables.values()))}}}" if edit == 3 and covariant else text


def widened(random, tree):
    """The text of a type that is, nearly always, above the concrete one."""
    variables = {}
    body = _widened(random, tree, variables)
    bounds = [f"{name}<:Animal" if key[0] in _WIDER and key[1] else name for key, name in variables.items()]
    return f"{body} where {{{', '.join(bounds)}}}" if bounds else body


def _chained(random, tree, names, inner):
    """The tree with covariant parts given to variables, which need not keep it above the concrete type."""
    name, parts = tree
    edit = random.randrange(9)
    if edit < 3 or (edit < 6 and name != "Tuple"):
        return random.choice([*names, *names, "Any", "Animal"] if name in ("Cat", "Dog") else [*names, "Any"])
    if name != "Tuple":
        return _spelled(tree)
    own = [f"V{7 + len(names)}"] * (inner and edit == 8)
    texts = [_chained(random, part, names + own, inner) for part in parts]
    if random.randrange(3) == 0:
        texts[-1] = f"Vararg{{{texts[-1]}}}"
    elif random.randrange(5) == 0:
        texts[-1] = f"Union{{{texts[-1]}, {random.choice([*names, 'Cat', f'Box{{{names[0]}}}'])}}}"
    text = f"Tuple{{{', '.join(texts)}}}"
    return f"({text} where {own[0]}<:{random.choice(names)})" if own else text


def chained_texts(random):
    """A concrete tuple, and two types in which one variable bounds another. Some of those are above it."""

    def tree(depth):
        if depth == 0 or (depth < 2 and random.randrange(2)):
            return random.choice(_CONCRETE), []
        return "Tuple", [tree(depth - 1) for _ in range(random.randint(1, 3))]

    def side():
        first = random.choice(["V0", "V0", "V0<:Animal", "V0>:Cat"])
        second = random.choice(["V1<:V0", "V1<:V0", "V1>:V0", "V1<:Union{Cat, V0}", "V1<:Tuple{V0}"])
        third = random.choice(["V2", "V2<:V1", "V2<:V0"])
        return f"{_chained(random, value, ['V0', 'V1', 'V2'], inner=True)} where {{{first}, {second}, {third}}}"

    value = tree(2)
    return _spelled(value), side(), side()


def widened_texts(random):
    """A concrete type, and two that are meant to be above it."""
    tree = "Tuple", [concrete_tree(random, 2) for _ in range(random.randint(1, 3))]
    return _spelled(tree), widened(random, tree), widened(random, tree)


def pair_texts(random):
    """Independent types are almost never related, so half the pairs come from one concrete type."""
    if random.randrange(2):
        return random.choice([widened_texts, widened_texts, chained_texts])(random)[1:]
    return _text(random, random.randint(1, 3), []), _text(random, random.randint(1, 3), [])


def cover_texts(random):
    """A tuple of unions and a union of tuples, with no variable."""
    width = random.randint(2, 4)

    def union(choices):
        return f"Union{{{', '.join(random.choice(choices) for _ in range(3))}}}"

    def row(element):
        return f"Tuple{{{', '.join(element() for _ in range(width))}}}"

    rows = [row(lambda: union([*_CONCRETE, *_CONCRETE, "Animal", "Any"])) for _ in range(random.randint(2, 7))]
    return row(lambda: union([*_CONCRETE, "Animal"])), f"Union{{{', '.join(rows)}}}"


def _parsed(make_texts):
    def build(random):
        try:
            return [parse(text) for text in make_texts(random)]
        except InvalidType:
            assume(False)

    return st.randoms(use_true_random=False).map(build)


types = _parsed(lambda random: [_text(random, 3, [])]).map(lambda found: found[0])
plain_types = _parsed(lambda random: [_text(random, 3, [], binders=False)]).map(lambda found: found[0])
pairs = _parsed(pair_texts)
covers = _parsed(cover_texts)
widenings = _parsed(widened_texts)
chains = _parsed(chained_texts)
