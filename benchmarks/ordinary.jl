# Standard input has the count of types, one type a line, and then requests.
include("timing.jl")
for name in readdir(Sys.STDLIB)
    endswith(name, "_jll") || Core.eval(Main, :(import $(Symbol(name))))
end
serve(Any[Core.eval(Main, Meta.parse(readline())) for _ in 1:parse(Int, readline())])
