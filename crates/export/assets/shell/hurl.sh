# shellcheck shell=bash
# Runs one Hurl file, with variables that stay out of the list of processes.

# The quotes keep Hurl from reading the value as a number.
hurl_variable() { export "HURL_VARIABLE_$1=\"$2\""; }

hurl_secret() { export "HURL_SECRET_$1=$2"; }

# hurl_file FILE ENTRY...: passes too if the app refuses one of these entries with 400 or 422.
hurl_file() {
  local log result code refusable address=${ORIGIN#*//} plain=${PLAIN_URL:-}
  [[ ${address##*]} == *:* ]] || address+=$([[ $ORIGIN == https:* ]] && echo :443 || echo :80)
  hurl_variable address "$address"
  hurl_variable plain_origin "${plain%/}"
  hurl_variable plain_base_url "${plain%/}${BASE_URL#"$ORIGIN"}"
  hurl_variable base_url "$BASE_URL"
  hurl_variable origin "$ORIGIN"
  log=$(mktemp)
  result=$(hurl --json --no-color --http1.1 --path-as-is --noproxy '*' --max-time 30 \
    ${CA_CERTIFICATE:+--cacert "$CA_CERTIFICATE"} ${CLIENT_CERTIFICATE:+--cert "$CLIENT_CERTIFICATE"} "$1" 2>"$log")
  code=$?
  refusable=$(IFS=, && echo "[${*:2}]")
  if jq -en --argjson refusable "$refusable" '
    any(inputs.entries[] | select(.index | IN($refusable[])).calls[].response.status; IN(400, 422))
  ' <<<"$result" >/dev/null; then
    code=0
  elif ((code == 4)) && ! grep -q '# required$' "$log"; then
    code=1
  # These errors of curl mean that the request went out and no whole answer came.
  elif ((code == 3)) && grep -Eq '\^ \((1|8|18|52|55|56)\) |\^ \(28\) Operation' "$log"; then
    code=1
  # When a kept connection dies, curl tries a new one, and so reports an app that has just stopped as unreachable.
  elif ((code == 3)) && [[ $1 == stops_the_app/* ]] && grep -q '\^ (7) ' "$log" &&
    jq -en 'any(inputs.entries[]; .calls | length > 0)' <<<"$result" >/dev/null; then
    code=1
  elif ((code != 0)); then
    code=2
  fi
  cat "$log"
  rm -f "$log"
  return "$code"
}
