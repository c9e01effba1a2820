"""The native fast path. Where it does not compile, the install goes on without it."""

from setuptools import Extension, setup

SOURCES = [f"subtyping/native/{name}.c" for name in ("module", "matcher", "screens", "calls")]
setup(
    ext_modules=[Extension("subtyping.native._speedups", SOURCES, depends=["subtyping/native/terms.h"], optional=True)]
)
