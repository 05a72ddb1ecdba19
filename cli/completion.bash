# shellcheck shell=bash
# Completion for nightjar and the q-commands. Options come from each command's own --help, so they are never out of date.

_nightjar_words() {
  local command=${COMP_WORDS[0]##*/} current=$1 previous=$2 path=()
  if [[ $command == nightjar ]]; then
    path=("${COMP_WORDS[@]:1:COMP_CWORD-1}")
    local next
    next=$(nightjar --help | sed -n "s/^  ${path[*]//[^a-z]/}${path[*]:+ }\([a-z]\+\) .*/\1/p")
    if [[ -n $next && $current != -* ]]; then
      echo "$next"
      return
    fi
    [[ ${path[0]} =~ ^(policy|window|host|maintenance|app|token)$ ]] && path=("${path[@]:0:2}") || path=("${path[0]}")
  fi
  case $previous in
    -q | -sq | -d) qconf -sql ;;
    -pe | -sp) qconf -spl ;;
    -P) qconf -sprjl ;;
    -l) qconf -sc | awk '!/^#/ { print $1 }' ;;
    -u) compgen -u ;;
    *)
      if [[ $current == -* ]]; then
        "$command" "${path[@]}" --help | sed -n 's/^  \(-[^ ,]*\).*/\1/p'
      elif [[ ${path[0]} =~ ^(host|maintenance)$ ]]; then
        qconf -sel
      elif [[ ${path[0]} == window ]]; then
        nightjar window list | awk '{ print $1 }'
      elif [[ "$command ${path[0]}" =~ ^(qdel|qhold|qrls|qalter|qresub|qmod|qstat|nightjar\ (wait|logs|why|expedite|fetch|collect|retry|report)) ||
        $previous =~ ^(-hold_jid|--after) ]]; then
        qstat | awk 'NR > 2 && !seen[$1]++ { print $1 }'
      fi
      ;;
  esac
}

_nightjar() {
  # Not `compgen -W`, which would run whatever it found in those words.
  local word
  COMPREPLY=()
  while read -r word; do
    [[ $word != "$2"* ]] || COMPREPLY+=("$word")
  done < <(_nightjar_words "$2" "$3" 2>/dev/null | sort -u)
}

complete -o default -F _nightjar nightjar qacct qalter qconf qdel qhold qhost qlogin qmod qquota qresub qrls qrsh qselect qstat qsub
