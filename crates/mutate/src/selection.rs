//! Which checks, operators and relations are on. `--enable` and `--disable` take the names of all three.

use shakedown_model::text::glob_matches;
use shakedown_oracle::{Check, Checks};

use crate::operators::{OPERATORS, Operator};

#[derive(Clone, Default)]
pub struct Selection {
    pub checks: Checks,
    /// Operators that were turned off by name.
    off: Vec<&'static str>,
    /// Each relation's name and check, and whether it is on while that check is.
    relations: Vec<(RelationSwitch, bool)>,
}

/// A relation, as far as turning it on and off goes.
#[derive(Clone)]
pub struct RelationSwitch {
    pub name: String,
    pub check: Check,
    pub opt_in: bool,
}

#[derive(Debug, thiserror::Error)]
#[error(
    "there is no check, operator or relation `{name}`; did you mean `{nearest}`? `shakedown list checks`, `list operators` and `list relations` show them all"
)]
pub struct UnknownName {
    name: String,
    nearest: String,
}

fn matches(pattern: &str, name: &str) -> bool {
    pattern == "all" || glob_matches(pattern, name)
}

impl Selection {
    /// The defaults, with these relations and the checks that they define.
    pub fn with(relations: impl IntoIterator<Item = RelationSwitch>) -> Self {
        let is_on = |own: &RelationSwitch| !own.opt_in || own.check.is_opt_in();
        let relations = relations.into_iter().map(|own| (own.clone(), is_on(&own))).collect();
        let mut selection = Self { relations, ..Self::default() };
        let mut on = selection.known();
        on.retain(|check| !check.is_opt_in());
        selection.checks.switch(&[], &on);
        selection
    }

    /// Every check that can be named, on or off.
    pub fn known(&self) -> Vec<Check> {
        let mut checks = Check::ALL.to_vec();
        checks.extend(self.relations.iter().map(|(own, _)| own.check));
        checks.sort();
        checks.dedup();
        checks
    }

    /// The names of the relations that are on and whose check is.
    pub fn relations(&self) -> impl Iterator<Item = &str> {
        let on = self.relations.iter().filter(|(own, on)| *on && self.checks.has(own.check));
        on.map(|(own, _)| own.name.as_str())
    }

    /// Turns off what `disable` names, then turns on what `enable` names. An operator that is turned on brings
    /// its checks, and a check its operators. What is opt-in needs its exact name.
    pub fn adjust(&mut self, disable: &[String], enable: &[String]) -> Result<(), UnknownName> {
        let known = self.known();
        let names = || {
            known
                .iter()
                .map(|check| check.name())
                .chain(OPERATORS.map(|operator| operator.name))
                .chain(self.relations.iter().map(|(own, _)| own.name.as_str()))
        };
        if let Some(name) =
            disable.iter().chain(enable).find(|own| !names().any(|name| matches(own, name)))
        {
            let nearest = names().min_by_key(|known| strsim::levenshtein(known, name));
            return Err(UnknownName {
                name: name.clone(),
                nearest: nearest.unwrap_or_default().into(),
            });
        }
        let is_named = |patterns: &[String], name: &str, exactly: bool| {
            patterns.iter().any(|own| own == name || (!exactly && matches(own, name)))
        };
        let checks = |patterns: &[String], exactly: fn(Check) -> bool| -> Vec<Check> {
            known
                .iter()
                .copied()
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
        for (relation, is_on) in &mut self.relations {
            let RelationSwitch { name, check, opt_in } = &*relation;
            let follows_check = !opt_in || check.is_opt_in();
            if is_named(enable, name, *opt_in) {
                *is_on = true;
                on.push(*check);
            } else if follows_check && named_on.contains(check) && !disable.contains(name) {
                *is_on = true;
            } else if is_named(disable, name, false) {
                *is_on = false;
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
    fn an_opt_in_relation_needs_its_own_name_although_its_check_is_on() {
        let relations = |disable: &[String], enable: &[String]| {
            let switch = |(name, opt_in): (&str, bool)| RelationSwitch {
                name: name.into(),
                check: Check::SqlInjection,
                opt_in,
            };
            let mut selection = Selection::with([("split", false), ("slow", true)].map(switch));
            selection.adjust(disable, enable).unwrap();
            Vec::from_iter(selection.relations()).join(" ")
        };
        assert_eq!(relations(&[], &["all".into()]), "split");
        assert_eq!(relations(&["all".into()], &["sql-injection".into()]), "split");
        assert_eq!(relations(&["all".into()], &["slow".into()]), "slow");
        assert_eq!(relations(&["sql-injection".into()], &[]), "");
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
