//! The real binary against loopback servers.
#![allow(clippy::unwrap_used)]

mod browse;
mod chromium;
mod corpus;
mod damage;
mod database;
mod errors;
mod exported;
mod hostile;
mod import;
mod isolated;
mod jvm;
mod lifecycle;
mod limits;
mod long_runs;
mod mock;
mod mutate;
mod needs;
mod opening;
mod outside;
mod ownership;
mod practice;
mod record;
mod relate;
mod relate_export;
mod safety;
mod scan;
mod search;
mod serving;
mod sessions;
mod shards;
mod side;
mod smrl;
mod stub;
mod support;
mod white_box;
