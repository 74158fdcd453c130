# shellcheck shell=bash
# Runs tests and counts how they end: with 0 they pass, with 1 they fail, and all else is an error.

ONLY=${1:-}
PASSED=0 FAILED=0 ERRORS=0

# run_test NAME COMMAND...
run_test() {
  local output
  [[ $1 == *"$ONLY"* ]] || return 0
  output=$("${@:2}" 2>&1)
  case $? in
    0) echo "PASSED $1" && PASSED=$((PASSED + 1)) && return ;;
    1) echo "FAILED $1" && FAILED=$((FAILED + 1)) ;;
    *) echo "ERROR $1" && ERRORS=$((ERRORS + 1)) ;;
  esac
  # The output may quote the app, whose text must not steer the terminal.
  LC_ALL=C tr -c '\n -~' '?' <<<"$output" | cut -c1-400 | sed -e 's/^/    /' -e 30q
}

summarize() {
  echo "$PASSED passed, $FAILED failed, $ERRORS errors"
  ((PASSED > 0 && FAILED + ERRORS == 0))
}
