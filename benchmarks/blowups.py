"""Whether what a run with no Julia shows is what hangs Julia."""

import tempfile

import fuzz
from fuzz.search import compare
from fuzz.targets.target import Target


def run(julia: str, older: str | None = None) -> None:
    with tempfile.TemporaryDirectory() as folder:
        report = fuzz.run(budget=60, seed=1, out=folder)
    blown = [found for found in report.findings.values() if (found.target, found.kind) == ("reference", "timeout")]
    confirmed = {found.id: list[str]() for found in blown}
    for program in filter(None, [julia, older]):
        with Target(f"julia={program}") as target:
            for found in blown:
                if compare.judge_finding(target, found, 1.0).state in ("slow", "crashes"):
                    confirmed[found.id].append(target.version)
    for found in blown:
        print(f"  {found.known or found.cause}: slow in {', '.join(confirmed[found.id]) or 'neither'}: {found.family}")
    print(f"  {sum(map(bool, confirmed.values()))} of {len(blown)} blow-ups are confirmed")
