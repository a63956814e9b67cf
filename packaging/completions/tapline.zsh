#compdef tapline
# `tapline --complete` makes the offers, or fails to ask for file names.
local offers line
local -a described
if ! offers=$(${(Q)words[1]/#\~/$HOME} --complete "${(@Q)words[2,CURRENT-1]}" "${(Q)PREFIX}" 2> /dev/null); then
    compset -P '*='
    _files
    return
fi
for line in ${(f)offers}; do
    described+=("${${${line%%$'\t'*}//\\/\\\\}//:/\\:}${${line#*$'\t'}:+:${line#*$'\t'}}")
done
_describe -V tapline described
