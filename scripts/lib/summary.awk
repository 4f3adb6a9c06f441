# Counts the cases in CTest's JUnit files. A cmocka program counts once for each of its tests, any other
# program once. With -v reasons=1 it also lists each skipped case with its reason.

function unescaped(text) {
    gsub(/&lt;/, "<", text)
    gsub(/&gt;/, ">", text)
    gsub(/&quot;/, "\"", text)
    gsub(/&amp;/, "\\&", text)
    return text
}

{ sub(/^[ \t]*<system-out>/, "") }

/^[ \t]*<testcase / {
    split($0, quoted, "\"")
    program = quoted[2]
    program_failed = $0 ~ /status="fail"/
    program_not_run = $0 ~ /status="notrun"/
    current = ""
    cases = cases_failed = 0
}

/^\[ RUN      \] / { current = " " $4 }
/^\[       OK \] / { passed++; cases++ }
/^\[  FAILED  \] .*[0-9]+ test\(s\)/ { match($0, /[0-9]+ test\(s\)/); cases_failed += substr($0, RSTART) }

/^skipped: / {
    skipped++
    cases++
    if (reasons)
        print "skipped " program current ": " unescaped(substr($0, 10))
}

/<\/testcase>/ {
    # CTest also gives "notrun" for a program that is missing, which prints no reason.
    if (program_failed || (program_not_run && !cases))
        failed += cases_failed ? cases_failed : 1
    else if (!cases)
        passed++
}

END { printf "%d passed, %d failed, %d skipped\n", passed, failed + other_failures, skipped }
