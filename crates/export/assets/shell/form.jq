# Finds the login form and named values in a page.

def unescaped:
  gsub("&#x(?<h>[0-9a-fA-F]{1,4});"; "\"\\u\("000\(.h)"[-4:])\"" | fromjson)
  | gsub("&#(?<d>[0-9]+);"; [.d | tonumber] | implode)
  | gsub("&quot;"; "\"") | gsub("&lt;"; "<") | gsub("&gt;"; ">") | gsub("&amp;"; "&");

def attribute($name):
  first(match("\\s\($name)\\s*=\\s*(?:\"([^\"]*)\"|'([^']*)'|([^\\s>]+))"; "i").captures[].string | values)
  // "" | unescaped;

def inputs_of(types):
  match("<(input|button)\\b[^>]*>"; "gi").string
  | select(attribute("type") | ascii_downcase | IN(types))
  | {key: attribute("name"), value: attribute("value")}
  | select(.key != "");

# The first form that asks for a password, or nothing.
def login_form:
  first(
    match("<form\\b[\\s\\S]*?(</form>|\\z)"; "gi").string
    | select([inputs_of("password")] != [])
    | {
        action: (match("<form[^>]*>"; "i").string | attribute("action")),
        hidden: ([inputs_of("hidden"), first(inputs_of("submit"))] | from_entries),
        username: ([inputs_of("text", "email", "")][0].key),
        password: ([inputs_of("password")][0].key)
      });

# The value of the first input, or the content of the first meta, of this name; or nothing.
def named_value(tags; $name):
  first(
    gsub("<!--[\\s\\S]*?-->"; "") | match("<(\(tags))\\b[^>]*>"; "gi").string
    | select(attribute("name") == $name)
    | attribute(if test("^<meta"; "i") then "content" else "value" end));

# The header that the page's scripts would send, if it has a token for them.
def csrf_header:
  ((named_value("meta"; "_csrf_header") | select(test("\\A[A-Za-z0-9_-]+\\z"))) // "X-CSRF-Token") as $name
  | first(named_value("meta"; "csrf-token", "_csrf"))
  | "\($name): \(gsub("(?<c>[^ -~])"; .c | @uri))";
