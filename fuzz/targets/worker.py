"""The worker for the targets `solver` and `reference`. docs/fuzzing.md describes the protocol."""

import importlib
import json
import sys
import traceback
from typing import Any

import subtyping

from ..errors import UsageError
from ..queries.families import CONSTRUCT, OPERATIONS, SUBTYPE, Query
from . import engines
from .target import BATCH, PROTOCOL, REFERENCE


def _say(message: dict[str, Any]) -> None:
    print(json.dumps(message), flush=True)


def main() -> None:
    name = sys.argv[1]
    operations = [SUBTYPE, CONSTRUCT] if name == REFERENCE else list(OPERATIONS)
    if name != REFERENCE:
        # The package loads these when it first needs them, and that time is no query's.
        for library in "networkx", "z3":
            importlib.import_module(library)
    hello = {"protocol": PROTOCOL, "name": name, "version": subtyping.__version__, "operations": [*operations, BATCH]}
    _say(hello | {"slow_by_design": name == REFERENCE})
    for line in sys.stdin.buffer:
        try:
            request = json.loads(line)
            if request["operation"] == BATCH:
                for row in engines.rows(request, name == REFERENCE):
                    _say(row)
            else:
                _say(engines.run(Query(**request), name == REFERENCE, lambda seconds: _say({"built": seconds})))
        except subtyping.Undecided as error:
            # The reference gives up only on depth, which says nothing about its speed.
            _say({"error" if name == REFERENCE else "undecided": str(error)[-200:]})
        except (subtyping.InvalidType, UsageError) as error:
            _say({"error": str(error)})
        except Exception:
            _say({"crash": "".join(traceback.format_exc().splitlines(keepends=True)[-4:])})
