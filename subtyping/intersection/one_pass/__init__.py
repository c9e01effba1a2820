"""One pass over two ordinary signatures, with no binder opened and no store.

    (Tuple{Vector{T}, T} where T) ∩ Tuple{Vector{Int}, Real}  =  Tuple{Vector{Int}, Int}

Parameters are invariant, so a value of both sides makes them equal, and unification finds the most general way. A
diagonal variable takes on the bounds that it meets, and the result is written out once. It is exact but for the kind
of a type, and it gives None as soon as it meets a choice.

Corpus: growth/meet-many-vars
"""

from .unifying import meet_in_one_pass

__all__ = ["meet_in_one_pass"]
