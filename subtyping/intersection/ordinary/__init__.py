"""One pass over two ordinary signatures, with no binder opened and no store.

Parameters are unified, a diagonal variable takes on the bounds that it meets, and the result is written
out once. It is exact but for the kind of a type, and it gives None as soon as it meets a choice.
"""

from .meeting import meet_ordinary

__all__ = ["meet_ordinary"]
