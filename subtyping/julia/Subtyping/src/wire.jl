# The JSON lines between Python and Julia, for Julia 1.1 and later. A request is a flat object of strings.
module Wire

const DIGITS = "0123456789abcdef"

digit(byte::UInt8) = byte > UInt8('9') ? byte - UInt8('a') + 0x0a : byte - UInt8('0')
unescaped(c::Char) = c == 'n' ? '\n' : c == 't' ? '\t' : c == 'r' ? '\r' : c == 'b' ? '\b' : c == 'f' ? '\f' : c

# The strings of a flat object alternate between names and values.
function read_request(line::String)
    strings, buffer, inside, position = String[], IOBuffer(), false, 1
    while position <= ncodeunits(line)
        byte = codeunit(line, position)
        if byte == UInt8('"')
            inside && push!(strings, String(take!(buffer)))
            inside = !inside
        elseif inside && byte == UInt8('\\')
            escape = line[position += 1]
            if escape == 'u'
                # Python writes only control characters in this way, and they take the last two digits.
                write(buffer, digit(codeunit(line, position + 3)) << 4 + digit(codeunit(line, position + 4)))
                position += 4
            else
                write(buffer, unescaped(escape))
            end
        elseif inside
            write(buffer, byte)
        end
        position += 1
    end
    request = Dict{String,String}()
    for index in 1:2:length(strings)
        request[strings[index]] = strings[index+1]
    end
    request
end

function quoted(text::String)
    buffer = IOBuffer()
    write(buffer, UInt8('"'))
    for position in 1:ncodeunits(text)
        byte = codeunit(text, position)
        if byte < 0x20 || byte == UInt8('"') || byte == UInt8('\\')
            write(buffer, "\\u00")
            write(buffer, codeunit(DIGITS, byte >> 4 + 1))
            write(buffer, codeunit(DIGITS, byte & 15 + 1))
        else
            write(buffer, byte)
        end
    end
    write(buffer, UInt8('"'))
    String(take!(buffer))
end

# `fields` is the inside of an object.
function say(@nospecialize(output), fields::String)
    write(output, string("{", fields, "}\n"))
    flush(output)
end

# A list of strings, of which the first tells what the others are.
function record(@nospecialize(output), fields::Vector{String})
    listed = ""
    for field in fields
        listed = string(listed, listed == "" ? "" : ", ", quoted(field))
    end
    say(output, string("\"record\": [", listed, "]"))
end

end
