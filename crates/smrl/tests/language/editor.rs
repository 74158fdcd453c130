//! What an editor is told about the place that `^` marks.

use shakedown_smrl::Program;

use crate::support::{FILE, load, relation};

fn marked(text: &str) -> (Program, usize) {
    (load(&text.replace('^', "")), text.find('^').unwrap())
}

fn offers(text: &str) -> Vec<String> {
    let (program, offset) = marked(text);
    program.completions(FILE, offset).into_iter().map(|offer| offer.name).collect()
}

#[test]
fn completion_offers_what_can_stand_there() {
    let members = ["url", "isEmpty", "next", "equals", "toString"];
    assert_eq!(offers(&relation("TRUE(Input(1).^")), members);
    assert_eq!(offers(&relation("#[Input(1)].filter[ it.next.u^ ]")), members);
    assert_eq!(offers("package p { @^ MR a {{}} }"), ["title", "cwe"]);
    assert_eq!(offers("package p { ^ }"), ["MR", "def", "package"]);
    assert!(offers(&relation("note('a^') // b")).is_empty());
    let names = offers(&relation("{ val gone = 1 } val near = 2 TRUE(^)"));
    let offered =
        ["near", "IMPLIES", "note", "gone", "url"].map(|name| names.contains(&name.into()));
    assert_eq!(offered, [true, true, true, false, false]);
}

#[test]
fn a_name_is_described_by_its_declaration() {
    for (body, signature, doc) in [
        ("no^te(1)", "Object note(Object value)", "Notes a value, and gives it back."),
        ("note(Input(1).get^Url())", "String url", "What it opens."),
        ("val all = #['a'].map[ it.length ] note(a^ll)", "List<int> all", ""),
    ] {
        let (program, offset) = marked(&relation(body));
        let (_, found) = program.describe(FILE, offset).unwrap();
        assert_eq!((&*found.signature, &*found.doc), (signature, doc));
    }
}

#[test]
fn a_name_leads_to_the_declaration_in_scope() {
    for (body, place) in [
        ("val a = 1\n{ val a = 2 note(^a) }", "own.smrl:3:7"),
        ("val a = 1\n{ val a = 2 } note(^a)", "own.smrl:2:5"),
        ("^note(1)", "library.smrl:8:17"),
    ] {
        let (program, offset) = marked(&relation(body));
        assert_eq!(program.locate(program.definition(FILE, offset).unwrap()).to_string(), place);
    }
}
