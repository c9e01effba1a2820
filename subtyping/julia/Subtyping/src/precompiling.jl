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
    for (request, argument) in ["pairs" => "", "parameters" => "", "piracy" => "", "around" => "1 2", "types" => "", "family" => "1",
        "confirm" => "Tuple{Int}", "wins" => "(Tuple{Int}, Tuple{Int})", "export" => "", "winner" => "Tuple{Int}"]
        serve(session, IOBuffer(string("{\"request\": \"", request, "\", \"argument\": \"", argument, "\"}\n")))
    end
    tell(session, Question(MethodError(Sample.area, ([1], Int))), false)
    tell(session, Question(MethodError(*, ("a", 1im))), false)
    tell(session, Question(MethodError(Core.kwcall, ((; k = 1), Sample.area, 1, 1))), true)
    for (request, argument) in ["spell" => "Tuple{typeof(Base.:(+)), Base.Vector{<:Real}, T} where T<:Real", "spell_method" => "1", "selects" => "Tuple{Int}"]
        answer_request(session, Dict("request" => request, "argument" => argument))
    end
    # A whole conversation, with a program that says back what it is told.
    if Sys.isunix()
        local echo = open(detach(Cmd(["cat"])), "r+")
        HELPER[] = Helper(echo, Session(echo.in))
        answer_of(session -> Wire.say(session.output, """"request": "answer", "text": "", "calls": "a", "signatures": "b" """), 10.0)
        stop_helper()
        close(echo); wait(echo)
    end
    for compiled in Any[why, why_call, ask, hint, python_command, started_helper, has_replaced_type]
        foreach(m -> precompile(m.sig), methods(compiled))
    end
    precompile(show, (Base.TTY, Answer))
    empty!(Scans.BY_CALLEE)
    for stream in (Base.PipeEndpoint, IOStream)
        precompile(serve, (Session, stream))
        precompile(Wire.say, (stream, String))
    end
    precompile(serve_packages, (Vector{String}, Bool))
    precompile(add_to_load_path, (Vector{String},))
    precompile(time_request, (Session, String))
end
