//! The switches of an app's planted flaws.

use std::marker::PhantomData;

/// An app's own description of a flaw.
pub trait Flaw: Sized + 'static {
    /// Every flaw of the app.
    fn all() -> &'static [Self];

    fn name(&self) -> &'static str;
}

/// The flaws that are switched on.
#[derive(Clone, Debug)]
pub struct Flaws<F>(Vec<&'static str>, PhantomData<F>);

#[derive(Debug, thiserror::Error)]
#[error("there is no flaw `{name}`; choose from {choices}")]
pub struct UnknownFlaw {
    name: String,
    choices: String,
}

impl<F: Flaw> Flaws<F> {
    pub fn all() -> Self {
        Self(F::all().iter().map(F::name).collect(), PhantomData)
    }

    /// The repaired twin.
    pub fn none() -> Self {
        Self(Vec::new(), PhantomData)
    }

    pub fn only(names: &[&str]) -> Result<Self, UnknownFlaw> {
        let mut chosen = Self::all();
        if let Some(name) = names.iter().find(|name| !chosen.0.contains(name)) {
            return Err(UnknownFlaw { name: (*name).to_owned(), choices: chosen.0.join(", ") });
        }
        chosen.0.retain(|name| names.contains(name));
        Ok(chosen)
    }

    pub fn has(&self, flaw: &F) -> bool {
        self.0.contains(&flaw.name())
    }
}

/// For an app with one table of flaws: declares `Planted`, a constant for each flaw for handlers to ask about,
/// the list `FLAWS`, and the app's `Flaws`.
#[macro_export]
macro_rules! plant {
    ($($constant:ident: $name:literal, $check:literal, $operation:literal, $description:literal;)*) => {
        /// One flaw, and the one finding that it should draw.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub struct Planted {
            pub name: &'static str,
            /// The check that reports it.
            pub check: &'static str,
            /// The method and the path's template.
            pub operation: &'static str,
            pub description: &'static str,
        }

        $(pub(crate) const $constant: Planted =
            Planted { name: $name, check: $check, operation: $operation, description: $description };)*

        /// Every flaw that can be switched on.
        pub const FLAWS: &[Planted] = &[$($constant),*];

        pub type Flaws = $crate::Flaws<Planted>;

        impl $crate::Flaw for Planted {
            fn all() -> &'static [Self] {
                FLAWS
            }

            fn name(&self) -> &'static str {
                self.name
            }
        }
    };
}
