//! Runs scenarios against the target.
#![allow(unused_variables)]

mod stop;

use std::collections::BTreeMap;
use std::time::Duration;

use shakedown_model::event::Tally;
use shakedown_model::{Access, Events, Exchange, Request, Scenario, StepTrace, Target, Trace};
pub use stop::Stop;

#[derive(Clone)]
pub struct Runner;
#[derive(Clone, Debug, Default)]
pub struct Options {
    pub events: Events,
    pub log_exchanges: bool,
    pub max_requests: Option<u64>,
    pub stop: Stop,
}
#[derive(Clone, Copy, Debug, Default)]
pub struct Mode {
    pub seed: u64,
    pub fresh_sessions: bool,
    pub timeout: Option<Duration>,
}
#[derive(Debug, thiserror::Error)]
pub enum RunnerError {
    #[error("the run was stopped")]
    Stopped,
}
impl RunnerError {
    pub fn is_usage(&self) -> bool {
        false
    }
}
pub struct Exclusive;
impl Exclusive {
    pub async fn run(&self, scenario: &Scenario, mode: Mode) -> Trace {
        unimplemented!()
    }
    pub async fn reset(&self) -> bool {
        unimplemented!()
    }
}
#[derive(Clone, Default)]
pub struct Redactor;
impl Redactor {
    pub fn text(&self, text: &str) -> String {
        unimplemented!()
    }
    pub fn holds_secret(&self, text: &str) -> bool {
        unimplemented!()
    }
    pub fn exchange(&self, step: &StepTrace) -> Exchange {
        unimplemented!()
    }
    pub fn scenario(&self, scenario: &Scenario) -> Scenario {
        unimplemented!()
    }
}
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Hazard {
    None,
    SignUp,
    Login,
    OwnSession,
    OwnAccount,
    NamedAccount,
    AllAccounts,
}
pub fn hazard(
    method: &str,
    path_template: &str,
    field_names: &[String],
    access: &Access,
) -> Hazard {
    unimplemented!()
}
impl Runner {
    pub async fn start(target: Target, options: Options) -> Result<Runner, RunnerError> {
        unimplemented!()
    }
    pub fn url(&self) -> String {
        unimplemented!()
    }
    pub fn fill_port(&self, text: &str) -> String {
        unimplemented!()
    }
    pub fn default_base_path(&self, path: &str) {
        unimplemented!()
    }
    pub fn allow_origin(&self, url: &str) -> Result<(), RunnerError> {
        unimplemented!()
    }
    pub async fn fetch(&self, url: &str) -> Result<Vec<u8>, RunnerError> {
        unimplemented!()
    }
    pub async fn prepare(&self, probes: &[Request]) -> Result<(), RunnerError> {
        unimplemented!()
    }
    pub async fn run(&self, scenario: &Scenario, mode: Mode) -> Trace {
        unimplemented!()
    }
    pub async fn exclusive(&self) -> Exclusive {
        unimplemented!()
    }
    pub fn has_reset(&self) -> bool {
        unimplemented!()
    }
    pub fn can_restart(&self) -> bool {
        unimplemented!()
    }
    pub fn requests(&self) -> u64 {
        unimplemented!()
    }
    pub fn tallies(&self) -> BTreeMap<String, Tally> {
        unimplemented!()
    }
    pub fn is_lost(&self) -> bool {
        unimplemented!()
    }
    pub fn is_over(&self) -> bool {
        unimplemented!()
    }
    pub fn access(&self) -> Access {
        unimplemented!()
    }
    pub fn timeout(&self) -> Duration {
        unimplemented!()
    }
    pub fn redactor(&self) -> Redactor {
        unimplemented!()
    }
    pub async fn shutdown(&self) {
        unimplemented!()
    }
}
