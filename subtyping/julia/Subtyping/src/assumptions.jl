# What our Julia code takes for granted about Julia's insides, which no release promises. On a Julia that breaks one,
# an audit would not fail but be wrong: if `Type{T}` is no `DataType`, every constructor passes for piracy.
#
# Any Julia from 1.0 on can run this file.
module Assumptions

# Each in words, and then as a test.
const ASSUMPTIONS = Any[
    "it is Julia 1.10 or later", () -> VERSION >= v"1.10-",
    "`Type{T}` is a `DataType` with one parameter", () -> Type{Int} isa DataType && Type{Int}.parameters[1] === Int,
    "a tuple type is a `DataType` that ends in its `Vararg`", () -> Tuple{Vararg{Int}}.parameters[1].T === Int,
    "a union has the halves `a` and `b`", () -> Union{Int,Nothing}.a === Nothing && Union{Int,Nothing}.b === Int,
    "a `where` type has a variable and a body", () -> Vector.body.parameters[1] === Vector.var && Vector.var.ub === Any,
    "a constructor's signature starts with its `Type`", () -> which(Base.PkgId, Tuple{String}).sig.parameters[1] === Type{Base.PkgId},
    "methods with keywords belong to `Core.kwcall`", () -> hasmethod(Core.kwcall, Tuple{NamedTuple,typeof(sort),Vector{Int}}),
]

# Why this Julia cannot be used, or nothing.
function objection(assumptions = ASSUMPTIONS)
    for index in 1:2:length(assumptions)
        holds = try assumptions[index+1]() catch; false end
        holds || return string("Julia ", VERSION, " cannot be used for this: we assume that ", assumptions[index])
    end
    nothing
end

end
