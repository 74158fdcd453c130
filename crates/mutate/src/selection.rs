//! Which operators and checks are on. `--enable` and `--disable` take the names of both.

use shakedown_model::text::glob_matches;
use shakedown_oracle::{Check, Checks};

use crate::operators::{OPERATORS, Operator};

#[derive(Clone, Default)]
pub struct Selection {
    pub checks: Checks,
    /// Operators that were turned off by name.
    off: Vec<&'static str>,
}

#[derive(Debug, thiserror::Error)]
#[error(
    "there is no check or operator `{name}`; did you mean `{nearest}`? `shakedown list checks` and `shakedown list operators` show them all"
)]
pub struct UnknownName {
    name: String,
    nearest: &'static str,
}

fn matches(pattern: &str, name: &str) -> bool {
    pattern == "all" || glob_matches(pattern, name)
}

fn names() -> impl Iterator<Item = &'static str> {
    Check::ALL.map(Check::name).into_iter().chain(OPERATORS.map(|operator| operator.name))
}

impl Selection {
    /// Turns off what `disable` names, then turns on what `enable` names. An operator that is turned on brings
    /// its checks, and a check its operators. What is opt-in needs its exact name.
    pub fn adjust(&mut self, disable: &[String], enable: &[String]) -> Result<(), UnknownName> {
        if let Some(name) =
            disable.iter().chain(enable).find(|own| !names().any(|name| matches(own, name)))
        {
            let nearest = names().min_by_key(|known| strsim::levenshtein(known, name));
            return Err(UnknownName { name: name.clone(), nearest: nearest.unwrap_or_default() });
        }
        let is_named = |patterns: &[String], name: &str, exactly: bool| {
            patterns.iter().any(|own| own == name || (!exactly && matches(own, name)))
        };
        let checks = |patterns: &[String], exactly: fn(Check) -> bool| -> Vec<Check> {
            Check::ALL
                .into_iter()
                .filter(|own| is_named(patterns, own.name(), exactly(*own)))
                .collect()
        };
        let (off, mut on) = (checks(disable, |_| false), checks(enable, Check::is_opt_in));
        let named_on = on.clone();
        for operator in OPERATORS {
            if is_named(enable, operator.name, operator.is_opt_in()) {
                self.off.retain(|name| *name != operator.name);
                on.extend(operator.checks);
            } else if operator.checks.iter().any(|check| named_on.contains(check))
                && !disable.iter().any(|own| own == operator.name)
            {
                self.off.retain(|name| *name != operator.name);
            } else if is_named(disable, operator.name, false) {
                self.off.push(operator.name);
            }
        }
        self.checks.switch(&off, &on);
        Ok(())
    }

    /// Those that are on and have a check that is.
    pub fn operators(&self) -> Vec<&'static Operator> {
        let runs = |operator: &&Operator| {
            !self.off.contains(&operator.name)
                && operator.checks.iter().any(|check| self.checks.has(*check))
        };
        OPERATORS.into_iter().filter(runs).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn operators(disable: &[&str], enable: &[&str]) -> Vec<&'static str> {
        let owned = |names: &[&str]| Vec::from_iter(names.iter().map(ToString::to_string));
        let mut selection = Selection::default();
        selection.adjust(&owned(disable), &owned(enable)).unwrap();
        selection.operators().iter().map(|operator| operator.name).collect()
    }

    #[test]
    fn operators_and_checks_are_named_alike() {
        assert_eq!(operators(&[], &["all"]).len(), 15);
        assert_eq!(operators(&["token-*"], &["flooding"]).len(), 13);
        assert_eq!(operators(&["all"], &["forged-token"]), ["token-alteration"]);
        assert_eq!(operators(&["all"], &["verb-change"]), ["verb-change"]);
        let error = Selection::default().adjust(&["floding".into()], &[]).unwrap_err();
        assert!(error.to_string().contains("did you mean `flooding`?"));
    }
}
