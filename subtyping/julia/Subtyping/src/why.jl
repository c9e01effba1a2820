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

function is_users_type(@nospecialize(type))
    body = Base.unwrap_unionall(type)
    Base.isType(body) ? is_users_type(body.parameters[1]) : body isa DataType && is_users(body.name.module)
end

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

# A call's parts, as the user wrote them.
struct Written
    callee::String
    arguments::Vector{String}
    keywords::Vector{String}
end
const UNWRITTEN = Written("", String[], String[])

struct Question
    f::Any
    arguments::Any  # a tuple type
    keywords::Vector{String}
    written::Written
    world::UInt
end
Question(@nospecialize(f), @nospecialize(arguments), keywords = String[], written = UNWRITTEN) =
    Question(f, arguments, keywords, written, Base.get_world_counter())

function Question(error::MethodError, keywords::Vector{String} = String[])
    f, values = error.f, error.args
    values isa Type && return Question(f, values, keywords, UNWRITTEN, error.world)  # from `invoke`
    if f === Core.kwcall && length(values) > 1
        f, values, keywords = values[2], values[3:end], String[String(key) for key in keys(values[1])]
    end
    Question(f, types_of(values), keywords, UNWRITTEN, error.world)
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
    record(session, "call", signature_text(session.writer, call), question.written.callee, spellings(f)..., verdict, string(is_too_new), string(is_brief))
    record_spelling(session, call)
    for index in 1:length(arguments)
        record(session, "argument", get(question.written.arguments, index, ""), string(is_users_type(arguments[index])))
    end
    for (index, keyword) in enumerate(question.keywords)
        record(session, "keyword", keyword, get(question.written.keywords, index, keyword))
    end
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
why(error::Exception) = throw(ArgumentError("`why` explains a MethodError, and not $(typeof(error))"))

function why(@nospecialize(f), @nospecialize(types::Type))
    is_call = types <: Tuple && Base.unwrap_unionall(types) isa DataType && !(f isa Type && (f <: Tuple || f === Any))
    is_call && return ask(Question(f, types))
    f isa Type || throw(ArgumentError("expected two types, or a function and the tuple type of its arguments"))
    answer_of(ANSWER_SECONDS) do session
        left, right = signature_text(session.writer, f), signature_text(session.writer, types)
        record(session, "subtype", left, right, string(Worker.is_below(f, types)), shown(f), shown(types))
    end
end

why(@nospecialize(f), types::Tuple{Vararg{Type}}) = ask(Question(f, Tuple{types...}))

function why_call(written::Written, @nospecialize(f), @nospecialize(values...); keywords...)
    given = String[String(key) for key in keys(keywords)]
    ask(Question(f, types_of(values), given, written))
end

# Of the calls that a broadcast makes: the first that has no method, or else the first.
function why_broadcast(written::Written, @nospecialize(f), @nospecialize(values...); keywords...)
    calls = unique(Broadcast.instantiate(Broadcast.broadcasted((elements...) -> types_of(elements), values...)))
    isempty(calls) && throw(ArgumentError("this broadcast has no elements, and so makes no call"))
    failing = findfirst(call -> Scans.winner(Base.signature_type(f, call)) === nothing, calls)
    given = String[String(key) for key in keys(keywords)]
    ask(Question(f, calls[something(failing, 1)], given, Written(written.callee, String[], written.keywords)))
end

# Any syntax for a call, as a plain one; and whether it is a broadcast.
function plain_call(code)
    if Meta.isexpr(code, :do)
        call, is_broadcast = plain_call(code.args[1])
        has_parameters = length(call.args) > 1 && Meta.isexpr(call.args[2], :parameters)
        return Expr(:call, insert!(copy(call.args), 2 + has_parameters, code.args[2])...), is_broadcast
    end
    Meta.isexpr(code, :ref) && return Expr(:call, getindex, code.args...), false
    if Meta.isexpr(code, :(=)) && Meta.isexpr(code.args[1], :ref)
        return Expr(:call, setindex!, code.args[1].args[1], code.args[2], code.args[1].args[2:end]...), false
    end
    Meta.isexpr(code, :., 2) && Meta.isexpr(code.args[2], :tuple) && return Expr(:call, code.args[1], code.args[2].args...), true
    Meta.isexpr(code, :call) || throw(ArgumentError("`@why` takes a call, an index or `A <: B`"))
    name = code.args[1] isa Symbol ? String(code.args[1]) : ""
    is_dotted = startswith(name, ".") && !startswith(name, "..")
    is_dotted ? (Expr(:call, Symbol(name[2:end]), code.args[2:end]...), true) : (code, false)
end

# A splat leaves it open which text goes with which value.
function as_written(parts::Vector{Any})
    text(part) = Meta.isexpr(part, :kw) ? string(part.args[1], " = ", text(part.args[2])) :
        part isa Union{Expr,Symbol,QuoteNode} ? replace(string(part), r"\A[^\n]*\n.*"s => "") : repr(part)
    any(part -> Meta.isexpr(part, :...), parts) ? String[] : String[text(part) for part in parts]
end

"""
    @why f(x; k = 1)
    @why f.(xs)
    @why A <: B

Explains a call. It evaluates the arguments, and does not make the call.
"""
macro why(call)
    Meta.isexpr(call, :(<:), 2) && return esc(Expr(:call, why, call.args...))
    call, is_broadcast = plain_call(call)
    f, rest = call.args[1], call.args[2:end]
    parameters = Any[part for part in rest if Meta.isexpr(part, :parameters)]
    others = Any[part for part in rest if !Meta.isexpr(part, :parameters)]
    keywords = Any[filter(part -> Meta.isexpr(part, :kw), others); (isempty(parameters) ? Any[] : parameters[1].args)]
    written = Written(string(f), as_written(filter(part -> !Meta.isexpr(part, :kw), others)), as_written(keywords))
    esc(Expr(:call, is_broadcast ? why_broadcast : why_call, parameters..., written, f, others...))
end

# It runs as an error is printed, so it never throws, and never waits for another question.
function hint(@nospecialize(io), error::MethodError, @nospecialize(types), @nospecialize(keywords))
    HINTS[] && get(ENV, "SUBTYPING_HINTS", "") != "0" && !islocked(HELPER_LOCK) || return
    ccall(:jl_generating_output, Cint, ()) == 1 && return
    try
        text = ask(Question(error, String[String(keyword[1]) for keyword in keywords]), true).text
        text == "" || print(io, "\n", text)
    catch
    end
end
