# The worker's operations for checking laws: `batch` and `select`. worker.jl includes this.

function built_or_nothing(@nospecialize(syntax), m::Module)
    try
        found = build(syntax, m, TypeVar[])
        found isa Type ? found : nothing
    catch
        nothing
    end
end

digit(holds::Bool) = holds ? UInt8('1') : UInt8('0')

function batch(@nospecialize(output), request::Dict{String,String}, m::Module)
    texts, met = split(request["types"], '\n'), parse(Int, request["met"])
    types = Any[built_or_nothing(Meta.parse(text), m) for text in texts]
    is_signature = Bool[startswith(lstrip(text, '('), "Tuple{") for text in texts]
    for i in 1:length(types)
        below, meets, keeps, specific = [fill(UInt8('?'), length(types)) for _ in 1:4]
        for j in 1:length(types)
            a, b = types[i], types[j]
            (a === nothing || b === nothing) && continue
            below[j] = digit(is_below(a, b))
            is_signature[i] && is_signature[j] && (specific[j] = digit(beats(a, b)))
            max(i, j) <= met || continue
            meet = ccall(:jl_type_intersection, Any, (Any, Any), a, b)
            meets[j] = digit(meet !== Union{})
            lower = below[j] == UInt8('1') ? a : is_below(b, a) ? b : nothing
            lower === nothing || (keeps[j] = digit(is_below(lower, meet)))
        end
        say(output, string("\"subtype\": \"", String(below), "\", \"intersect\": \"", String(meets),
            "\", \"keeps\": \"", String(keeps), "\", \"specificity\": \"", String(specific), "\""))
    end
end

# Each method stands on the line of its number, by which `which` then names it.
function select(@nospecialize(output), request::Dict{String,String}, m::Module)
    types = Any[built_or_nothing(part, m) for part in Meta.parse(request["right"]).args[2:end]]
    call = built_or_nothing(Meta.parse(request["left"]), m)
    (call === nothing || any(t -> t === nothing, types)) && return say(output, "\"error\": \"not a type\"")
    say(output, "\"built\": 0")
    name = gensym()
    f = Core.eval(m, Expr(:function, name))
    for number in 1:length(types)
        head = Expr(:call, name, Expr(:(::), types[number]))
        Core.eval(m, Expr(:function, head, Expr(:block, LineNumberNode(number, :none), :nothing)))
    end
    selected = try
        Base.invokelatest(which, f, Tuple{call}).line - 1
    catch
        -1
    end
    say(output, "\"answer\": true, \"selected\": [$selected]")
end

function for_laws(@nospecialize(output), request::Dict{String,String}, m::Module)
    try
        request["operation"] == "batch" ? batch(output, request, m) : select(output, request, m)
    catch failure
        say(output, "\"crash\": " * json(string(typeof(failure))))
    end
end

let sample = Dict("types" => "Tuple{Int}\nAny", "met" => "2", "left" => "Int", "right" => "Methods{Int, Any}")
    for operation in ["batch", "select"]
        sample["operation"] = operation
        for_laws(IOBuffer(), sample, Module())
    end
end

for_laws
