# Answers Python's requests about the methods of some packages. session.py is the other end.
# The reply to a request is some records, and then "done".

struct Session
    output::IO
    writer::Writer
    owners::Vector{Any}          # the packages and their extensions
    own::Vector{Any}             # their methods
    numbers::IdDict{Any,String}  # of the methods that have been written
    numbered::Vector{Method}
end
Session(output::IO) = Session(output, Writer(), Any[], Any[], IdDict{Any,String}(), Method[])

record(session::Session, fields::String...) = Wire.record(session.output, String[fields...])

is_folder(package::String) = isdir(joinpath(package, "src"))

# The name of the package in a folder, what goes on the load path for it, and the names of its dependencies.
function package_in(given::String)
    folder = dirname(joinpath(abspath(given), ""))
    file = Base.env_project_file(folder)  # `JuliaProject.toml`, or else `Project.toml`
    project = file isa String ? Base.parsed_toml(file) : Dict{String,Any}()
    haskey(project, "name") || return (name = first(splitext(basename(folder))), folder, entry = dirname(folder), needs = String[])
    (name = project["name"]::String, folder, entry = folder, needs = collect(String, keys(get(project, "deps", Dict{String,Any}()))))
end

# Julia looks for a dependency no further down the load path than the project that names it. So a folder with no
# manifest goes last, after what it needs, unless Julia would then find another version of it.
function add_to_load_path(folders::Vector{String})
    waiting, placed = Any[package_in(folder) for folder in folders], Any[]
    while !isempty(waiting)
        ready = findfirst(package -> !any(other -> other.name in package.needs, waiting), waiting)
        package = popat!(waiting, something(ready, 1))
        project = Base.env_project_file(package.entry)
        has_manifest = project isa String && Base.project_file_manifest_path(project) !== nothing
        has_manifest ? pushfirst!(LOAD_PATH, package.entry) : push!(LOAD_PATH, package.entry)
        push!(placed, package)
    end
    for package in placed
        id = Base.identify_package(package.name)
        file = id === nothing ? nothing : Base.locate_package(id)
        file !== nothing && startswith(realpath(file), joinpath(realpath(package.folder), "")) || pushfirst!(LOAD_PATH, package.entry)
    end
end

# A file that names packages, as an export does, can only have us load those that are installed.
function load(package::String, by_name::Bool)
    if !by_name && isfile(package)
        loaded = Base.include(Main, abspath(package))
        return loaded isa Module ? loaded : error("$package must end with the `module` that it defines")
    elseif !by_name && is_folder(package)
        package = package_in(package).name
    end
    Base.isidentifier(package) || error("$(repr(package)) is no name of a package, and no folder or file of one")
    Base.require(Main, Symbol(package))
end

# An extension loads once the packages that it needs have.
function load_extensions(session::Session, package::Module)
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
        record(session, extension === nothing ? "absent" : "extension", name, String(nameof(package)))
        extension === nothing || push!(session.owners, extension)
    end
end

# Writes a method, unless it has been, and gives its number.
function number(session::Session, m::Method)
    get!(session.numbers, m) do
        text = string(length(push!(session.numbered, m)))
        owner = !is_inside(m.module, session.owners) ? "other" : is_pirate(m, session.owners) ? "pirate" : "own"
        record(session, "method", text, owner, owner == "other" ? "" : unguarded_parameters(m), module_path(m.module), Base.fixup_stdlib_path(String(m.file)),
            string(Int(m.line)), signature_text(session.writer, m.sig))
        text
    end
end

number_all(session::Session, methods::Vector{Any}) = foreach(m -> number(session, m::Method), methods)

function pairs_request(session::Session, ::String)
    found = unsettled_pairs(session.own)
    for index in 1:3:length(found)
        record(session, "pair", number(session, found[index]), number(session, found[index+1]), string(found[index+2]::Bool))
    end
end

function parameters_request(session::Session, ::String)
    for m in session.own
        unguarded_parameters(m) == "" && continue
        record(session, "doubtful", number(session, m))
        number_all(session, rivals(m.sig))
    end
end

piracy_request(session::Session, ::String) = number_all(session, pirates(session.own, session.owners))

# All that a fix for these two methods could meet.
function around_request(session::Session, numbers::String)
    first, second = (session.numbered[parse(Int, text)] for text in split(numbers, ' '))
    number_all(session, overlapping(typeintersect(first.sig, second.sig)))
end

# The types of the packages in play, to make examples of.
function types_request(session::Session, ::String)
    homes = copy(session.owners)
    for name in keys(session.writer.seen)
        home = name isa Core.TypeName ? Base.moduleroot(name.module) : Base
        file = home === Base || home === Core ? nothing : pathof(home)
        file === nothing || startswith(file, Sys.STDLIB) || is_inside(home, homes) || push!(homes, home)
    end
    for home in homes, m in submodules(home), name in names(m; all = true)
        value = isdefined(m, name) && !Base.isdeprecated(m, name) ? getglobal(m, name) : nothing
        body = value isa Type && !startswith(String(name), "#") ? Base.unwrap_unionall(value) : nothing
        body isa DataType && mention(session.writer, body.name)
    end
end

built(session::Session, text::String) = Building.build(Meta.parse(text), Building.Names(Main, session.writer.values))

function verdict(@nospecialize(test), session::Session, text::String)
    holds = try
        test(built(session, text))::Bool
    catch
        false  # Julia cannot build such a type
    end
    record(session, "verdict", string(holds))
end

function is_tied(@nospecialize(call))
    for m in rivals(call)
        call <: m.sig && return Scans.winner(call) === nothing
    end
    false
end

function would_win(@nospecialize(pair))
    signature, call = getfield(pair, 1), getfield(pair, 2)
    for m in rivals(call)
        Scans.beats(signature, m.sig) || return false
    end
    call <: signature
end

confirm_request(session::Session, text::String) = verdict(call -> Base.isdispatchtuple(call) && is_tied(call), session, text)
# The method that a call selects, for a diff.
function winner_request(session::Session, text::String)
    call = try
        built(session, text)
    catch
        return record(session, "winner", "unbuildable")
    end
    m = Scans.winner(call)
    record(session, "winner", m !== nothing ? number(session, m) : is_tied(call) ? "ambiguous" : "none")
end

wins_request(session::Session, text::String) = verdict(would_win, session, text)

function finish_reply(session::Session)
    while !isempty(session.writer.found)
        record(session, "declaration", declaration(session.writer, popfirst!(session.writer.found)))
    end
    record(session, "done")
end

function answer_request(session::Session, request::Dict{String,String})
    Base.invokelatest(getglobal(Subtyping, Symbol(request["request"], "_request")), session, request["argument"])
    finish_reply(session)
end

function serve(session::Session, input::IO)
    while (line = readline(input)) != ""
        answer_request(session, Wire.read_request(line))
    end
end

# Takes these packages for those in question, and greets Python.
function adopt!(session::Session, packages::Vector{Module})
    append!(session.owners, packages)
    foreach(package -> load_extensions(session, package), packages)
    collect_own!(session.own, session.owners)
    for m in Base.loaded_modules_array()
        record(session, "loaded", String(nameof(m)))
        for owner in session.owners
            Base.identify_package(owner::Module, String(nameof(m))) === nothing || record(session, "nameable", String(nameof(owner)), String(nameof(m)))
        end
    end
    record(session, "julia", string(VERSION), join(map(nameof, packages), ","), string(length(session.own)))
    record(session, "done")
end

function serve_packages(given::Vector{String}, by_name::Bool)
    # Whatever a package prints or reads, it is not on our two streams.
    session, input = Session(stdout), stdin
    redirect_stdout(stderr)
    redirect_stdin(devnull)
    packages = try
        by_name || add_to_load_path(filter(is_folder, given))
        Module[load(package, by_name) for package in given]
    catch failure
        reason = Base.invokelatest(sprint, showerror, failure)::String
        return record(session, "failure", string("Julia could not load it: ", first(reason, 600)))
    end
    Base.invokelatest(adopt!, session, packages)
    Base.invokelatest(serve, session, input)
end
