"""The Julia package, on both versions that it is for."""

import re
import shutil

import pytest
from support import DATA, ENVIRONMENT, ROOT, run_python

from subtyping.julia.installation import IMPORT_PKG

PACKAGE = ROOT / "subtyping/julia/Subtyping"


@pytest.fixture
def with_package(each_julia):
    def run(*arguments, **options):
        return run_python(
            "-m", "subtyping", "julia", f"--julia={each_julia}", "--", "--startup-file=no", *arguments, **options
        )

    return run


@pytest.fixture
def offline(with_package, tmp_path):
    """An environment in which Pkg writes to a new depot, and fetches nothing."""
    depots = with_package("-e", 'print(join(DEPOT_PATH, ":"))').stdout
    return ENVIRONMENT | {"JULIA_DEPOT_PATH": f"{tmp_path}/depot:{depots}", "JULIA_PKG_OFFLINE": "true"}


def test_its_own_tests(with_package):
    result = with_package(PACKAGE / "test/runtests.jl")
    assert result.returncode == 0, result.stdout + result.stderr


def test_the_active_project_stays_as_it_is(with_package):
    result = with_package("-e", "print(Base.active_project())")
    assert "environments" in result.stdout


def test_it_installs_with_no_registry(each_julia, offline, tmp_path):
    options = f"--julia={each_julia}", f"--project={tmp_path}", "--install"
    (tmp_path / "Project.toml").touch()
    result = run_python("-m", "subtyping", "julia", *options, env=offline | {"JULIA_PKG_PRECOMPILE_AUTO": "0"})
    assert result.returncode == 0, result.stderr
    assert "Subtyping = " in (tmp_path / "Project.toml").read_text()


@pytest.mark.timeout(300)
def test_the_manuals_runtests_under_pkg_test(with_package, offline, tmp_path):
    """It fails on what is planted, and passes once that is in the baseline."""
    package = shutil.copytree(DATA / "Planted", tmp_path / "MyPackage")
    source = (package / "src/Planted.jl").read_text().replace("Planted", "MyPackage")
    (package / "src/MyPackage.jl").write_text(source)
    (package / "Project.toml").write_text('name = "MyPackage"\nuuid = "0b7e7f0e-52f1-4b0b-9d0e-0123456789ab"\n')
    [lines] = re.findall(r"```jl\n(using MyPackage.*?)```", (ROOT / "docs/auditing.md").read_text("utf-8"), re.DOTALL)
    (package / "test").mkdir()
    (package / "test/runtests.jl").write_text(lines)
    (package / "test/audit.json").write_text('{"format_version": 1, "known": []}')
    steps = f"""{IMPORT_PKG}
    Pkg.activate(ARGS[1]); Pkg.develop(path = ARGS[2])
    failed = try Pkg.test(); false catch; true end
    using MyPackage, Subtyping
    Subtyping.test(MyPackage; baseline = "$(ARGS[1])/test/audit.json", update_baseline = true, skip = ["slow"])
    Pkg.test()
    exit(failed ? 0 : 7)
    """
    result = with_package("-e", steps, package, PACKAGE, env=offline)
    assert result.returncode == 0 and "example call: MyPackage.area(" in result.stderr, result.stdout + result.stderr
