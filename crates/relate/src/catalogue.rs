//! The relations that a run can use: the embedded ones and the user's, each with its check.

use indexmap::IndexMap;
use shakedown_model::Severity;
use shakedown_oracle::{Check, Definition};
use shakedown_smrl::{Diagnostic, Program, Relation, Source};

use crate::needs;

const EMBEDDED: &[(&str, &str)] = &include!(concat!(env!("OUT_DIR"), "/embedded.rs"));

const OWASP: [&str; 10] = [
    "API1:2023 Broken Object Level Authorization",
    "API2:2023 Broken Authentication",
    "API3:2023 Broken Object Property Level Authorization",
    "API4:2023 Unrestricted Resource Consumption",
    "API5:2023 Broken Function Level Authorization",
    "API6:2023 Unrestricted Access to Sensitive Business Flows",
    "API7:2023 Server Side Request Forgery",
    "API8:2023 Security Misconfiguration",
    "API9:2023 Improper Inventory Management",
    "API10:2023 Unsafe Consumption of APIs",
];

/// The library's declarations and the built-in relations.
pub fn builtin_sources() -> Vec<Source> {
    EMBEDDED.iter().map(|(name, text)| Source::builtin(*name, *text)).collect()
}

pub struct Catalogue {
    pub(crate) program: Program,
    entries: Vec<Entry>,
}

pub struct Entry {
    pub relation: Relation,
    pub check: Check,
}

/// Each error with its line and a likely fix.
#[derive(Debug, thiserror::Error)]
#[error("the relations cannot run\n\n{0}")]
pub struct CatalogueError(String);

impl Entry {
    pub fn name(&self) -> &str {
        &self.relation.name
    }

    pub fn has(&self, annotation: &str) -> bool {
        self.relation.annotation(annotation).is_some()
    }

    pub fn is_opt_in(&self) -> bool {
        self.has("optIn") || self.check.is_opt_in()
    }

    /// The first sentence of its comment, on one line.
    pub fn summary(&self) -> String {
        let doc = one_line(&self.relation.doc);
        doc.split_inclusive(". ").next().unwrap_or_default().trim_end().to_owned()
    }

    /// Its own, its check's, and those in the names of the published relations that it covers.
    pub fn cwes(&self) -> Vec<u32> {
        let covered =
            self.relation.texts("covers").into_iter().filter_map(|name| name.strip_prefix("CWE_"));
        let named = covered.flat_map(|name| name.split('_').take_while(|part| *part != "OTG"));
        let named =
            named.filter_map(|part| part.trim_end_matches(char::is_alphabetic).parse().ok());
        let own = self.relation.integers("cwe").into_iter().filter_map(|id| id.try_into().ok());
        let mut cwes: Vec<u32> = named.chain(own).chain([self.check.about().cwe]).collect();
        cwes.retain(|cwe| *cwe > 0);
        cwes.sort_unstable();
        cwes.dedup();
        cwes
    }
}

impl Catalogue {
    /// The built-in relations and those of these files, which replace built-in ones of the same name.
    pub fn load(files: impl IntoIterator<Item = Source>) -> Result<Self, CatalogueError> {
        let program = Program::load(builtin_sources().into_iter().chain(files));
        let mut errors = program.diagnostics().to_vec();
        errors.retain(Diagnostic::is_error);
        errors.extend(annotation_errors(&program));
        if !errors.is_empty() {
            let rendered = errors.iter().map(|error| program.render(error));
            return Err(CatalogueError(Vec::from_iter(rendered).join("\n\n")));
        }
        let mut checks = IndexMap::from(Check::ALL.map(|check| (check.name(), check)));
        let relations = program.relations();
        let entry = |relation| {
            let name = check_name(relation);
            let check = *checks.entry(name).or_insert_with(|| define(name, relations));
            Entry { relation: Relation::clone(relation), check }
        };
        let entries = relations.iter().map(entry).collect();
        Ok(Self { program, entries })
    }

    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }
}

/// What is wrong with the values of annotations, of which the language knows only the types.
pub fn annotation_errors(program: &Program) -> Vec<Diagnostic> {
    let mut errors = Vec::new();
    for annotation in program.relations().iter().flat_map(|relation| &relation.annotations) {
        for argument in &annotation.args {
            let text = argument.as_str().unwrap_or_default();
            let help: String = match annotation.name.as_str() {
                "severity" if text.parse::<Severity>().is_err() => {
                    "use critical, high, medium, low or info".into()
                }
                "owasp" if owasp(text).is_none() => "use API1 to API10".into(),
                "needs" if !needs::is_known(text) => format!("use {}", needs::names()),
                "rank" if !matches!(argument.as_int(), Some(1..=4)) => "use 1 to 4".into(),
                "check" if text.is_empty() || text == "all" || !text.chars().all(is_in_name) => {
                    "use a name of letters, digits, `-` and `_`, other than `all`".into()
                }
                _ => continue,
            };
            let message = format!("`@{}` cannot take this value", annotation.name);
            errors.push(Diagnostic::error(annotation.span, message).help(help));
        }
    }
    errors
}

fn is_in_name(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || matches!(letter, '-' | '_')
}

fn owasp(class: &str) -> Option<&'static str> {
    OWASP.into_iter().find(|own| own.split(':').next() == class.split(':').next())
}

fn check_name(relation: &Relation) -> &str {
    relation.text("check").unwrap_or(&relation.name)
}

fn one_line(text: &str) -> String {
    Vec::from_iter(text.split_whitespace()).join(" ")
}

fn define(name: &str, relations: &[Relation]) -> Check {
    let sharing = || relations.iter().filter(|relation| check_name(relation) == name);
    let describing = sharing().find(|own| own.text("title").is_some()).or_else(|| sharing().next());
    let text = |annotation| describing.and_then(|own| own.text(annotation)).map(one_line);
    let finds = describing.map(|own| one_line(&own.doc)).unwrap_or_default();
    let cwe = describing.and_then(|own| u32::try_from(*own.integers("cwe").first()?).ok());
    Check::define(Definition {
        name,
        title: &text("title").unwrap_or_else(|| format!("The relation {name} does not hold")),
        severity: text("severity").and_then(|own| own.parse().ok()).unwrap_or(Severity::Medium),
        cwe: cwe.unwrap_or(0),
        owasp: text("owasp").and_then(|class| owasp(&class)).unwrap_or_default(),
        why: &text("why").unwrap_or_else(|| {
            format!("The app breaks a rule that your team wrote down. {finds}")
                .trim_end()
                .to_owned()
        }),
        fix: &text("fix").unwrap_or_else(|| {
            "Compare the runs with the relation, and correct the app or the relation.".into()
        }),
        finds: &finds,
        opt_in: sharing().all(|own| own.annotation("optIn").is_some()),
    })
}
