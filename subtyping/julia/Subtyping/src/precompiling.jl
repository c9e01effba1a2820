# Runs each kind of request once as the package is precompiled, so that none has to be compiled when it comes.

module Sample
struct Cell{T<:Real} end
area(x::Int, y, rest::Cell{T}...) where {T} = T
area(x, y::Int, ::Val{(:a, 1.0)}) = 2
area(x::Int, y, ::Val) = 3
end

precompile(main, (Vector{String},))
Worker.warm_up()
if OBJECTION === nothing
    local session = Session(IOBuffer())
    adopt!(session, Module[Sample])
    for (request, argument) in ["pairs" => "", "parameters" => "", "piracy" => "", "around" => "1 2", "types" => "",
        "confirm" => "Tuple{Int}", "wins" => "(Tuple{Int}, Tuple{Int})", "export" => ""]
        serve(session, IOBuffer(string("{\"request\": \"", request, "\", \"argument\": \"", argument, "\"}\n")))
    end
    empty!(Scans.BY_CALLEE)
    for stream in (Base.PipeEndpoint, IOStream)
        precompile(serve, (Session, stream))
        precompile(Wire.say, (stream, String))
    end
    precompile(serve_packages, (Vector{String}, Bool))
    precompile(time_request, (Session, String))
end
