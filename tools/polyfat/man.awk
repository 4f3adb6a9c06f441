# Writes the man page from docs/command.md and docs/environment.md. It knows the Markdown which they use: headings,
# paragraphs, code, links, and tables of two columns. Set `version` and `out`.

function emit(line) {
    print line > out
}

function escaped(text) {
    gsub(/\\/, "\\e", text)
    gsub(/-/, "\\-", text)
    return "\\&" text
}

# Code goes in bold. A span may run over several lines, so `bold` outlasts the call.
function styled(text) {
    while (match(text, /\[[^][]+\]\([^()]+\)/))
        text = substr(text, 1, RSTART - 1) substr(text, RSTART + 1, index(substr(text, RSTART), "]") - 2) \
            substr(text, RSTART + RLENGTH)
    text = escaped(text)
    while (sub(/`/, bold ? "\\fR" : "\\fB", text))
        bold = !bold
    return text
}

NR == 1 {
    emit(".TH POLYFAT 1 \"\" \"polyfat " version "\" \"User Commands\"\n.nh\n.ad l")
    emit(".SH NAME\npolyfat \\- one file of GPU code for every vendor")
    emit(".SH SYNOPSIS\n\\fBpolyfat\\fR \\fICOMMAND\\fR [\\fIARGUMENT\\fR...]\n.SH DESCRIPTION")
    next
}
FNR == 1 { emit(".SH " toupper(substr($0, 3))); next }
/^```/ { emit(in_code ? ".fi\n.RE" : ".PP\n.RS 4\n.nf"); in_code = !in_code; next }
in_code { emit(escaped($0)); next }
/^$/ { rows = 0; in_paragraph = 0; next }
/^## / { emit(NR == FNR ? ".SH " toupper(substr($0, 4)) : ".SS " substr($0, 4)); next }
/^### / { emit(".SS " substr($0, 5)); next }
/^\|/ {
    if (++rows > 2) {
        split(substr($0, 3, length($0) - 4), cells, / \| /)
        emit(".TP\n" styled(cells[1]))
        emit(styled(cells[2]))
    }
    next
}
{
    emit((in_paragraph ? "" : ".PP\n") styled($0))
    in_paragraph = 1
}
