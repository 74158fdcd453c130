//! The interpreters that the flawed tools splice values into. Only SQL is real, on a copy in memory. The others
//! know a small part of their language, run nothing and read no file of the host.

pub mod conditions;
pub mod disk;
pub mod expressions;
pub mod outside;
pub mod shell;
pub mod sql;
