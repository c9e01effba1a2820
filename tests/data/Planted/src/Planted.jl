module Planted

area(x::Int, y) = 1
area(x, y::Int) = 2

first_of(xs::Vararg{Item}) where {Item} = Item

struct Box{T} end
nested(leaf, depth) = depth == 0 ? leaf : Box{<:nested(leaf, depth - 1)}
deep(x::nested(Int, 18)) = 1
deep(x::nested(Real, 18)) = 2

end
