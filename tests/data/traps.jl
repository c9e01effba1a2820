# Short scripts, each after what Julia prints for it. `?` marks an answer that we may refuse.

#> true
println([1 -1] isa Matrix{Int})

#> true
x=2
println([1 x] isa Matrix{Int})

#> true
println([1.0 Inf] isa Matrix{Float64})

#> true true true
println([1 +2] isa Matrix{Int})
println([1 + 2] isa Vector{Int})
println([1 - 2] isa Vector{Int})

#> true
println([1 (2)] isa Matrix{Int})

#> true
println(Float64[1 -2] isa Matrix{Float64})

#> true true
println([1 -1; 2 -3] isa Matrix{Int})
println([1; -1] isa Vector{Int})

#> true true
x=2
println([1 x+2.0] isa Matrix{Float64})
println([2x] isa Vector{Int})

#> true true
println([1 :a] isa Matrix{Any}); x=1
println([x :a] isa Matrix{Any})

#> true true
println([1 "a"] isa Matrix{Any})
println([1 missing] isa Matrix{Union{Missing,Int}})

#> false
struct I; a; end; struct O; i::I; end; Q=O; struct I; b; end; struct O; i::I; end
println(Q==O)

#> false
struct N; n::Union{N,Nothing}; end; Q=N; struct N; n::Union{N,Nothing}; end
println(Q==N)

#> true
struct A; x::Int; y; end; Q=A; struct A; x::Int64; y::Any; end
println(Q==A)

#> true true
struct A{T}; x::Vector{T}; end; Q=A; struct A{T}; x::Array{T,1}; end
println(Q==A)
println(A([1]) isa A{Int})

#> false
struct A{T,S}; x::T; end; Q=A; struct A{T,S}; x::S; end
println(Q==A)

#> true
Base.@kwdef struct A; x::Int=1; end; Q=A; Base.@kwdef struct A; x::Int=2; end
println(Q==A)

#> false
mutable struct A; x::Int; end; Q=A; mutable struct A; const x::Int; end
println(Q==A)

#> true
@enum C r g; Q=C; @enum C r g b
println(Q==C)

#> true
struct A; x; end; struct A; x; A(s::String, t) = new(s); end
println(hasmethod(A,(String,Int)))

#> false false
module M; struct A end; f(::Int)=1; end
Q=M.A
module M; struct A end; f(::String)=1; end
println(Q==M.A)
println(hasmethod(M.f,(Int,)))

#> false?
module A; y=1; set() = (global y = 2.0); end
A.set()
println(A.y isa Int)

#> false?
let x=1; g() = (x = 2.0); g()
println(x isa Int); end

#> false?
let x=1, g = () -> (x = 2.0); g()
println(x isa Int); end

#> false?
let x=1; g = () -> (x = 2.0); g()
println(x isa Int); end

#> false?
let x=1; foreach(i -> (x = 2.0), 1:2)
println(x isa Int); end

#> true
let x=1; g(y) = y + x; g(1)
println(x isa Int); end

#> false?
x=1; foreach(i -> (global x = 2.0), 1:2)
println(x isa Int)

#> false?
x=1; for i in rand(2); global x += i; end
println(x isa Int)

#> false?
module A; y=1; end
A.y = 2.0
println(A.y isa Int)

#> false?
module A; y=1; end
setglobal!(A,:y,2.0)
println(A.y isa Int)

#> false?
module A; y=1; end
g() = (A.y = 2.0); g()
println(A.y isa Int)

#> false?
x=1; struct S; S() = (global x = 2.0; new()); end; s = S()
println(x isa Int)

#> false?
x=1; macro m(); esc(:(x = 2.0)); end; @m
println(x isa Int)

#> false?
x=1; macro m(v); :($(esc(v)) = 2.0); end; @m x
println(x isa Int)

#> false?
x=1; struct S end; Base.show(io::IO, ::S) = (global x = 2.0; nothing)
println(S())
println(x isa Int)

#> true true
x=1; f(y)=y; macro t(ex); quote; t = time(); $(esc(ex)); end; end
@t f(x)
println(x isa Int)
println(hasmethod(f,(Int,)))

#> true true
x::Float64 = 1
println(x isa Float64); x = 2
println(x isa Float64)

#> true
global x::Float64
x = 2
println(x isa Float64)

#> true
x::Real = 1; x = 2.0
println(x isa Float64)

#> true
let x::Float64 = 1.0; x = 2
println(x isa Float64); end

#> true
let; local x::Float64 = 1.0; x = 2
println(x isa Float64); end

#> true?
f(x)=1; add() = @eval f(x,y)=2; add()
println(hasmethod(f,(Int,Int)))

#> true?
f(x)=1; macro d(); esc(:(f(x,y)=2)); end; @d
println(hasmethod(f,(Int,Int)))

#> true?
f(x)=1; macro d(n); :($(esc(n))(x,y)=2); end; @d f
println(hasmethod(f,(Int,Int)))

#> true?
f(x)=1; add(T) = @eval f(x,y::$T)=2; foreach(add,[Int])
println(hasmethod(f,(Int,Int)))

#> true?
f(x)=1; include_string(@__MODULE__, "f(x,y)=2")
println(hasmethod(f,(Int,Int)))

#> false?
f(x)=1; Base.delete_method(first(methods(f)))
println(hasmethod(f,(Int,)))

#> false?
f(x)=1; macro skip(e) end
@skip f(x,y)=2
println(hasmethod(f,(Int,Int)))

#> true
f(x)=1; @deprecate f(x,y) f(x)
println(hasmethod(f,(Int,Int)))

#> true
f(x)=1
"doc" f(x,y)=2
println(hasmethod(f,(Int,Int)))

#> true
"doc" struct A end
println(A <: Any)

#> false? true
struct D; x::Int; end; D(s::String)=nothing
println(D("a") isa D)
println(D(1) isa D)

#> true
struct D; x::Int; end; D(s::String)=D(1)
println(D("a") isa D)

#> false?
struct D{T}; x; D{T}(x) where T = new{Int}(x); end
println(D{Float64}(1) isa D{Float64})

#> true
struct D{T}; x; D{T}(x) where {T} = new{T}(x); end
println(D{Float64}(1) isa D{Float64})

#> true
mutable struct D; x; function D(x)
x < 0 && error("a")
d = new()
d.x = x
return d
end
end
println(D(1) isa D)

#> false?
struct D; x; function D(x)
x > 0 && return 1
new(x)
end
end
println(D(1) isa D)

#> true
struct D; x; function D(x)
if x > 0
new(x)
else
throw(1)
end
end
end
println(D(1) isa D)

#> false?
abstract type F end; struct G <: F end; (::Type{T})(x) where {T<:F} = 1
println(G(1) isa G)

#> true
abstract type F end; struct G <: F end; (::Type{T})(x) where {T<:F} = T()
println(G(1) isa G)

#> false?
abstract type F end; struct G <: F end; (::Type{<:F})(x) = 1
println(G(1) isa G)

#> true true
println((;) isa NamedTuple)
println(() isa Tuple{})

#> true true true true true true true true true
println(:(1) isa Int)
println(:("a") isa String)
println(:true isa Bool)
println(:(:a) isa QuoteNode)
println(:(-1) isa Int)
println(:(a+1) isa Expr)
println(:(a) isa Symbol)
println(:+ isa Symbol)
println(:(1+2) isa Expr)

#> false?
println((1:0x1:4) isa StepRange{Int,Int})

#> true true true true
println((0x1:0x5) isa UnitRange{UInt8})
println(-1f0 isa Float32)
println(-pi isa Float64)
println(2pi isa Float64)

#> false?
println(Dict(1=>2, Pair{Any,Any}(1,2)) isa Dict{Any,Any})

#> error?
module A; f(x)=1; end
using .A: f
f(x,y)=2
println(hasmethod(f,(Int,Int)))

#> true
module A; struct T end; end
using .A: T
T(x,y)=2
println(hasmethod(T,(Int,Int)))

#> error?
module E; struct H end; end
using .E
println(H <: Any)

#> error?
module E; export Set; struct Set end; end
using .E
println(Set <: AbstractSet)

#> true
module E; import Base: size; export size; struct S end; size(::S)=1; end
using .E
println(hasmethod(size,(E.S,)))

#> error?
println(1e400 isa Float64)

#> true true
p, r... = 1, 2.0, 3
println(r isa Tuple{Float64,Int}); p,q = [1,2.0]
println(p isa Float64)

#> true true
if VERSION >= v"1.6"; A = Int; else; A = String; end
println(A <: Real)
println(VERSION < v"1.13.0-DEV.1" && A <: Real)

#> true false
k = function(x::Int) 1 end
println(hasmethod(k,(Int,)))
println(hasmethod(k,(String,)))

#> false
struct P{T}; x::T; end; P(a, b) = P(a)
println(hasmethod(P{Int}, (Int, Int)))
