# Says whether a call is ambiguous, and whether a new method would win it. Types are built by walking the syntax, so no text is ever run.

function root_named(name::Symbol)
    name === :Main && return Main
    isdefined(Base, name) && return getglobal(Base, name)
    for m in Base.loaded_modules_array()
        nameof(m) === name && return m
    end
    Base.require(Base.identify_package(String(name)))
end

function value_spelled(syntax::Expr)
    for (text, value) in WRITER.values
        string(Meta.parse(String(text))) == string(syntax) && return value
    end
    syntax == :(Core.AddrSpace{Core}(0x00)) ? Core.CPU : error("unknown value")
end

function variable_from(@nospecialize(syntax), name::Symbol, scope::Vector{Any})
    syntax isa Symbol && return TypeVar(syntax)
    parts = syntax.args
    syntax.head === :comparison && return TypeVar(parts[3], built(parts[1], scope), built(parts[5], scope))
    name, bound = length(parts) == 1 ? name : parts[1], built(parts[end], scope)
    syntax.head === :(<:) ? TypeVar(name, Union{}, bound) : TypeVar(name, bound, Any)
end

function bound_over(variables::Vector{Any}, @nospecialize(body))
    while !isempty(variables)
        body = UnionAll(pop!(variables), body)
    end
    body
end

function built(@nospecialize(syntax), scope::Vector{Any})
    if syntax isa Symbol
        for index in length(scope):-1:1
            scope[index].name === syntax && return scope[index]
        end
        return root_named(syntax)
    end
    syntax isa Expr || return syntax isa QuoteNode ? syntax.value : syntax
    head, parts, variables, arguments = syntax.head, syntax.args, Any[], Any[]
    head === :. && return Base.invokelatest(getglobal, built(parts[1], scope), parts[2].value)
    if head === :call
        parts[1] === :typeof && return typeof(built(parts[2], scope))
        return parts[1] === :Symbol && parts[2] isa String ? Symbol(parts[2]) : value_spelled(syntax)
    elseif head === :where
        for index in 2:length(parts)
            push!(variables, variable_from(parts[index], :T, append!(copy(scope), variables)))
        end
        return bound_over(variables, built(parts[1], append!(copy(scope), variables)))
    end
    for part in parts
        is_shorthand = part isa Expr && (part.head === :(<:) || part.head === :(>:))
        push!(arguments, is_shorthand ? push!(variables, variable_from(part, :T, scope))[end] : built(part, scope))
    end
    head === :curly ? bound_over(variables, Core.apply_type(arguments...)) : head === :tuple ? tuple(arguments...) : error("no type")
end

function verdict(@nospecialize(test), text::String)
    holds = try
        test(built(Meta.parse(text), Any[]))
    catch
        false  # Julia cannot build such a type
    end
    record("verdict", holds ? "true" : "false")
end

is_tied(@nospecialize(call)) = Base.isdispatchtuple(call) && length(rivals(call)) > 1 && Scans.winner(call) === nothing

function would_win(@nospecialize(pair))
    signature, call = getfield(pair, 1), getfield(pair, 2)
    for m in rivals(call)
        Scans.beats(signature, m.sig) || return false
    end
    call <: signature
end

confirm_request(text::String) = verdict(is_tied, text)
wins_request(text::String) = verdict(would_win, text)
