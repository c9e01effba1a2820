# Times Julia on pairs of types. A request is an operation and its pairs of indices, and a reply is
# the count that hold, and the seconds.

function count_subtypes(types::Vector{Any}, pairs::Vector{Int})
    count(n -> ccall(:jl_subtype, Cint, (Any, Any), types[pairs[n]], types[pairs[n+1]]) != 0, 1:2:length(pairs))
end

function count_overlaps(types::Vector{Any}, pairs::Vector{Int})
    count(n -> ccall(:jl_type_intersection, Any, (Any, Any), types[pairs[n]], types[pairs[n+1]]) !== Union{}, 1:2:length(pairs))
end

function serve(types::Vector{Any})
    flush(stdout)
    for request in eachline(stdin)
        operation, indices = split(request, limit = 2)
        work, pairs = operation == "subtype" ? count_subtypes : count_overlaps, parse.(Int, split(indices)) .+ 1
        # The first pass compiles the loop and warms the processor's caches.
        println(work(types, pairs), " ", @elapsed(work(types, pairs)))
        flush(stdout)
    end
end
