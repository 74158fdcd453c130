//! Mutates test cases with security operators.
//!
//! `baseline` runs each [`Case`] unmutated, and `world` gathers what those runs tell of the app. Each
//! [`Operator`] then offers changes to steps; [`mutants`] picks among them by a [`Strategy`], without I/O.
//! `slice` finds the few steps that a mutated one needs, and `engine` runs the mutants and has the oracle
//! confirm what they show.

mod baseline;
mod case;
mod completion;
mod engine;
mod mutant;
mod operators;
mod selection;
mod slice;
mod world;

pub use case::Case;
pub use engine::{Settings, mutate};
pub use mutant::{BadStrategy, Mutant, Strategy, mutants};
pub use operators::{OPERATORS, Operator};
pub use selection::{RelationSwitch, Selection, UnknownName};
pub use world::World;
