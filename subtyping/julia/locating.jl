# Says which Julia a launcher has chosen: its program, any system image of its own, and the settings that it runs with.

include(joinpath("Subtyping", "src", "wire.jl"))

options = Base.JLOptions()
fields = String[joinpath(Sys.BINDIR, Base.julia_exename()), options.image_file_specified == 0 ? "" : unsafe_string(options.image_file)]
for (name, value) in ENV
    (startswith(name, "JULIA_") || endswith(name, "LIBRARY_PATH")) && push!(fields, string(name, "=", value))
end
Wire.record(stdout, fields)
