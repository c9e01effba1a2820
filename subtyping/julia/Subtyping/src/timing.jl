# The request that times Julia on every method of the packages, against its rivals.
using .Worker: is_below, meet

function seconds_for(@nospecialize(a), @nospecialize(b))
    started = time_ns()
    is_below(a, b), is_below(b, a), meet(a, b)
    (time_ns() - started) / 1e9
end

# A second try takes out pauses for garbage collection.
function steady_seconds(@nospecialize(a), @nospecialize(b))
    seconds = seconds_for(a, b)
    1e-4 < seconds < 0.1 ? min(seconds, seconds_for(a, b)) : seconds
end

# Each size is timed before a larger one is tried, so growth shows while queries still take milliseconds.
function time_invitations(session::Session, m::Method, position::Vector{Int64})
    for style in STYLES
        points = String[]
        for size in 2:2:largest_size(m.sig)
            position[4] += 1
            pair = invitation(m.sig, style, size)
            pair === nothing && break
            seconds = steady_seconds(pair[1], pair[2])
            push!(points, string(size, ":", seconds))
            seconds > 0.01 || continue
            record(session, "growth", number(session, m), written(session.writer, invitation(m.sig, style, 3)[1]), join(points, " "))
            break
        end
    end
end

# The file holds the pair at hand, where a method beside itself stands for its calls. If it stops changing we
# are killed, and the next process names that pair and goes on after it.
function time_request(session::Session, file::String)
    mmap = Base.invokelatest(getglobal, Building.standard_library(:Mmap), :mmap)
    position = Base.invokelatest(mmap, open(file, "r+"), Vector{Int64}, 4)::Vector{Int64}
    methods, competing = relevant(session)
    after = (position[1], position[2])
    after[1] > 0 && record(session, "hung", number(session, methods[after[1]]), number(session, methods[after[2]]))
    position[3] == 2 && return
    for first in max(1, after[1]):length(session.own), second in competing[first]
        second >= first && (first, second) > after || continue
        position[1], position[2], position[3] = first, second, 1
        first == second && (time_invitations(session, methods[first], position); continue)
        seconds = steady_seconds(methods[first].sig, methods[second].sig)
        position[3] = 0
        seconds > 2e-4 && record(session, "timed", number(session, methods[first]), number(session, methods[second]), string(seconds))
    end
    position[3] = 0
end
