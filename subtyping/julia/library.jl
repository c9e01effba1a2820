# Writes the table behind `Universe.julia()`:
#     julia --startup-file=no subtyping/julia/library.jl > subtyping/syntax/julia-1.12.tsv
include(joinpath("Subtyping", "src", "writing.jl"))

const LIBRARIES = [Base.require(Main, Symbol(name)) for name in readdir(Sys.STDLIB) if !endswith(name, "_jll")]
# These are as at the REPL.
const STREAMS = (:stdin, :stdout, :stderr)

function visibility(m::Module, name::Symbol)
    value = getglobal(m, name)
    if any(root -> Base.isexported(root, name) && isdefined(root, name) && getglobal(root, name) === value, (Base, Core))
        !(Base.isexported(Base, name) && getglobal(Base, name) !== value) && return 2
    end
    root = Base.moduleroot(m)
    Base.isexported(root, name) && isdefined(root, name) && getglobal(root, name) === value ? 1 : 0
end

function main()
    writer, rows = Writer(), Dict{Tuple{String,String},Tuple{Int,String}}()
    for m in reduce(vcat, submodules.([Core, Base, LIBRARIES...])), name in names(m; all = true, imported = true)
        isdefined(m, name) && (isconst(m, name) || m === Base && name in STREAMS) && !Base.isdeprecated(m, name) || continue
        value = getglobal(m, name)
        if m === Base && name in STREAMS
            meaning = "Core.Instance{Base.TTY}"
        elseif value isa Type && !Base.has_free_typevars(value)
            # The type of a named function is reached through the function.
            value isa DataType && function_name(value.name) !== nothing && continue
            meaning = written(writer, value)
        elseif value isa Function && function_name(typeof(value).name) !== nothing
            meaning = written(writer, typeof(value))[length("typeof(")+1:end-1]
        elseif value isa Function || (visibility(m, name) > 0 && !(value isa Union{Module,Core.TypeofVararg}))
            # A callable object such as `(:)`, or a constant such as `pi`: `Core.Instance` marks a value.
            meaning = "Core.Instance{$(written(writer, typeof(value)))}"
        else
            continue
        end
        if meaning != qualified(m, name)
            rows[(String(name), module_path(m))] = visibility(m, name), "const $(qualified(m, name)) = $meaning"
        end
    end
    for name in writer.found
        own = something(function_name(name), name.name)
        seen = isdefined(name.module, own) ? visibility(name.module, own) : 0
        rows[(String(own), module_path(name.module))] = seen, declaration(writer, name)
    end
    for m in (Core, Base), name in names(m; all = true, imported = true, usings = true)
        is_plain = isdefined(m, name) && !startswith(String(name), "#")
        is_plain && get!(rows, (String(name), module_path(m)), (-1, ""))
    end
    println("# subtyping-library 1: the names of Julia $VERSION (MIT licence, by the Julia contributors)")
    for ((name, m), (seen, text)) in sort!(collect(rows))
        println(name, '\t', m, '\t', seen, '\t', text)
    end
end

Base.invokelatest(main)
