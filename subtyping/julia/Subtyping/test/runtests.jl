using Subtyping, Test

abstract type Shape end
struct Disc <: Shape end
struct Gauge{T<:Real} end
struct Cents <: Real end
area(shape::Shape; scale = 1) = error("the call was made")
total(shapes::Vector{Shape}) = 0
half(x::Int) = 0
label(shape::Shape, text::String) = 0
clip(x::T, low::T, high::T) where {T} = 0
record(name::String, count::Int, share::Float64) = 0
add(numbers::Int...) = 0
tally(::Dict{String,Any}) = 0
mean(::Vector{Float64}) = 0
level(::Gauge, ::Integer) = 3
level(::Gauge{T}, ::Int) where {T} = 4
level(::Gauge) = 1
level(::Gauge{T}) where {T} = 2
Base.:*(::Cents, ::Number) = 0
module Shelves
struct Shelf end
length(::Shelf) = 0
end

thrown(call) = try call() catch error; error end
says(answer, parts...) = all(part -> occursin(part, answer.text), parts) && count('\n', answer.text) < 25

@testset "a call is mended" begin
    discs = [Disc()]
    @test (@why area(discs)).calls == ["area.(discs)"]
    @test why(thrown(() -> label("a", Disc()))).calls == ["label(y, x)"]
    @test why(thrown(() -> label((Disc(), "a")))).calls == ["label(x...)"]
    @test why(half, Tuple{Int,Int}).calls == ["half(x)"]
    @test says(@why(area(Disc)), "instance")
    @test says(@why(area(Disc(); scal = 2)), "spell it `scale`")
    @test says(@why(nothing + 1), "isnothing")
    @test (@why (1:2) + 1).calls == ["(1:2) .+ 1"]
    @test (@why area(discs; scale = 2)).calls == ["area.(discs; scale = 2)"]
    @test "area(Disc(); scale = 2)" in (@why area(Disc(), 2)).calls
    @test first(why(clip, (Float64, Int, Int)).calls) == "clip(x, Float64(y), Float64(z))"
    @test why(record, (Int, Float64, String)).calls == ["record(z, x, y)"]
    @test first(why(add, (Vector{Int},)).calls) == "add(x...)"
    @test why(tally, (Dict{String,Int},)).calls == ["tally(convert(Dict{String, Any}, x))"]
    @test why(mean, (Vector{Union{Missing,Float64}},)).calls == ["mean(collect(skipmissing(x)))"]
    @test says(why(thrown(() -> push!([1], "2"))), "parse(Int, y)")
    @test says(@why(clip(1; low = 0, high = 2)), "by position")
end

@testset "no remedy changes a copy" begin
    @test isempty((@why append!(Set([1]), [2])).calls)
    @test says(@why((1, 2)[1] = 3), "immutable")
end

@testset "any syntax for a call is taken" begin
    @test says(@why(half.([1, "a"])), "half(::String) matches no method")
    @test says(@why([1] .+ "a"), "+(::Int64, ::String) matches no method")
    @test says(@why(map([1]) do x; x end), "calls map(")
end

@testset "only a method of one's own is mended" begin
    @test (@why total([Disc()])).signatures == ["total(shapes::Vector{<:Shape})"]
    @test (@why half(1.0)).signatures == ["half(x::Real)"]
    @test (@why half("a")).signatures == ["half(::String)"]
    @test isempty((@why "a" + "b").signatures)
end

@testset "what is missing is defined" begin
    @test says(why(thrown(() -> sum(Disc()))), "define Base.iterate(x::Disc")
    @test says(@why(length(Shelves.Shelf())), "Shelves.length", "import Base: length")
    @test (@why Cents() * 1im).signatures == ["Base.:*(::Cents, ::Complex)"]
    @eval function fresh end
    @test says(why(thrown(() -> (@eval fresh(x) = 1)(1))), "too new")
end

@testset "a call that works is explained, and not made" begin
    @test says(@why(area(Disc(); scale = 2)), "calls area(shape::Shape)")
    @test says(@why(level(Gauge{Int}())), "leaves out the bounds")
    @test says(@why(level(Gauge{Int}(), 1)), "is ambiguous", "where {T<:Real}")
    @test says(why(Vector{Int}, Vector{Real}), "not a subtype", "invariant")
end

@testset "Julia's verdict is the truth" begin
    U = Union{Int,String}
    left, right = Tuple{U,U}, Union{Tuple{U,Int},Tuple{String,Any},Tuple{Int,String}}
    @test says(@why(left <: right), left <: right ? "is a subtype" : "tuple-cover")
end

if VERSION >= v"1.12-"
    struct Point end
    const old_point = Point()
    struct Point; x::Int; end
    norm(::Point) = 0
    @test says(@why(norm(old_point)), "declared again")
end

for generation in 1:2
    @eval module Twice struct Item end; use(::Item) = 0 end
    generation == 1 && @eval const old_item = Twice.Item()
end
@test says(@why(Twice.use(old_item)), "declared again")

@testset "the hint" begin
    @test occursin("spell it `scale`", sprint(showerror, thrown(() -> area(Disc(); scal = 2))))
    failure = thrown(() -> area([Disc()]))
    with = sprint(showerror, failure)
    Subtyping.hints!(false)
    without = sprint(showerror, failure)
    Subtyping.hints!(true)
    @test occursin("area.(x)", with) && 0 < count('\n', with) - count('\n', without) <= 3
    Subtyping.stop_helper()
    withenv("SUBTYPING_PYTHON" => "", "PATH" => "") do
        @test sprint(showerror, failure) == without
        @test_throws "needs the Python command `subtyping`" why(failure)
    end
end
