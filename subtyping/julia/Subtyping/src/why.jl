# `why`, `@why` and the hint under a MethodError. They gather what only a live session knows; live.py is the other end.

"""An explanation. `calls` and `signatures` are the calls and the heads of methods that its `text` suggests."""
struct Answer
    text::String
    calls::Vector{String}
    signatures::Vector{String}
end
Base.show(io::IO, answer::Answer) = print(io, answer.text)

const ANSWER_SECONDS, HINT_SECONDS = 60.0, 3.0
const HINTS = Ref(true)

"""
    Subtyping.hints!(on::Bool)

Switches the lines under a printed `MethodError` on or off. So does `SUBTYPING_HINTS=0` in the environment.
"""
hints!(on::Bool) = (HINTS[] = on; nothing)

# Whether the user can edit it: it comes neither with Julia nor from a registry.
function is_users(m::Module)
    root = Base.moduleroot(m)
    (root === Base || root === Core) && return false
    file = root === Main ? nothing : pathof(root)
    file === nothing && return root === Main
    !startswith(file, Sys.STDLIB) && !any(depot -> startswith(file, joinpath(depot, "packages", "")), DEPOT_PATH)
end

is_users_type(@nospecialize(type)) = (body = Base.unwrap_unionall(type)) isa DataType && is_users(body.name.module)

function shown(@nospecialize(x), variables::Vector{Any} = Any[])
    buffer = IOBuffer()
    io = IOContext(buffer, :module => Main)
    for variable in variables
        io = IOContext(io, :unionall_env => variable)
    end
    Base.invokelatest(show, io, x)
    String(take!(buffer))
end

# How a call spells the function, and how a definition in `Main` does.
function spellings(@nospecialize(f))
    if f isa Type
        text = occursin(" where ", shown(f)) ? "(" * shown(f) * ")" : shown(f)
        return text, text
    end
    own = function_name(typeof(f).name)
    own === nothing && return ("(::" * shown(typeof(f)) * ")", "(::" * shown(typeof(f)) * ")")
    home, name = typeof(f).name.module, String(own)
    path = home === Main ? "" : string(replace(module_path(home), r"^Main\." => ""), ".")
    is_visible = isdefined(Main, own) && getglobal(Main, own) === f
    defined = string(path, path == "" || Base.isidentifier(name) ? name : length(name) == 1 ? ":" * name : ":(" * name * ")")
    (is_visible ? name : defined), defined
end

# Each argument's type as Julia prints it, after the variables of the `where`.
function record_spelling(session::Session, @nospecialize(signature))
    variables, binders = Any[], String[]
    while signature isa UnionAll
        push!(binders, shown(signature.var, variables))
        push!(variables, signature.var)
        signature = signature.body
    end
    record(session, "where", join(binders, ", "))
    for index in 2:length(signature.parameters)
        record(session, "slot", shown(signature.parameters[index], variables))
    end
end

function spell_request(session::Session, text::String)
    try
        record_spelling(session, built(session, text))
    catch  # it has a type that has been replaced, so Python spells it
    end
end

spell_method_request(session::Session, text::String) = record_spelling(session, session.numbered[parse(Int, text)].sig)
selects_request(session::Session, text::String) = verdict(call -> Scans.winner(call) !== nothing, session, text)

function record_methods(session::Session, kind::String, @nospecialize(f))
    found = Base._methods_by_ftype(Tuple{Core.Typeof(f),Vararg{Any}}, -1, Base.get_world_counter())
    for match in found
        m = match.method::Method
        m.sig === Tuple && continue
        names = join(String[String(name) for name in Base.method_argnames(m)[2:end]], " ")
        keywords = m.nkw == 0 && kind == "candidate" ? keywords_of(m) : ""
        record(session, kind, number(session, m), string(is_users(m.module)), names, keywords)
    end
end

keywords_of(m::Method) = join(String[String(name) for name in Base.kwarg_decl(m)], " ")

# Another function of the same name is what a missing `import` leaves behind.
function record_namesakes(session::Session, @nospecialize(f), @nospecialize(arguments))
    (name = function_name(typeof(f).name)) === nothing && return
    homes, seen = Module[Main, Base], Any[f]
    for type in arguments
        is_users_type(type) && push!(homes, Base.unwrap_unionall(type).name.module)
    end
    for home in homes
        other = isdefined(home, name) ? getglobal(home, name) : nothing
        other isa Function && !any(known -> known === other, seen) || continue
        push!(seen, other)
        m = Scans.winner(Tuple{typeof(other),arguments...})
        m === nothing || record(session, "namesake", spellings(other)[2], number(session, m), string(is_users(m.module)))
    end
end

struct Question
    f::Any
    arguments::Any            # a tuple type
    keywords::Vector{String}
    names::Vector{String}     # the arguments, as the user wrote them
    world::UInt
end
Question(@nospecialize(f), @nospecialize(arguments), keywords = String[], names = String[]) =
    Question(f, arguments, keywords, names, Base.get_world_counter())

function Question(error::MethodError)
    f, values, keywords = error.f, error.args, String[]
    values isa Type && return Question(f, values, keywords, String[], error.world)  # from `invoke`
    if f === Core.kwcall && length(values) > 1
        f, values, keywords = values[2], values[3:end], String[String(key) for key in keys(values[1])]
    end
    Question(f, types_of(values), keywords, String[], error.world)
end

types_of(@nospecialize(values)) = Tuple{Any[Core.Typeof(values[index]) for index in 1:length(values)]...}

# Only the methods that take keywords compete for a call with some. Each has a twin, which is a method of `kwcall`.
function winner_with_keywords(@nospecialize(call))
    body = Base.unwrap_unionall(call)
    twin = Scans.winner(Base.rewrap_unionall(Tuple{typeof(Core.kwcall),NamedTuple,body.parameters...}, call))
    for m in (twin === nothing ? Any[] : Base._methods_by_ftype(Tuple{body.parameters[1],Vararg{Any}}, -1, Base.get_world_counter()))
        m.method.file === twin.file && m.method.line == twin.line && call <: m.method.sig && return m.method
    end
    Scans.winner(call)
end

function tell(session::Session, question::Question, is_brief::Bool)
    f, arguments = question.f, Base.unwrap_unionall(question.arguments).parameters
    call = Base.signature_type(f, question.arguments)
    selected = isempty(question.keywords) ? Scans.winner(call) : winner_with_keywords(call)
    verdict = selected !== nothing ? number(session, selected) : is_tied(call) ? "ambiguous" : "none"
    is_too_new = selected !== nothing && selected.primary_world > question.world
    record(session, "call", signature_text(session.writer, call), spellings(f)..., verdict, string(is_too_new), string(is_brief))
    record_spelling(session, call)
    for index in 1:length(arguments)
        record(session, "argument", get(question.names, index, ""), string(is_users_type(arguments[index])))
    end
    foreach(keyword -> record(session, "keyword", keyword), question.keywords)
    record_methods(session, "candidate", f)
    verdict == "none" && !Base.has_free_typevars(Tuple{arguments...}) && record_namesakes(session, f, arguments)
end

function answer_of(@nospecialize(tell), seconds::Float64)
    reply = conversation(tell, seconds)
    lines(key) = String[line for line in split(reply[key], '\n'; keepempty = false)]
    Answer(reply["text"], lines("calls"), lines("signatures"))
end

ask(question::Question, is_brief::Bool = false) =
    answer_of(session -> Base.invokelatest(tell, session, question, is_brief), is_brief ? HINT_SECONDS : ANSWER_SECONDS)

"""
    why(error)
    why(f, Tuple{...})
    why(A, B)

Explains a `MethodError`, the method that a call selects or why it selects none, or whether `A <: B`.
"""
why(error::MethodError) = ask(Question(error))
why(error::Union{LoadError,InitError}) = why(error.error)
why(error::CapturedException) = why(error.ex)
why(error::TaskFailedException) = why(error.task.result)
why(errors::Base.ExceptionStack) = why(errors[end].exception)  # the REPL's `err`
why(error::Exception) = throw(ArgumentError("`why` explains a MethodError, and this is a $(typeof(error))"))

function why(@nospecialize(f), @nospecialize(types::Type))
    is_call = types <: Tuple && Base.unwrap_unionall(types) isa DataType && !(f isa Type && (f <: Tuple || f === Any))
    is_call && return ask(Question(f, types))
    f isa Type || throw(ArgumentError("expected two types, or a function and the tuple type of its arguments"))
    answer_of(ANSWER_SECONDS) do session
        left, right = signature_text(session.writer, f), signature_text(session.writer, types)
        record(session, "subtype", left, right, string(Worker.is_below(f, types)), shown(f), shown(types))
    end
end

function why_call(names::Vector{String}, @nospecialize(f), @nospecialize(values...); keywords...)
    given = String[String(key) for key in keys(keywords)]
    ask(Question(f, types_of(values), given, length(names) == length(values) ? names : String[]))
end

"""
    @why f(x; k = 1)
    @why A <: B

Explains a call. It evaluates the arguments, and does not make the call.
"""
macro why(call)
    Meta.isexpr(call, :(<:), 2) && return esc(Expr(:call, why, call.args...))
    Meta.isexpr(call, :ref) && (call = Expr(:call, getindex, call.args...))
    Meta.isexpr(call, :call) || throw(ArgumentError("`@why` takes a call, an index or `A <: B`"))
    f, rest = call.args[1], call.args[2:end]
    parameters = Any[part for part in rest if Meta.isexpr(part, :parameters)]
    others = Any[part for part in rest if !Meta.isexpr(part, :parameters)]
    names = String[part isa String ? repr(part) : string(part) for part in others if !Meta.isexpr(part, :kw)]
    any(part -> Meta.isexpr(part, :...), others) && empty!(names)
    esc(Expr(:call, why_call, parameters..., names, f, others...))
end

# It runs as an error is printed, so it never throws, and never waits for another question.
function hint(@nospecialize(io), error::MethodError, @nospecialize(rest...))
    HINTS[] && get(ENV, "SUBTYPING_HINTS", "") != "0" && !islocked(HELPER_LOCK) || return
    ccall(:jl_generating_output, Cint, ()) == 1 && return
    try
        text = ask(Question(error), true).text
        text == "" || print(io, "\n", text)
    catch
    end
end
