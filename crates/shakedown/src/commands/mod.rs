//! One module for each subcommand.

pub mod agent;
pub mod crawl;
pub mod demo;
pub mod export;
pub mod fuzz;
pub mod import;
pub mod init;
pub mod list;
pub mod merge;
pub mod mock;
pub mod mutate;
pub mod record;
pub mod relate;
pub mod replay;
pub mod scan;
pub mod smrl;
