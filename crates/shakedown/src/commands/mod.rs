//! One module for each subcommand.

pub mod demo;
pub mod export;
pub mod fuzz;
pub mod init;
pub mod list;
pub mod mock;
pub mod replay;
