# The requests that write out every method of the packages, and its rivals.

# The type of what a method is called on. A keyword method belongs with the function that it wraps.
function callee(m::Method)
    body = Base.unwrap_unionall(m.sig)
    (body isa DataType && !isempty(body.parameters)) || return Any
    keyword = isdefined(Core, :kwcall) && body.parameters[1] === typeof(Core.kwcall) && length(body.parameters) > 2
    part = body.parameters[keyword ? 3 : 1]
    part isa Core.TypeofVararg ? Any : Base.rewrap_unionall(part, m.sig)
end

# All the methods of the function that this one is of.
family_request(session::Session, text::String) =
    number_all(session, overlapping(Tuple{callee(session.numbered[parse(Int, text)]),Vararg{Any}}))

# The packages' own methods, then the others; and for each of the first, the places of those that compete with it.
function relevant(session::Session)
    methods = Method[m for m in all_methods() if m.sig !== Tuple && !Scans.is_automatic(m) && !is_inside(m.module, Any[Subtyping])]
    methods = methods[sortperm([(!is_inside(m.module, session.owners), String(m.file), m.line, m.nargs, m.primary_world) for m in methods])]
    callees = Any[callee(m) for m in methods]
    groups = IdDict{Any,Vector{Int}}()
    foreach(index -> push!(get!(groups, callees[index], Int[]), index), eachindex(methods))
    loose = Any[key for key in keys(groups) if !(isconcretetype(key) && key <: Function)]
    competing = IdDict{Any,Vector{Int}}()
    for key in callees[1:length(session.own)]
        haskey(competing, key) && continue
        others = isconcretetype(key) && key <: Function ? push!(copy(loose), key) : collect(Any, keys(groups))
        # A closure over `key` would be compiled anew for each type.
        found = competing[key] = Int[]
        for other in others
            meet(key, other) === Union{} || append!(found, groups[other])
        end
        sort!(found)
    end
    methods, Vector{Int}[competing[key] for key in callees[1:length(session.own)]]
end

# The aliases of the packages, and each method of these functions of Base's, which a script extends.
function extras_request(session::Session, functions::String)
    for owner in session.owners, m in submodules(owner), name in names(m; all = true)
        value = isdefined(m, name) && !Base.isdeprecated(m, name) ? getglobal(m, name) : nothing
        body = value isa Type ? Base.unwrap_unionall(value) : nothing
        (body === nothing || body isa DataType && body.name.name === name || startswith(String(name), "#")) && continue
        record(session, "alias", string("const ", qualified(m, name), " = ", signature_text(session.writer, value)))
    end
    for name in split(functions)
        f = isdefined(Base, Symbol(name)) ? getglobal(Base, Symbol(name)) : nothing
        f isa Function && number_all(session, overlapping(Tuple{typeof(f),Vararg{Any}}))
    end
end

function export_request(session::Session, ::String)
    methods, competing = relevant(session)
    foreach(index -> number(session, methods[index]), sort!(unique(Iterators.flatten([[1:length(session.own);], unique(competing)...]))))
end
