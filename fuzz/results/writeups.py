"""What a person needs to report a finding: a Julia reproducer, and the text of an issue."""

import itertools
import re

from ..queries import templates
from ..queries.code import julia_code
from ..queries.families import CONSTRUCT, DISPATCH, INTERSECT, declared_name
from .findings import Finding


def _comment(text: str) -> str:
    return "".join(f"# {line}\n" for line in text.splitlines())


def _safe(text: str) -> str:
    """Evidence comes from a file, so it too must pass the grammar that admits no code."""
    return str(templates.parse(text))


def reproducer(finding: Finding) -> str:
    """A stand-alone script. It hangs or crashes, or exits with status 1 on showing the wrong answer."""
    family = finding.family
    text = _comment(f"{finding.headline}\n{finding.measurement}")
    text += _comment("" if finding.minimal else "Shrinking was cut short, so this may not be minimal.")
    prefixes = re.findall(r"(?<![\w.])([A-Z]\w*)\.[A-Za-z]", f"{family.declarations} {family}")
    text += "".join(f"import {name}\n" for name in dict.fromkeys(prefixes) if name not in ("Base", "Core"))
    text += family.declarations + f"n = {finding.size}\n" * family.is_sized
    taken = set(map(declared_name, family.declarations.splitlines()))
    a, b, w = (next(name for count in itertools.count() if (name := x + "_" * count) not in taken) for x in "ABW")

    def code(tree: templates.Node) -> str:
        return julia_code(tree, finding.size, family.declarations)

    if family.operation == CONSTRUCT:
        sides = {a: family.left, b: family.right}
        return text + "".join(f"{name} = {code(side)}\n" for name, side in sides.items() if side.children)
    text += f"{a} = {code(family.left)}\n"
    if family.operation == DISPATCH:
        signatures = templates.at_size(family.right, finding.size).parts
        return text + f"@show [{a} <: S for S in [{', '.join(map(str, signatures))}]]\n"
    return text + f"{b} = {code(family.right)}\n" + _question(finding, a, b, w)


def _question(finding: Finding, a: str, b: str, w: str) -> str:
    evidence, meets = finding.evidence, finding.family.operation == INTERSECT
    operation = f"typeintersect({a}, {b})" if meets else f"{a} <: {b}"
    if "witness" in evidence:
        lost = f"{w} <: {b} && !({w} <: {operation})" if meets else f"{operation} && !({w} <: {b})"
        return (
            f'{w} = {_safe(evidence["witness"])}\n{w} <: {a} && {lost} && error("wrong answer: {w} is the witness")\n'
        )
    if "members" in evidence:
        text = f"members = [{', '.join(map(_safe, evidence['members']))}]\n"
        return (
            text
            + f'!({operation}) && all(M -> M <: {b}, members) && error("wrong answer: every member is below {b}")\n'
        )
    if "answer" in evidence:
        return f'({operation}) == {str(bool(evidence["answer"])).lower()} && error("this is the disputed answer")\n'
    return f"@time {operation}\n"


def _fenced(text: str, language: str) -> str:
    fence = "`" * max([3, *[len(run) + 1 for run in re.findall(r"`+", text)]])
    return f"{fence}{language}\n{text.rstrip()}\n{fence}\n"


def _plain(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>#|&@])", r"\\\1", " ".join(text.split()))


def issue_text(finding: Finding) -> str:
    """Markdown that is ready for an issue tracker."""
    sections = [
        f"# {_plain(finding.headline)}: {finding.cause}\n",
        _fenced(f"{finding.family}\n\n{finding.measurement}", "text"),
    ]
    sections += ["## Reproducer\n", _fenced(reproducer(finding), "julia")]
    if finding.growth and finding.growth["points"]:
        ours = dict((finding.solver or {}).get("points", []))
        rows = [(n, f"{seconds * 1000:.3f}") for n, seconds in finding.growth["points"]]
        rows.append(
            (finding.size, "crashed" if finding.kind == "crash" else f"over {finding.growth['timeout'] * 1000:g}")
        )
        lines = [f"| n | {_plain(finding.target)} (ms) | solver (ms) |", "|--:|--:|--:|"]
        lines += [f"| {n} | {time} | {f'{ours[n] * 1000:.3f}' if n in ours else ''} |" for n, time in rows]
        sections += ["## Growth\n", "\n".join(lines) + "\n"]
    versions = (
        f"{finding.target} {finding.target_version}; julia-subtyping {finding.package_version}; seed {finding.seed}"
    )
    return "\n".join([*sections, "## Versions\n", _plain(versions) + "\n"])
