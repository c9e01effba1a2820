# Writes Julia's types as text that `subtyping` reads: fully qualified, with no aliases.

const BUILT_IN = (Any, Function, DataType, UnionAll, Union, Core.TypeofBottom, Type, Tuple, Union{})

# Collects the type names that the written text mentions, each after those that it needs.
struct Writer
    seen::Set{Core.TypeName}
    found::Vector{Core.TypeName}
end
Writer() = Writer(Set{Core.TypeName}(), Core.TypeName[])

function spell(name::Symbol)
    text = String(name)
    plain = Base.isidentifier(name) && all(c -> isascii(c) || isletter(c), text) && !(text in ("where", "nothing", "NaN", "Inf"))
    plain ? text : "var\"" * Base.escape_raw_string(text) * "\""
end

module_path(m::Module) = parentmodule(m) === m || m === Base ? string(nameof(m)) : "$(module_path(parentmodule(m))).$(nameof(m))"
qualified(m::Module, name::Symbol) = join(spell.(Symbol.(split(module_path(m), "."))), ".") * "." * spell(name)

# The name of the function whose type this is, or nothing.
function function_name(name::Core.TypeName)
    type = name.wrapper
    (type isa DataType && type <: Function && isdefined(type, :instance)) || return nothing
    own = isdefined(name, :singletonname) ? name.singletonname : isdefined(name, :mt) ? name.mt.name : nothing
    own !== nothing && own !== name.name && isdefined(name.module, own) && getglobal(name.module, own) === type.instance || return nothing
    return own
end

is_built_in(name::Core.TypeName) = any(t -> t !== Union{} && Base.unwrap_unionall(t).name === name, BUILT_IN)

function mention(writer::Writer, name::Core.TypeName)
    if !(name in writer.seen) && !is_built_in(name)
        push!(writer.seen, name)
        declaration(writer, name)
        push!(writer.found, name)
    end
    own = function_name(name)
    own === nothing ? qualified(name.module, name.name) : "typeof($(qualified(name.module, own)))"
end

const Scope = Vector{Pair{TypeVar,String}}

function binder(writer::Writer, variable::TypeVar, scope::Scope)
    base = Base.isidentifier(variable.name) ? spell(variable.name) : "T"
    name, suffix = base, 0
    while any(entry -> entry.second == name, scope)
        name = string(startswith(base, "var\"") ? "T" : base, suffix += 1)
    end
    text = variable.lb === Union{} ? name : "($(written(writer, variable.lb, scope)))<:$name"
    if variable.ub !== Any || variable.lb !== Union{}
        text *= "<:($(written(writer, variable.ub, scope)))"
    end
    text, [scope; variable => name]
end

function written(writer::Writer, @nospecialize(x), scope::Scope = Scope())::String
    list(items) = join(String[written(writer, item, scope) for item in items], ", ")
    if x === Union{}
        "Union{}"
    elseif x isa TypeVar
        position = findlast(entry -> entry.first === x, scope)
        position === nothing ? written(writer, x.ub, scope) : scope[position].second
    elseif x isa Union
        "Union{$(list(Base.uniontypes(x)))}"
    elseif x isa UnionAll
        inner = Base.unwrap_unionall(x)
        inner isa DataType && x === inner.name.wrapper && return mention(writer, inner.name)
        text, inside = binder(writer, x.var, scope)
        "$(written(writer, x.body, inside)) where $text"
    elseif x isa Core.TypeofVararg
        "Vararg{$(list(Any[getfield(x, part) for part in (:T, :N) if isdefined(x, part)]))}"
    elseif x isa DataType
        name = mention(writer, x.name)
        isempty(x.parameters) && x.name !== Tuple.name ? name : "$name{$(list(x.parameters))}"
    else
        literal(x)
    end
end

function literal(@nospecialize(x))
    x isa Tuple && return "(" * join(map(literal, x), ", ") * (length(x) == 1 ? ",)" : ")")
    x isa Symbol && return "Symbol($(repr(String(x))))"
    x isa Union{Int,Bool,Char,Float64,Nothing,Unsigned,Float32} && return repr(x)
    text = repr(x; context = :module => Main)
    occursin(r"^[\w.]+(\{[^()]*\})?\([^\"']*\)$", text) ? text : "literal($(repr("$(typeof(x)) $text")))"
end

is_mutable(type::DataType) = isdefined(Base, :ismutabletype) ? Base.ismutabletype(type) : type.mutable

function declaration(writer::Writer, name::Core.TypeName)
    type, scope, parameters = name.wrapper, Scope(), String[]
    while type isa UnionAll
        text, scope = binder(writer, type.var, scope)
        push!(parameters, text)
        type = type.body
    end
    above = supertype(type)
    own = function_name(name)
    parent = above === (own === nothing ? Any : Function) ? "" : " <: " * written(writer, above, scope)
    own === nothing || return "function $(qualified(name.module, own))$parent end"
    # Fields are left out, so the keyword tells the layout: singleton, bits or neither.
    is_empty = !is_mutable(type) && isstructtype(type) && isempty(name.names) && name !== NamedTuple.body.body.name
    keyword = isabstracttype(type) ? "abstract type" : is_empty ? "struct" : isbitstype(type) ? "primitive type" : "mutable struct"
    parent *= keyword == "primitive type" ? " 8" : ""
    "$keyword $(qualified(name.module, name.name))$(isempty(parameters) ? "" : "{$(join(parameters, ", "))}")$parent end"
end

function submodules(root::Module, found::Vector{Module} = Module[])
    push!(found, root)
    for name in names(root; all = true)
        isdefined(root, name) && !Base.isdeprecated(root, name) || continue
        inner = getglobal(root, name)
        inner isa Module && inner !== Main && parentmodule(inner) === root && !(inner in found) && submodules(inner, found)
    end
    found
end
