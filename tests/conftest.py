import random
import shutil

import pytest
from hypothesis import HealthCheck, settings
from support import ROOT, run_julia

from benchmarks.timing import load
from subtyping import clear_caches, parse, tuning
from subtyping.cli.main import main

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=300, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "julia" in item.fixturenames:
            item.add_marker("real_julia")


@pytest.fixture(autouse=True)
def cold_caches():
    """Counts of steps depend on what the memo holds."""
    clear_caches()


@pytest.fixture(scope="session")
def julia():
    """The path of a real Julia 1.12."""
    found = shutil.which("julia")
    if found is None:
        pytest.skip("needs Julia 1.12 on PATH")
    version = run_julia(found, "-e", "print(VERSION)").stdout
    if not version.startswith("1.12."):
        pytest.skip(f"needs Julia 1.12 on PATH, and found {version}")
    return found


@pytest.fixture
def least_tuning(monkeypatch):
    """Every threshold at 1, so that small queries take the roads meant for large ones."""
    for name in filter(str.isupper, vars(tuning)):
        monkeypatch.setattr(tuning, name, 1)
    yield
    clear_caches()


@pytest.fixture(scope="session")
def julia_lts(julia):
    """The path of a real Julia 1.10, where `.ci/run` has put one."""
    if not (found := ROOT / ".julia-env/1.10.4/bin/julia").exists():
        pytest.skip("needs the Julia 1.10.4 that .ci/run installs")
    return str(found)


@pytest.fixture(params=["1.12", "1.10"])
def each_julia(request, julia):
    return julia if request.param == "1.12" else request.getfixturevalue("julia_lts")


@pytest.fixture
def run(capsys):
    """The status, output and errors of `subtyping ...`, in this process."""

    def run(*arguments):
        status = main(list(map(str, arguments)))
        return status, *capsys.readouterr()

    return run


@pytest.fixture(params=["usual", "least"])
def any_tuning(request):
    if request.param == "least":
        request.getfixturevalue("least_tuning")


@pytest.fixture(scope="module")
def ordinary():
    data = load("ordinary")
    chance = random.Random(1)
    return {
        name: [(parse(data["types"][a]), parse(data["types"][b])) for a, b in chance.sample(data[name], 2_000)]
        for name in ("subtype", "intersect")
    }
