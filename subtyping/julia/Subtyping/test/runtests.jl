using Subtyping, Test

abstract type Shape end
struct Disc <: Shape end
struct Gauge{T<:Real} end
struct Cents <: Real end
area(shape::Shape; scale = 1) = error("the call was made")
total(shapes::Vector{Shape}) = 0
half(x::Int) = 0
label(shape::Shape, text::String) = 0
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

@testset "the hint" begin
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
