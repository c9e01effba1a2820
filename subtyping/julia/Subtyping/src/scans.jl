# The loops over all of a package's methods. They only rule out what is plainly fine; Python judges the rest.
module Scans

using ..Subtyping: submodules

@nospecialize

export all_methods, collect_own!, is_inside, is_pirate, overlapping, pirates, rivals, unsettled_pairs,
    unguarded_parameters

const HAS_AMBIGUITY, LEAST_WORLD, GREATEST_WORLD = Ref{Int32}(0), Ref{UInt}(0), Ref{UInt}(0)

function matches(signature)
    HAS_AMBIGUITY[], LEAST_WORLD[], GREATEST_WORLD[] = 0, typemin(UInt), typemax(UInt)
    Base._methods_by_ftype(signature, nothing, -1, Base.get_world_counter(), true, LEAST_WORLD, GREATEST_WORLD, HAS_AMBIGUITY)
end

# The methods that a call below this signature can reach.
function rivals(signature)
    found = Any[]
    for match in matches(signature)
        push!(found, match.method)
    end
    found
end

# Before 1.12 each function has a table of its own. To ask for all that match `Tuple` would sort them, which takes a minute.
function method_tables()
    isdefined(Core, :methodtable) && return Any[Core.methodtable]
    tables = Base.IdSet{Any}()
    push!(tables, Type.body.name.mt, Symbol.name.mt)  # of all constructors, and of all other callable objects
    for root in Base.loaded_modules_array(), m in submodules(root), name in names(m; all = true)
        body = isdefined(m, name) && !Base.isdeprecated(m, name) ? Base.unwrap_unionall(getglobal(m, name)) : nothing
        body isa DataType && isdefined(body.name, :mt) && body.name.mt !== nothing && push!(tables, body.name.mt)
    end
    collect(Any, tables)
end

# Whether it has been neither deleted nor overwritten. A table keeps those that have, for code of an older world.
is_current(m::Method) = hasfield(Method, :dispatch_status) ? m.dispatch_status & 1 == 1 : m.deleted_world == typemax(UInt)

function all_methods()
    found = Any[]
    for table in method_tables()
        Base.visit(table) do m::Method
            is_current(m) && push!(found, m)
        end
    end
    found
end

function is_inside(m::Module, owners::Vector{Any})
    for index in 1:length(owners)
        owners[index] === m && return true
    end
    parentmodule(m) !== m && is_inside(parentmodule(m), owners)
end

# Before 1.12, each module gets methods of `eval` and `include`.
is_automatic(m::Method) = (m.name === :eval || m.name === :include) && VERSION < v"1.12-"

function collect_own!(own::Vector{Any}, owners::Vector{Any})
    last, inside = nothing, false
    for m in all_methods()
        home = getfield(m, :module)
        home === last || (last = home; inside = is_inside(home, owners))
        inside && m.sig !== Tuple && !is_automatic(m) && push!(own, m)
    end
end

beats(a, b) = ccall(:jl_type_morespecific, Cint, (Any, Any), a, b) !== Cint(0)

const BY_CALLEE = IdDict{Any,Any}()

function overlapping_among(signature, methods)
    found = Any[]
    for m in methods
        typeintersect(signature, m.sig) === Union{} || m.sig === Tuple || push!(found, m)
    end
    found
end

# Also the methods that others hide, which `rivals` leaves out.
function overlapping(signature)
    body = Base.unwrap_unionall(signature)
    callee = body isa DataType ? Base.unwrap_unionall(body.parameters[1]) : nothing
    callee = callee isa DataType ? callee.name.wrapper : Any
    haskey(BY_CALLEE, callee) || (BY_CALLEE[callee] = overlapping_among(Tuple{callee,Vararg{Any}}, all_methods()))
    overlapping_among(signature, BY_CALLEE[callee])
end

# The most specific of the methods that take all of these calls, or nothing.
winner(calls) = ccall(:jl_gf_invoke_lookup, Any, (Any, Any, UInt), calls, nothing, Base.get_world_counter())

# As `is_covered` in dispatch/checks.py, for each member of a union.
function is_settled(calls, first, second, others)
    body = Base.unwrap_unionall(calls)
    if body isa Union
        return is_settled(Base.rewrap_unionall(body.a, calls), first, second, others) &&
               is_settled(Base.rewrap_unionall(body.b, calls), first, second, others)
    end
    Base.has_bottom_parameter(calls) && return true
    for match in others
        third = match.method
        (third === first || third === second || !(calls <: third.sig)) && continue
        (beats(third.sig, first.sig) || beats(third.sig, second.sig)) && return true
    end
    false
end

# For each pair that overlaps with no winner: both methods, and whether `Test.detect_ambiguities` reports it.
function unsettled_pairs(own::Vector{Any})
    found, done = Any[], IdDict{Any,Any}()
    for first in own
        done[first] = nothing
        others = matches(first.sig)
        HAS_AMBIGUITY[] === Int32(0) && continue
        for match in others
            second, calls = match.method, match.spec_types
            (haskey(done, second) || beats(second.sig, first.sig) || beats(first.sig, second.sig)) && continue
            is_settled(calls, first, second, others) && continue
            push!(found, first); push!(found, second)
            push!(found, Base.isambiguous(first, second))
        end
    end
    found
end

# Whether every type that matches gives the variable a value, for a reason that is plain to see.
function plainly_defines(type, variable::TypeVar)
    type === variable && return true
    type isa Union && return plainly_defines(type.a, variable) && plainly_defines(type.b, variable)
    type isa UnionAll && return plainly_defines(type.body, variable)
    type isa Core.TypeofVararg && return isdefined(type, :N) && type.N === variable
    type isa DataType || return false
    for index in 1:length(type.parameters)
        plainly_defines(type.parameters[index], variable) && return true
    end
    false
end

function note_parameters!(read::Vector{Int}, guarded::Vector{Int}, code)
    code isa Core.ReturnNode && isdefined(code, :val) && return note_parameters!(read, guarded, code.val)
    code isa Core.GotoIfNot && return note_parameters!(read, guarded, code.cond)
    code isa Expr || return
    code.head === :static_parameter && return push!(read, code.args[1])
    for part in code.args
        note_parameters!(code.head === :isdefined ? guarded : read, guarded, part)
    end
end

# The names of the variables that the body reads with no `@isdefined`.
function unguarded_in(m::Method)
    names, read, guarded, signature = Symbol[], Int[], Int[], m.sig
    while signature isa UnionAll
        push!(names, signature.var.name)
        signature = signature.body
    end
    isdefined(m, :generator) && return names
    for statement in Base.uncompressed_ast(m).code
        note_parameters!(read, guarded, statement)
    end
    found = Symbol[names[place] for place in read if !(place in guarded)]
    # With keywords, the body is the one method of a hidden function.
    for body in (isempty(Base.kwarg_decl(m)) ? () : methods(something(Base.bodyfunction(m), identity)))
        body.nkw > 0 && append!(found, unguarded_in(body))
    end
    found
end

# Those of them that a call may leave undefined, with spaces between them.
function unguarded_parameters(m::Method)
    signature, found, unguarded = m.sig, "", nothing
    (m.nkw > 0 || signature <: Tuple{typeof(Core.kwcall),Vararg{Any}}) && return found  # the author's method answers for these
    while signature isa UnionAll
        if !plainly_defines(signature.body, signature.var)
            unguarded === nothing && (unguarded = unguarded_in(m))
            signature.var.name in unguarded && (found = string(found, String(signature.var.name), " "))
        end
        signature = signature.body
    end
    found
end

# Whether every value of this type involves something of the package's. As in Aqua, a symbol may be its name.
function is_ours(x, owners::Vector{Any})
    x isa Union && return is_ours(x.a, owners) && is_ours(x.b, owners)
    x isa UnionAll && return is_ours(x.body, owners)
    x isa TypeVar && return is_ours(x.ub, owners)
    x isa Core.TypeofVararg && return isdefined(x, :T) && is_ours(x.T, owners)
    x isa DataType || return x isa Symbol || (x !== Union{} && is_ours(typeof(x), owners))
    is_inside(x.name.module, owners) && return true
    for index in 1:length(x.parameters)
        is_ours(x.parameters[index], owners) && return true
    end
    false
end

extends(extension::Module, package::Module) = Base.get_extension(package, nameof(extension)) === extension

# Each package is judged by itself, together with its extensions.
function is_pirate(m::Method, owners::Vector{Any})
    length(owners) == 1 && return !is_ours(m.sig, owners)
    home, family = nothing, Any[]
    for owner in owners
        is_inside(m.module, Any[owner]) && (home = owner)
    end
    for owner in owners
        extends(home, owner) && (home = owner)
    end
    for owner in owners
        (owner === home || extends(owner, home)) && push!(family, owner)
    end
    !is_ours(m.sig, family)
end

function pirates(own::Vector{Any}, owners::Vector{Any})
    found = Any[]
    for m in own
        is_pirate(m, owners) && push!(found, m)
    end
    found
end

end
