# shellcheck shell=bash
# Completion for prof-run and prof-report, with or without the bash-completion package.
# The options are read from the command's --help, so they are those of the version in use.

# _rankprof_offer WORD CANDIDATES [PREFIX]
_rankprof_offer() {
    local candidate
    for candidate in $2; do
        [[ $candidate == "$1"* ]] && COMPREPLY+=("${3-}$candidate")
    done
}

# _rankprof_value_of HELP OPTION prints what the help calls the option's value, if it takes one.
_rankprof_value_of() {
    local pattern=$'\n'" +(-[[:alpha:]], )?$2(, --[a-z-]+)? ([[:alpha:]:]+)"
    [[ $2 =~ ^--?[[:alpha:]][a-z-]*$ && $1 =~ $pattern ]] && echo "${BASH_REMATCH[3]}"
}

# The groups come even where they do not open, since a login node is no compute node.
_rankprof_events() {
    echo ipc flops cache branch vector memory
    "$1" --list-events 2>/dev/null | awk '
        /^[^ ]/ { names = /^(Presets|Hardware|Software|PAPI) /; $1 = "" }
        names'
}

# _rankprof_value COMMAND OPTION VALUE WORD
_rankprof_value() {
    case $2:$3 in
    *:FILE) compopt -o default ;;
    *:DIR | *:PREFIX) compopt -o dirnames ;;
    --export:*) _rankprof_offer "$4" "callgrind cube folded otf2 perfetto pprof speedscope tau" ;;
    *:FORMAT) _rankprof_offer "$4" "table csv json" ;;
    --scaling:*) _rankprof_offer "$4" "strong weak" ;;
    -e:* | --event:*)
        local last=${4##*,}
        _rankprof_offer "$last" "$(_rankprof_events "$1")" "${4%"$last"}"
        ;;
    *) [[ $3 != [[:lower:]]* ]] || _rankprof_offer "$4" "$3" ;;
    esac
}

# The program that prof-run starts, at this word, and its own arguments.
_rankprof_program() {
    if declare -F _command_offset >/dev/null; then
        _command_offset "$1"
    elif (($1 == COMP_CWORD)); then
        compopt -o filenames
        mapfile -t COMPREPLY < <(compgen -c -- "${COMP_WORDS[$1]}")
    else
        compopt -o default
    fi
}

_rankprof() {
    local command=${1/#\~\//$HOME/} word=$2 help option value i
    COMPREPLY=()
    help=$("$command" --help 2>/dev/null) || return

    for ((i = 1; i <= COMP_CWORD; i++)); do
        option=${COMP_WORDS[i]}
        if [[ $command == *prof-run && $option != -* ]]; then
            _rankprof_program $i
            return
        elif [[ $command == *prof-run && $option == -- ]] && ((i < COMP_CWORD)); then
            _rankprof_program $((i + 1))
            return
        elif ((i < COMP_CWORD)) && value=$(_rankprof_value_of "$help" "$option"); then
            # Bash makes words of the signs in --rate=1000 and cycles:u.
            [[ ${COMP_WORDS[++i]} == = ]] && ((i++))
            while [[ ${COMP_WORDS[i + 1]-} == : ]]; do ((i += 2)); done
            if ((i >= COMP_CWORD)); then
                _rankprof_value "$command" "$option" "$value" "$word"
                return
            fi
        fi
    done

    if [[ $word == -* ]]; then
        _rankprof_offer "$word" "$(grep -oE -- '--[a-z][a-z-]*' <<<"$help")"
    else
        compopt -o default
    fi
}

complete -F _rankprof prof-run prof-report
