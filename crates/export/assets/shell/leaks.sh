# shellcheck shell=bash
# Reading the app's logs, and finding secrets in a text.

# Apps write their access log after they have answered.
LATE_LINE=0.2

mark_logs() {
  local log
  sleep "$LATE_LINE"
  while IFS= read -r log; do
    [[ -f $log ]] || die "LOG_FILES names $log, which is no file"
    echo "$(wc -c <"$log") $log"
  done <<<"${LOG_FILES//:/$'\n'}" >"$WORK/logs.ends"
}

# What the logs have gained since the mark.
new_lines() {
  local end log
  sleep "$LATE_LINE"
  while read -r end log; do
    ((end <= $(wc -c <"$log"))) || end=0
    tail -c "+$((end + 1))" "$log"
  done <"$WORK/logs.ends"
}

# A session's tokens, each as JSON.
tokens_of() {
  jq -R -L "$LIB" 'include "token"; select(is_credential) | sub("^[^:=]*[:=](.* )?"; "") | select(length >= 8)' \
    "$WORK/$1".{headers,cookies,query}
}

log_contains() {
  holds "$1" "\$log | includes(\$needle[0])" --rawfile log "$WORK/$1.log" --slurpfile needle <(printf %s "$2")
}

# reveals ANSWER log|text|held_cookies JSON...: whether one of the secrets is there, even escaped or inside Base64.
reveals() {
  local file=$WORK/$1.$2
  [[ $2 != text ]] || file=$WORK/$1.body
  holds "$1" "\$place | any(includes(\$secrets[] | forms); .)" --rawfile place "$file" --slurpfile secrets <(printf %s "$3")
}
