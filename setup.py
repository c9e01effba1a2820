"""The native fast path. Where it does not compile, the install goes on without it."""

from glob import glob
from runpy import run_path

from setuptools import Extension, setup

SOURCES, HEADERS = (sorted(glob(f"subtyping/native/*.{suffix}")) for suffix in "ch")
HASH = run_path("subtyping/native/sources.py")["hash_of_sources"]()
SPEEDUPS = Extension(
    "subtyping.native._speedups", SOURCES, depends=HEADERS, define_macros=[("SOURCE_HASH", f'"{HASH}"')], optional=True
)
setup(ext_modules=[SPEEDUPS], options={"build_ext": {"force": True}})
