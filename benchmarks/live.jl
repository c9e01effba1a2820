# Makes failing calls of Base's functions and of each package's, and tries all the advice on them in Julia itself.
using Random, Subtyping

const VALUES = Any[1, 2.5, "1", :s, 'c', nothing, missing, [1, 2], [1.0, 2.0], [1 2; 3 4], (1, 2), 1:3, Dict(1 => 2), Int, Set([1]), 1 // 2]

# The call is not made: its function is replaced by `applicable`, and a broadcast takes the first elements.
function has_method(code, values)
    call = Meta.parse(code)
    is_broadcast = call.head === :. || startswith(string(call.args[1]), ".")
    f, arguments = call.head === :. ? (call.args[1], call.args[2].args) : (call.args[1], call.args[2:end])
    f isa Symbol && (f = Symbol(lstrip(String(f), '.')))
    is_keywords(part) = Meta.isexpr(part, :parameters)
    keywords = Tuple(keyword.args[1] for part in filter(is_keywords, arguments) for keyword in part.args)
    types = map(filter(!is_keywords, arguments)) do argument
        Meta.isexpr(argument, :(::)) && return Any[Core.eval(Main, argument.args[2])]
        Meta.isexpr(argument, :call) && argument.args[end] === :placeholder && return Any[Core.eval(Main, argument.args[1])]
        parts = Core.eval(Main, Expr(:let, Expr(:block, [:($name = $(QuoteNode(value))) for (name, value) in zip((:x, :y, :z), values)]...), Expr(:tuple, argument)))
        Any[Core.Typeof(is_broadcast && part isa Union{AbstractArray,Tuple,Ref} ? first(part) : part) for part in parts]
    end
    hasmethod(Core.eval(Main, f), Tuple{Iterators.flatten(types)...}, keywords)
end

# The head is defined for a function of our own, so that no method is changed.
function takes(head, values)
    name, signature = gensym(), Meta.parse(head)
    call = signature
    while call.head === :where
        call = call.args[1]
    end
    call.args[1] = name
    Core.eval(Main, :($signature = nothing))
    Base.invokelatest(() -> applicable(getglobal(Main, name), values...))
end

function try_advice(home::Module, count::Int)
    functions = [getglobal(home, name) for name in names(home) if isdefined(home, name) && Base.isidentifier(name)]
    filter!(f -> f isa Union{Function,Type} && 0 < length(methods(f)) < 300, functions)
    chance, calls, signatures, wrong, done = Xoshiro(1), 0, 0, 0, 0
    while done < count
        f, values = rand(chance, functions), rand(chance, VALUES, rand(chance, 1:3))
        applicable(f, values...) && continue
        answer, done = why(MethodError(f, Tuple(values))), done + 1
        # A splat of an array is advised for a stated length, which these values need not have.
        tried = [code for code in answer.calls if !any(line -> occursin("if it has", line) && endswith(line, code), split(answer.text, '\n'))]
        failures = [filter(code -> !has_method(replace(code, "(...)" => "(placeholder)"), values), tried); filter(head -> !takes(head, values), answer.signatures)]
        startswith(answer.text, "no explanation") && push!(failures, "")
        isempty(failures) || println(answer, "\n  WRONG: ", failures)
        calls, signatures, wrong = calls + length(tried), signatures + length(answer.signatures), wrong + length(failures)
    end
    println("  $home: $count failing calls, $calls suggested calls, $signatures signatures, $wrong wrong")
end

try_advice(Base, isempty(ARGS) ? 200 : 100)
for folder in ARGS
    pushfirst!(LOAD_PATH, folder)
    name = Symbol(first(splitext(basename(folder))))
    Core.eval(Main, :(using $name))
    Base.invokelatest(() -> try_advice(getglobal(Main, name), 50))
end
