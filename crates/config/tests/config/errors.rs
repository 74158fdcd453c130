use std::path::Path;

use shakedown_config::ConfigError;

use crate::{FULL, env, parse};

#[test]
fn each_error_has_its_line_and_its_fix() {
    let cases = [
        ("\nurl = http://localhost", 2, "text in quotes"),
        ("url = “http://localhost”", 1, "curly quotes"),
        ("url =\u{a0}'x'", 1, "invisible character"),
        ("out = \"C:\\out\"", 1, "single quotes"),
        ("[users]\nname = 'a'\n[users]", 3, "double brackets"),
        ("exclude = [\n'/a',\n\n", 2, "not valid TOML"),
        ("max-requests = 1", 1, "did you mean `max_requests`?"),
        ("[[user]]\nname = 'a'", 1, "did you mean `users`?"),
        ("[app]\nbudget = '1m'", 2, "move it above the first [table]"),
        ("password = 'a'", 1, "belongs under [[users]]"),
        ("[tls]\nzzz = 1", 2, "the keys here are ca, client_certificate"),
        ("workers = 0", 1, "a whole number from 1 to 4096"),
        ("seed = -1", 1, "a whole number from 0"),
        ("rate = nan", 1, "must be a number"),
        ("cleanup = 'maybe'", 1, "true or false"),
        ("url = ['a']", 1, "`url` must be a string"),
        ("headers = ['A: b']", 1, "headers = { Name = \"...\" }"),
        ("users = ['alice']", 1, "users = [{ name = \"...\" }]"),
        ("[app]\nlogs = [{}]", 2, "each item of `app.logs` must be a string"),
        ("fail_on = 'hihg'", 1, "choices are critical"),
        ("login.kind = 'oauth'", 1, "did you mean \"oauth2\"?"),
        ("\n\nurl = '${NOWHERE}'", 3, "variable NOWHERE is not set"),
        ("url = '${A B}'", 1, "write `$${`"),
        ("url = 'example.test'", 1, "not an HTTP URL"),
        ("url = 'http://localhost/?a'", 1, "not a base URL"),
        ("openapi = 'ftp://localhost/a'", 1, "not an HTTP URL"),
        ("budget = 'soon'", 1, "1h30m"),
        ("max_body_size = '4 apples'", 1, "512KiB"),
        ("exclude = [\n'/a',\n'GET pets',\n]", 3, "operation pattern"),
        ("app.command = 'make && ./app'", 1, "[\"sh\", \"-c\""),
        ("app.command = 'A=1 ./app'", 1, "shell syntax"),
        ("app.command = 'app \"a'", 1, "never closed"),
        ("app.reset = '/reset'", 1, "could be a request or a command"),
        ("app.reset = {}", 1, "either a request or a command"),
        ("app.clock.request = 'x y z'", 1, "not a request"),
        ("app.clock.command = ['shift']", 1, "takes {seconds}"),
        ("[[upstreams]]\nname = 'a'", 2, "nothing leads the app"),
        ("[[upstreams]]\nname = 'a'\nenv = 'A=b'", 3, "not the name of a variable"),
        ("upstreams = [{name = 'a', port = 1},\n{name = 'b', port = 1}]", 2, "have this port"),
        ("tls.client_key = 'k'", 1, "add client_certificate"),
        ("[login]\nkind = 'form'", 2, "needs a `path`"),
        ("[login]\nkind = 'command'", 2, "needs a `command`"),
        ("[login]\npath = '/a'\nmethod = 'SEND'", 3, "cannot use this method"),
        ("[login]\npath = '/a'\ntoken = 'data.jwt'", 3, "\"/data/token\""),
        ("[login]\npath = '/a'\ntoken = 'a'\ntoken_header = 'B'", 3, "keep `token` or"),
        ("[login]\nheader = 'A'\ncookie = 'b'", 3, "only one place"),
        ("\n[[users]]\ntoken = 't'", 2, "has no `name`"),
        (
            "[login]\nkind = 'header'\n[[users]]\nname = 'a'\npassword = 'p'",
            4,
            "no login that uses one",
        ),
        ("login.kind = 'basic'\n[[users]]\nname = 'a'", 3, "password = \"${A_PASSWORD}\""),
        ("login.kind = 'header'\n[[users]]\nname = 'a'", 3, "token = \"${A_TOKEN}\""),
        ("login = { kind = 'oauth2', path = '/t' }\nusers = [{ name = 'a' }]", 2, "client_id"),
        ("users = [{ name = 'a', token = 't' },\n{ name = 'a', token = 'u' }]", 2, "two users"),
        ("users = [{ name = 'alice', token = 't', supervises = ['alise'] }]", 1, "mean `alice`?"),
        ("[[accept]]\nid = 'a'", 1, "has no `reason`"),
        ("[[accept]]\nreason = 'a'", 1, "does not say what it accepts"),
        ("[[accept]]\nid = 'a'\nreason = ' '", 3, "reason is empty"),
    ];
    for (text, expected_line, expected) in cases {
        let Err(ConfigError::Invalid { line, rendered }) = parse(text) else { panic!("{text}") };
        let place = format!("project/shakedown.toml:{expected_line}:");
        assert!(rendered.contains(expected) && rendered.contains(&place), "{text}\n{rendered}");
        assert_eq!(line, expected_line);
    }
}

#[test]
fn a_missing_file_points_to_init() {
    let error = shakedown_config::load(Path::new("no/such.toml"), &env).unwrap_err().to_string();
    assert!(error.starts_with("cannot read no/such.toml") && error.contains("shakedown init"));
}

#[test]
fn harmless_values_are_shown_and_marked() {
    let error = parse("exclude = ['/é', 'GET pets'] # why").unwrap_err().to_string();
    assert!(
        error.contains("1 | exclude = ['/é', 'GET pets'] \n  |                  ^^^^^^^^^^\n"),
        "{error}"
    );
}

#[test]
fn no_error_shows_a_secret() {
    let cases = [
        "password = hunter2",
        "password = \"hunter2",
        "password: hunter2",
        "password = 'a' hunter2",
        "password = \"hun\\ter2\\q hunter2\"",
        "password = '''\nhunter2\u{1}'''",
        "hunter2",
        "password = ['hunter2']",
        "password = 'hunter2${'",
        "password = '${A:-hunter2}${B}'",
        "passwrod = 'hunter2'",
        "admin = 7 # password = hunter2",
        "admin = x # hunter2",
        "password = 'a'\npassword = 'hunter2'",
        "token = \"hunter2\\nx\"",
        "headers = { 'Authorization: Bearer hunter2' = '' }",
        "headers = 'Authorization: Bearer hunter2'",
        "login = { kind = 'nope', client_secret = 'hunter2' }",
        "login = { kind = 'header', token = 'hunter2' }",
        "login = { path = 'http://a:hunter2@localhost/' }",
        "login = { command = 'curl -u a:hunter2 | jq' }",
    ];
    for case in cases {
        let error = parse(&format!("[[users]]\nname = 'a'\n{case}\n")).unwrap_err().to_string();
        assert!(!error.contains("hunter2"), "{error}");
    }
}

#[test]
fn damage_anywhere_gives_no_panic_no_secret_and_no_escape() {
    let inline =
        "users = [{ name = 'é', password = 'hunter2' }, { name = 'b', token = 'hunter2' }]\n";
    let tables = "login.kind = 'basic'\n[[users]]\nname = 'a'\npassword = \"hunter2\"\n";
    let mut refused = 0;
    for text in [inline, tables] {
        for (at, c) in text.char_indices() {
            for damage in ["", "'", "\"", "\n", "\u{1b}", "#"] {
                let damaged = format!("{}{damage}{}", &text[..at], &text[at + c.len_utf8()..]);
                if let Err(error) = parse(&damaged) {
                    let error = error.to_string();
                    assert!(!error.contains("hunter") && !error.contains('\u{1b}'), "{error}");
                    refused += 1;
                }
            }
        }
    }
    assert!(refused > 500);
    assert!(parse(&format!("a = {}", "[".repeat(10_000))).is_err());
    assert!(parse(&FULL.replace("[app]", &format!("[{}a]", "a.".repeat(10_000)))).is_err());
}
