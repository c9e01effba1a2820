# Hangs Julia 1.12, in inference. `python -m fuzz trace examples/hang.jl` finds out where.
struct Reading
    value::Float64
end

# A generated method, in which each column has a variable of its own.
const COLUMNS = [Symbol(:T, i) for i in 1:32]
@eval count_known(row::Tuple{$([:(Union{Missing,$T}) for T in COLUMNS]...)}) where {$(COLUMNS...)} = count(!ismissing, row)

mutable struct Table
    last_row::NTuple{32,Union{Missing,Reading}}
end

report(table::Table) = println(count_known(table.last_row), " known")

println("reading the table")
report(Table(ntuple(i -> isodd(i) ? Reading(i) : missing, 32)))
