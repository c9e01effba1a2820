# The audit, as one line of a package's tests.

"""
    Subtyping.test(MyPackage; baseline, update_baseline = false, only = [], skip = [], settings)

Audits a package in a Julia of its own, and gives a test set with a test for each check.
The keywords are the options of `subtyping audit`.
"""
function test(package::Module; baseline = nothing, update_baseline::Bool = false, only = String[], skip = String[], settings = nothing)
    arguments = ["audit", "--for-tests", "--julia=" * joinpath(Sys.BINDIR, Base.julia_exename())]
    isfile(something(Base.active_project(), "")) && push!(arguments, "--project=" * dirname(Base.active_project()))
    settings === nothing && pkgdir(package) !== nothing && isfile(pkgdir(package, "audit.toml")) && (settings = pkgdir(package, "audit.toml"))
    for (option, value) in ["baseline" => baseline, "settings" => settings, "only" => join(only, ","), "skip" => join(skip, ",")]
        value === nothing || value == "" || push!(arguments, "--$option=$value")
    end
    update_baseline && push!(arguments, "--update-baseline")
    output, errors = IOBuffer(), IOBuffer()
    command = addenv(python_command([arguments; String(nameof(package))]), "JULIA_LOAD_PATH" => join(LOAD_PATH, Sys.iswindows() ? ';' : ':'))
    status = run(pipeline(ignorestatus(command); stdout = output, stderr = errors)).exitcode
    status in (0, 1) || throw(HelperError(strip(String(take!(errors)))))
    reports = Wire.read_request(String(take!(output)))
    # Test is loaded only here, since it would triple the time of `using Subtyping`.
    Test = Building.standard_library(:Test)
    Core.eval(Module(), quote
        $Test.@testset $("Audit of $package") begin
            $Test.@testset "$check" for (check, report) in $(sort!(collect(reports)))
                print(report)
                findings = count("\n\n", report)
                $Test.@test findings == 0
            end
        end
    end)
end
