# Completion for bash. `tapline --complete` makes the offers, or fails to ask for file names.
_tapline() {
    local cur prev words cword word offers plain=()
    _init_completion -n =: || return
    for word in "${words[@]:1:cword}"; do
        case $word in
        [\'\"]*) word=${word:1} && plain+=("${word%[\'\"]}") ;;
        *) IFS= read word <<< "$word"; plain+=("$word") ;; # without -r, this undoes backslashes
        esac
    done
    if ! offers=$("${1/#\~/$HOME}" --complete "${plain[@]}" 2> /dev/null); then
        compopt -o default
        return
    fi
    # Readline replaces only $2, which starts after an opening quote, or after an = or a colon.
    local kept=
    [[ $cur == [\'\"]* ]] || kept=${cur%"$2"}
    while IFS=$'\t' read -r word _; do
        [[ $word ]] || continue
        case $cur in
        \'*) word=${word//\'/\'\\\'\'} ;;
        \"*) [[ $word != *[\"\$\`\\!]* ]] || continue ;;
        *) printf -v word %q "$word" ;;
        esac
        COMPREPLY+=("${word#"$kept"}")
    done <<< "$offers"
}
complete -F _tapline tapline
