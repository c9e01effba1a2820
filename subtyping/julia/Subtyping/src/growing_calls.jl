# The calls that a signature invites, at growing sizes. What grows is its widest tuple: a Vararg is
# written out `size` times, and a fixed tuple is cut to `size` elements and its last, on both sides.

# Each place gets a union of two types, as inference would have it; or one type, with another in the last place.
const STYLES = (:unions, :odd_one_last, :all_different)
const SAMPLES = Any[Int, Float64, String, Nothing, Symbol, Vector{Int}, Vector{Float64}, Matrix{Float64}, Tuple{Int}, Int8]
# A fixed tuple that is no longer than this cannot double its way to a hang.
const LONGEST, SHORTEST_FIXED = 32, 12

is_tuple(@nospecialize(type)) = type isa DataType && type.name === Tuple.name
is_open(@nospecialize(type)) = !isempty(type.parameters) && type.parameters[end] isa Core.TypeofVararg

function largest_size(@nospecialize(type))
    type isa UnionAll && return largest_size(type.body)
    is_tuple(type) || return 0
    size = is_open(type) ? LONGEST : length(type.parameters) > SHORTEST_FIXED ? length(type.parameters) - 1 : 0
    for part in type.parameters
        size = max(size, largest_size(part))
    end
    min(size, LONGEST)
end

function shortened(@nospecialize(type), size::Int)
    type isa UnionAll && return Base.rewrap_unionall(shortened(Base.unwrap_unionall(type), size), type)
    is_tuple(type) || return type
    parts = Any[]
    for index in 1:length(type.parameters)
        is_kept = index <= max(size, 2) || index == length(type.parameters) || length(type.parameters) <= SHORTEST_FIXED
        is_kept && push!(parts, shortened(type.parameters[index], size))
    end
    Tuple{parts...}
end

# Types that a caller might pass at this place: a few for each member, those of variables first.
function fitting(@nospecialize(slot), @nospecialize(signature))
    found = Any[]
    for member in Base.uniontypes(slot)
        wide = member isa TypeVar ? Base.rewrap_unionall(member.ub, signature) : Base.rewrap_unionall(member, signature)
        own = Any[]
        for sample in SAMPLES
            length(own) < 2 && sample <: wide && push!(own, sample)
        end
        wide === Any && append!(own, Any[Val{n} for n in 1:LONGEST])
        isempty(own) && append!(own, Base.uniontypes(wide))
        member isa TypeVar ? prepend!(found, own) : append!(found, own)
    end
    found
end

function call_for(@nospecialize(type), @nospecialize(signature), style::Symbol, size::Int)
    slots, parts = Any[type.parameters...], Any[]
    if is_open(type)
        rest = pop!(slots)
        append!(slots, fill!(Vector{Any}(undef, size), isdefined(rest, :T) ? rest.T : Any))
    end
    for (index, slot) in enumerate(slots)
        choices = is_tuple(Base.unwrap_unionall(slot)) ? nothing : fitting(slot, signature)
        push!(parts, choices === nothing ?
            call_for(Base.unwrap_unionall(slot), Base.rewrap_unionall(slot, signature), style, size) :
            style === :unions ? Union{choices[1],choices[end]} :
            style === :all_different ? choices[mod1(index, length(choices))] :
            choices[index == length(slots) ? min(2, end) : 1])
    end
    Tuple{parts...}
end

# A call and the signature to try it on, or nothing if these types make no call.
function invitation(@nospecialize(signature), style::Symbol, size::Int)
    try
        short = shortened(signature, size)
        call = call_for(Base.unwrap_unionall(short), short, style, size)
        Base.has_free_typevars(call) ? nothing : Core.svec(call, short)
    catch
        nothing
    end
end
