//! What is generated from the command line and the catalogue: completions, and the manual's tables.

use std::io::Write;

use clap::CommandFactory;
use clap_complete::Shell;

use crate::cli::Cli;
use crate::error::Exit;

pub fn completions(shell: Shell) -> Exit {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "shakedown", &mut script);
    let _ = std::io::stdout().write_all(&script);
    Exit::Clean
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use clap::{Arg, Command};
    use shakedown_oracle::Check;
    use shakedown_relate::{Catalogue, Entry};

    use super::*;

    fn cell(text: impl ToString) -> String {
        text.to_string().replace('|', "\\|")
    }

    fn usage(arg: &Arg) -> String {
        let value = arg
            .get_value_names()
            .and_then(<[_]>::first)
            .filter(|_| arg.get_action().takes_values());
        let value = value.map(ToString::to_string).unwrap_or_default();
        match (arg.get_short(), arg.get_long()) {
            (Some(short), Some(long)) => format!("-{short}, --{long} {value}"),
            (None, Some(long)) => format!("--{long} {value}"),
            _ if arg.is_last_set() => format!("-- {value}"),
            _ => value,
        }
        .trim()
        .to_owned()
    }

    fn help(arg: &Arg) -> String {
        cell(arg.get_help().unwrap())
    }

    fn commands(parent: &Command, prefix: &str, table: &mut String) {
        for command in parent.get_subcommands() {
            let name = format!("{prefix}{}", command.get_name());
            if command.has_subcommands() {
                commands(command, &format!("{name} "), table);
                continue;
            }
            *table += &format!("| `{name}` | | {} |\n", cell(command.get_about().unwrap()));
            for arg in command.get_arguments() {
                *table += &format!("| | `{}` | {} |\n", cell(usage(arg)), help(arg));
            }
        }
    }

    /// Compares the text between a page's markers with the table; `UPDATE_DOCS=1` rewrites it.
    fn check(page: &str, marker: &str, table: &str) {
        let path = format!("{}/../../docs/{page}", env!("CARGO_MANIFEST_DIR"));
        let text = std::fs::read_to_string(&path).unwrap();
        let (start, end) = (format!("<!-- {marker} -->\n"), format!("<!-- /{marker} -->"));
        let (before, rest) = text.split_once(&start).unwrap();
        let (current, after) = rest.split_once(&end).unwrap();
        if std::env::var_os("UPDATE_DOCS").is_some() {
            std::fs::write(path, [before, &start, table, &end, after].concat()).unwrap();
        } else {
            assert_eq!(current, table, "docs/{page} is stale; run the tests with UPDATE_DOCS=1");
        }
    }

    #[test]
    fn the_manual_lists_the_commands_and_flags() {
        let cli = Cli::command();
        let mut table = "| Command | Argument | Meaning |\n| --- | --- | --- |\n".to_owned();
        commands(&cli, "", &mut table);
        check("commands.md", "commands", &table);
        let mut table = "| Flag | Variable | Meaning |\n| --- | --- | --- |\n".to_owned();
        for arg in cli.get_arguments() {
            let variable =
                arg.get_env().map(|name| format!("`{}`", name.display())).unwrap_or_default();
            table += &format!("| `{}` | {variable} | {} |\n", usage(arg), help(arg));
        }
        check("commands.md", "flags", &table);
    }

    #[test]
    fn the_manual_lists_the_heuristics() {
        let rows =
            shakedown_model::Heuristic::ALL.map(|(name, does)| format!("| `{name}` | {does} |\n"));
        let table = format!("| Heuristic | What it does |\n| --- | --- |\n{}", rows.concat());
        check("white-box.md", "heuristics", &table);
    }

    #[test]
    fn the_manual_lists_the_operators() {
        let mut table =
            "| Operator | CAPEC | Applies to | Change | Passes when | Reports |\n".to_owned();
        table += "| --- | --- | --- | --- | --- | --- |\n";
        for operator in shakedown_mutate::OPERATORS {
            let shakedown_mutate::Operator { name, applies, change, passes, .. } = operator;
            let capec = Vec::from_iter(operator.capec.iter().map(u32::to_string)).join(", ");
            let checks = operator.checks.iter().map(|check| format!("`{}`", check.name()));
            let checks = Vec::from_iter(checks).join(", ");
            let opt_in = if operator.is_opt_in() { " (opt-in)" } else { "" };
            table += &format!(
                "| `{name}`{opt_in} | {capec} | {applies} | {change} | {passes} | {checks} |\n"
            );
        }
        check("mutate.md", "operators", &table);
    }

    #[test]
    fn the_manual_lists_the_library_of_relations() {
        let program = shakedown_smrl::Program::load(shakedown_relate::builtin_sources());
        let mut files = Vec::from_iter(program.sources().iter().map(|own| &*own.name).enumerate());
        files.retain(|(_, name)| !name.starts_with("relations/"));
        // What a newcomer needs comes first.
        let first = ["library/calls.smrl", "library/annotations.smrl", "core.smrl"];
        files.sort_by_key(|(_, name)| {
            first.iter().position(|own| own == name).unwrap_or(first.len())
        });
        let section = |(file, name): (usize, &str)| {
            format!("\n## {}\n{}", name.trim_start_matches("library/"), program.manual(file))
        };
        check("smrl-library.md", "library", &String::from_iter(files.into_iter().map(section)));
    }

    fn catalogue() -> Catalogue {
        Catalogue::load([]).unwrap()
    }

    /// A row for each key, with the relations that have it. Gives the number of rows too.
    fn index<K: Ord + ToString>(heading: &str, keys: fn(&Entry) -> Vec<K>) -> (String, usize) {
        let mut rows = BTreeMap::<K, Vec<String>>::new();
        for entry in catalogue().entries() {
            for key in keys(entry) {
                rows.entry(key).or_default().push(format!("`{}`", entry.name()));
            }
        }
        let row = |(key, names): (&K, &Vec<String>)| {
            format!("| {} | {} |\n", key.to_string(), names.join(", "))
        };
        (
            format!(
                "| {heading} | Relations |\n| --- | --- |\n{}",
                String::from_iter(rows.iter().map(row))
            ),
            rows.len(),
        )
    }

    #[test]
    fn the_manual_lists_the_relations_and_what_they_cover() {
        let mut table =
            "| Relation | Check | Needs | What must hold |\n| --- | --- | --- | --- |\n".to_owned();
        for entry in catalogue().entries() {
            let opt_in = if entry.is_opt_in() { " (opt-in)" } else { "" };
            let (name, check, needs) =
                (entry.name(), entry.check.name(), entry.relation.texts("needs").join(", "));
            table += &format!(
                "| `{name}`{opt_in} | `{check}` | {needs} | {} |\n",
                cell(entry.summary())
            );
        }
        check("relate.md", "relations", &table);
        let covered =
            |entry: &Entry| entry.relation.texts("covers").into_iter().map(str::to_owned).collect();
        let (table, published) = index("Published relation", covered);
        check("relate.md", "published", &table);
        assert_eq!(published, 76);
        check("relate.md", "cwes", &index("CWE", Entry::cwes).0);
    }

    #[test]
    fn the_manual_lists_the_checks() {
        let mut table =
            "| Check | Severity | CWE | What it reports |\n| --- | --- | --- | --- |\n".to_owned();
        for about in crate::setup::defaults(&catalogue()).known().into_iter().map(Check::about) {
            table += &format!(
                "| `{}` | {} | {} | {} |\n",
                about.name,
                about.severity,
                about.cwe,
                cell(about.finds)
            );
        }
        check("checks.md", "checks", &table);
    }
}
