"""The hash of the C sources. `setup.py` compiles it in, so that a build of other sources is never loaded."""

import hashlib
import os


def hash_of_sources() -> str:
    folder, digest = os.path.dirname(__file__), hashlib.sha256()
    for name in sorted(name for name in os.listdir(folder) if name.endswith((".c", ".h"))):
        with open(os.path.join(folder, name), "rb") as file:
            digest.update(file.read())
    return digest.hexdigest()
