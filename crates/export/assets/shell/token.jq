# Changes to credentials that their issuer must notice.

def altered: .[:-4] + (if .[-4:-3] == "0" then "1" else "0" end) + .[-3:];

def with_member($name; $value):
  gsub("-"; "+") | gsub("_"; "/") | @base64d | fromjson | .[$name] = $value
  | tojson | @base64 | gsub("[+]"; "-") | gsub("/"; "_") | gsub("="; "");

def unsigned: split(".") | "\(.[0] | with_member("alg"; "none")).\(.[1]).";

def claiming($name; $value): split(".") | .[1] |= with_member($name; $value) | join(".");

# What is to be signed anew: with one more claim, and with HMAC as the algorithm.
def to_sign($algorithm): split(".") | "\(.[0] | with_member("alg"; $algorithm)).\(.[1] | with_member("forged"; true))";

def hmac_algorithm:
  split(".")[0] | gsub("-"; "+") | gsub("_"; "/") | @base64d | fromjson | (.alg | select(IN("HS384", "HS512"))) // "HS256";

def is_credential:
  test("^[^:=]*(auth|token|key|sess|sid|jwt|[:=].{24})"; "i") and (test("^[^:=]*[cx]srf"; "i") | not);

# For a header line, a cookie or a query parameter. A credential that it cannot change is dropped,
# since the app could accept it.
def forged(change; $opaque_too):
  "(?<jwt>eyJ[\\w-]+[.][\\w-]+[.][\\w-]*)" as $jwt
  | if is_credential | not then .
    elif test($jwt) then gsub($jwt; .jwt | change)
    else select($opaque_too) | change end;
