# shellcheck shell=bash
# Questions about an answer, which each function takes by its name.

status_of() { echo $((10#$(<"$WORK/$1.status"))); }

# all_headers ANSWER NAME [PART]: with the part `heads`, also those of the redirects that were followed.
all_headers() {
  NAME=$2 awk '{ sub(/\r$/, "") } index(tolower($0), tolower(ENVIRON["NAME"]) ":") == 1 {
    sub(/^[^:]*: */, ""); print }' "$WORK/$1.${3:-head}"
}

header_of() { all_headers "$1" "$2" | sed -n 1p; }

# ask ANSWER FILTER [JQ-OPTION]...: the filter gets the body as text, and may use answer.jq and form.jq.
ask() {
  local text=$WORK/$1.body charset
  charset=$(header_of "$1" Content-Type | tr '[:upper:]' '[:lower:]' |
    sed -nE '/utf-?8/!s/.*charset="?([a-z][a-z0-9_-]*).*/\1/p')
  if [[ -n $charset ]] && iconv -f "$charset" -t utf-8 <"$text" >"$WORK/$1.text" 2>/dev/null; then
    text=$WORK/$1.text
  fi
  jq -nc -L "$LIB" --rawfile text "$text" "${@:3}" "include \"answer\"; include \"form\"; \$text | ltrimstr(\"\\ufeff\") | $2"
}

# Like ask, as a condition. A filter that breaks is an error, never a "no".
holds() {
  local reply
  reply=$(ask "$@") || die "jq could not check the answer"
  [[ $reply == true ]]
}

describe() {
  if is_missing "$1"; then
    echo "$(<"$WORK/$1.request") got no answer: $(<"$WORK/$1.problem")"
  else
    echo "$(<"$WORK/$1.request") answered $(status_of "$1") $(ask "$1" '.[:200]' -a)"
  fi
}

is_missing() { (($(status_of "$1") == 0)); }

# status_is ANSWER LOWEST [HIGHEST]
status_is() { (($2 <= $(status_of "$1") && $(status_of "$1") <= ${3:-$2})); }

media_type_is() {
  [[ $(header_of "$1" Content-Type | sed 's/ *;.*//' | tr '[:upper:]' '[:lower:]') == "$2" ]]
}

body_contains() { holds "$1" "includes(\$needle[0])" --slurpfile needle <(printf %s "$2"); }

body_matches() { holds "$1" "test(\$pattern[0])" --slurpfile pattern <(printf %s "$2"); }

is_slower() { awk -v least="$2" '{ exit !($1 * 1000 >= least) }' "$WORK/$1.seconds"; }

# A handshake record that starts with a ServerHello.
is_weak_handshake() { [[ $(od -An -tx1 "$WORK/$1.body" | tr -d ' ') == 16????????02 ]]; }

header_contains() { [[ $(all_headers "$1" "$2" heads | sed 's/^/ /') == \ *"$3"* ]]; }

# not CONDITION ANSWER ARGUMENT...: an answer came, and the condition is false of it.
not() { ! is_missing "$(answer_in "$@")" && ! "$@"; }

answer_in() {
  while [[ $1 == not ]]; do shift; done
  echo "$2"
}

is_not_json() { ! is_missing "$1" && [[ ! -s $WORK/$1.problem ]] && holds "$1" '[parsed] == []'; }

# json_at ANSWER POINTER QUESTION JSON: whether at least one value there is so.
json_at() {
  holds "$1" "any(parsed | at(\$at); $3(\$it[0]))" --arg at "$2" --slurpfile it <(printf %s "$4")
}

# found ANSWER WHAT JSON
found() {
  if [[ -z $3 || $3 == null ]] || status_is "$1" 400 999; then
    die "the test needs $2, but $(describe "$1")"
  fi
  printf '%s\n' "$3"
}

take() { found "$1" "$2" "$(ask "$1" "first(parsed | at(\$at))" --arg at "$2")"; }

take_header() { found "$1" "$2" "$(all_headers "$1" "$2" heads | sed -n 1p | jq -R .)"; }

# take_location_id ANSWER [SEGMENTS BEFORE THE LAST]
take_location_id() {
  local id
  id=$(all_headers "$1" Location heads | sed -nE "1{s/[?#].*//; s|(/+[^/]+){${2:-0}}/*\$||; s|.*/||; p;}")
  found "$1" Location "$(percent_decode "$id" | jq -Rs 'select(. != "")')"
}

take_text() { found "$1" 'a body' "$(ask "$1" 'trimmed | select(. != "")')"; }

take_field() { found "$1" "$2" "$(ask "$1" "named_value(\"input|meta\"; \$name)" --arg name "$2")"; }

take_cookie() {
  local filter="[inputs | split(\";\")[0] | select(startswith(\$start)) | ltrimstr(\$start)][-1] | select(. != \"\")"
  found "$1" "the cookie $2" "$(all_headers "$1" Set-Cookie heads | jq -nR --arg start "$2=" "$filter")"
}

# take_between ANSWER JSON: the JSON is an array of the texts before and after.
take_between() { found "$1" "text within $2" "$(ask "$1" "between(\$it[0]; \$it[1])" --argjson it "$2")"; }

# The app no longer accepts what the flaw builds on.
pass_if_refused() {
  if status_is "$1" 400 || status_is "$1" 422; then exit 0; fi
}

# fail ANSWER MESSAGE
fail() {
  printf '%s: %s\n' "$2" "$(describe "$1")" >&2
  exit 1
}

# expect CONDITION ANSWER ARGUMENT...
expect() { "$@" || fail "$(answer_in "$@")" "expected $*"; }

# Like expect, for a set-up or control step, without which a symptom proves nothing.
require() { "$@" || die "inconclusive: expected $*, but $(describe "$(answer_in "$@")")"; }
