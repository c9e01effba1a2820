# Times Julia on pairs of types. Standard input has the count of types, one type a line, and then
# requests: an operation and its pairs of indices. A reply is the count that hold, and the seconds.
for name in readdir(Sys.STDLIB)
    endswith(name, "_jll") || Core.eval(Main, :(import $(Symbol(name))))
end

function count_subtypes(types::Vector{Any}, pairs::Vector{Int})
    count(n -> ccall(:jl_subtype, Cint, (Any, Any), types[pairs[n]], types[pairs[n+1]]) != 0, 1:2:length(pairs))
end

function count_overlaps(types::Vector{Any}, pairs::Vector{Int})
    count(n -> ccall(:jl_type_intersection, Any, (Any, Any), types[pairs[n]], types[pairs[n+1]]) !== Union{}, 1:2:length(pairs))
end

const TYPES = Any[Core.eval(Main, Meta.parse(readline())) for _ in 1:parse(Int, readline())]
for request in eachline(stdin)
    operation, indices = split(request, limit = 2)
    work, pairs = operation == "subtype" ? count_subtypes : count_overlaps, parse.(Int, split(indices)) .+ 1
    # The first pass compiles the loop and warms the processor's caches.
    println(work(TYPES, pairs), " ", @elapsed(work(TYPES, pairs)))
    flush(stdout)
end
