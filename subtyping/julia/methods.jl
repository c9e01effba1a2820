# Loads packages, and either writes their methods or times Julia on pairs of their signatures.
#     methods.jl export PACKAGE...
#     methods.jl time POSITION_FILE PACKAGE...
# Records go to the file that SUBTYPING_OUTPUT names, one a line, with tabs between the fields.
include("declarations.jl")
import Mmap

is_below(@nospecialize(a), @nospecialize(b)) = ccall(:jl_subtype, Cint, (Any, Any), a, b)
meet(@nospecialize(a), @nospecialize(b)) = ccall(:jl_type_intersection, Any, (Any, Any), a, b)

function load(package::String)
    if isfile(package)
        loaded = Base.include(Main, abspath(package))
        return loaded isa Module ? loaded : error("$package must end with the `module` that it defines")
    elseif isdir(joinpath(package, "src"))
        folder = dirname(joinpath(abspath(package), ""))
        project = joinpath(folder, "Project.toml")
        name = isfile(project) ? match(r"(?m)^name *= *\"(\w+)\"", read(project, String)) : nothing
        pushfirst!(LOAD_PATH, name === nothing ? dirname(folder) : folder)
        package = name === nothing ? first(splitext(basename(folder))) : name[1]
    end
    Base.require(Main, Symbol(package))
end

function all_methods()
    found = Set{Method}()
    for name in (:methodtable, :GlobalMethods)
        isdefined(Core, name) && return (Base.visit(m -> push!(found, m), getglobal(Core, name)); found)
    end
    # Before 1.12 there is no one table, but every method matches `Tuple`.
    Set{Method}(match.method for match in Base._methods_by_ftype(Tuple, nothing, -1, Base.get_world_counter(), true, Ref(typemin(UInt)), Ref(typemax(UInt)), Ref(Int32(0))))
end

# The type of what a method is called on. A keyword method belongs with the function that it wraps.
function callee(m::Method)
    body = Base.unwrap_unionall(m.sig)
    (body isa DataType && !isempty(body.parameters)) || return Any
    keyword = isdefined(Core, :kwcall) && body.parameters[1] === typeof(Core.kwcall) && length(body.parameters) > 2
    part = body.parameters[keyword ? 3 : 1]
    part isa Core.TypeofVararg ? Any : Base.rewrap_unionall(part, m.sig)
end

# The packages' own methods, then the others that can compete with them; and who competes with whom.
function relevant(packages::Vector{Module})
    inside = Set(reduce(vcat, submodules.(packages)))
    is_own(m::Method) = m.module in inside
    methods = [m for m in all_methods() if m.sig !== Tuple]
    methods = methods[sortperm([(!is_own(m), String(m.file), m.line, m.nargs, m.primary_world) for m in methods])]
    own = count(is_own, methods)
    callees = Any[callee(m) for m in methods]
    groups = IdDict{Any,Vector{Int}}()
    foreach(index -> push!(get!(groups, callees[index], Int[]), index), eachindex(methods))
    loose = Any[key for key in keys(groups) if !(isconcretetype(key) && key <: Function)]
    rivals = IdDict{Any,Vector{Int}}()
    for key in callees[1:own]
        haskey(rivals, key) && continue
        others = isconcretetype(key) && key <: Function ? push!(copy(loose), key) : collect(Any, keys(groups))
        # A closure over `key` would be compiled anew for each type.
        found = rivals[key] = Int[]
        for other in others
            meet(key, other) === Union{} || append!(found, groups[other])
        end
        sort!(found)
    end
    methods, own, Vector{Int}[rivals[key] for key in callees[1:own]]
end

function record(output::IO, fields...)
    println(output, join(map(field -> replace(string(field), r"[\t\r\n]" => " "), fields), '\t'))
end

function write_methods(output::IO, methods::Vector{Method}, own::Int, rivals::Vector{Vector{Int}})
    writer = Writer()
    for index in sort!(unique(Iterators.flatten([[1:own;], unique(rivals)...])))
        m = methods[index]
        file = Base.fixup_stdlib_path(String(m.file))
        record(output, "method", index, index <= own, m.module, file, m.line, written(writer, m.sig))
    end
    foreach(name -> record(output, "declaration", declaration(writer, name)), writer.found)
    flush(output)
end

function seconds_for(@nospecialize(a), @nospecialize(b))
    started = time_ns()
    is_below(a, b), is_below(b, a), meet(a, b)
    (time_ns() - started) / 1e9
end

# `position` holds the pair at hand. If it stops changing we are killed, and restarted after that pair.
function time_pairs(output::IO, position::Vector{Int64}, methods::Vector{Method}, own::Int, rivals::Vector{Vector{Int}})
    after = (position[1], position[2])
    position[3] = 1  # timing has begun
    for first in max(1, after[1]):own, second in rivals[first]
        second > first && (first, second) > after || continue
        position[1], position[2] = first, second
        seconds = seconds_for(methods[first].sig, methods[second].sig)
        seconds < 2e-4 && continue
        # A second try takes out pauses for garbage collection.
        seconds < 0.1 && (seconds = min(seconds, seconds_for(methods[first].sig, methods[second].sig)))
        record(output, "pair", first, second, seconds)
        flush(output)
    end
    position[3] = 2
end

function main(mode::String, arguments::String...)
    # A hung `<:` ignores signals that it can catch, and would outlive a caller that was killed.
    Sys.isunix() && ccall(:alarm, Cuint, (Cuint,), parse(Int, ENV["SUBTYPING_LIFETIME"]))
    output = open(ENV["SUBTYPING_OUTPUT"], "w")
    packages = try
        Module[load(package) for package in arguments[(mode == "time" ? 2 : 1):end]]
    catch failure
        record(output, "failure", first(sprint(showerror, failure), 600))
        return close(output)
    end
    record(output, "julia", VERSION, join(nameof.(packages), ","))
    found = Base.invokelatest(relevant, packages)
    Base.invokelatest(write_methods, output, found...)
    mode == "time" && time_pairs(output, Mmap.mmap(open(arguments[1], "r+"), Vector{Int64}, 3), found...)
    record(output, "done")
    close(output)
end

main(ARGS...)
