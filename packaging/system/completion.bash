# shellcheck shell=bash
# Completes the commands and options that `siphon --help` lists, and otherwise file names.

_siphon()
{
    local word=${COMP_WORDS[COMP_CWORD]} typed='' commands choices each
    commands=$("$1" --help | sed -nE 's/^  ([a-z]+( [a-z]+)?) .*/\1/p')
    for each in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
        [[ $'\n'${commands//$'\n'/$' \n'}' ' != *$'\n'"$typed$each "* ]] || typed+="$each "
    done
    if [[ $word == -* ]]; then
        # shellcheck disable=SC2086 # one or two words
        choices=$("$1" $typed --help | sed -nE 's/^  (-., |    )(--[a-z-]+).*/\2/p')
    elif [[ ${COMP_WORDS[COMP_CWORD - 1]} != @(-c|--config) ]]; then
        choices=$(sed -nE "s/^$typed([a-z]+).*/\1/p" <<<"$commands" | uniq)
    fi
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}

complete -o default -F _siphon siphon
