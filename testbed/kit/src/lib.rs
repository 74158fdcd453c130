//! What the practice apps share: switches for their flaws, their users' configuration, and a command line.

mod flaws;
mod program;

pub use flaws::{Flaw, Flaws, UnknownFlaw};
pub use program::Options;

/// A name, a password, and whether it is an admin's.
pub type User = (&'static str, &'static str, bool);

/// The `[[users]]` of a `shakedown.toml`.
pub fn configured(users: &[User]) -> String {
    let table = |(name, password, admin): &User| {
        let role = if *admin { "admin = true\n" } else { "" };
        format!("\n[[users]]\nname = \"{name}\"\npassword = \"{password}\"\n{role}")
    };
    users.iter().map(table).collect()
}
