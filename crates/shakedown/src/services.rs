//! The recorded services of a run's folder, and which of them a command is about.

use std::fs;
use std::path::Path;

use serde::{Deserialize, Serialize};
use shakedown_cases::{Service, names_host};
use shakedown_model::{Access, Action, Scenario, Stub, stored};
use shakedown_report::Stored;

use crate::error::Error;
use crate::output;

const FILE: &str = "services.json";

/// `report.json` has the address and the users of one service; this has those of each.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Services {
    pub base_path: String,
    pub services: Vec<Service>,
}

impl Services {
    /// None at all if the folder has no such file.
    pub fn read(out: &Path) -> Self {
        fs::read(out.join(FILE))
            .ok()
            .and_then(|bytes| stored::from_json(&bytes).ok())
            .unwrap_or_default()
    }

    /// Writes the file. An earlier import's scenarios stay in the folder, and so do its services and users.
    pub fn write(mut self, out: &Path) -> Result<(), Error> {
        for old in Self::read(out).services {
            match self.services.iter_mut().find(|new| new.host == old.host) {
                Some(new) => complete(&mut new.access, &old.access),
                None => self.services.push(old),
            }
        }
        let (path, draft) = (out.join(FILE), out.join(format!(".{FILE}.tmp")));
        let written =
            fs::write(&draft, stored::to_json(&self)).and_then(|()| fs::rename(&draft, &path));
        written.map_err(|cause| Error::Write { path, cause })
    }

    pub fn get(&self, host: &str) -> Option<&Service> {
        self.services.iter().find(|service| service.host == host)
    }

    pub fn url(&self, service: &Service) -> String {
        [service.origin.as_str(), &self.base_path].concat()
    }

    /// Of the services that the scenarios test: the one that is named, else the one at the URL, else the foremost.
    pub fn choose<'a>(
        &self,
        scenarios: impl Iterator<Item = &'a Scenario>,
        named: Option<&str>,
        url: Option<&str>,
    ) -> Result<Option<String>, Error> {
        let mut hosts: Vec<&str> =
            scenarios.filter_map(|scenario| scenario.service.as_deref()).collect();
        hosts.sort_unstable();
        hosts.dedup();
        hosts.sort_by_key(|host| {
            self.services.iter().position(|own| own.host == *host).unwrap_or(usize::MAX)
        });
        let find = |given: &str| hosts.iter().find(|host| names_host(given, host));
        let chosen = match named {
            Some(name) => Some(find(name).ok_or_else(|| Error::NoSuchService {
                name: name.to_owned(),
                known: if hosts.is_empty() { "none".into() } else { hosts.join(", ") },
            })?),
            None => url.and_then(find).or(hosts.first()),
        };
        Ok(chosen.map(|host| (*host).to_owned()))
    }
}

/// Leaves in a run the scenarios of one service, with that service's URL and users.
pub fn narrow(
    run: &mut Stored,
    out: &Path,
    named: Option<&str>,
    url: Option<&str>,
) -> Result<(), Error> {
    let recorded = Services::read(out);
    let Some(host) = recorded.choose(run.scenarios.iter(), named, url)? else { return Ok(()) };
    let all = run.scenarios.len();
    run.scenarios.retain(|scenario| scenario.service.as_ref().is_none_or(|own| *own == host));
    tell_left_out(&host, all - run.scenarios.len());
    // The report itself describes the first.
    if let Some(service) = recorded.services.iter().skip(1).find(|service| service.host == host) {
        (run.url, run.access) = (recorded.url(service), service.access.clone());
    }
    Ok(())
}

pub fn tell_left_out(host: &str, scenarios: usize) {
    if scenarios > 0 {
        let others = output::count(scenarios, "scenario");
        output::note(format_args!(
            "Taking {host}, and leaving out {others} of other services; --service picks another."
        ));
    }
}

/// Adds to an access the login, users and headers that only the other has.
pub fn complete(access: &mut Access, other: &Access) {
    let differs = access
        .login
        .as_ref()
        .zip(other.login.as_ref())
        .is_some_and(|(own, other)| own.kind != other.kind);
    match (&mut access.login, &other.login) {
        (Some(own), Some(other)) => own.logout = own.logout.take().or(other.logout.clone()),
        (own, other) => *own = own.take().or(other.clone()),
    }
    for user in &other.users {
        if access.user(&user.name).is_none() {
            let mut user = user.clone();
            user.login = user.login.or(other.login.clone().filter(|_| differs));
            access.users.push(user);
        }
    }
    for (name, value) in &other.headers {
        if !access.headers.keys().any(|own| own.eq_ignore_ascii_case(name)) {
            access.headers.insert(name.clone(), value.clone());
        }
    }
}

/// The stubs that the scenarios' logins need, for the logins that the runner makes by itself.
pub fn login_stubs<'a>(scenarios: impl Iterator<Item = &'a Scenario>) -> Vec<Stub> {
    let logins = scenarios
        .flat_map(|scenario| &scenario.steps)
        .filter(|step| step.action == Action::Login {});
    let mut stubs: Vec<Stub> = Vec::new();
    for stub in logins.flat_map(|step| &step.stubs) {
        let is_same = |own: &Stub| {
            (&own.upstream, &own.method, &own.path) == (&stub.upstream, &stub.method, &stub.path)
        };
        if !stubs.iter().any(is_same) {
            stubs.push(stub.clone());
        }
    }
    stubs
}
