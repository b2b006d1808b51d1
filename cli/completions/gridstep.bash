# Completion of gridstep for bash. When this offers nothing, bash completes the name of a file.
_gridstep() {
    local words
    # COMP_WORDS is cut at each `=` and `:`, so the line is split again, at spaces alone.
    read -ra words <<<"${COMP_LINE:0:COMP_POINT}"
    [[ ${COMP_LINE:COMP_POINT-1:1} == ' ' ]] && words+=('')
    mapfile -t COMPREPLY < <("${1/#\~/$HOME}" --complete "${words[@]:1}" 2>/dev/null)
    if [[ ${COMPREPLY[0]-} == *= ]]; then compopt -o nospace 2>/dev/null; fi
}
complete -o default -F _gridstep gridstep
