module FaultyDatesExt

using Dates, Faulty

Faulty.stamp(x::Date, y) = 1

end
