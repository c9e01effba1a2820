"""The native module survives what its host does."""

import shutil

import pytest
from support import ENVIRONMENT, ROOT, run_python

import subtyping
from subtyping import native

needs_native = pytest.mark.skipif(not native.IS_IN_USE, reason="needs the native path")
ASK = "print(first.is_subtype('Vector{Int}', 'AbstractVector{<:Real}'), first.is_subtype('Int', 'String'))"


def test_a_second_import_breaks_neither():
    code = f"""
import sys, subtyping as first
for name in [name for name in sys.modules if name.startswith("subtyping")]:
    del sys.modules[name]
import subtyping as second
print(second.is_subtype("Tuple{{Int}}", "Tuple{{Real}}"))
{ASK}"""
    assert run_python("-c", code).stdout.split() == ["True", "True", "False"]


def test_a_sub_interpreter_breaks_nothing():
    pytest.importorskip("_testcapi")
    inside = "import subtyping; print(subtyping.is_subtype('Int', 'Real'), flush=True)"
    code = f"import _testcapi, subtyping as first\n_testcapi.run_in_subinterp({inside!r})\n{ASK}"
    assert run_python("-c", code).stdout.split() == ["True", "True", "False"]


@needs_native
def test_a_build_of_other_sources_is_not_loaded(tmp_path):
    shutil.copytree(subtyping.__path__[0], tmp_path / "subtyping")
    with (tmp_path / "subtyping/native/matcher.c").open("a") as source:
        source.write("/* a newer rule */\n")
    result = run_python("-m", "subtyping", "--version", cwd=tmp_path, env=ENVIRONMENT | {"PYTHONPATH": ""})
    assert "built from other sources" in " ".join(result.stdout.split())


@pytest.mark.parametrize(
    ("text", "field"), [("Vector{Int}", "parts"), ("Tuple{Int}", "elements"), ("Vector", "body"), ("Int", "head")]
)
def test_a_term_is_immutable(text, field):
    term = subtyping.parse(text)
    with pytest.raises(AttributeError):
        setattr(term, field, None)
    with pytest.raises(AttributeError):
        delattr(term, field)


def test_z3_works_in_a_thread_that_outlives_the_main_one():
    code = """
import threading
from random_types import random_cover
from subtyping import Budget, is_subtype
def work():
    threading.main_thread().join()
    print(is_subtype(*random_cover(120, 1), budget=(budget := Budget())), budget.z3_calls > 0)
threading.Thread(target=work).start()
"""
    assert run_python("-c", code, cwd=ROOT / "tests").stdout == "True True\n"
