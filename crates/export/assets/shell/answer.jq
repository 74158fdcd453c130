# Questions about a body, for answer.sh.

def parsed: try fromjson catch empty;

def trimmed: sub("\\A\\s+"; "") | sub("\\s+\\z"; "");

# Older versions of `contains` stop at a NUL.
def includes($needle): $needle == "" or (split($needle) | length > 1);

def between($before; $after):
  (if $before == "" then . else split($before)[1:] | join($before) end)
  | (if $after == "" then . else split($after) | select(length > 1)[0] end)
  | select(. != "");

# What a JSON pointer selects, with * for every item of an array and ~2 for a NUL.
def at($pointer):
  reduce ($pointer | split("/")[1:][]) as $escaped ([.];
    ($escaped | split("~2") | join("\u0000") | split("~1") | join("/") | split("~0") | join("~")) as $key
    | map(
        if type == "object" then select(has($key))[$key]
        elif type != "array" then empty
        elif $key == "*" then .[]
        elif $key | test("^[0-9]+$") then .[($key | tonumber):][:1][]
        else empty end))
  | .[];

def is_type($name): if $name == "fraction" then type == "number" and . != floor else type == $name end;
def lacks($key): type == "object" and (has($key) | not);
def has_member($key): type == "object" and has($key);
def is_equal_to($other): . == $other;
def is_none_of($allowed): . as $value | all($allowed[]; . != $value);
def is_below($bound): type == "number" and . < $bound;
def is_above($bound): type == "number" and . > $bound;
def is_shorter_than($bound): (type == "string" or type == "array") and length < $bound;
def is_longer_than($bound): (type == "string" or type == "array") and length > $bound;
def does_not_match($pattern): type == "string" and (test($pattern) | not);

# How a secret may show. Base64 has three alignments, and at its ends characters that mix in the neighbours.
def forms:
  tostring | select(. != "")
  | ., @uri, (@uri | gsub("%20"; "+")), @html, (tojson | .[1:-1]),
    (range(3) as $offset | ("  "[:$offset] + .) as $data
      | ($data | @base64)[[0, 2, 3][$offset]:($data | utf8bytelength * 4 / 3 | floor)]
      | select(length >= 8) | ., (gsub("[+]"; "-") | gsub("/"; "_")));
