# Julia 1.12 overflows its stack as it compares the second of these with the first.
link(head::Tuple{K}, a::K, b::K) where {K} = 1
link(a::V, head::Tuple{V}, b::V) where {V} = 2
