# Prints a package's signatures with those that overlap them, and then takes requests.
include("timing.jl")
include("../subtyping/julia/Subtyping/src/writing.jl")
using Random

const MOST_PAIRS = 10_000
const OWN = submodules(ARGS[1] == "Base" ? Base : Base.require(Main, Symbol(ARGS[1])))
const METHODS, PAIRS = Method[], Tuple{Method,Method}[]
Base.visit(m -> m.module in OWN && push!(METHODS, m), Core.methodtable)
for m in sort!(METHODS; by = m -> (m.file, m.line, m.nargs))
    for match in Base._methods_by_ftype(m.sig, nothing, -1, Base.get_world_counter(), true, Ref(typemin(UInt)), Ref(typemax(UInt)), Ref(Int32(0)))
        rival = match.method
        rival === m || rival.sig === Tuple || push!(PAIRS, (m, rival))
    end
end
const CHOSEN = first(shuffle!(Xoshiro(1), PAIRS), MOST_PAIRS)
const TYPES = Any[m.sig for pair in CHOSEN for m in pair]
const WRITER = Writer()
const TEXTS = [written(WRITER, type) for type in TYPES]
println(join([declaration(WRITER, name) for name in WRITER.found], '\t'))
println(join(TEXTS, '\t'))
serve(TYPES)
