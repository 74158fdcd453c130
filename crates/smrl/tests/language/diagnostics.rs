//! The wording of errors and warnings.

use crate::support::{load, relation};

/// Each file with its diagnostics, a line each: the severity, the text it is about, the cause and the fix.
#[track_caller]
fn check_files(table: impl IntoIterator<Item = (String, &'static str)>) {
    let told = table.into_iter().map(|(text, wanted)| {
        let program = load(&text);
        let lines = program.diagnostics().iter().map(|found| {
            let (about, help) = (program.text(found.span), found.help.as_ref().unwrap());
            format!("{:?} at {about}: {} | {help}", found.severity, found.message)
        });
        (Vec::from_iter(lines).join("\n"), wanted, text)
    });
    let wrong = Vec::from_iter(told.filter(|(found, wanted, _)| found != wanted));
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[track_caller]
fn check(table: &[(&str, &'static str)]) {
    check_files(table.iter().map(|(body, wanted)| (relation(body), *wanted)));
}

#[test]
fn an_error_shows_the_line_the_cause_and_a_fix() {
    let program = load(&relation("  TRUE(Input(1).ulr == '/')"));
    let shown = "\
error: `Input` has no member `ulr`
 --> own.smrl:2:17
  |
2 |   TRUE(Input(1).ulr == '/')
  |                 ^^^
  |
  = help: did you mean `url`?";
    assert_eq!(program.render(&program.diagnostics()[0]), shown);
}

#[test]
fn slips_of_syntax_draw_one_error_each() {
    check(&[
        ("TRUE(1 < 2", "Error at (: this `(` is never closed | add the missing `)`"),
        ("TRUE(true and false)", "Error at and: expected `)`, found `and` | write `&&`"),
        ("TRUE(true | false)", "Error at |: expected `)`, found `|` | write `||`"),
        (
            "val a = [1, 2]",
            "Error at [: expected an expression, found `[` | a list is written `#[a, b]`",
        ),
        (
            "val a = #[1] note(a[0])",
            "Error at [: expected an operator, found `[` | read an item with `list.get(0)`",
        ),
        (
            "val a = 'open",
            "Error at 'open: this string never ends | close it on the same line; join long texts with `+`",
        ),
        (
            r"val a = '\d'",
            r"Error at \d: unknown escape | write `\\` for a backslash; the escapes are \n \r \t \0 \uXXXX and the quotes",
        ),
        (
            "val a = 0x1F",
            "Error at 0x1F: this is not a number | write a decimal number that fits in 64 bits, such as 404 or 0.5",
        ),
        (
            "for (a in #[1]) note(a)",
            "Error at in: expected `:`, found `in` | write `for (item : list)` or `for (var i = 0; i < n; i++)`",
        ),
        (
            "Input(1).url = '/'",
            "Error at Input(1).url: only a variable can be assigned to | compare with `==`; change a member with its method",
        ),
        (
            "val a = “text”",
            "Error at “text”: these quotes make no string | write a string between straight quotes: \"text\"",
        ),
        (
            "# a remark",
            "Error at # a remark: `#` starts no comment | a comment starts with `//`, and a list with `#[`",
        ),
    ]);
}

#[test]
fn unknown_names_are_errors() {
    check(&[
        (
            "IMPLYES(true, true)",
            "Error at IMPLYES: unknown function `IMPLYES` | did you mean `IMPLIES`?",
        ),
        (
            "val total = 1 note(totl)",
            "Error at totl: unknown variable `totl` | did you mean `total`?",
        ),
        (
            "{ val a = 1 } note(a)",
            "Error at a: unknown variable `a` | declare it first: `val a = ...`",
        ),
        (
            "note(Word)",
            "Error at Word: unknown variable `Word` | it is a function: write `Word(...)`",
        ),
        ("var Strnig a = ''", "Error at Strnig: unknown type `Strnig` | did you mean `String`?"),
        (
            "NOT(true, true)",
            "Error at NOT: `NOT` does not take 2 arguments | write `NOT(boolean condition)`",
        ),
        (
            "val a = 1 a = 2",
            "Error at a: `a` is a `val`, so it cannot change | declare it with `var`",
        ),
        ("CREATE(2, Input(1))", "Error at 2: this is not a slot | write `CREATE(Input(2), value)`"),
        (
            "break",
            "Error at break: this is not inside a loop | `return` ends a relation or function early",
        ),
        (
            "note(''.find('('))",
            r"Error at '(': this is not a valid pattern: unclosed group | put `\\` before a sign that should match itself",
        ),
        (
            "System.exit(0)",
            "Error at exit: `System` has no member `exit` | a relation has no access to the process, files or environment; `return` ends it",
        ),
    ]);
}

#[test]
fn type_defects_are_warnings() {
    check(&[
        (
            "TRUE('yes')",
            "Warning at 'yes': expected boolean, found String | it is declared as `TRUE(boolean condition)`",
        ),
        (
            "if (1) {}",
            "Warning at 1: expected boolean, found int | compare it with something, as in `x != null`",
        ),
        (
            "TRUE(Word() != Boolean)",
            "Warning at Word() != Boolean: a value of type String never equals one of type Type<boolean> | compare values of the same type",
        ),
        (
            "Word() == 'a'",
            "Warning at Word() == 'a': nothing is done with this value | to assert a condition, write `TRUE(...)`; to give a result, `return ...`",
        ),
    ]);
}

#[test]
fn declarations_are_checked() {
    let table = [
        (
            "@titel('a') MR a {{}}",
            "Error at @titel: unknown annotation `@titel` | did you mean `title`?",
        ),
        (
            "@cwe('79') MR a {{}}",
            "Error at @cwe: `@cwe` does not take these arguments | write `@cwe(int... ids)`",
        ),
        (
            "MR a {{}} MR a {{}}",
            "Error at a: `a` is already defined at own.smrl:1:16 | rename one of them",
        ),
        (
            "def note(int a) {}",
            "Warning at note: `note` is built in, at library.smrl:8:17 | rename it, or built-in relations may call this one instead",
        ),
        ("def NOT(a) {}", "Error at NOT: `NOT` is part of the language | choose another name"),
        (
            "def int f() { if (true) return 1 }",
            "Error at f: `f` can end without giving its int | end it with `return value`",
        ),
        (
            "TRUE(true)",
            "Error at TRUE: expected `MR` or `def`, found `TRUE` | statements belong in a relation, `MR name {{ ... }}`; or is there a `}` too many above?",
        ),
    ];
    check_files(
        table
            .map(|(items, wanted)| (format!("package p {{ {items}"), wanted))
            .map(|(text, wanted)| (text + " }", wanted)),
    );
}

#[test]
fn the_parser_goes_on_after_an_error() {
    let program = load(
        "package p {
           MR first {{ TRUE(1 < )
             val a = unknown }}
           MR second {{ if (true {
           MR third {{ TRUE(true) }}
         }",
    );
    let lines = program.diagnostics().iter().map(|found| program.locate(found.span).line);
    assert_eq!(Vec::from_iter(lines), [2, 3, 4]);
    assert_eq!(program.relations().len(), 3);
}
