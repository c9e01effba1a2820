# The worker for `--target julia`, for Julia 1.1 and later. docs/fuzzing.md describes the protocol.
#
# Types are built by walking their syntax. `eval` would be slow, and would compile code for each.

unescaped(c::Char) = c == 'n' ? '\n' : c == 't' ? '\t' : c == 'r' ? '\r' : c == 'b' ? '\b' : c == 'f' ? '\f' : c

# A request is a flat JSON object of strings, so its strings alternate between names and values.
function read_request(line::String)
    strings, buffer, inside, position = String[], IOBuffer(), false, 1
    while position <= ncodeunits(line)
        byte = codeunit(line, position)
        if byte == UInt8('"')
            inside && push!(strings, String(take!(buffer)))
            inside = !inside
        elseif inside && byte == UInt8('\\')
            escape = line[position += 1]
            if escape == 'u'
                write(buffer, Char(parse(Int, line[position+1:position+4], base = 16)))
                position += 4
            else
                write(buffer, unescaped(escape))
            end
        elseif inside
            write(buffer, byte)
        end
        position += 1
    end
    request = Dict{String,String}()
    for index in 1:2:length(strings)
        request[strings[index]] = strings[index+1]
    end
    request
end

json(text::String) = "\"" * map(c -> c in "\"\\" || c < ' ' ? ' ' : c, first(text, 300)) * "\""

function say(@nospecialize(output), fields::String)
    write(output, "{" * fields * "}\n")
    flush(output)
end

const MODULES = Dict{String,Module}()

function libraries_in(line::String)
    prefixes = String[prefix[1] for prefix in eachmatch(r"(?<![\w.])([A-Z]\w*)\.[A-Za-z]", line)]
    String[name for name in readdir(Sys.STDLIB) if name in prefixes]
end

# The fuzzer has checked that the declarations are bare headings. Declaring and loading are no query's time.
function module_for(@nospecialize(output), declarations::String, line::String)
    # Each timeout costs a new worker, so what few queries need is compiled only when one does.
    used, key = String[], declarations
    if occursin(r"\.[A-Za-z]", line)
        say(output, "\"loading\": true")
        used = Base.invokelatest(libraries_in, line)::Vector{String}
        key *= Base.invokelatest(join, used, " ")::String
        say(output, "\"loading\": false")
    end
    haskey(MODULES, key) && return MODULES[key]
    say(output, "\"loading\": true")
    m = Module()
    for name in used
        Core.eval(m, Expr(:import, Expr(:., Symbol(name))))
    end
    Core.eval(m, Expr(:toplevel, (Meta.parse("begin\n" * declarations * "\nend")::Expr).args...))
    say(output, "\"loading\": false")
    MODULES[key] = m
end

const Scope = Vector{TypeVar}

global_named(m::Module, name::Symbol) = Base.invokelatest(getfield, m, name)

function variable(@nospecialize(syntax), m::Module, scope::Scope)
    syntax isa Symbol && return TypeVar(syntax)
    parts = syntax.args
    syntax.head === :comparison && return TypeVar(parts[3], build(parts[1], m, scope), build(parts[5], m, scope))
    name, bound = length(parts) == 1 ? :T : parts[1], build(parts[end], m, scope)
    syntax.head === :(<:) ? TypeVar(name, Union{}, bound) : TypeVar(name, bound, Any)
end

function bind(variables::Scope, @nospecialize(body))
    for index in length(variables):-1:1
        body = ccall(:jl_type_unionall, Any, (Any, Any), variables[index], body)
    end
    body
end

function build(@nospecialize(syntax), m::Module, scope::Scope)
    if syntax isa Symbol
        for index in length(scope):-1:1
            scope[index].name === syntax && return scope[index]
        end
        return global_named(m, syntax)
    end
    syntax isa QuoteNode && return syntax.value
    syntax isa Expr || return syntax
    head, parts = syntax.head, syntax.args
    if head === :where
        inner = copy(scope)
        for index in 2:length(parts)
            push!(inner, variable(parts[index], m, inner))
        end
        return bind(inner[length(scope)+1:end], build(parts[1], m, inner))
    elseif head === :curly
        arguments, shorthand = Any[], TypeVar[]
        for part in parts
            if part isa Expr && (part.head === :(<:) || part.head === :(>:))
                push!(shorthand, variable(part, m, scope))
                push!(arguments, shorthand[end])
            else
                push!(arguments, build(part, m, scope))
            end
        end
        return bind(shorthand, Core.apply_type(arguments...))
    elseif head === :.
        return global_named(build(parts[1], m, scope), parts[2].value)
    elseif head === :tuple
        return tuple(Any[build(part, m, scope) for part in parts]...)
    elseif head === :call && parts[1] === :typeof
        return typeof(build(parts[2], m, scope))
    end
    error("not a type: $head")
end

is_below(@nospecialize(a), @nospecialize(b)) = ccall(:jl_subtype, Cint, (Any, Any), a, b) != 0

beats(@nospecialize(a), @nospecialize(b)) = ccall(:jl_type_morespecific, Cint, (Any, Any), a, b) != 0

const LAWS = Any[]

# Most workers are killed before they get a batch, so its code is compiled only when one comes.
function laws(@nospecialize(output))
    if isempty(LAWS)
        say(output, "\"loading\": true")
        push!(LAWS, Base.invokelatest(include, joinpath(@__DIR__, "laws.jl")))
        say(output, "\"loading\": false")
    end
    LAWS[1]
end

function answer(@nospecialize(output), line::String)
    request = read_request(line)
    if request["operation"] in ("batch", "select")
        return Base.invokelatest(laws(output), output, request, module_for(output, request["declarations"], line))
    end
    types = Any[]
    try
        m = module_for(output, request["declarations"], line)
        syntax = Any[Meta.parse(get(request, name, "Union{}")) for name in ["left", "right", "witness"]]
        started = time_ns()
        for part in syntax
            push!(types, build(part, m, TypeVar[]))
            types[end] isa Type || error("not a type")
        end
        say(output, "\"built\": $((time_ns() - started) / 1e9)")
    catch failure
        return say(output, (failure isa StackOverflowError ? "\"crash\": " : "\"error\": ") * json(string(typeof(failure))))
    end
    try
        operation, extra, result = request["operation"], "", true
        started = time_ns()
        if operation == "intersect"
            meet = ccall(:jl_type_intersection, Any, (Any, Any), types[1], types[2])
            result = meet !== Union{}
            haskey(request, "witness") && (extra = ", \"keeps_witness\": $(is_below(types[3], meet))")
        elseif operation == "subtype"
            result = is_below(types[1], types[2])
        elseif operation == "specificity"
            result = beats(types[1], types[2])
        end
        say(output, "\"answer\": $result, \"seconds\": $((time_ns() - started) / 1e9)$extra")
    catch failure
        say(output, "\"crash\": " * json(string(typeof(failure))))
    end
end

function main()
    # Under Yama, this lets the gdb of the process that started us sample our stack.
    Sys.islinux() && ccall(:prctl, Cint, (Cint, Culong...), 0x59616d61, Culong(ccall(:getppid, Cint, ())))
    # Compile everything now, so that no query is charged for it.
    sample = "\"declarations\": \"function f end\", \"left\": \"Tuple{Val{<:Real},NTuple{2,Union{Int,T}},typeof(f),Val{(:a,)},T} where Int<:T<:Real\", \"right\": \"Any\""
    for operation in ["subtype", "intersect"]
        answer(IOBuffer(), "{\"operation\": \"$operation\", $sample, \"witness\": \"Int\"}")
    end
    operations = "[\"subtype\", \"intersect\", \"construct\", \"specificity\", \"select\", \"batch\"]"
    say(stdout, "\"protocol\": 1, \"name\": \"julia\", \"version\": \"$VERSION\", \"operations\": $operations")
    while !eof(stdin)
        answer(stdout, readline(stdin))
    end
end

main()
