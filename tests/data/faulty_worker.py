"""A target with a fault of our choosing. It answers as the solver does, until the left side is long."""

import json
import os
import sys
import time
from pathlib import Path

import subtyping
from fuzz.queries.families import universe_of

fault, *pid_folder = sys.argv[1:]
if pid_folder:
    Path(pid_folder[0], str(os.getpid())).touch()
print(json.dumps({"protocol": 1, "name": "faulty", "version": fault}), flush=True)
for line in sys.stdin:
    request = json.loads(line)
    left, right = request["left"], request["right"]
    if len(left) > 60:
        if fault == "hang":
            time.sleep(1000)
        elif fault == "crash":
            sys.exit("out of cheese")
        elif fault == "garbage":
            print("not JSON", flush=True)
        elif fault == "memory":
            hoard = b"x" * (200 << 20)
            time.sleep(1000)
    try:
        answer = subtyping.is_subtype(left, right, universe=universe_of(request["universe"], request["declarations"]))
    except subtyping.SubtypingError as error:
        print(json.dumps({"error": str(error)}), flush=True)
        continue
    lies = {"yes-to-unions": "Union" in left and not answer, "no-to-unions": "Union" in left and answer, "no": answer}
    print(json.dumps({"answer": answer != lies.get(fault, False), "seconds": 0}), flush=True)
