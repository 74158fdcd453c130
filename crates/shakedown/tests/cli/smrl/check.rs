//! `smrl check`.

use crate::support::Project;

const SOUND: &str = "package own {\n  // Déjà vu\n  MR fine {{ NOT(send(Call()).crashed) }}\n}\n";

#[test]
fn an_error_fails_the_check_and_a_warning_only_a_strict_one() {
    let project = Project::new();
    project.write("a.smrl", SOUND.replace("crashed", "crashd"));
    let shown = "\
error: `Answer` has no member `crashd`
 --> a.smrl:3:31
  |
3 |   MR fine {{ NOT(send(Call()).crashd) }}
  |                               ^^^^^^
  |
  = help: did you mean `crashed`?

1 relation in 1 file: 1 error, 0 warnings
";
    assert_eq!(project.run(&["smrl", "check", "a.smrl"]).exits(1).out, shown);
    let refused = project.run(&["relate", "--relations", "a.smrl"]).exits(2);
    assert!(refused.err.contains("did you mean `crashed`?"), "{}", refused.err);

    project.write("a.smrl", SOUND.replace("crashed", "status"));
    assert!(
        project.run(&["smrl", "check", "a.smrl"]).exits(0).out.ends_with("0 errors, 1 warning\n")
    );
    project.run(&["smrl", "check", "--strict", "a.smrl"]).exits(1);
}

#[test]
fn the_files_of_a_folder_share_their_functions() {
    let project = Project::new();
    project.write("a.smrl", "package a { MR uses {{ TRUE(helps()) }} }");
    project.write("b.SMRL", "package b { def boolean helps() { return true } }");
    project.write("._a.smrl", [0, 5, 22, 7]);
    project.write("notes.txt", "no relation");
    let ran = project.run(&["smrl", "check", ".", "a.smrl"]).exits(0);
    assert_eq!(ran.out, "1 relation in 2 files: 0 errors, 0 warnings\n");
}

#[test]
fn a_file_reads_alike_however_it_was_saved() {
    let project = Project::new();
    let marked = format!("\u{feff}{}", SOUND.replace('\n', "\r\n"));
    let wide = Vec::from_iter(marked.encode_utf16().flat_map(u16::to_le_bytes));
    let latin = Vec::from_iter(SOUND.chars().map(|letter| letter as u8));
    for bytes in [marked.into_bytes(), wide, latin, SOUND.replace('\n', "\r").into_bytes()] {
        project.write("a.smrl", bytes);
        let ran = project.run(&["smrl", "check", "a.smrl"]).exits(0);
        assert_eq!(ran.out, "1 relation in 1 file: 0 errors, 0 warnings\n");
    }
}

#[test]
fn what_is_no_file_of_relations_gets_a_short_answer() {
    let project = Project::new();
    project.write("large", " ".repeat(2 << 20));
    for (path, complaint) in [
        (".", ". holds no .smrl files"),
        ("gone.smrl", "cannot read gone.smrl: "),
        ("large", "cannot read large: it is larger than 1 MiB"),
    ] {
        let ran = project.run(&["smrl", "check", path]).exits(2);
        assert!(ran.err.contains(complaint), "{}", ran.err);
    }
    project.write("picture", Vec::from_iter((0..50_000u32).map(|n| (n * 27 % 251) as u8)));
    let ran = project.run(&["smrl", "check", "picture"]).exits(1);
    assert!(ran.out.len() < 20_000 && !ran.out.contains('\u{1b}'), "{}", ran.out);
}

#[test]
fn the_built_in_relations_draw_no_warning() {
    let program = shakedown_smrl::Program::load(shakedown_relate::builtin_sources());
    let shown = program.diagnostics().iter().map(|found| program.render(found));
    assert_eq!(Vec::from_iter(shown).join("\n"), "");
}
