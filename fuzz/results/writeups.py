"""What a person needs to report a finding: a Julia reproducer, and the text of an issue."""

import itertools
import re
from collections.abc import Iterable, Sequence

from subtyping.syntax.scope import julia_library

from ..queries import templates, wording
from ..queries.code import julia_code
from ..queries.families import CONSTRUCT, DISPATCH, INTERSECT, SELECT, SPECIFICITY, declared_name
from ..queries.laws import KEEPS, Assertion, Breach
from .catalogue import causes
from .findings import Finding


def _comment(text: str) -> str:
    return "".join(f"# {line}\n" for line in text.splitlines())


def _safe(text: str) -> str:
    """Evidence comes from a file, so it too must pass the grammar that admits no code."""
    return str(templates.parse(text))


def _is_standard_library(name: str) -> bool:
    """To import any other package would run its code, on the word of a file."""
    return name not in ("Base", "Core") and name in julia_library().packages


def reproducer(finding: Finding) -> str:
    """A stand-alone script. It hangs or crashes, or exits with status 1 on showing the wrong answer."""
    family = finding.family
    text = _comment(f"{finding.title} ({finding.target} {finding.target_version}): {finding.measurement}")
    text += _comment("" if finding.minimal else "Shrinking was cut short, so this may not be minimal.")
    prefixes = re.findall(r"(?<![\w.])([A-Z]\w*)\.[A-Za-z]", f"{family.declarations} {family}")
    text += "".join(f"import {name}\n" for name in dict.fromkeys(prefixes) if _is_standard_library(name))
    text += family.declarations + (f"n = {finding.size}\n" if family.is_sized else "")
    if finding.breach:
        return text + _contradiction(finding.breach)
    a, b, w = _free_names("ABW", family.declarations)

    def code(tree: templates.Node) -> str:
        return julia_code(tree, finding.size, family.declarations)

    if family.operation == CONSTRUCT:
        sides = {a: family.left, b: family.right}
        return text + "".join(f"{name} = {code(side)}\n" for name, side in sides.items() if side.children)
    text += f"{a} = {code(family.left)}\n"
    if family.operation in (DISPATCH, SELECT):
        signatures = templates.at_size(family.right, finding.size).parts
        return text + f"@show [{a} <: S for S in [{', '.join(map(str, signatures))}]]\n"
    return text + f"{b} = {code(family.right)}\n" + _question(finding, a, b, w)


def line_to_test(finding: Finding) -> str:
    """For Julia's `test/subtype.jl`, in place of the reproducer's last line. It passes once the fault is mended."""
    last = reproducer(finding).splitlines()[-1]
    shown, is_wrong, _ = last.rpartition(" && error(")
    if is_wrong:
        return f"@test !({shown})"
    question, answer = last.removeprefix("@time ").removeprefix("@show "), (finding.solver or {}).get("answer")
    if finding.family.operation == CONSTRUCT:
        return f"@test ({last.partition(' = ')[2]}) isa Type"
    if finding.family.operation == INTERSECT:
        return f"@test {question} {'!= Union{}' if answer else 'isa Type'}"  # it may be wider than ours
    if answer is None or finding.family.operation in (DISPATCH, SELECT):
        return f"@test ({question}) !== nothing"
    return f"@test {question}" if answer else f"@test !({question})"


def _free_names(wanted: Iterable[str], declarations: str) -> list[str]:
    taken = set(map(declared_name, declarations.splitlines()))
    return [next(name for count in itertools.count() if (name := x + "_" * count) not in taken) for x in wanted]


def _claim(claim: Assertion, names: Sequence[str]) -> str:
    first, second, *rest = [names[place] for place in claim.places]
    if claim.operation == INTERSECT:
        return f"typeintersect({first}, {second}) {'!=' if claim.answer else '=='} Union{{}}"
    if claim.operation == SPECIFICITY:
        return f"{'' if claim.answer else '!'}Base.morespecific({first}, {second})"
    text = f"{rest[0]} <: typeintersect({first}, {second})" if claim.operation == KEEPS else f"{first} <: {second}"
    return text if claim.answer else f"!({text})"


def _contradiction(breach: Breach, verdict: bool = True) -> str:
    names = _free_names([chr(ord("A") + n % 26) * (1 + n // 26) for n in range(len(breach.types))], breach.declarations)
    lines = [f"{name} = {tree}" for name, tree in zip(names, breach.types, strict=True)]
    if breach.claims[0].operation == SELECT:
        for function, claim in zip("fg", breach.claims, strict=False):
            lines.append("; ".join(f"{function}(::{names[place]}) = nothing" for place in claim.places[1:]))
        lines.append(f"chosen(h) = try which(h, Tuple{{{names[0]}}}).sig.parameters[2] catch; nothing end")
        lines.append("chosen(f) != chosen(g)")
    else:
        lines.append(" && ".join(_claim(claim, names) for claim in breach.claims))
    return "\n".join(lines) + (f' && error("wrong answer: this breaks {breach.law}")\n' if verdict else "  # true")


def in_julia(finding: Finding) -> str:
    """The query alone, for a summary."""
    return _contradiction(finding.breach, verdict=False) if finding.breach else wording.in_julia(finding.family)


def _question(finding: Finding, a: str, b: str, w: str) -> str:
    evidence, meets = finding.evidence, finding.family.operation == INTERSECT
    operation = f"typeintersect({a}, {b})" if meets else f"{a} <: {b}"
    operation = f"Base.morespecific({a}, {b})" if finding.family.operation == SPECIFICITY else operation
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


def _times(finding: Finding) -> str:
    assert finding.growth is not None
    ours = dict((finding.solver or {}).get("points", []))
    rows = [(n, f"{seconds * 1000:.3f}") for n, seconds in finding.growth["points"][-3:]]
    rows.append((finding.size, "crashed" if finding.kind == "crash" else f"over {finding.growth['timeout'] * 1000:g}"))
    lines = [f"| n | {_plain(finding.target)} (ms) | julia-subtyping (ms) |", "|--:|--:|--:|"]
    lines += [f"| {n} | {time} | {f'{ours[n] * 1000:.3f}' if n in ours else ''} |" for n, time in rows]
    return "\n".join(lines) + "\n"


def versions_of(finding: Finding) -> list[str]:
    """A line for each version that was tried, oldest first."""
    state = {"timeout": "slow", "crash": "crashes", "disagreement": "differs"}.get(finding.kind, "wrong")
    lines = [f"{finding.target} {finding.target_version}: {state}"]
    for other in finding.versions:
        is_right = other["state"] == "quick" and finding.kind not in ("timeout", "crash")
        lines.append(
            f"{other['target']} {other['version']}: {'right' if is_right else other['state']} ({other['detail']})"
        )
    return sorted(lines, key=lambda line: list(map(int, re.findall(r"\d+", re.split(r":| \(", line)[0]))))


def issue_text(finding: Finding) -> str:
    """Markdown that is ready for an issue tracker."""
    sections = [f"# {' '.join(finding.title.split())}\n"]
    if finding.family.is_sized:
        sections.append(_fenced(in_julia(finding), "julia"))
    sections += ["## Reproducer\n", _fenced(reproducer(finding), "julia")]
    sections += ["## A test to add\n", "In place of the last line above:\n", _fenced(line_to_test(finding), "julia")]
    if finding.growth and finding.growth["points"]:
        sections += ["## Growth\n", _times(finding)]
    if finding.stack:
        where = "the cycle that overflows the stack" if finding.kind == "crash" else "samples of the stack"
        sections += ["## Hot functions\n", f"These recur in {where}:\n", _fenced("\n".join(finding.stack), "text")]
    if finding.hot:
        rows = [f"{row['share']:4.0%}  {row['function']} at {row['file']}:{row['line']}" for row in finding.hot]
        sections += ["Samples stopped in these:\n", _fenced("\n".join(rows), "text")]
    if finding.known:
        cause = causes()[finding.known]
        reports = "".join(f"- {report}\n" for report in cause.reports)
        sections += ["## Known\n", f"It looks like `{cause.name}`. {cause.summary}\n", *filter(None, [reports])]
    sections += ["## Versions\n", "".join(f"- {_plain(line)}\n" for line in versions_of(finding))]
    if finding.versioninfo:
        sections.append(_fenced(finding.versioninfo, "text"))
    credit = _plain(f"Found by the fuzzer of julia-subtyping {finding.package_version}, with seed {finding.seed}.")
    return "\n".join([*sections, credit + "\n"])
