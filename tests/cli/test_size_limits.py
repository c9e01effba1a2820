"""Input that doubles is refused, or dealt with as a graph. Each case runs under a cap of 500 MB."""

import resource

import pytest
from support import run_python

TOWER = "const A0 = Int\n" + "".join(f"const A{i + 1} = Pair{{A{i}, A{i}}}\n" for i in range(30))


def capped(*arguments, **options):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (500 << 20, 500 << 20))

    result = run_python(*arguments, preexec_fn=cap, **options)
    assert "memory" not in result.stderr.lower() and len(result.stdout + result.stderr) < 200_000
    return result


@pytest.mark.parametrize(
    "script",
    [
        "t = (1, 1)\n" + "t = (t, t)\n" * 40 + "Val{t} <: Val",
        's = "ab"\n' + 's = "$s$s"\n' * 40 + "Val{Symbol(s)} <: Val",
        'include("0.jl")',
        'include("/dev/zero")',
    ],
    ids=["a tuple", "a string", "includes", "an endless file"],
)
def test_a_script_past_a_limit_is_refused(tmp_path, script):
    for i in range(30):
        (tmp_path / f"{i}.jl").write_text(f'include("{i + 1}.jl")\n' * 2)
    (tmp_path / "30.jl").write_text("x = 1")
    result = capped("-m", "subtyping", "run", stdin=script, cwd=tmp_path)
    assert result.returncode == 2 and ("limit" in result.stderr or "not a regular file" in result.stderr)


@pytest.mark.parametrize("flags", [[], ["--json"]])
def test_a_tower_of_aliases_in_a_signature_prints_small(flags):
    script = TOWER + "f(x::A30, y) = 1\nf(x, y::Int) = 2\nf(1, 'c')\nmethods(f)\nwhich(f, (A30, Int))"
    assert capped("-m", "subtyping", "run", *flags, stdin=script).returncode == 1


def test_a_tower_of_aliases_in_a_package_is_audited(julia, tmp_path):
    tower = "".join(TOWER.splitlines(keepends=True)[:21])
    (tmp_path / "Tower.jl").write_text(f"module Tower\n{tower}f(x::A20, y) = 1\nf(x, y::Int) = 2\nend")
    assert run_python("-m", "subtyping", "export", "Tower.jl", "--julia", julia, cwd=tmp_path).returncode == 0
    assert capped("-m", "subtyping", "audit", "Tower.json", cwd=tmp_path).returncode == 1


@pytest.mark.parametrize(
    "code",
    [
        "reference_is_subtype('Tuple{NTuple{32,Union{Int,Nothing}}}', 'Tuple{Int}', budget=Budget(5000))",
        "derivation(tuple_of(*[apply('Val', i) for i in range(10_000)]), 'Tuple{Vararg{Val}}')",
    ],
    ids=["a product of unions", "a wide derivation"],
)
def test_the_reference_engine_answers_or_gives_up(code):
    result = capped("-c", f"from subtyping import *\ntry: {code}\nexcept Undecided: pass")
    assert result.returncode == 0


SMALL_STACK = """
import threading
from subtyping import *
left, right = (parse("Vector{" * 490 + name + "}" * 490) for name in ("Int", "Real"))
inner, outer = (parse("Tuple{" * 490 + name + "}" * 490) for name in ("Int", "String"))
def work():
    for operation in explain, is_subtype, intersect, more_specific, derivation, typejoin, reference_is_subtype:
        for pair in (left, right), (inner, outer), (inner, inner):
            try:
                str(operation(*pair))
            except SubtypingError:
                pass
    print("survived")
threading.stack_size(256 << 10)
threading.Thread(target=work).start()
"""


def test_a_deep_type_on_a_small_stack_is_answered_or_raises():
    assert run_python("-c", SMALL_STACK).stdout == "survived\n"
