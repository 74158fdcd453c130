//! Turns recorded traffic into test cases that replay alone, on a fresh instance. Nothing here does I/O.
//!
//! An exchange passes three stages, each of which holds a bounded amount: `sites` tells the user's own hosts
//! from third parties, `calls` finds the request during which a service made a call, and `steps` makes a step
//! of it. There `users` says who sent it, `bind` where its values come from, and `cases` which steps belong together.

mod bind;
mod calls;
mod carried;
mod cases;
mod fresh;
mod login;
mod names;
mod noise;
mod page;
mod path;
mod recent;
mod secrets;
mod sessions;
mod sites;
mod steps;
mod stubs;
mod users;
mod values;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use shakedown_model::recording::Recorded;
use shakedown_model::stub::Upstream;
use shakedown_model::{Access, Api, Scenario};

pub use sites::{host_of, names_host};
pub use steps::trail::bind_trail;

use calls::Calls;
use sites::Sites;
use steps::Steps;

#[derive(Clone, Copy)]
pub struct Options<'a> {
    /// As configured; may be empty.
    pub access: &'a Access,
    /// Its templates name the operations.
    pub api: Option<&'a Api>,
    /// Taken off the recorded paths, since the target's URL holds it.
    pub base_path: &'a str,
    /// The hosts to make test cases for, as `host:port`, `host` or `port`; default: all but third parties.
    pub services: &'a [String],
    pub upstreams: &'a [Upstream],
}

/// What the recordings told. Each exchange is among `kept` or counted once in `skipped`.
#[derive(Clone, Debug, Default)]
pub struct Learnt {
    /// Those in front first, and among them the busiest.
    pub services: Vec<Service>,
    pub kept: u64,
    /// By reason.
    pub skipped: IndexMap<String, u64>,
    pub notes: Vec<String>,
}

/// A service for which there are test cases. It serializes without any secret.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Service {
    pub origin: String,
    /// `host:port`, as in [`Scenario::service`].
    pub host: String,
    /// The configured access, plus the inferred login and users with their recorded secrets.
    pub access: Access,
    /// The hosts that it calls.
    pub calls: Vec<String>,
    /// Most of its requests come from outside, and not from other services.
    pub front: bool,
    pub cases: u64,
    pub steps: u64,
    pub stubs: u64,
}

/// Takes exchanges in order of their start, and gives each test case as soon as it is complete.
pub struct Builder<'a> {
    sites: Sites,
    calls: Calls<'a>,
    steps: Steps<'a>,
}

impl<'a> Builder<'a> {
    pub fn new(options: Options<'a>) -> Self {
        let calls = Calls::new(options.upstreams);
        Self { sites: Sites::default(), calls, steps: Steps::new(options) }
    }

    pub fn push(&mut self, recorded: Recorded, sink: &mut dyn FnMut(Scenario)) {
        let Self { sites, calls, steps } = self;
        sites.push(recorded, &mut |seen| calls.push(seen, &mut |done| steps.take(done, sink)));
    }

    /// Ends one recording. The next has its own clock, main site and sessions; users and logins are kept.
    pub fn end_recording(&mut self, sink: &mut dyn FnMut(Scenario)) {
        let Self { sites, calls, steps } = self;
        sites.end(&mut |seen| calls.push(seen, &mut |done| steps.take(done, sink)));
        calls.end(&mut |done| steps.take(done, sink));
        steps.end(sink);
    }

    pub fn finish(mut self, sink: &mut dyn FnMut(Scenario)) -> Learnt {
        self.end_recording(sink);
        self.steps.learnt()
    }
}
