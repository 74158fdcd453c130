//! Mutants, and the strategies that choose them. A mutant names its original and stores only its change.

use std::collections::HashSet;
use std::num::NonZeroUsize;
use std::str::FromStr;

use serde_json::Value;
use shakedown_model::{Credentials, Fault, Slot};
use shakedown_oracle::probe::Spot;

use crate::case::Case;
use crate::operators::{Operator, Site};
use crate::world::World;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Strategy {
    All,
    /// Steps that differ only in their values are mutated once.
    #[default]
    OncePerEvent,
    /// At most so many mutants for each operator and test case.
    Limit(NonZeroUsize),
}

#[derive(Debug, thiserror::Error)]
#[error("use all, once-per-event, or limit:N with N above 0")]
pub struct BadStrategy;

impl FromStr for Strategy {
    type Err = BadStrategy;

    fn from_str(text: &str) -> Result<Self, BadStrategy> {
        match text.split_once(':') {
            None if text == "all" => Ok(Self::All),
            None if text == "once-per-event" => Ok(Self::OncePerEvent),
            Some(("limit", most)) => most.parse().map(Self::Limit).map_err(|_| BadStrategy),
            _ => Err(BadStrategy),
        }
    }
}

/// The order in which a short budget is spent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Rank {
    Telling,
    Likely,
    Routine,
    /// Slow, or a strain on the app.
    Heavy,
}

#[derive(Clone, Debug)]
pub(crate) enum Change {
    Method {
        method: &'static str,
        overridden: bool,
        signed_in: bool,
    },
    /// The index of another spelling of the path.
    Spelling(usize),
    Credentials(Credentials),
    /// Sent long after the login.
    Expired,
    OtherUser,
    /// One throwaway account sets the password of another, which this slot names.
    OtherAccount(Slot),
    Edit(Spot, Edit),
    /// The operator's probe chooses the values.
    Probe(Spot),
    /// A privileged field is added.
    Add(Slot, Value),
    /// The step that issued the token in this slot is left out.
    Unissued(Slot),
    /// The write before the step is left out, or sent after it.
    Disorder {
        swapped: bool,
    },
    Repeat {
        slot: Slot,
        together: bool,
    },
    Fault {
        stub: usize,
        fault: Fault,
    },
    Status {
        stub: usize,
        status: u16,
    },
    WrongPasswords,
    Burst,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Edit {
    Drop,
    Retype,
    Negate,
    Enlarge,
    Nest,
}

impl Change {
    /// Whether its runs are built from throwaway accounts instead of the test case's own steps.
    pub fn stands_alone(&self) -> bool {
        matches!(self, Self::OtherAccount(_) | Self::WrongPasswords)
    }

    /// The value that it varies.
    pub fn spot(&self) -> Option<&Spot> {
        match self {
            Self::Edit(spot, _) | Self::Probe(spot) => Some(spot),
            _ => None,
        }
    }

    pub fn is_of_mock(&self) -> bool {
        matches!(self, Self::Fault { .. } | Self::Status { .. })
            || matches!(self.spot(), Some(Spot::Reply { .. }))
    }
}

pub struct Mutant {
    pub operator: &'static Operator,
    /// Indexes of the original and of its mutated step.
    pub case: usize,
    pub step: usize,
    pub(crate) change: Change,
    /// Then its place among the operator's changes to the step, so that every step gets a first try early.
    pub(crate) priority: (Rank, usize),
}

/// The mutants of the cases, in time linear in their steps.
pub fn mutants(
    cases: &[Case],
    world: &World,
    operators: &[&'static Operator],
    strategy: Strategy,
) -> Vec<Mutant> {
    let (mut all, mut seen, mut offers) = (Vec::new(), HashSet::new(), Vec::new());
    for (case_index, case) in cases.iter().enumerate() {
        let first = all.len();
        for (index, event) in case.events.iter().enumerate() {
            if strategy == Strategy::OncePerEvent && !seen.insert((event.key, event.held)) {
                continue;
            }
            let site = Site::new(case, index, world);
            for operator in operators {
                (operator.offer)(&site, &mut offers);
                let usable =
                    offers.drain(..).filter(|(_, change)| !event.held || change.stands_alone());
                all.extend(usable.enumerate().map(|(place, (rank, change))| Mutant {
                    operator,
                    case: case_index,
                    step: index,
                    change,
                    priority: (rank, place),
                }));
            }
        }
        if let Strategy::Limit(most) = strategy {
            let mut own = all.split_off(first);
            own.sort_by_key(|mutant| (mutant.operator.name, mutant.priority));
            let mut run = ("", 0);
            all.extend(own.into_iter().filter(|mutant| {
                run = (
                    mutant.operator.name,
                    if run.0 == mutant.operator.name { run.1 + 1 } else { 1 },
                );
                run.1 <= most.get()
            }));
        }
    }
    all
}

#[cfg(test)]
mod tests {
    use shakedown_model::{Access, Param, Request, Scenario, Step};

    use super::*;
    use crate::OPERATORS;

    fn count(strategy: &str) -> usize {
        let search = |text: &str| {
            let query = vec![Param::new("q", text), Param::new("page", "1")];
            Step::send(Request { query, ..Request::new("GET", "/search") }, None)
        };
        let case = || {
            Case::new(Scenario::of(vec![search("a"), search("b"), search("c")]), &Access::default())
        };
        let sql: Vec<_> = OPERATORS.into_iter().filter(|own| own.name == "sql-injection").collect();
        mutants(&[case(), case()], &World::new(Access::default()), &sql, strategy.parse().unwrap())
            .len()
    }

    #[test]
    fn strategies_choose_among_the_steps() {
        assert_eq!(["all", "once-per-event", "limit:3"].map(count), [12, 2, 6]);
        assert!(["limit:0", "limit", "some"].iter().all(|text| text.parse::<Strategy>().is_err()));
    }
}
