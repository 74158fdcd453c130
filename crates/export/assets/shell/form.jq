# Finds the login form in a page, for login.sh.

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
