//! The planted flaws and their switches. Each module lists its own beside its handlers.

use std::sync::LazyLock;

use crate::module::MODULES;

/// One flaw, and the one finding that it should draw.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Planted {
    pub name: &'static str,
    /// The check that reports it.
    pub check: &'static str,
    /// The method and the path as the route writes it.
    pub operation: &'static str,
    pub needs: Needs,
    pub description: &'static str,
}

/// What a run needs, beyond a URL and users, to find a flaw.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Needs {
    Nothing,
    /// Its check is off by default.
    OptIn,
    Clock,
    Logs,
    Reset,
    Files,
    Https,
}

/// Declares a constant for each flaw, for handlers to ask about, and lists them all as `FLAWS`.
macro_rules! plant {
    ($($constant:ident: $name:literal, $check:literal, $operation:literal, $needs:expr, $description:literal;)*) => {
        $(pub(crate) const $constant: $crate::Planted = $crate::Planted {
            name: $name,
            check: $check,
            operation: $operation,
            needs: $needs,
            description: $description,
        };)*

        const FLAWS: &[$crate::Planted] = &[$($constant),*];
    };
}
pub(crate) use plant;

/// Every flaw that can be switched on.
pub static FLAWS: LazyLock<Vec<Planted>> =
    LazyLock::new(|| MODULES.iter().flat_map(|module| module.flaws).copied().collect());

pub type Flaws = practice_kit::Flaws<Planted>;

impl practice_kit::Flaw for Planted {
    fn all() -> &'static [Self] {
        &FLAWS
    }

    fn name(&self) -> &'static str {
        self.name
    }
}
