# shellcheck shell=bash
# Secrets, fresh values, and how a value is written into a request. Values are passed as JSON.

# Ends a test that could not get far enough to tell whether the app is right.
die() {
  printf '%s\n' "$*" | LC_ALL=C tr -c '\n -~' '?' >&2
  exit 2
}

use_base_url() {
  BASE_URL=${BASE_URL:-$1}
  BASE_URL=${BASE_URL%/}
  ORIGIN=$(origin_of "$BASE_URL")
  export BASE_URL ORIGIN
}

origin_of() { cut -d/ -f1-3 <<<"$1"; }

need() {
  while (($#)); do
    [[ -n ${!1:-} ]] || die "set the environment variable $1"
    shift
  done
}

secret() { jq -n --arg name "$1" 'env[$name]'; }

random_bytes() { od -An -v -N"$1" -t"$2" /dev/urandom; }

fresh_letters() {
  random_bytes "$1" u1 | awk '{ for (i = 1; i <= NF; i++) printf "%c", 97 + $i % 26 }'
}

fresh_capitals() { fresh_letters "$1" | tr '[:lower:]' '[:upper:]'; }

fresh_uuid() {
  random_bytes 16 x1 | tr -d ' \n' | sed -E 's/(.{8})(.{4}).(.{3}).(.{3})/\1-\2-4\3-a\4-/'
}

# fresh_integer LOWEST COUNT
fresh_integer() { echo $(($1 + $(random_bytes 4 u4) % $2)); }

# repeat TEXT COUNT
repeat() { jq -nj --arg text "x$1" --argjson count "$2" '$text[1:] * $count'; }

as_text() { jq -j tostring <<<"$1"; }

# Percent-encodes all but the printable ASCII characters that match a pattern.
percent_encode() {
  od -An -v -tu1 | KEEP=$1 LC_ALL=C awk '{
    for (i = 1; i <= NF; i++) {
      c = $i >= 32 && $i < 127 ? sprintf("%c", $i + 0) : ""
      if (c != "" && c ~ ENVIRON["KEEP"]) printf "%s", c; else printf "%%%02X", $i
    }
  }'
}

percent_decode() { printf %b "$(sed -E 's/\\/\\\\/g; s/%([0-9A-Fa-f]{2})/\\x\1/g' <<<"$1")"; }

in_url() { as_text "$1" | percent_encode '[A-Za-z0-9._~-]'; }

in_header() { as_text "$1" | percent_encode . | sed -E 's/^ +| +$//g'; }

in_cookie() { as_text "$1" | percent_encode '[^ ";\\]'; }

in_json_string() { jq tostring <<<"$1"; }

between_quotes() { in_json_string "$1" | sed -E 's/^"|"$//g'; }
