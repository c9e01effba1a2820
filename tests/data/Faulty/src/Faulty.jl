# One of each fault that an audit looks for, beside methods that only resemble them.
module Faulty

struct Cell{P} end
struct Later end

# Test.detect_ambiguities misses this pair.
plus(a::Later, b) = 1
plus(a::P, b::Cell{P}) where {P} = 2

# Three pairs, which one method mends.
three(x::Int, y::Int, z) = 1
three(x, y::Int, z::Int) = 2
three(x::Int, y, z::Int) = 3

ranks(x::AbstractArray{T,D}, y) where {T,D} = 1
ranks(x, y::Int) = 2

stamp(x, y::Later) = 2

# No value is both a String and Real.
apart(x::String, y) = 1
apart(x::T, y::Complex{T}) where {T<:Real} = 2

distinct(::Val{Some(1)}, y) = 1
distinct(::Union{Val{Some(Int32(1))},Later}, y::Int) = 2
floating(::Val{NaN32}, y) = 1
floating(x, y::Int) = 2

Base.length(x::Symbol, y::Symbol) = 0
Base.length(x::Vector{Later}, y::Symbol) = 0

const own = [Symbol(:S, i) for i in 1:36]
@eval fill_row($([:(::Union{Filler,$s}) for s in own]...), ::Filler) where {Filler,$(own...)} = 1
@eval settle(history::Tuple{$([:(Union{$s,Later}) for s in own]...)}) where {$(own...)} = 1
harmless(xs::Union{Int,Later}...) = 1
wide(x::NTuple{36,Union{Int,Later}}) = 1

end
