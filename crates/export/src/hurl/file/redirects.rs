//! Hurl follows redirects to any host, and shows little of them.

use shakedown_model::{Extract, Fact};

use super::Writer;
use crate::plan::{Call, Follow, Statement};

/// A query of the `Location` header, for an entry that has followed it.
pub fn of_first_hop(query: &str) -> String {
    match query.get(..17).filter(|start| start.eq_ignore_ascii_case(r#"header "Location""#)) {
        Some(start) => format!("redirects nth 0 location{}", &query[start.len()..]),
        None => query.to_owned(),
    }
}

fn is_of_head(fact: &Fact) -> bool {
    match fact {
        Fact::Not(inner) => is_of_head(inner),
        other => matches!(other, Fact::HeaderContains { .. }),
    }
}

impl Writer<'_> {
    /// Adds the options with which the next entry follows redirects, if it has to.
    pub(super) fn follow(&mut self, call: &Call) -> bool {
        let reads_head = |statement: &Statement| match statement {
            Statement::Take { answer, extract, .. } if *answer == call.answer => {
                Some(matches!(extract, Extract::Header(_) | Extract::Cookie(_)))
            }
            Statement::Expect(check) | Statement::Require(check) if check.answer == call.answer => {
                Some(is_of_head(&check.fact))
            }
            Statement::Verdict(verdict) if verdict.decisive.answer == call.answer => {
                Some(is_of_head(&verdict.decisive.fact))
            }
            _ => None,
        };
        let reads: Vec<bool> = self.statements.iter().filter_map(reads_head).collect();
        if call.follow != Follow::Yes || (reads.contains(&true) && !reads.contains(&false)) {
            return false;
        }
        if reads.contains(&true) {
            self.written
                .limits
                .insert("Hurl reads no header of a redirect but its Location".into());
        }
        // Wherever a redirect points, the connection goes to the app.
        let options = ["location: true", "max-redirs: 10", "connect-to: ::{{address}}"];
        self.options.extend(options.map(str::to_owned));
        true
    }
}
