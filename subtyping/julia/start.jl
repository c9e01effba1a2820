# Where each Julia that we start begins.
#     start.jl worker
#     start.jl session any|names PACKAGE...
#
# A user's file is included in `Main`, so this leaves no name there.
let folder = joinpath(@__DIR__, "Subtyping"), package = nothing
    # The first time, Julia takes some seconds to precompile the package.
    write(stdout, "{\"loading\": true}\n")
    flush(stdout)
    if VERSION >= v"1.10-"
        pushfirst!(LOAD_PATH, folder)
        try
            package = Base.require(Base.identify_package("Subtyping"))
        catch  # as where no depot can be written to
        end
        popfirst!(LOAD_PATH)
    end
    package === nothing && (package = Base.include(Module(), joinpath(folder, "src", "Subtyping.jl")))
    Base.invokelatest(Base.invokelatest(getfield, package, :main), ARGS)
end
