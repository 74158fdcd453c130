//! The planted flaws and their switches.

/// One flaw, and the one finding that it should draw.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Planted {
    pub name: &'static str,
    /// The check that reports it.
    pub check: &'static str,
    /// The method and the path, with `{id}` for an id.
    pub operation: &'static str,
    pub description: &'static str,
}

/// Declares a constant for each flaw, for handlers to ask about, and lists them all.
macro_rules! plant {
    ($($constant:ident: $name:literal, $check:literal, $operation:literal, $description:literal;)*) => {
        $(pub(crate) const $constant: Planted =
            Planted { name: $name, check: $check, operation: $operation, description: $description };)*

        /// Every flaw that can be switched on.
        pub const FLAWS: &[Planted] = &[$($constant),*];
    };
}

plant! {
    FOREIGN_BOARD: "foreign-board", "object-authorization", "GET /api/boards/{id}",
        "Shows any member's board to any other.";
    OPEN_AUDIT: "open-audit", "function-authorization", "GET /api/admin/audit",
        "Only the page's menu keeps members from the audit trail.";
    NEGATIVE_POINTS: "negative-points", "server-error", "POST /api/boards/{id}/cards",
        "Fails on `points` below 0, which only the page's field rules out.";
}

/// The flaws that are switched on.
#[derive(Clone, Debug)]
pub struct Flaws(Vec<&'static str>);

#[derive(Debug, thiserror::Error)]
#[error("there is no flaw `{0}`; choose from {names}", names = Flaws::all().0.join(", "))]
pub struct UnknownFlaw(pub String);

impl Flaws {
    pub fn all() -> Self {
        Self(FLAWS.iter().map(|flaw| flaw.name).collect())
    }

    /// The repaired twin.
    pub fn none() -> Self {
        Self(Vec::new())
    }

    pub fn only(names: &[&str]) -> Result<Self, UnknownFlaw> {
        let known = |name: &&str| {
            let flaw = FLAWS.iter().find(|flaw| flaw.name == *name);
            flaw.map(|flaw| flaw.name).ok_or_else(|| UnknownFlaw((*name).to_owned()))
        };
        names.iter().map(known).collect::<Result<_, _>>().map(Self)
    }

    pub fn has(&self, flaw: &Planted) -> bool {
        self.0.contains(&flaw.name)
    }
}
