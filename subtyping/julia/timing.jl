# The requests that go over every method and its rivals: to write them all, and to time Julia on them.
import Mmap
include("invitations.jl")

is_below(@nospecialize(a), @nospecialize(b)) = ccall(:jl_subtype, Cint, (Any, Any), a, b)
meet(@nospecialize(a), @nospecialize(b)) = ccall(:jl_type_intersection, Any, (Any, Any), a, b)

# The type of what a method is called on. A keyword method belongs with the function that it wraps.
function callee(m::Method)
    body = Base.unwrap_unionall(m.sig)
    (body isa DataType && !isempty(body.parameters)) || return Any
    keyword = isdefined(Core, :kwcall) && body.parameters[1] === typeof(Core.kwcall) && length(body.parameters) > 2
    part = body.parameters[keyword ? 3 : 1]
    part isa Core.TypeofVararg ? Any : Base.rewrap_unionall(part, m.sig)
end

# The packages' own methods, then the others; and for each of the first, the places of those that compete with it.
function relevant()
    methods = Method[m for m in all_methods() if m.sig !== Tuple]
    methods = methods[sortperm([(!is_inside(m.module, OWNERS), String(m.file), m.line, m.nargs, m.primary_world) for m in methods])]
    callees = Any[callee(m) for m in methods]
    groups = IdDict{Any,Vector{Int}}()
    foreach(index -> push!(get!(groups, callees[index], Int[]), index), eachindex(methods))
    loose = Any[key for key in keys(groups) if !(isconcretetype(key) && key <: Function)]
    competing = IdDict{Any,Vector{Int}}()
    for key in callees[1:length(OWN)]
        haskey(competing, key) && continue
        others = isconcretetype(key) && key <: Function ? push!(copy(loose), key) : collect(Any, keys(groups))
        # A closure over `key` would be compiled anew for each type.
        found = competing[key] = Int[]
        for other in others
            meet(key, other) === Union{} || append!(found, groups[other])
        end
        sort!(found)
    end
    methods, Vector{Int}[competing[key] for key in callees[1:length(OWN)]]
end

function export_request(::String)
    methods, competing = relevant()
    foreach(index -> number(methods[index]), sort!(unique(Iterators.flatten([[1:length(OWN);], unique(competing)...]))))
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
function time_invitations(m::Method, position::Vector{Int64})
    for style in STYLES
        points = String[]
        for size in 2:2:largest_size(m.sig)
            position[4] += 1
            pair = invitation(m.sig, style, size)
            pair === nothing && break
            seconds = steady_seconds(pair[1], pair[2])
            push!(points, string(size, ":", seconds))
            seconds > 0.01 || continue
            record("growth", number(m), written(WRITER, invitation(m.sig, style, 3)[1]), join(points, " "))
            break
        end
    end
end

# The file holds the pair at hand, where a method beside itself stands for its calls. If it stops changing we
# are killed, and the next process names that pair and goes on after it.
function time_request(file::String)
    position = Mmap.mmap(open(file, "r+"), Vector{Int64}, 4)
    methods, competing = relevant()
    after = (position[1], position[2])
    after[1] > 0 && record("hung", number(methods[after[1]]), number(methods[after[2]]))
    position[3] == 2 && return
    for first in max(1, after[1]):length(OWN), second in competing[first]
        second >= first && (first, second) > after || continue
        position[1], position[2], position[3] = first, second, 1
        first == second && (time_invitations(methods[first], position); continue)
        seconds = steady_seconds(methods[first].sig, methods[second].sig)
        position[3] = 0
        seconds > 2e-4 && record("timed", number(methods[first]), number(methods[second]), string(seconds))
    end
    position[3] = 0
end
