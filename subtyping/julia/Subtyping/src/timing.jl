# The requests that go over every method and its rivals: to write them all, and to time Julia on them.
using .Worker: is_below, meet

# The type of what a method is called on. A keyword method belongs with the function that it wraps.
function callee(m::Method)
    body = Base.unwrap_unionall(m.sig)
    (body isa DataType && !isempty(body.parameters)) || return Any
    keyword = isdefined(Core, :kwcall) && body.parameters[1] === typeof(Core.kwcall) && length(body.parameters) > 2
    part = body.parameters[keyword ? 3 : 1]
    part isa Core.TypeofVararg ? Any : Base.rewrap_unionall(part, m.sig)
end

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
        record(session, "alias", string("const ", qualified(m, name), " = ", written(session.writer, value)))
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

function seconds_for(@nospecialize(a), @nospecialize(b))
    started = time_ns()
    is_below(a, b), is_below(b, a), meet(a, b)
    (time_ns() - started) / 1e9
end

# A second try takes out pauses for garbage collection.
function steady_seconds(@nospecialize(a), @nospecialize(b))
    seconds = seconds_for(a, b)
    1e-4 < seconds < 0.1 ? min(seconds, seconds_for(a, b)) : seconds
end

# Each size is timed before a larger one is tried, so growth shows while queries still take milliseconds.
function time_invitations(session::Session, m::Method, position::Vector{Int64})
    for style in STYLES
        points = String[]
        for size in 2:2:largest_size(m.sig)
            position[4] += 1
            pair = invitation(m.sig, style, size)
            pair === nothing && break
            seconds = steady_seconds(pair[1], pair[2])
            push!(points, string(size, ":", seconds))
            seconds > 0.01 || continue
            record(session, "growth", number(session, m), written(session.writer, invitation(m.sig, style, 3)[1]), join(points, " "))
            break
        end
    end
end

# The file holds the pair at hand, where a method beside itself stands for its calls. If it stops changing we
# are killed, and the next process names that pair and goes on after it.
function time_request(session::Session, file::String)
    mmap = Base.invokelatest(getglobal, Building.standard_library(:Mmap), :mmap)
    position = Base.invokelatest(mmap, open(file, "r+"), Vector{Int64}, 4)::Vector{Int64}
    methods, competing = relevant(session)
    after = (position[1], position[2])
    after[1] > 0 && record(session, "hung", number(session, methods[after[1]]), number(session, methods[after[2]]))
    position[3] == 2 && return
    for first in max(1, after[1]):length(session.own), second in competing[first]
        second >= first && (first, second) > after || continue
        position[1], position[2], position[3] = first, second, 1
        first == second && (time_invitations(session, methods[first], position); continue)
        seconds = steady_seconds(methods[first].sig, methods[second].sig)
        position[3] = 0
        seconds > 2e-4 && record(session, "timed", number(session, methods[first]), number(session, methods[second]), string(seconds))
    end
    position[3] = 0
end
