# shellcheck shell=sh
# The only code that rein runs on a remote machine. It works in any POSIX shell, and is sent as an
# argument of `sh -c` without these comments. Usage: NONCE OPERATION [ARGUMENT...]
#
# A reply is enclosed in two marks, the second with its status, so that neither a login message nor
# an engine's own exit code can be mistaken for it. The status 44 means that a path is missing.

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

# Enters the folder of a resolved path and sets $name. Fails if the path now contains a link.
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
  # The start of a file is read without a pipe, so that a failure is not mistaken for end of file.
  if [ "$2" = 0 ]; then
    head -c "$3" "$name"
  else
    tail -c "+$(($2 + 1))" "$name" 2>/dev/null | head -c "$3"
  fi
)

# put PATH SIZE: the size detects a stream that a lost connection has cut short.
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
  # A rename would break a file's hard links, and fails on a file that is a mount point.
  if [ -n "$(find "$name" -links +1 2>/dev/null)" ] || ! mv -f "$draft" "$name" 2>/dev/null; then
    cat "$draft" >"$name"
  fi
)

add() (
  mkdir -p "${1%/*}" && cat >>"$1"
)

# BusyBox compares whole seconds, and would miss a change in the same second as the stamp.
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

# git would wait for ever to read an ignore file that is a pipe.
has_pipe_for_git() {
  [ -n "$(find . -type p \( -name .gitignore -o -path ./.git/info/exclude \) 2>/dev/null)" ]
}

# pack FOLDER TMP: writes a series of archives. A growing or unreadable file affects no other.
# shellcheck disable=SC2016  # For the inner shell.
pack() (
  cd "$1" || exit
  exec 2>"$2/complaints"
  if [ -d .git ] && ! has_pipe_for_git && git ls-files -coz --exclude-standard >"$2/names"; then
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
  # cat keeps the exec open while a background child prints. Otherwise SIGPIPE would kill the child.
  { trap : TERM && answer execute "$@"; } 2>&1 | { trap '' TERM && cat; }
  rm -f "$file.pid"
}

# stream takes the arguments of run, but keeps stderr out of the answer.
stream() {
  register "$@"
  shift 2
  answer execute "$@"
}

# interactive CALLS ID FOLDER [NAME=VALUE...] -- PROGRAM...: runs a program on a terminal.
interactive() {
  export "REIN_CALL_${1##*/}_$2=1"
  find_session $$ && echo "$session" >"$1/$2.session"
  shift 2
  execute "$@"
}

# Sets $session instead of printing it, which saves a fork for each process.
# shellcheck disable=SC2086  # The fields after the name are numbers.
find_session() { read -r line <"/proc/$1/stat" && set -- ${line##*) } && session=$4; } 2>/dev/null

# marked ID: lists the processes that have that call's variable, or any call's if ID is empty.
marked() {
  # shellcheck disable=SC2013  # The names hold no spaces.
  for file in $(grep -ls "REIN_CALL_${calls##*/}_$1${1:+=}" /proc/[0-9]*/environ); do
    file=${file#/proc/}
    echo "${file%/*}"
  done
}

# hang_up ID: kills a shell and its jobs, but not processes that have left its session.
hang_up() {
  read -r ended <"$calls/$1.session" || return
  rm -f "$calls/$1.session"
  # If the shell got no session of its own, the session includes processes that must stay.
  find_session $$ && case $ended in '' | 0 | 1 | "$session") return ;; esac
  for process in /proc/[0-9]*; do
    pid=${process#/proc/}
    if find_session "$pid" && [ "$session" = "$ended" ]; then kill -KILL "$pid"; fi
  done
} >/dev/null 2>&1

# signal NAME ID: signals the call's process group, and every process with the call's variable.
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

# serve SESSION ROOT: answers small queries, each of which would otherwise cost a new exec. A line
# holds an operation and its one argument, in octal escapes. When stdin ends, because rein exited or
# the connection was lost, everything started through this connection is killed.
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

case $1 in serve | run | stream | interactive | execute) "$@" ;; *) answer "$@" 2>&1 ;; esac
