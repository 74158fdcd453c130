# shellcheck shell=bash
# Users' sessions with the app. Sessions and answers are files in $WORK, named as in the test.

set -Eeuo pipefail
trap 'exit 2' ERR
WORK=$(mktemp -d)
CLOCK_AHEAD=0
trap '((CLOCK_AHEAD == 0)) || move_clock "-$CLOCK_AHEAD"; rm -rf "$WORK"' EXIT
STARTED=()

# open_session NAME [--header LINE]...
open_session() {
  local session=$WORK/$1
  : >"$session.headers" && : >"$session.cookies" && : >"$session.query" && : >"$session.rules"
  while (($# > 2)); do
    printf '%s\n' "$3" >>"$session.headers"
    shift 2
  done
}
open_session anonymous

copy_session() {
  local part
  for part in headers cookies query; do cp "$WORK/$1.$part" "$WORK/$2.$part"; done
}

# replace_cookie SESSION NAME=VALUE
replace_cookie() {
  printf '%s\n' "$2" >"$WORK/$1.new"
  overlay '=' "$WORK/$1.cookies" "$WORK/$1.new" >"$WORK/$1.kept"
  mv "$WORK/$1.kept" "$WORK/$1.cookies"
}

# forge_session FROM TO FILTER: a filter of token.jq. Only `altered` also applies to what is no JWT.
forge_session() {
  local part opaque_too=false
  [[ $3 != altered ]] || opaque_too=true
  for part in headers cookies query; do
    jq -Rr -L "$LIB" "include \"token\"; forged($3; $opaque_too)" "$WORK/$1.$part" >"$WORK/$2.$part"
  done
  jq -Rne -L "$LIB" 'include "token"; any(inputs; is_credential)' "$WORK/$2".{headers,cookies,query} >/dev/null ||
    die 'the user has no token that can be altered in this way'
}

# sign_session FROM TO KEY: its JWT gets one more claim and a new signature.
sign_session() {
  local jwt algorithm content tag
  jwt=$(grep -Eohm1 'eyJ[[:alnum:]_-]+[.][[:alnum:]_-]+[.]' "$WORK/$1".{headers,cookies,query} | sed -n 1p) ||
    die 'the user has no token that can be altered in this way'
  algorithm=$(jq -Rr -L "$LIB" 'include "token"; hmac_algorithm' <<<"$jwt")
  content=$(jq -Rr -L "$LIB" "include \"token\"; to_sign(\"$algorithm\")" <<<"$jwt")
  # HMAC pads its key with zeros, and OpenSSL takes no empty one.
  tag=$(printf %s "$content" |
    openssl dgst "-sha${algorithm#HS}" -binary -mac HMAC -macopt "hexkey:$(printf '%s\0' "$3" | od -An -v -tx1 | tr -d ' \n')" |
    base64 | tr -d '=\n' | tr '+/' '-_')
  forge_session "$1" "$2" "\"$content.$tag\""
}

# session_before_login FROM TO
session_before_login() {
  open_session "$2"
  cp "$WORK/$1.before_login" "$WORK/$2.cookies"
}

# cross_site_session FROM TO PATTERN: only the cookies that a browser would add, so none whose SameSite matches.
cross_site_session() {
  open_session "$2"
  : >"$WORK/$2.cross_site"
  awk -F= -v home="; *samesite=($3)" 'FILENAME ~ /rules$/ { stays[$1] = tolower($0) ~ home; next } !stays[$1]' \
    "$WORK/$1.rules" "$WORK/$1.cookies" >"$WORK/$2.cookies"
}

# overlay SEPARATOR FILE...: the files' lines, but for those whose name a later file has too.
overlay() {
  awk -F"$1" '{ name[NR] = tolower($1); line[NR] = $0; file[NR] = last[tolower($1)] = FILENAME }
    END { for (i = 1; i <= NR; i++) if (file[i] == last[name[i]]) print line[i] }' "${@:2}"
}

# send ANSWER SESSION METHOD TARGET [OPTION VALUE]...
# The target is encoded already. --data, --value (JSON, sent as text) and --base64 add to the body.
# Only with --within SECONDS may the answer be missing. --redirects follows so many on the same origin.
send() {
  local name=$1 user=$2 method=$3 url=$4 answer=$WORK/$1 within='' redirects=0 channel='' watch=''
  [[ $url != /* ]] || url=$BASE_URL$url
  printf '%s %.100s' "$method" "${4%%\?*}" >"$answer.request"
  rm -f "$answer.data"
  : >"$answer.own" && : >"$answer.jar" && : >"$answer.heads"
  while (($# > 5)); do
    case $5 in
      --header) printf '%s\n' "$6" >>"$answer.own" ;;
      --cookies) printf '%s\n' "$6" | tr -d ' ' | tr ';' '\n' >>"$answer.jar" ;;
      --data) printf %s "$6" >>"$answer.data" ;;
      --value) as_text "$6" >>"$answer.data" ;;
      --base64) base64 -d <<<"$6" >>"$answer.data" ;;
      --within) within=$6 ;;
      --redirects) redirects=$6 ;;
      --channel) channel=$6 ;;
      --watch) watch=$6 ;;
      *) die "send: unknown option $5" ;;
    esac
    shift 2
  done
  [[ $channel != plain ]] || url=$(origin_of "$PLAIN_URL")${url#"$ORIGIN"}
  if [[ $user == anonymous ]] && ((redirects > 0)); then
    user=$name.passing
    open_session "$user"
  fi
  send_once "$name" "$user" "$method" "$url" "$within" "$channel"
  while ((redirects-- > 0)) && url=$(onward_from "$name" "$url") && [[ -n $url ]]; do
    if [[ $method != HEAD ]] && ! status_is "$name" 307 308; then
      method=GET
      rm -f "$answer.data"
      awk 'tolower($0) !~ /^content-type:/' "$answer.own" >"$answer.kept" && mv "$answer.kept" "$answer.own"
    fi
    send_once "$name" "$user" "$method" "$url" "$within" "$channel"
  done
  percent_decode "$(cut -d= -f2- "$WORK/$user.cookies")" >"$answer.held_cookies"
  [[ -z $watch ]] || new_lines >"$answer.log"
}

# send_once ANSWER SESSION METHOD URL WITHIN CHANNEL: the rest of the request is in the answer's files.
send_once() {
  local name=$1 user=$2 method=$3 url=$4 within=$5 channel=$6 answer=$WORK/$1 session=$WORK/$2 code=0 written
  local options=(--request "$method")
  [[ $method != HEAD ]] || options=(--head)
  [[ -z ${CA_CERTIFICATE:-} ]] || options+=(--cacert "$CA_CERTIFICATE")
  [[ $channel != expired-certificate ]] || options+=(--cert "$EXPIRED_CERTIFICATE")
  [[ -n $channel || -z ${CLIENT_CERTIFICATE:-} ]] || options+=(--cert "$CLIENT_CERTIFICATE")
  if [[ -s $session.query ]]; then
    if [[ $url == *\?* ]]; then url+='&'; else url+='?'; fi
    url+=$(<"$session.query")
  fi
  : >"$answer.head" && : >"$answer.body"
  [[ ! -e $answer.data ]] || options+=(--data-binary "@$answer.data")
  # A header without a value switches off curl's own; one that ends in a semicolon goes out empty.
  printf 'Content-Type:\nExpect:\n' >"$answer.implied"
  overlay '=' "$answer.jar" "$session.cookies" |
    awk '{ printf "%s%s", NR == 1 ? "Cookie: " : "; ", $0 } END { if (NR) print "" }' >>"$answer.implied"
  [[ -e $session.cross_site ]] || csrf_headers "$session.cookies" >>"$answer.implied"
  [[ -e $answer.data || ! $method =~ ^(POST|PUT|PATCH)$ ]] || echo 'Content-Length: 0' >>"$answer.implied"
  overlay : "$answer.implied" "$WORK/common.headers" "$session.headers" "$answer.own" |
    sed -E 's/^([^:]*): $/\1;/' >"$answer.sent"
  printf 'url = "%s"\n' "$url" |
    curl -q --config - --silent --show-error --globoff --path-as-is --http1.1 --noproxy '*' \
      --max-time "${within:-30}" --header "@$answer.sent" "${options[@]}" --write-out '%{http_code} %{time_total}' \
      --dump-header "$answer.head" --output "$answer.body" >"$answer.status" 2>"$answer.problem" || code=$?
  written=$(<"$answer.status")
  echo "${written% *}" >"$answer.status" && echo "${written#* }" >"$answer.seconds"
  cat "$answer.head" >>"$answer.heads"
  # A server that refuses a certificate may end the handshake itself.
  [[ $code != 35 || $channel != *certificate ]] || code=56
  [[ $method != HEAD ]] || : >"$answer.body"
  case $code in
    0) ;;
    # An answer whose head came in time counts, with its body cut short.
    28) ! grep -Eqi 'connect|resolv' "$answer.problem" || die "cannot reach the app; check BASE_URL" ;;
    1 | 8 | 18 | 52 | 55 | 56) echo 000 >"$answer.status" ;;
    *) die "cannot reach the app; check BASE_URL: $(<"$answer.problem")" ;;
  esac
  if is_missing "$name" && [[ -z $within ]]; then die "$(describe "$name")"; fi
  [[ $user == anonymous ]] || keep_cookies "$name" "$session"
}

# offer_weak_ciphers ANSWER BASE64: sends this first record of a TLS handshake. The body is the start of the reply.
offer_weak_ciphers() {
  local address=${ORIGIN#*//}
  [[ ${address##*]} == *:* ]] || address+=:443
  address=${address//[][]/}
  echo 'a handshake' >"$WORK/$1.request" && echo 000 >"$WORK/$1.status"
  echo 'it carries no request' >"$WORK/$1.problem"
  exec 3<>"/dev/tcp/${address%:*}/${address##*:}" || die 'cannot reach the app; check BASE_URL'
  base64 -d <<<"$2" >&3
  head -c 6 <&3 >"$WORK/$1.body" || true
  exec 3<&-
}

# The cookies that a page's scripts would repeat in a header.
csrf_headers() {
  local name value header
  while IFS='=' read -r name value; do
    case $(tr '[:upper:]' '[:lower:]' <<<"$name" | sed -E 's/^__(host|secure)-//') in
      csrftoken) header=X-CSRFToken ;;
      xsrf-token) header=X-XSRF-Token ;;
      _xsrf) header=X-XSRFToken ;;
      csrf-token | csrf_token | csrf_access_token | _csrf) header=X-CSRF-Token ;;
      *) continue ;;
    esac
    printf '%s: %s\n' "$header" "$(percent_decode "$value" | percent_encode .)"
  done <"$1"
}

keep_cookies() {
  all_headers "$1" Set-Cookie >>"$2.rules"
  all_headers "$1" Set-Cookie | awk -F';' '
    tolower($0) ~ /; *(max-age=[0-]|expires=[^;]*1970)/ { sub(/=.*/, "=", $1) } { print $1 }' >"$WORK/$1.new"
  overlay '=' "$2.cookies" "$WORK/$1.new" | sed '/^[^=]*=$/d' >"$WORK/$1.kept"
  mv "$WORK/$1.kept" "$2.cookies"
}

# Like send, but at the same moment as the others that are started before await_answers.
start() {
  send "$@" &
  STARTED+=("$!")
}

await_answers() {
  local job
  for job in "${STARTED[@]}"; do wait "$job"; done
  STARTED=()
}

reset_app() { sh -c "$RESET_COMMAND" >/dev/null || die "the reset failed"; }

# Moves the app's clock by this many seconds, until the test ends.
move_clock() {
  sh -c "${CLOCK_COMMAND//'{seconds}'/$1}" >/dev/null || die "the clock command failed"
  CLOCK_AHEAD=$((CLOCK_AHEAD + $1))
}
