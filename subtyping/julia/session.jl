# Loads packages, and then answers requests about their methods.
#     session.jl interpret|compile PACKAGE...
# A request is a line of standard input. Its reply is some records and then "done", with tabs between the fields.
#
# A user's file is included in `Main`, so our names stay out of it.
module var"subtyping session"

# To compile this code takes longer than a whole audit, and pays only where thousands of signatures are written.
ARGS[1] == "interpret" && @eval Base.Experimental.@compiler_options compile = min optimize = 0 infer = false

include("declarations.jl")
include("scans.jl")
using .Scans

# Whatever the package prints or reads, it is not on our two streams.
const OUTPUT, INPUT = stdout, stdin
const WRITER, PACKAGES, OWNERS, OWN = Writer(), Module[], Any[], Any[]
const NUMBERS, NUMBERED = IdDict{Any,Any}(), Any[]

function record(@nospecialize(fields::String...))
    line = ""
    for field in fields
        line = string(line, line == "" ? "" : "\t", occursin(r"[\t\r\n]", field) ? replace(field, r"[\t\r\n]" => " ") : field)
    end
    write(OUTPUT, string(line, "\n"))
end

function load(package::String)
    if isfile(package)
        loaded = Base.include(Main, abspath(package))
        return loaded isa Module ? loaded : error("$package must end with the `module` that it defines")
    elseif isdir(joinpath(package, "src"))
        folder = dirname(joinpath(abspath(package), ""))
        project = joinpath(folder, "Project.toml")
        name = isfile(project) ? get(Base.parsed_toml(project), "name", nothing) : nothing
        pushfirst!(LOAD_PATH, name === nothing ? dirname(folder) : folder)
        package = name === nothing ? first(splitext(basename(folder))) : name
    end
    Base.require(Main, Symbol(package))
end

# An extension loads once the packages that it needs have.
function load_extensions(package::Module)
    folder = pkgdir(package)
    file = folder === nothing ? nothing : Base.env_project_file(folder)
    file isa String || return
    project = Base.parsed_toml(file)
    for (name, triggers) in get(project, "extensions", ())
        needed = Any[]
        for trigger in (triggers isa String ? (triggers,) : triggers), table in ("weakdeps", "deps")
            haskey(project, table) && haskey(project[table], trigger) && push!(needed, Base.PkgId(Base.UUID(project[table][trigger]), trigger))
        end
        try
            for id in needed
                Base.root_module_exists(id) || Base.locate_package(id) !== nothing || error("not installed")
            end
            for id in needed
                Base.require(id)
            end
        catch
        end
        extension = Base.get_extension(package, Symbol(name))
        extension === nothing ? record("absent", name) : push!(OWNERS, extension)
    end
end

# Writes a method, unless it has been, and gives its number.
function number(m::Method)
    haskey(NUMBERS, m) && return NUMBERS[m]
    push!(NUMBERED, m)
    text = NUMBERS[m] = string(length(NUMBERED))
    own = is_inside(m.module, OWNERS)
    record("method", text, own ? (is_pirate(m, OWNERS) ? "pirate" : "own") : "other", module_path(m.module),
        Base.fixup_stdlib_path(String(m.file)), string(Int(m.line)), written(WRITER, m.sig))
    text
end

function serve(request::String, argument::String)
    if request == "pairs"
        found = unsettled_pairs(OWN)
        for index in 1:3:length(found)
            first, second = found[index], found[index+1]
            record("pair", number(first), number(second), found[index+2] ? "true" : "false")
        end
    elseif request == "parameters"
        for m in with_doubtful_parameters(OWN)
            record("doubtful", number(m))
            for rival in rivals(without_vararg(m.sig))
                number(rival)
            end
        end
    elseif request == "piracy"
        for m in pirates(OWN, OWNERS)
            number(m)
        end
    elseif request == "around"  # all that a fix for these two methods could meet
        first, second = split(argument, ' ')
        for m in overlapping(typeintersect(NUMBERED[parse(Int, first)].sig, NUMBERED[parse(Int, second)].sig))
            number(m)
        end
    elseif request == "types"  # to make examples of
        homes = copy(OWNERS)
        for name in keys(WRITER.seen)
            home = name isa Core.TypeName ? Base.moduleroot(name.module) : Base
            file = home === Base || home === Core ? nothing : pathof(home)
            file === nothing || startswith(file, Sys.STDLIB) || is_inside(home, homes) || push!(homes, home)
        end
        for home in homes, m in submodules(home), name in names(m; all = true)
            value = isdefined(m, name) && !Base.isdeprecated(m, name) ? getglobal(m, name) : nothing
            body = value isa Type && !startswith(String(name), "#") ? Base.unwrap_unionall(value) : nothing
            body isa DataType && mention(WRITER, body.name)
        end
    else
        name = Symbol(request, "_request")
        isdefined(@__MODULE__, name) || include(request == "confirm" || request == "wins" ? "confirming.jl" : "timing.jl")
        Base.invokelatest(Base.invokelatest(getglobal, @__MODULE__, name), argument)
    end
    for name in WRITER.found[1:length(WRITER.found)]
        record("declaration", declaration(WRITER, name))
    end
    empty!(WRITER.found)
end

function main()
    # A hung `<:` ignores signals that it can catch, and would outlive a caller that was killed.
    Sys.isunix() && set_alarm(parse(Int, ENV["SUBTYPING_LIFETIME"]))
    redirect_stdout(stderr)
    redirect_stdin(devnull)
    names = ""
    try
        for index in 2:length(ARGS)
            push!(PACKAGES, load(ARGS[index]))
            push!(OWNERS, PACKAGES[end])
            names = string(names, index == 2 ? "" : ",", String(nameof(PACKAGES[end])))
        end
    catch failure
        return record("failure", first(sprint(showerror, failure), 600))
    end
    for package in PACKAGES
        load_extensions(package)
    end
    collect_own!(OWN, OWNERS)
    record("julia", string(VERSION), names, string(length(OWN)))
    record("done")
    while (line = readline(INPUT)) != ""
        space = findfirst(' ', line)
        Base.invokelatest(serve, line[1:space-1], line[space+1:end])
        record("done")
    end
end

main()

end
