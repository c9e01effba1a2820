# Each line that prints asks one question. The tests put the whole file to Julia, and compare.
module Shapes
export Shape, Disc, area
abstract type Shape; end
"A docstring"
struct Disc{T<:Real} <: Shape
    radius::T
end
Base.@kwdef struct Square <: Shape
    side::Float64 = 1.0
end
area(::Shape) = 0
const Elem = Integer
end
using .Shapes
import .Shapes: Square as Box, area
const Elem = AbstractFloat
@enum Fruit::UInt8 apple=1 pear
area(d::Disc, scale::Int=1; exact=false) = 1
Base.length(::Disc) = 1
Lo, Hi = Int, String
println(Float64 <: Elem && !(Float64 <: Shapes.Elem))
println(Box <: Shape <: Any)
println(typeof(Disc(1.0)) == Disc{Float64})
println(Disc{Int}(1) isa Disc{<:Integer})
println(Box(side=2.0) isa Shape)
println(pear isa Enum{UInt8})
println(hasmethod(area, Tuple{Disc{Int}, Int}))
println(hasmethod(area, (Box, Int)))
println(applicable(area, Disc(1)))
println(typeof([1, 2.0]) == Vector{Float64})
println(typeof([1, nothing]) == Vector{Union{Nothing, Int}})
println(typeof([1, "a"]) == Vector{Any})
println(typeof([Disc(1), Box(1.0)]) == Vector{Shape})
println(typeof([Disc(1), Disc(1.0)]) == Vector{Disc})
println(typeof([1 2; 3 4]) == Matrix{Int})
println(typeof([Int, String]) == Vector{DataType})
println(typeof([]) == Vector{Any})
println(typeof(Dict(1 => 2, 2 => 3.0)) == Dict{Int, Real})
println(typeof(Dict("a" => 1)) <: Dict{String, <:Real})
println(typeof(Dict()) == Dict{Any, Any})
println(typeof(Set([1])) == Set{Int})
println(typeof((a=1, b=:x)) == @NamedTuple{a::Int, b::Symbol})
println(typeof((Int, 'c', 0x001, 1f0)) == Tuple{DataType, Char, UInt16, Float32})
println(typeof(1:2:5) == StepRange{Int, Int} && typeof(1:5) == UnitRange{Int})
println(typeof(0:0.5:1) <: AbstractRange{Float64})
println(typeof(1//2) == Rational{Int} && typeof(1 + 2im) == Complex{Int} && typeof(-1) == Int)
println(typeof(zeros(2, 2)) == Matrix{Float64} && typeof(Ref(1)) == Base.RefValue{Int})
println(pi isa Irrational && missing isa Missing && nothing isa Nothing)
println(Val(3) isa Val{1 + 2})
println(Int isa Type{<:Real} && Vector isa UnionAll)
println((1, 2.0) isa Tuple{V, V} where V)
println(Vector{Int} <: Vector{T} where T<:Real)
println(supertype(Vector) == DenseVector)
println(typejoin(Int, Float64) == Real && typejoin(Vector{Int}, Matrix{Int}) == Array{Int})
println(typejoin(Tuple{Int}, Tuple{Int, Float64}) == Tuple{Int, Vararg{Float64}})
println(isconcretetype(Vector{Real}) && !isabstracttype(Vector) && isabstracttype(AbstractArray))
println(Tuple{[Val{i} for i in 1:2]...} == Tuple{Val{1}, Val{2}})
println(Union{(Val{i} for i in 1:3 if i > 1)...} == Union{Val{2}, Val{3}})
println(Base.morespecific(Tuple{Int, Any}, Tuple{Real, Any}))
let Lo = Hi
    println(Lo <: Real)
end
println(Lo <: Real)
for (T, S) in [(Int, Real), (Real, Int)]
    println(T <: S || T === Bool)
end
for T in (:Int, :Bool)
    @eval kind(::$T) = 1
end
println(hasmethod(kind, Tuple{Bool}))
if Int <: String
    Hi = Int
elseif Int <: Real
    Hi = Bool
end
println(Hi == Bool)
