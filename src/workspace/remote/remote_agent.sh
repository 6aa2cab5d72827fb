# shellcheck shell=sh
# All that rein runs on the far side, for any POSIX shell. It travels as an argument of `sh -c`,
# without these comments. Usage: NONCE OPERATION [ARGUMENT...]
#
# An answer stands between two marks, the second with its status, so that neither a login's chatter
# nor an engine's own exit code can pass for it. The status 44 means that a path is missing.

nonce=$1
shift

answer() {
  printf '\001%s\002\n' "$nonce"
  "$@"
  printf '\001%s\002%d\n' "$nonce" "$?"
}

refuse() {
  printf '%s' "$1"
  exit "${2:-1}"
}

# Enters the folder of a resolved path and sets $name, unless a link has come in the way.
enter() {
  folder=${1%/*} name=./${1##*/}
  [ -d "${folder:=/}" ] || refuse 'No such file or directory' 44
  cd -P "$folder" || exit
  if [ "$PWD" != "$folder" ] || [ -L "$name" ]; then
    refuse 'it now leads through a link, which it did not when it was checked'
  fi
}

present() {
  enter "$1"
  [ -e "$name" ] || refuse 'No such file or directory' 44
}

# shellcheck disable=SC2088  # The tilde is what is looked for.
resolve() (
  case $1 in '~' | '~/'*) rest=$HOME${1#?} ;; /*) rest=$1 ;; *) rest=$root/$1 ;; esac
  path='' links=0
  while [ -n "$rest" ]; do
    part=${rest%%/*}
    case $rest in */*) rest=${rest#*/} ;; *) rest= ;; esac
    case $part in '' | .) continue ;; ..) path=${path%/*} && continue ;; esac
    [ -L "$path/$part" ] || { path=$path/$part && continue; }
    [ $((links += 1)) -le 40 ] || refuse 'Too many levels of symbolic links'
    target=$(readlink "$path/$part" && echo .) || exit
    case $target in /*) path= ;; esac
    rest=${target%??}/$rest
  done
  printf '%s' "${path:-/}"
)

# shellcheck disable=SC2012,SC2046  # Only ls tells a size everywhere without reading the file.
status() (
  present "$1"
  [ -d "$name" ] && echo folder && exit
  [ -f "$name" ] || { echo other && exit; }
  set -f -- $(ls -dn "$name")
  echo "file $5 $(date -r "$name" +%s 2>/dev/null)"
)

list() (
  present "$1"
  cd "$name" || exit
  [ -r . ] || refuse 'Permission denied'
  for entry in * .*; do
    case $entry in . | ..) continue ;; esac
    if [ -e "$entry" ] || [ -L "$entry" ]; then printf '%s/' "$entry"; fi
  done
)

has() { command -v "$1" >/dev/null; }

# get PATH OFFSET SIZE
get() (
  present "$1"
  [ -f "$name" ] || refuse 'it is not a regular file'
  [ -r "$name" ] || refuse 'Permission denied'
  # No pipe for a file's start, where a failure must not pass for its end.
  if [ "$2" = 0 ]; then
    head -c "$3" "$name"
  else
    tail -c "+$(($2 + 1))" "$name" 2>/dev/null | head -c "$3"
  fi
)

# put PATH SIZE: the size shows a stream that a lost connection has cut short.
put() (
  mkdir -p "${1%/*}/" || exit
  enter "$1"
  draft=./.rein-$nonce.tmp
  trap 'rm -f "$draft"' EXIT
  if [ -e "$name" ]; then
    [ -f "$name" ] || refuse 'it is not a regular file'
    [ -w "$name" ] || refuse 'Permission denied'
    cp -p "$name" "$draft" 2>/dev/null
  fi
  cat >"$draft" || exit
  [ "$(wc -c <"$draft")" -eq "$2" ] || refuse 'its content did not arrive whole'
  # A rename would part a file from its other names, and fails on one that is a mount point.
  if [ -n "$(find "$name" -links +1 2>/dev/null)" ] || ! mv -f "$draft" "$name" 2>/dev/null; then
    cat "$draft" >"$name"
  fi
)

add() (
  mkdir -p "${1%/*}" && cat >>"$1"
)

# BusyBox compares whole seconds, and would miss a change in the stamp's own.
stamp() {
  : >"$calls/stamp.$1"
  [ -z "$coarse" ] || touch -d "@$(($(date +%s) - 1))" "$calls/stamp.$1"
}

# newer FOLDER STAMP
newer() (
  cd "$1" && find . -name .git -prune -o -newer "$2" -print0 2>/dev/null
  true
)

# unpack FOLDER COUNT: BusyBox refuses an archive of no files.
unpack() (
  mkdir -p "$1" && cd "$1" || exit
  [ "$2" = 0 ] || tar -xof -
)

# pack FOLDER TMP: one archive after another. A file that grows or cannot be read spoils no other.
# shellcheck disable=SC2016  # For the inner shell.
pack() (
  cd "$1" || exit
  exec 2>"$2/complaints"
  if [ -d .git ] && git ls-files -coz --exclude-standard >"$2/names"; then
    find .git ! -type d -print0 >>"$2/names"
  else
    find . ! -type d -print0 >"$2/names"
  fi
  TAR_OPTIONS=--no-unquote xargs -0 -n 500 sh -c 'for f; do shift; if [ -e "./$f" ] || [ -L "./$f" ]; then set -- "$@" "./$f"; fi; done
    [ $# = 0 ] || tar -cf - "$@" || [ $? -le 2 ]' sh <"$2/names"
)

left_out() { grep -i 'denied\|error' "$tmp/complaints" || true; }

execute() (
  cd "$1" || exit 126
  shift
  # shellcheck disable=SC2163  # Each is NAME=VALUE.
  while [ "$1" != -- ]; do export "$1" && shift; done
  shift
  exec "$@"
)

# register CALLS ID: lets `signal` find this shell and all that it starts.
register() {
  file=$1/$2
  export "REIN_CALL_${1##*/}_$2=1"
  echo $$ >"$file.pid"
  [ -e "$file.off" ] && exit
  trap : TERM
}

# run CALLS ID FOLDER [NAME=VALUE...] -- PROGRAM...
run() {
  register "$@"
  shift 2
  # cat keeps the exec open while a background child still prints, which would otherwise kill that.
  { trap : TERM && answer execute "$@"; } 2>&1 | { trap '' TERM && cat; }
  rm -f "$file.pid"
}

# stream takes the arguments of run, but keeps stderr out of the answer.
stream() {
  register "$@"
  shift 2
  answer execute "$@"
}

# attend CALLS ID FOLDER [NAME=VALUE...] -- PROGRAM...: for one on a terminal.
attend() {
  export "REIN_CALL_${1##*/}_$2=1"
  find_session $$ && echo "$session" >"$1/$2.session"
  shift 2
  execute "$@"
}

# Sets $session, which spares a fork for each process.
# shellcheck disable=SC2086  # The fields after the name are numbers.
find_session() { read -r line <"/proc/$1/stat" && set -- ${line##*) } && session=$4; } 2>/dev/null

# marked ID: the processes that have the variable of that call, or of any.
marked() {
  # shellcheck disable=SC2013  # The names hold no spaces.
  for file in $(grep -ls "REIN_CALL_${calls##*/}_$1${1:+=}" /proc/[0-9]*/environ); do
    file=${file#/proc/}
    echo "${file%/*}"
  done
}

# hang_up ID: a shell and its jobs, but not what has left its session on purpose.
hang_up() {
  read -r ended <"$calls/$1.session" || return
  rm -f "$calls/$1.session"
  # A shell that got no session of its own shares one with what must stay.
  find_session $$ && case $ended in '' | 0 | 1 | "$session") return ;; esac
  for process in /proc/[0-9]*; do
    pid=${process#/proc/}
    if find_session "$pid" && [ "$session" = "$ended" ]; then kill -KILL "$pid"; fi
  done
} >/dev/null 2>&1

# signal NAME ID: to the call's process group, and to whatever has left that with the call's variable.
signal() {
  for file in "$calls"/${2:-*}.pid; do
    read -r group <"$file" && kill "-$1" "-$group"
  done
  for pid in $(marked "$2"); do kill "-$1" "$pid"; done
  true
} 2>/dev/null

terminate() { : >"$calls/$1.off" && signal TERM "$1"; }
end() { signal KILL "$1" && rm -f "$calls/$1.pid"; }

greet() {
  tmp=$(resolve "${TMPDIR:-/tmp}/rein-$1") && root=$(resolve "$2") || return
  calls=$tmp/$nonce
  (umask 077 && mkdir -p "$calls") && echo "$nonce" >"$tmp/current" || return
  coarse=$(find --help 2>&1 | grep BusyBox)
  printf '%s\000%s' "$root" "$tmp"
}

# serve SESSION ROOT: answers the small questions, each of which would otherwise pay for a new exec.
# A line holds an operation and its one argument, in octal escapes. When stdin ends, because rein did
# or the connection is lost, so does all that was started through this connection.
serve() {
  root=$PWD
  trap : HUP PIPE
  answer greet "$@" 2>&1
  while read -r operation argument; do
    argument=$(printf '%b.' "$argument")
    case $operation in
      hang_up) hang_up "${argument%.}" ;;
      *) answer "$operation" "${argument%.}" 2>&1 ;;
    esac </dev/null
  done
  [ -n "$calls" ] || exit
  for shell in "$calls"/*.session; do
    shell=${shell##*/}
    hang_up "${shell%.session}"
  done
  signal KILL ''
  if [ "$(cat "$tmp/current")" = "$nonce" ]; then rm -rf "$tmp"; else rm -rf "$calls"; fi
}

case $1 in serve | run | stream | attend | execute) "$@" ;; *) answer "$@" 2>&1 ;; esac
