# `tapline --complete` makes the offers, or fails to ask for file names.
function __tapline_offers
    set -l words (commandline -opc)
    set -l typed (commandline -ct | string unescape)
    set -l program (string replace -r '^~' $HOME -- $words[1])
    $program --complete $words[2..] "$typed" 2>/dev/null
    or __fish_complete_path (string replace -r '^-[^=]*=' '' -- "$typed")
end
complete -c tapline -f -k -a '(__tapline_offers)'
