"""A toy checker that joins the fuzzer through its JSON-lines protocol. Start from it for your own.

    python -m fuzz --budget 20s --target "cmd=python examples/toy_checker.py"

It knows names, `Tuple` and `Union`, and refuses everything else. It splits every union on the left
before it looks at the right, which is the blow-up that the fuzzer should find.
"""

import itertools
import json
import re
import sys
from collections.abc import Iterator
from typing import NamedTuple


class Type(NamedTuple):
    name: str
    parts: tuple["Type", ...] = ()


def read(tokens: list[str]) -> Type:
    """Takes one type off the end of `tokens`, which are in reverse."""
    name = tokens.pop()
    parts: list[Type] = []
    while tokens and tokens[-1] == ("," if parts else "{"):
        tokens.pop()
        parts.append(read(tokens))
    if parts:
        tokens.pop()
    if name == "NTuple":
        return Type("Tuple", (parts[1],) * int(parts[0].name))
    return Type(name, tuple(parts))


def parse(text: str) -> Type:
    if re.search(r"(?<!Tuple)(?<!Union)\{|\{\}|where|\b(?:Box|Jar|Duo|Tag|Holder|Type)\b", text):
        raise ValueError("only plain names, Tuple and Union")
    return read(re.findall(r"\w+|\S", text)[::-1])


def members(left: Type) -> Iterator[Type]:
    if left.name == "Union":
        for part in left.parts:
            yield from members(part)
    else:
        for parts in itertools.product(*map(members, left.parts)):
            yield Type(left.name, parts)


def accepts(right: Type, member: Type, supertypes: dict[str, str]) -> bool:
    if right.name == "Union":
        return any(accepts(part, member, supertypes) for part in right.parts)
    if right.name == member.name and len(right.parts) == len(member.parts):
        return all(accepts(slot, part, supertypes) for slot, part in zip(right.parts, member.parts, strict=True))
    return member.name != "Any" and accepts(right, Type(supertypes.get(member.name, "Any")), supertypes)


def main() -> None:
    print(json.dumps({"protocol": 1, "name": "toy", "version": "1", "operations": ["subtype"]}), flush=True)
    for line in sys.stdin:
        request = json.loads(line)
        supertypes = dict(re.findall(r"(\w+) <: (\w+)", request["declarations"]))
        reply: dict[str, object]
        try:
            left, right = parse(request["left"]), parse(request["right"])
            reply = {"answer": all(accepts(right, member, supertypes) for member in members(left))}
        except ValueError as error:
            reply = {"error": str(error)}
        print(json.dumps(reply), flush=True)


if __name__ == "__main__":
    main()
