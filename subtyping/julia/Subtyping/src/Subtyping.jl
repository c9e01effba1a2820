# The Julia side of the Python package `subtyping`. It hands types and methods to Python, where all reasoning is.
module Subtyping

# These run on Julia 1.1 and later, for the fuzzer and for `--julia`.
include("wire.jl")
include("building.jl")
include("worker.jl")
include("assumptions.jl")

const OBJECTION = Assumptions.objection()

if OBJECTION === nothing
    include("writing.jl")
    include("scans.jl")
    using .Scans
    include("session.jl")
    include("growing_calls.jl")
    include("exporting.jl")
    include("timing.jl")
    include("helper.jl")
    include("why.jl")
    include("testing.jl")
    export why, @why
end

function __init__()
    OBJECTION === nothing && Base.Experimental.register_error_hint(hint, MethodError)
end

# For start.jl.
function main(arguments::Vector{String})
    OBJECTION === nothing && hints!(false)
    arguments[1] == "worker" && return Worker.serve(stdin, stdout)
    Wire.record(stdout, String["ready"])
    OBJECTION === nothing || return Wire.record(stdout, String["failure", OBJECTION])
    serve_packages(arguments[3:end], arguments[2] == "names")
end

ccall(:jl_generating_output, Cint, ()) == 1 && include("precompiling.jl")

end
