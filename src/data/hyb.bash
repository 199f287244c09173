# Completion of hyb's arguments, for Bash. Commands and options come from its help.
# shellcheck shell=bash

_hyb() {
  local hyb=$1 word=$2 previous=$3 help choices=
  case $previous in
    --method) choices='auto rk4 euler rk45 taylor stiff' ;;
    --detect) choices='located sampled' ;;
    --rows) choices='all grid last' ;;
  esac
  if [ -n "$choices" ]; then
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
    return
  fi

  if [ "$COMP_CWORD" -gt 1 ]; then
    help=$("$hyb" help "${COMP_WORDS[1]}")
  else
    help=$("$hyb" help)
  fi
  if [[ $word == -* ]]; then
    choices=$(grep -oE -- '^ +(-., |hyb )?--[a-z-]+' <<<"$help" | grep -oE -- '--[a-z-]+')
  elif [ "$COMP_CWORD" = 1 ]; then
    choices=$(sed -nE 's/^  hyb ([a-z]+) .*/\1/p' <<<"$help")
  fi
  compopt -o filenames 2>/dev/null
  mapfile -t COMPREPLY < <(
    compgen -W "$choices" -- "$word"
    compgen -d -- "$word"
    compgen -f -- "$word" | grep -E '\.(hyb|acm)$'
  )
}

complete -o default -F _hyb hyb
