"""What a person needs to report a finding: a Julia reproducer, and the text of an issue."""

import re

from ..queries import templates
from ..queries.families import CONSTRUCT, DISPATCH, INTERSECT
from .findings import Finding


def _comment(text: str) -> str:
    return "".join(f"# {line}\n" for line in text.splitlines())


def _safe(text: str) -> str:
    """Evidence comes from a file, so it too must pass the grammar that admits no code."""
    return str(templates.parse(text))


def reproducer(finding: Finding) -> str:
    """A stand-alone script. It hangs or crashes, or exits with status 1 on showing the wrong answer."""
    family, evidence = finding.family, finding.evidence
    query = family.at(finding.size)
    text = _comment(f"{finding.headline}\n{finding.measurement}")
    if family.is_sized:
        text += _comment(f"This is n = {finding.size} of: {family}")
    text += f"module Reproducer\n\n{query.declarations}\nconst A = {query.left}\n"
    if family.operation == DISPATCH:
        signatures = templates.at_size(family.right, finding.size).parts
        return (
            text
            + f"const SIGNATURES = [{', '.join(map(str, signatures))}]\n@show [A <: S for S in SIGNATURES]\n\nend\n"
        )
    text += f"const B = {query.right}\n\n"
    operation = "typeintersect(A, B)" if family.operation == INTERSECT else "A <: B"
    if "witness" in evidence:
        lost = "W <: B && !(W <: typeintersect(A, B))" if family.operation == INTERSECT else "A <: B && !(W <: B)"
        text += f"const W = {_safe(evidence['witness'])}\n@show {operation}\n@show W <: A\n@show W <: B\n"
        text += f'W <: A && {lost} && error("wrong answer: W is the witness")\n'
    elif "members" in evidence:
        text += "const MEMBERS = [\n" + "".join(f"    {_safe(member)},\n" for member in evidence["members"]) + "]\n"
        text += "@show A <: B\n@show all(M -> M <: B, MEMBERS)\n"
        text += '!(A <: B) && all(M -> M <: B, MEMBERS) && error("wrong answer: every member of A is below B")\n'
    elif "answer" in evidence:
        said = "true" if evidence["answer"] else "false"
        text += f'@show A <: B\n(A <: B) == {said} && error("this is the disputed answer")\n'
    elif family.operation == CONSTRUCT:
        text += 'println("built")\n'
    else:
        # Storing the result keeps the compiler from dropping the call.
        text += f'println("asking...")\nflush(stdout)\nconst RESULT = @time {operation}\n'
    return text + "\nend\n"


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
