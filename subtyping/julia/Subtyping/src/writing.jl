# Writes Julia's types as text that `subtyping` reads: fully qualified, with no aliases.

const BUILT_IN = Any[Any, Function, DataType, UnionAll, Union, Core.TypeofBottom, Type, Tuple]

struct Writer
    seen::IdDict{Any,Any}      # each type name and value so far, with its text
    found::Vector{Any}         # the type names, each after those that it needs
    values::IdDict{Any,Any}    # the value that each text stands for, by the text as a symbol
    shared::Vector{Any}        # while a signature is written: nothing, and then each long part and its text
end
Writer() = Writer(IdDict{Any,Any}(), Any[], IdDict{Any,Any}(), Any[])

# A tower of aliases is small in memory, and doubles with each level when written out. A part this long gets a name.
const LONGEST_PART = 20_000

const PLAIN_NAME = r"^(?!(?:where|nothing|NaN|Inf)$)[\x00-\x7f\p{L}]+$"

function spell(name::Symbol)
    text = String(name)
    Base.isidentifier(text) && occursin(PLAIN_NAME, text) && return text
    string("var\"", occursin('"', text) || occursin('\\', text) ? Base.escape_raw_string(text) : text, "\"")
end

is_root(m::Module) = parentmodule(m) === m || m === Base
module_path(m::Module) = is_root(m) ? String(nameof(m)) : string(module_path(parentmodule(m)), ".", String(nameof(m)))
qualified(m::Module, name::Symbol) =
    string(is_root(m) ? spell(nameof(m)) : qualified(parentmodule(m), nameof(m)), ".", spell(name))

# The name of the function whose type this is, or nothing.
function function_name(name::Core.TypeName)
    type = name.wrapper
    (type isa DataType && type <: Function && isdefined(type, :instance)) || return nothing
    own = isdefined(name, :singletonname) ? name.singletonname : isdefined(name, :mt) ? name.mt.name : nothing
    own !== nothing && own !== name.name && isdefined(name.module, own) && getglobal(name.module, own) === type.instance || return nothing
    return own
end

# Whether a module of the same name has since been defined in its place, or in that of one around it.
function is_replaced(m::Module)
    is_root(m) && return false
    now = Base.invokelatest(isdefined, parentmodule(m), nameof(m))::Bool ? Base.invokelatest(getglobal, parentmodule(m), nameof(m)) : m
    (now isa Module && now !== m && parentmodule(now) === parentmodule(m)) || is_replaced(parentmodule(m))
end

# Whether its name has since been given to another type: with its module, or by itself as Julia 1.12 allows.
function is_replaced(name::Core.TypeName)
    is_replaced(name.module) && return true
    VERSION >= v"1.12-" && Base.invokelatest(isdefined, name.module, name.name)::Bool || return false
    now = Base.invokelatest(getglobal, name.module, name.name)
    now isa Type && (body = Base.unwrap_unionall(now)) isa DataType && body.name !== name && body.name.name === name.name
end

type_name(name::Core.TypeName) =
    qualified(name.module, is_replaced(name) ? Symbol(name.name, "@", string(objectid(name) % 0x10000)) : name.name)

function is_built_in(name::Core.TypeName)
    for type in BUILT_IN
        Base.unwrap_unionall(type).name === name && return true
    end
    false
end

function mention(writer::Writer, name::Core.TypeName)
    known = get(writer.seen, name, nothing)
    known === nothing || return known
    own = function_name(name)
    text = writer.seen[name] = own === nothing ? type_name(name) : string("typeof(", qualified(name.module, own), ")")
    if !is_built_in(name)
        declaration(Writer(writer.seen, writer.found, writer.values, Any[]), name)
        push!(writer.found, name)
    end
    text
end

# The variables around a type, innermost first.
struct Scope
    variable::TypeVar
    name::String
    outer::Any
end

function find_variable(@nospecialize(scope), @nospecialize(wanted))
    while scope !== nothing && scope.variable !== wanted && scope.name !== wanted
        scope = scope.outer
    end
    scope
end

function binder(writer::Writer, variable::TypeVar, @nospecialize(scope))
    base = Base.isidentifier(String(variable.name)) ? spell(variable.name) : "T"
    name, suffix = base, 0
    while find_variable(scope, name) !== nothing
        name = string(startswith(base, "var\"") ? "T" : base, string(suffix += 1))
    end
    text = variable.lb === Union{} ? name : string("(", written(writer, variable.lb, scope), ")<:", name)
    if variable.ub !== Any || variable.lb !== Union{}
        text = string(text, "<:(", written(writer, variable.ub, scope), ")")
    end
    Core.svec(text, Scope(variable, name, scope))
end

function listed(writer::Writer, items::Core.SimpleVector, @nospecialize(scope))
    text = ""
    for index in 1:length(items)
        text = string(text, index == 1 ? "" : ", ", written(writer, items[index], scope))
    end
    text
end

members(writer::Writer, @nospecialize(x), @nospecialize(scope)) =
    x isa Union ? string(members(writer, x.a, scope), ", ", members(writer, x.b, scope)) : written(writer, x, scope)

function applied(writer::Writer, name::String, @nospecialize(x), @nospecialize(scope))
    for index in 2:2:length(writer.shared)
        writer.shared[index] === x && return string("part_", string(index ÷ 2))
    end
    text = string(name, "{", listed(writer, x.parameters, scope), "}")
    (isempty(writer.shared) || sizeof(text) < LONGEST_PART || Base.has_free_typevars(x)) && return text
    push!(push!(writer.shared, x), text)
    string("part_", string(length(writer.shared) ÷ 2))
end

# A type, inside a `let` if it has long parts.
function signature_text(writer::Writer, @nospecialize(x))
    push!(writer.shared, nothing)  # from here on, parts are given names
    body, bindings = written(writer, x), ""
    for index in 3:2:length(writer.shared)
        bindings = string(bindings, index == 3 ? "" : ", ", "part_", string(index ÷ 2), " = ", writer.shared[index])
    end
    empty!(writer.shared)
    bindings == "" ? body : string("let ", bindings, "; ", body, " end")
end

function written(writer::Writer, @nospecialize(x), @nospecialize(scope = nothing))
    if x isa DataType
        name = mention(writer, x.name)
        length(x.parameters) == 0 && x.name !== Tuple.name ? name : applied(writer, name, x, scope)
    elseif x isa TypeVar
        found = find_variable(scope, x)
        found === nothing ? written(writer, x.ub, scope) : found.name
    elseif x isa UnionAll
        inner = Base.unwrap_unionall(x)
        inner isa DataType && x === inner.name.wrapper && return mention(writer, inner.name)
        opened = binder(writer, x.var, scope)
        string(written(writer, x.body, opened[2]), " where ", opened[1])
    elseif x isa Union
        string("Union{", members(writer, x, scope), "}")
    elseif x isa Core.TypeofVararg
        parts = isdefined(x, :N) ? Core.svec(x.T, x.N) : isdefined(x, :T) ? Core.svec(x.T) : Core.svec()
        string("Vararg{", listed(writer, parts, scope), "}")
    elseif x isa Tuple
        string("(", listed(writer, Core.svec(x...), scope), nfields(x) == 1 ? ",)" : ")")
    else
        x === Union{} ? "Union{}" : x isa Int ? string(x) : x isa Symbol ? string("Symbol(", repr(String(x)), ")") : literal(writer, x)
    end
end

# Two values are one parameter exactly when they are `===`, however they print.
function literal(writer::Writer, @nospecialize(x))
    haskey(writer.seen, x) && return writer.seen[x]
    is_number = x isa Union{Bool,Char,Float64,Nothing,Unsigned} || (x isa Float32 && isfinite(x))
    shown = is_number ? repr(x) : Base.invokelatest(repr, x; context = :module => Main)
    is_plain = (is_number || occursin(r"^[\w.]+(\{[^()]*\})?\([^\"']*\)$", shown)) && !(x isa Float64 && isnan(x) && x !== NaN)
    text, count = is_plain ? shown : "", 0
    while text == "" || haskey(writer.values, Symbol(text))
        text = string("literal(", repr(string(string(typeof(x)), " ", shown, " "^count)), ")")
        count += 1
    end
    writer.values[Symbol(text)] = x
    writer.seen[x] = text
end

function declaration(writer::Writer, name::Core.TypeName)
    type, scope, parameters = name.wrapper, nothing, ""
    while type isa UnionAll
        opened = binder(writer, type.var, scope)
        type, scope, parameters = type.body, opened[2], string(parameters, parameters == "" ? "{" : ", ", opened[1])
    end
    above = supertype(type)
    own = function_name(name)
    parent = above === (own === nothing ? Any : Function) ? "" : string(" <: ", written(writer, above, scope))
    own === nothing || return string("function ", qualified(name.module, own), parent, " end")
    # Fields are left out, so the keyword tells the layout: singleton, bits or neither.
    is_empty = !ismutabletype(type) && isstructtype(type) && length(name.names) == 0 && name !== NamedTuple.body.body.name
    keyword = isabstracttype(type) ? "abstract type" : is_empty ? "struct" : isbitstype(type) ? "primitive type" : "mutable struct"
    string(keyword, " ", type_name(name), parameters, parameters == "" ? "" : "}", parent,
        keyword == "primitive type" ? " 8 end" : " end")
end

function submodules(root::Module, found::Vector{Module} = Module[])
    push!(found, root)
    for name in names(root; all = true)
        isdefined(root, name) && !Base.isdeprecated(root, name) || continue
        inner = getglobal(root, name)
        inner isa Module && inner !== root && nameof(inner) === name && parentmodule(inner) === root && !is_root(inner) && submodules(inner, found)
    end
    found
end
