
# Completes `cargo mcdc`, and leaves the rest of `cargo` to cargo's own completion.
_cargo_or_mcdc() {
    local at=1
    [[ ${COMP_WORDS[1]} == +* ]] && at=2
    if [[ ${COMP_WORDS[at]} == mcdc ]] && ((COMP_CWORD > at)); then
        local COMP_WORDS=(mcdc "${COMP_WORDS[@]:at+1}") COMP_CWORD=$((COMP_CWORD - at))
        _mcdc mcdc "$2" "$3"
    elif declare -F _cargo >/dev/null; then
        _cargo "$@"
    fi
}

if ! declare -F _cargo >/dev/null && declare -F _completion_loader >/dev/null; then
    _completion_loader cargo
fi
complete -F _cargo_or_mcdc -o bashdefault -o default cargo
