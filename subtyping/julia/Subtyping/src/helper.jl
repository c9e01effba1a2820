# The one Python process that a live Julia asks. It starts on first use, and ends when our end of its input closes.

mutable struct Helper
    process::Base.Process
    session::Session
end

const HELPER = Ref{Union{Nothing,Helper}}(nothing)
const HELPER_LOCK = ReentrantLock()

struct HelperError <: Exception
    reason::String
end
Base.showerror(io::IO, failure::HelperError) = print(io, failure.reason)
Base.showerror(io::IO, failure::HelperError, frames; backtrace = true) = showerror(io, failure)

# `subtyping julia` names its own Python, and `subtyping julia --install` leaves this package inside that Python's.
function python_command(arguments::Vector{String})
    python = get(ENV, "SUBTYPING_PYTHON", "")
    program = python == "" ? Sys.which("subtyping") : python
    program === nothing && throw(HelperError(
        "Subtyping needs the Python command `subtyping` on PATH: run `pipx install .` in a clone of julia-subtyping"))
    Cmd(python == "" ? String[program; arguments] : String[program; "-P"; "-m"; "subtyping"; arguments])
end

function started_helper()
    helper = HELPER[]
    if helper === nothing || !process_running(helper.process)
        # In a group of its own, so that Ctrl-C at the REPL is not for it.
        process = open(detach(python_command(["julia", "--serve"])), "r+")
        helper = HELPER[] = Helper(process, Session(process.in))
    elseif has_replaced_type(helper.session.writer)
        helper.session = Session(helper.process.in)
        record(helper.session, "reset")
    end
    helper
end

function has_replaced_type(writer::Writer)
    for (name, text) in writer.seen
        name isa Core.TypeName && !occursin('@', text::String) && is_replaced(name) && return true
    end
    false
end

function stop_helper()
    helper, HELPER[] = HELPER[], nothing
    helper === nothing || kill(helper.process, Base.SIGKILL)
end

# `tell` writes the question. Python may then make requests of its own, until it gives the answer.
function conversation(@nospecialize(tell), seconds::Float64)
    lock(HELPER_LOCK)
    timer = Timer(_ -> stop_helper(), seconds)
    try
        helper = started_helper()
        tell(helper.session)
        finish_reply(helper.session)
        while (line = readline(helper.process.out)) != ""
            request = Wire.read_request(line)
            request["request"] == "answer" && return request
            answer_request(helper.session, request)
        end
        throw(HelperError(isopen(timer) ? "the Python command `subtyping` ended without an answer" : "no answer in $seconds s"))
    catch
        stop_helper()  # its next line would be taken for the answer to the next question
        rethrow()
    finally
        close(timer)
        unlock(HELPER_LOCK)
    end
end
