//! Which cases can disturb each other.

use shakedown_oracle::probe::is_named;

use crate::call::Call;

/// Segments that name no resource: they lead up to one, or say what is done to it.
const LEADS: &str = "api rest";
const VERBS: &str = "new add create edit update delete remove search filter list count index";

/// A resource, as the fixed start of a path: `/api/v1/notes/{id}/edit` and `/notes/new` are both of `notes`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Family(Vec<String>);

impl Family {
    pub fn of(call: &Call) -> Self {
        Self::of_operation(call.operation())
    }

    pub fn of_operation(operation: &str) -> Self {
        let is_version =
            |part: &str| part.strip_prefix('v').is_some_and(|rest| rest.parse::<u8>().is_ok());
        let parts = operation.split('/').skip(1).filter(|part| !part.is_empty());
        let named = parts.filter(|part| !is_version(part) && !is_named(part, LEADS));
        let fixed = named.take_while(|part| !part.contains('{') && !is_named(part, VERBS));
        Self(fixed.map(str::to_owned).collect())
    }

    /// Whether one is the other or lies within it. The start page holds nothing else.
    pub fn meets(&self, other: &Self) -> bool {
        self.0.is_empty() == other.0.is_empty() && self.0.iter().zip(&other.0).all(|(a, b)| a == b)
    }
}

/// What a case touches.
#[derive(Clone)]
pub(crate) struct Footprint {
    /// None if it is not known, which stands for all.
    pub family: Option<Family>,
    pub writes: bool,
    pub alone: bool,
}

impl Footprint {
    pub fn disturbs(&self, other: &Self) -> bool {
        let families = self.family.as_ref().zip(other.family.as_ref());
        let meet = families.is_none_or(|(ours, theirs)| ours.meets(theirs));
        self.alone || other.alone || (meet && (self.writes || other.writes))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn footprint(operation: &str) -> Footprint {
        let family = Some(Family::of_operation(operation));
        Footprint { family, writes: !operation.starts_with("GET"), alone: false }
    }

    #[test]
    fn a_write_disturbs_only_its_own_resource() {
        let write = footprint("POST /notes/new");
        assert!(write.disturbs(&footprint("GET /api/v1/notes/{id}")));
        assert!(write.disturbs(&footprint("GET /notes/shared")));
        assert!(!write.disturbs(&footprint("POST /orders")));
        assert!(!write.disturbs(&footprint("GET /")));
        assert!(!footprint("GET /notes").disturbs(&footprint("GET /notes")));
    }
}
