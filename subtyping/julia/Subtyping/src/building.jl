# The one way in which a type gets from Python into Julia, for Julia 1.1 and later.
#
# Its text is parsed and never evaluated. `build` walks the syntax, and knows only names, braces, `where`, `let`,
# `typeof` and literals. So `Val{touch("m")}` is refused, and touches nothing.
module Building

@nospecialize

# What names mean: those of a module, and the values that this Julia has itself written out, by their text.
struct Names
    home::Module
    values::IdDict{Any,Any}
end
Names(home::Module) = Names(home, IdDict{Any,Any}())

struct Refusal <: Exception
    reason::String
end
Base.showerror(io::IO, refusal::Refusal) = print(io, refusal.reason)
refuse(what::String, syntax) = throw(Refusal(string("cannot build the ", what, " ", string(syntax))))

# The local names around a part of a type: a symbol and then its meaning, the innermost last.
const Scope = Vector{Any}

const NUMBER_TYPES = Any[Int8, Int16, Int32, Int128, Float16]

# `Pkg.test` takes the standard libraries off the load path.
function standard_library(name::Symbol)
    isdir(joinpath(Sys.STDLIB, String(name))) || return nothing
    pushfirst!(LOAD_PATH, "@stdlib")
    try
        Base.require(Base.identify_package(String(name)))
    finally
        popfirst!(LOAD_PATH)
    end
end

# Only a module that is loaded, or that comes with Julia: to load any other would run its code.
function module_named(name::Symbol, names::Names)
    name === :Base && return Base
    name === :Core && return Core
    name !== :Main && is_defined(names.home, name) && global_named(names.home, name) isa Module && return global_named(names.home, name)
    for m in Base.loaded_modules_array()
        nameof(m) === name && return m
    end
    found = standard_library(name)
    found === nothing ? refuse("name", name) : found
end

is_defined(m::Module, name::Symbol) = Base.invokelatest(isdefined, m, name)::Bool
global_named(m::Module, name::Symbol) =
    is_defined(m, name) ? Base.invokelatest(getfield, m, name) : refuse("name", string(string(m), ".", String(name)))

function member(syntax, names::Names)
    syntax isa Symbol && return module_named(syntax, names)
    is_field = syntax isa Expr && syntax.head === :. && syntax.args[2] isa QuoteNode && syntax.args[2].value isa Symbol
    owner = is_field ? member(syntax.args[1], names) : nothing
    owner isa Module ? global_named(owner, syntax.args[2].value::Symbol) : refuse("name", syntax)
end

# `T`, `T<:U`, `T>:L` or `L<:T<:U`; or with no name, as in `Vector{<:U}`.
function bounds_and_name(syntax)
    syntax isa Symbol && return Core.svec(Union{}, syntax, Any)
    parts = (syntax::Expr).args
    syntax.head === :comparison && return Core.svec(parts[1], parts[3]::Symbol, parts[5])
    name = length(parts) == 1 ? Symbol("#s") : parts[1]::Symbol  # by such a name Julia prints it as `<:U` again
    syntax.head === :(<:) ? Core.svec(Union{}, name, parts[end]) : Core.svec(parts[end], name, Any)
end

function variable(syntax, names::Names, scope::Scope)
    parts = bounds_and_name(syntax)
    TypeVar(parts[2]::Symbol, build(parts[1], names, scope), build(parts[3], names, scope))
end

function bound_over(variables::Vector{Any}, body)
    while !isempty(variables)
        body = ccall(:jl_type_unionall, Any, (Any, Any), pop!(variables), body)
    end
    body
end

function with_where(parts::Vector{Any}, names::Names, scope::Scope)
    variables, inner = Any[], copy(scope)
    for index in 2:length(parts)
        push!(variables, variable(parts[index], names, inner))
        push!(push!(inner, variables[end].name), variables[end])
    end
    bound_over(variables, build(parts[1], names, inner))
end

function with_let(parts::Vector{Any}, names::Names, scope::Scope)
    inner = copy(scope)
    for binding in (parts[1].head === :block ? parts[1].args : Any[parts[1]])::Vector{Any}
        value = build(binding.args[2], names, inner)
        push!(push!(inner, binding.args[1]::Symbol), value)
    end
    build(parts[2].args[end], names, inner)
end

function applied(parts::Vector{Any}, names::Names, scope::Scope)
    variables, arguments = Any[], Any[]
    for part in parts
        is_shorthand = part isa Expr && (part.head === :(<:) || part.head === :(>:))
        push!(arguments, is_shorthand ? push!(variables, variable(part, names, scope))[end] : build(part, names, scope))
    end
    bound_over(variables, Core.apply_type(arguments...))
end

function literal(syntax::Expr, names::Names)
    callee, last = syntax.args[1], syntax.args[end]
    if syntax.head === :macrocall  # the parser's own way to write an integer of 128 bits
        macro_name = callee isa GlobalRef ? callee.name : callee
        macro_name === Symbol("@int128_str") && return Base.invokelatest(parse, Int128, last::String)
        macro_name === Symbol("@uint128_str") && return Base.invokelatest(parse, UInt128, last::String)
    elseif length(syntax.args) == 2
        callee === :Symbol && last isa String && return Symbol(last)
        callee === :- && last isa Symbol && startswith(String(last), "Inf") && return Base.invokelatest(-, global_named(Base, last))
        for type in NUMBER_TYPES
            callee === nameof(type) && last isa Real && return Base.invokelatest(type, last)
        end
    end
    text = Base.invokelatest(string, syntax)::String
    text == "Core.AddrSpace{Core}(0x00)" ? global_named(Core, :CPU) : Base.invokelatest(known_value, text, names)
end

function known_value(text::String, names::Names)
    for (known, value) in names.values
        string(Meta.parse(String(known), raise = false)) == text && return value
    end
    refuse("literal", text)
end

function build(syntax, names::Names, scope::Scope)
    if syntax isa Symbol
        for index in length(scope)-1:-2:1
            scope[index] === syntax && return scope[index+1]
        end
        return global_named(syntax === :Tuple || syntax === :NTuple ? Core : names.home, syntax)
    end
    syntax isa QuoteNode && return syntax.value
    syntax isa Expr || return syntax
    head, parts = syntax.head, syntax.args
    head === :curly && return applied(parts, names, scope)
    head === :where && return with_where(parts, names, scope)
    head === :let && return with_let(parts, names, scope)
    head === :. && return member(syntax, names)
    head === :call && parts[1] === :typeof && return typeof(build(parts[2], names, scope))
    (head === :call || head === :macrocall) && return literal(syntax, names)
    head === :tuple || refuse("expression", syntax)
    items = Any[]
    for part in parts
        push!(items, build(part, names, scope))
    end
    Core.tuple(items...)
end

build(syntax, names::Names) = build(syntax, names, Any[])

deferred(syntax, names::Names, visible::Vector{Any}) =
    syntax isa Type ? syntax : Expr(:call, build, QuoteNode(syntax), names, Expr(:call, Core.svec, visible...))
build(syntax, names::Names, visible::Core.SimpleVector) = build(syntax, names, Any[visible...])

# A declaration has to be evaluated. So it is put together anew from its names, and each type in its heading becomes
# a call of `build`: `struct A{T} <: B{T} end` is `struct A{T} <: build(:(B{T}), names, [:A, A, :T, T]) end`.
function declare(syntax::Expr, names::Names)
    syntax.head === :function && return Core.eval(names.home, Expr(:function, syntax.args[1]::Symbol))
    heading = syntax.args[syntax.head === :struct ? 2 : 1]
    heading, above = heading isa Expr && heading.head === :(<:) ? (heading.args[1], heading.args[2]) : (heading, Any)
    parts = heading isa Expr ? heading.args : Any[heading]
    name, visible, parameters = parts[1]::Symbol, Any[], Any[]
    for index in 2:length(parts)
        lower, own, upper = bounds_and_name(parts[index])
        push!(parameters, Expr(:comparison, deferred(lower, names, visible), :(<:), own, :(<:), deferred(upper, names, visible)))
        push!(push!(visible, QuoteNode(own)), own)
    end
    supertype = deferred(above, names, push!(push!(visible, QuoteNode(name)), name))
    heading = Expr(:(<:), isempty(parameters) ? name : Expr(:curly, name, parameters...), supertype)
    Core.eval(names.home,
        syntax.head === :struct ? Expr(:struct, syntax.args[1]::Bool, heading, Expr(:block)) :
        syntax.head === :primitive ? Expr(:primitive, heading, syntax.args[2]::Int) :
        syntax.head === :abstract ? Expr(:abstract, heading) : refuse("declaration", syntax))
end

# A new module with these declarations, one on each line.
function declared(lines::String)
    names = Names(Module())
    for syntax in (Meta.parse(string("begin\n", lines, "\nend"))::Expr).args
        syntax isa Expr && Base.invokelatest(declare, syntax, names)
    end
    names
end

end
