# shellcheck shell=bash
# Runs a command with no stdin, and writes its status to the file that is named first.
#
# Node's pipes are sockets, on which `> /dev/stderr` fails, so the command gets real ones.

status_file=$1
shift
# On SIGTERM the command may clean up, and what it prints then must still get through.
trap : TERM
relay() { trap '' TERM && exec cat; }

run() {
  trap : TERM
  "$@" </dev/null 4>&-
  echo $? >"$status_file"
  # A server that it left running holds the pipes open.
  (sleep 3 && kill -KILL 0) >/dev/null 2>&1 4>&- &
}

{
  trap : TERM
  run "$@" 2>&1 >&4 | relay >&2 4>&-
} 4>&1 | relay
