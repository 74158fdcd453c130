# shellcheck shell=bash
# The parts of which logins are made. Names, passwords and tokens are passed as JSON.

# The message leaves the body out, since it may hold credentials.
login_failed() { die "the login failed: $(<"$WORK/$1.request") answered $(status_of "$1")"; }

require_admitted() { ! status_is "$1" 401 || login_failed "$1"; }

# logged_in ANSWER PROOF: prints the proof, which must not be empty.
logged_in() {
  if [[ -z $2 ]] || status_is "$1" 400 999; then login_failed "$1"; fi
  printf '%s\n' "$2"
}

# The empty pointer also takes the last line of a body that is not JSON.
token_in_body() {
  local filter="first((parsed | at(\$at) | values), (select(\$at == \"\") | trimmed | split(\"\\n\")[-1] | values)) | select(. != \"\")"
  logged_in "$1" "$(ask "$1" "$filter" --arg at "$2")"
}

token_in_header() { logged_in "$1" "$(header_of "$1" "$2" | jq -R .)"; }

use_cookies() { logged_in "$2" "$(<"$WORK/$1.cookies")" >/dev/null; }

# use_token SESSION TOKEN PLACE NAME PREFIX
use_token() {
  local value
  value=$(jq --arg prefix "$5" '$prefix + (tostring | ltrimstr($prefix))' <<<"$2")
  case $3 in
    query) printf '%s=%s' "$(in_url "$(jq -R . <<<"$4")")" "$(in_url "$value")" >"$WORK/$1.query" ;;
    cookie) replace_cookie "$1" "$4=$(in_cookie "$value")" ;;
    *) printf '%s: %s\n' "$4" "$(in_header "$value")" >>"$WORK/$1.headers" ;;
  esac
}

# use_basic SESSION USERNAME PASSWORD
use_basic() {
  jq -sr '"Authorization: Basic \(map(tostring) | join(":") | @base64)"' <<<"$2 $3" >>"$WORK/$1.headers"
}

# run_command USERNAME PASSWORD COMMAND...
run_command() {
  SHAKEDOWN_USER=$(as_text "$1") SHAKEDOWN_PASSWORD=$(as_text "$2") SHAKEDOWN_URL=$BASE_URL "${@:3}" ||
    die "the login failed: its command ended with status $?"
}

# use_output SESSION OUTPUT POINTER PLACE NAME PREFIX
# A login command prints a token, header lines, or JSON that holds a token.
use_output() {
  local token
  if [[ -z $3 ]] && grep -E '^[A-Za-z0-9_-]+: ' <<<"$2" >>"$WORK/$1.headers"; then return; fi
  printf %s "$2" >"$WORK/output.body"
  echo 'the login command' >"$WORK/output.request" && echo 200 >"$WORK/output.status" && : >"$WORK/output.head"
  token=$(token_in_body output "$3")
  use_token "$1" "$token" "${@:4}"
}

form_in() { jq -Rsc -L "$LIB" 'include "form"; login_form' "$WORK/$1.body"; }

# resolve URL REFERENCE
resolve() {
  local path=${1%%\?*}
  case ${2%%#*} in
    '') echo "$1" ;;
    http://* | https://*) echo "${2%%#*}" ;;
    //*) echo "${1%%//*}${2%%#*}" ;;
    /*) echo "$(origin_of "$1")${2%%#*}" ;;
    \?*) echo "$path${2%%#*}" ;;
    *) echo "${path%/*}/${2%%#*}" | sed -E -e 's|/\./|/|g' -e :up -e 's|([^/])/[^/]+/\.\./|\1/|' -e tup ;;
  esac
}

# onward_from ANSWER URL: where the answer redirects to, if that is on the same origin.
onward_from() {
  local onward
  [[ $(status_of "$1") == 30[12378] ]] || return 0
  onward=$(header_of "$1" Location | tr -d '\n' | percent_encode '[^ "\\]')
  [[ -z $onward ]] || onward=$(resolve "$2" "$onward")
  [[ $(origin_of "$onward") != "$(origin_of "$2")" ]] || echo "$onward"
}

# follow ANSWER SESSION URL [--header LINE]...: follows an answer's redirects as far as they stay on the origin.
# The last page is then the answer `landing`, and its address is in LANDING.
follow() {
  local part onward
  for part in request status head body problem; do cp "$WORK/$1.$part" "$WORK/landing.$part"; done
  LANDING=$3
  for _ in {1..10}; do
    onward=$(onward_from landing "$LANDING")
    [[ -n $onward ]] || break
    LANDING=$onward
    send landing "$2" GET "$onward" "${@:4}"
  done
}

# submit_form ANSWER SESSION METHOD TARGET [--header LINE]... [--username|--password|--field NAME JSON]...
# Fills the login form on a page; where there is none, posts the fields there.
submit_form() {
  local name=$1 user=$2 method=$3 page=$4 headers=(--header 'Accept: */*') form action body onward csrf
  [[ $page != /* ]] || page=$BASE_URL$page
  shift 4
  while [[ $1 == --header ]]; do headers+=("$1" "$2") && shift 2; done
  send "$name" "$user" GET "$page" "${headers[@]}"
  follow "$name" "$user" "$page" "${headers[@]}"
  form=$(form_in landing)
  [[ -z $form ]] || page=$LANDING
  form=${form:-'{}'}
  csrf=$(ask landing csrf_header -r)
  # The page's text goes into curl's configuration, which it must not be able to leave.
  action=$(resolve "$page" "$(jq -j '.action // ""' <<<"$form" | percent_encode '[^ "\\]')")
  [[ $(origin_of "$action") == "$(origin_of "$page")" ]] || die 'the login form sends the password to another origin'
  while (($# > 2)); do
    form=$(jq -sc --arg field "${1#--}" --arg name "x$2" '.[1] as $value | .[0]
      | .hidden[if $name != "x" then $name[1:] else .[$field] // $field end] = $value' <<<"$form $3")
    shift 3
  done
  body=$(jq -r '.hidden | to_entries | map(@uri "\(.key)=\(.value)") | join("&")' <<<"$form")
  cp "$WORK/$user.cookies" "$WORK/$user.before_login"
  send "$name" "$user" "$method" "$action" "${headers[@]}" --header "Referer: $page" ${csrf:+--header "$csrf"} \
    --header 'Content-Type: application/x-www-form-urlencoded' --data "$body"
  onward=$(header_of "$name" Location)
  [[ -z $onward ]] || onward=$(resolve "$action" "$onward")
  if [[ ${onward%%\?*} == "${page%%\?*}" || -n $(form_in "$name") ]]; then login_failed "$name"; fi
  follow "$name" "$user" "$action" "${headers[@]}"
  ask landing csrf_header -r >>"$WORK/$user.headers"
}
