# The worker of the fuzzer's `--target julia` and of `--julia`, for Julia 1.1 and later.
# docs/fuzzing.md describes the protocol. The operation `evaluate` is for asking.py alone.
module Worker

using ..Wire: quoted, read_request, say
using ..Building
using ..Building: Names, Refusal, build, declared, standard_library

@nospecialize

const Request = Dict{String,String}
const DECLARED = Dict{String,Names}()

# As calls into C, which the compiler cannot drop when their result goes unused.
is_below(a, b) = ccall(:jl_subtype, Cint, (Any, Any), a, b) != 0
beats(a, b) = ccall(:jl_type_morespecific, Cint, (Any, Any), a, b) != 0
meet(a, b) = ccall(:jl_type_intersection, Any, (Any, Any), a, b)

seconds_since(started::UInt64) = (time_ns() - started) / 1e9

function load_libraries(line::String)
    for prefix in eachmatch(r"(?<![\w.])([A-Z]\w*)\.[A-Za-z]", line)
        standard_library(Symbol(prefix[1]))
    end
end

# Declaring and loading are no query's time.
function names_for(output, declarations::String, line::String)
    has_modules = occursin(r"\.[A-Za-z]", line)
    if has_modules || !haskey(DECLARED, declarations)
        say(output, "\"loading\": true")
        has_modules && Base.invokelatest(load_libraries, line)
        haskey(DECLARED, declarations) || (DECLARED[declarations] = declared(declarations))
        say(output, "\"loading\": false")
    end
    DECLARED[declarations]
end

function type_from(syntax, names::Names)
    found = build(syntax, names)
    found isa Type ? found : throw(Refusal("not a type"))
end

function query(output, request::Request, names::Names)
    syntax = Any[Meta.parse(get(request, name, "Union{}")) for name in ["left", "right", "witness"]]
    started = time_ns()
    left, right, witness = type_from(syntax[1], names), type_from(syntax[2], names), type_from(syntax[3], names)
    say(output, "\"built\": $(seconds_since(started))")
    operation, extra, result = request["operation"], "", true
    started = time_ns()
    if operation == "intersect"
        both = meet(left, right)
        result = both !== Union{}
        haskey(request, "witness") && (extra = ", \"keeps_witness\": $(is_below(witness, both))")
    elseif operation == "subtype"
        result = is_below(left, right)
    elseif operation == "specificity"
        result = beats(left, right)
    end
    say(output, "\"answer\": $result, \"seconds\": $(seconds_since(started))$extra")
end

function type_or_nothing(text::String, names::Names)
    try
        type_from(Meta.parse(text), names)
    catch
        nothing
    end
end

digit(holds::Bool) = holds ? UInt8('1') : UInt8('0')

function batch(output, request::Request, names::Names)
    texts, met = String.(split(request["types"], '\n')), parse(Int, request["met"])
    types = Any[type_or_nothing(text, names) for text in texts]
    is_signature = Bool[startswith(lstrip(text, '('), "Tuple{") for text in texts]
    for i in 1:length(types)
        below, meets, keeps, specific = [fill(UInt8('?'), length(types)) for _ in 1:4]
        for j in 1:length(types)
            a, b = types[i], types[j]
            (a === nothing || b === nothing) && continue
            below[j] = digit(is_below(a, b))
            is_signature[i] && is_signature[j] && (specific[j] = digit(beats(a, b)))
            max(i, j) <= met || continue
            both = meet(a, b)
            meets[j] = digit(both !== Union{})
            lower = below[j] == UInt8('1') ? a : is_below(b, a) ? b : nothing
            lower === nothing || (keeps[j] = digit(is_below(lower, both)))
        end
        say(output, string("\"subtype\": \"", String(below), "\", \"intersect\": \"", String(meets),
            "\", \"keeps\": \"", String(keeps), "\", \"specificity\": \"", String(specific), "\""))
    end
end

# One operation on each type against each, from the pair at `first` on. A pair that overflows the stack is named.
function sweep(output, request::Request, names::Names)
    types = Any[type_or_nothing(String(text), names) for text in split(request["types"], '\n')]
    operation, position, count = request["of"], parse(Int, request["first"]), length(types)
    say(output, "\"built\": 0")
    while position < count * count
        row, a = UInt8[], types[position ÷ count + 1]
        try
            for column in position % count + 1:count
                b = types[column]
                push!(row, a === nothing || b === nothing ? UInt8('?') :
                    digit(operation == "subtype" ? is_below(a, b) : operation == "intersect" ? meet(a, b) !== Union{} : beats(a, b)))
            end
        finally
            position += length(row)
            say(output, string("\"answers\": \"", String(row), "\""))
        end
    end
end

# Each method stands on the line of its number, by which `which` then names it.
function select(output, request::Request, names::Names)
    types = Any[type_from(part, names) for part in (Meta.parse(request["right"])::Expr).args[2:end]]
    call = type_from(Meta.parse(request["left"]), names)
    say(output, "\"built\": 0")
    name = gensym()
    f = Core.eval(names.home, Expr(:function, name))
    for number in 1:length(types)
        head = Expr(:call, name, Expr(:(::), types[number]))
        Core.eval(names.home, Expr(:function, head, Expr(:block, LineNumberNode(number, :none), :nothing)))
    end
    selected = try
        Base.invokelatest(which, f, Tuple{call}).line - 1
    catch
        -1
    end
    say(output, "\"answer\": true, \"selected\": [$selected]")
end

# The choice among some signatures by `<:` and `morespecific` alone. `table` has each signature, and then its line.
function choice(call, table...)
    fit = [index for index in 1:2:length(table) if is_below(call, table[index])]
    best = [one for one in fit if all(other -> one == other || beats(table[one], table[other]), fit)]
    isempty(fit) ? "none" : isempty(best) ? "ambiguous" : string("selected at line ", table[best[1]+1])
end
selects(table...) = startswith(choice(table...), "selected")

# What a method with this signature gets for its variables, as a tuple type. One that is left undefined is `Val{:undefined}`.
function static_parameters(call, signature)
    values = ccall(:jl_type_intersection_with_env, Any, (Any, Any), call, signature)[2]
    Tuple{Any[value isa TypeVar ? Val{:undefined} : Type{value} for value in values]...}
end

# All that a question can do with its types.
const OPERATIONS = Dict{Any,Any}(
    :below => is_below, :equal => (==), :identical => (===), :not => (!), :all => (&), :any => (|),
    :typeintersect => meet, :morespecific => beats, :isconcretetype => isconcretetype,
    :isabstracttype => isabstracttype, :select => choice, :selects => selects, :static_parameters => static_parameters)

function value_of(syntax, names::Names)
    operation = syntax isa Expr && syntax.head === :call ? get(OPERATIONS, syntax.args[1], nothing) : nothing
    operation === nothing ? build(syntax, names) : operation(Any[value_of(part, names) for part in syntax.args[2:end]]...)
end

function evaluate(output, request::Request, names::Names)
    result = value_of(Meta.parse(request["question"]), names)
    say(output, "\"printed\": " * quoted(result isa String ? result : sprint(show, result; context = :module => names.home)))
end

function answer(output, line::String)
    request = read_request(line)
    operation = request["operation"]
    work = operation in ("batch", "sweep", "select", "evaluate") ? getfield(Worker, Symbol(operation)) : query
    try
        Base.invokelatest(work, output, request, names_for(output, request["declarations"], line))
    catch failure
        cycle = failure isa StackOverflowError ? recurring(output, catch_backtrace()) : ""
        say(output, string(Base.invokelatest(described, failure)::String, ", \"stack\": [", cycle, "]"))
    end
end

# The functions of the cycle that overflowed the stack, as JSON strings. The innermost frames are no part of it.
function recurring(output, frames)
    say(output, "\"loading\": true")  # reading the symbols is no query's time
    window, names = frames[min(end, 300):min(end, 1500)], String[]
    for address in unique(window)
        address isa Ptr && count(other -> other === address, window) > 1 || continue
        name = String(ccall(:jl_lookup_code_address, Any, (Ptr{Cvoid}, Cint), address - 1, false)[end][1])
        name in names || push!(names, name)
    end
    join(String[quoted(name) for name in names], ", ")
end

# What `versioninfo()` says of the build. That function takes a second to load, and shows the environment's variables.
function version_info()
    git = Base.GIT_VERSION_INFO
    string("Julia Version ", VERSION, "\nCommit ", git.commit_short, " (", git.date_string, ")\nPlatform Info:\n  OS: ",
        Sys.KERNEL, " (", Sys.MACHINE, ")\n  WORD_SIZE: ", Sys.WORD_SIZE, "\n  LLVM: libLLVM-", Base.libllvm_version, " (", Sys.CPU_NAME, ")")
end

function described(failure)
    failure isa Union{StackOverflowError,OutOfMemoryError,ReadOnlyMemoryError} && return "\"crash\": \"$(typeof(failure))\""
    string("\"error\": ", quoted(String(first(split(sprint(showerror, failure), '\n')[1], 300))))
end

function warm_up()
    left = "Tuple{Val{<:Real},NTuple{2,Union{Int,T}},typeof(sin),Val{(:a,)},T} where Int<:T<:Real"
    fields = "\"left\": \"$left\", \"right\": \"Tuple{Any}\", \"witness\": \"Int\", \"question\": \"below(Int, Any)\""
    request = read_request("{$fields, \"types\": \"Tuple{Int}\\nAny\", \"met\": \"2\", \"of\": \"subtype\", \"first\": \"0\"}")
    for (work, operation) in [query => "subtype", query => "intersect", batch => "", sweep => "", evaluate => ""]
        request["operation"] = operation
        work(IOBuffer(), request, Names(Base))
    end
    IS_PRECOMPILED && (recurring(IOBuffer(), repeat(backtrace(), 40)); version_info())
    for compiled in (IS_PRECOMPILED ? Any[select, names_for, load_libraries, answer, described, serve, Building.declare] : Any[])
        foreach(m -> precompile(m.sig), methods(compiled))
    end
end

function serve(input, output)
    # Under Yama, this lets the gdb of the process that started us sample our stack.
    Sys.islinux() && ccall(:prctl, Cint, (Cint, Culong...), 0x59616d61, Culong(ccall(:getppid, Cint, ())))
    IS_PRECOMPILED || warm_up()  # so that no query is charged for compiling
    operations = "[\"subtype\", \"intersect\", \"construct\", \"specificity\", \"select\", \"batch\", \"sweep\"]"
    say(output, "\"protocol\": 1, \"name\": \"julia\", \"version\": \"$VERSION\", \"operations\": $operations, \"versioninfo\": $(quoted(version_info()))")
    while (line = readline(input)::String) != ""
        answer(output, line)
    end
end

const IS_PRECOMPILED = ccall(:jl_generating_output, Cint, ()) == 1

end
