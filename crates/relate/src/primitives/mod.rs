//! What relations cannot say in SMRL, by theme. Each module carries out the library file of its name.

pub(crate) mod access;
pub(crate) mod inject;
pub(crate) mod session;
