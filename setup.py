"""The native fast path. Where it does not compile, the install goes on without it."""

from glob import glob

from setuptools import Extension, setup

SOURCES, HEADERS = (sorted(glob(f"subtyping/native/*.{suffix}")) for suffix in "ch")
setup(ext_modules=[Extension("subtyping.native._speedups", SOURCES, depends=HEADERS, optional=True)])
