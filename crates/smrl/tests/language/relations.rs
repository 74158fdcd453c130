//! Assertions, slots, and what a host learns of a relation before it runs.

use shakedown_smrl::{Limits, Outcome, Program, Source};

use crate::support::{LIBRARY, Notebook, check_stories, relation, runnable, story_of_file};

#[test]
fn the_first_false_assertion_ends_the_run() {
    check_stories(&[
        ("IMPLIES(false, note(false)) note(1)", "1"),
        ("IMPLIES(true, true) IMPLIES(true, 1 > 2) note(1)", "failed IMPLIES(true, 1 > 2)"),
        ("TRUE(true) FALSE(false) NOT(false) assertTrue(false)", "failed assertTrue(false)"),
        ("for (n : #[1, 2, 3]) different(note(n), 2)", "1; 2; failed different(note(n), 2)"),
        ("val unasserted = TRUE(false) note(unasserted)", "false"),
        ("TRUE(note(1))", "1; `TRUE(note(1))`: expected true or false, found Integer"),
    ]);
    let file = "package own { def demand(int n) { TRUE(n > 1) } MR it {{ demand(1) note(2) }} }";
    assert_eq!(story_of_file(file), "failed TRUE(n > 1)");
}

#[test]
fn a_host_may_go_on_after_a_false_assertion() {
    let program = runnable(&relation("TRUE(1 > 2) TRUE(2 > 3) note(1)"));
    let mut host = Notebook { goes_on: true, ..Notebook::default() };
    let Ok(Outcome::Failed(first)) = host.run(&program, Limits::default()) else { panic!() };
    assert_eq!((program.text(first), host.notes), ("TRUE(1 > 2)", vec!["1".to_owned()]));
}

#[test]
fn only_the_signs_short_circuit() {
    check_stories(&[
        ("note(AND(note(false), note(true)))", "false; true; false"),
        ("note(OR(note(true), note(false)))", "true; false; true"),
        ("note(note(false) && note(true))", "false; false"),
        ("note(note(true) || note(false))", "true; true"),
    ]);
}

#[test]
fn a_slot_is_bound_to_the_end_of_its_block() {
    check_stories(&[
        (
            "for (url : #['/a', '/b']) IMPLIES(CREATE(Input(2), new Input(url)), note(Input(2).url) == url)
             note(Input(2).url)",
            "/a; /b; /source/2",
        ),
        ("CREATE(Input(2), new Input('/a')) for (n : #[1, 2]) note(Input(2).url)", "/a; /a"),
        ("CREATE(Input(2), Input(1)) note(CREATE(Input(2), Input(1)))", "false"),
        ("{ CREATE(Input(2), null) note(1) } note(2)", "2"),
        ("EQUAL(Input(2), new Input('/a')) note(Input(2).url)", "/a"),
    ]);
}

#[test]
fn a_relation_tells_its_annotations_and_data_functions() {
    let program = runnable(
        "package own {
           def String second() { return Word(2) }
           /** Finds
            *  things. */
           @title('A ' + 'title') @cwe(1, 2) @cwe(3)
           MR it {{ IMPLIES(CREATE(Input(3), Input(1)), Input(3).getUrl() == second()) }}
         }",
    );
    let relation = program.relation("it").unwrap();
    assert_eq!(relation.doc, "Finds\n things.");
    assert_eq!(
        (relation.text("title"), relation.integers("cwe")),
        (Some("A title"), vec![1, 2, 3])
    );
    let data = Vec::from_iter(relation.data.iter().map(|used| (&*used.name, used.items)));
    assert_eq!(data, [("Input", 1), ("Word", 2)]);
    assert_eq!(relation.uses, ["Input", "Input.url", "Word"]);
}

#[test]
fn a_file_replaces_what_is_built_in() {
    let text =
        |n| format!("package p {{ def int n() {{ return {n} }} MR it {{{{ note(n() + {n}) }}}} }}");
    let built_in = Source::builtin("built-in.smrl", format!("{LIBRARY} {}", text(1)));
    let program = Program::load([built_in, Source::new("own/built-in.smrl", text(20))]);
    let mut host = Notebook::default();
    host.run(&program, Limits::default()).unwrap();
    assert_eq!((program.diagnostics(), host.notes), (&[][..], vec!["40".to_owned()]));
}
