//! The reverse proxies that the command line asks for.

use std::net::{Ipv4Addr, TcpListener};

use shakedown_cases::host_of;
use shakedown_config::parse_url;
use shakedown_init::origin_of;
use shakedown_mock::proxy::{Proxy, Route};
use shakedown_model::Target;
use shakedown_model::access::variable_name;
use shakedown_runner::{RunnerError, check_host};

use super::Variables;
use crate::cli::Record;
use crate::error::Error;
use crate::output;

/// The name of the service at `--url`.
pub const APP: &str = "app";
const PORT: &str = "{port}";

pub struct Routes(Vec<Service>);

struct Service {
    name: String,
    url: String,
    /// 0 is a free port.
    listen: u16,
    /// The variable that gives its callers the proxy's URL.
    variable: String,
}

impl Routes {
    /// Fills in the target's `{port}`, and the `host` of each upstream that is among the services, so that
    /// its stubs get the upstream's name.
    pub fn of(record: &Record, target: &mut Target) -> Result<Self, Error> {
        settle_port(target)?;
        let mut services = Vec::from_iter(target.url.clone().map(|url| Service {
            name: APP.to_owned(),
            url,
            listen: record.listen.unwrap_or(0),
            variable: "BASE_URL".to_owned(),
        }));
        let needs_url =
            record.listen.is_some() || (record.services.is_empty() && record.proxy.is_none());
        if services.is_empty() && needs_url {
            return Err(Error::NothingToRecord);
        }
        for text in &record.services {
            let mut service = Service::parse(text)?;
            if let Some(upstream) = target.upstreams.iter_mut().find(|own| own.name == service.name)
            {
                upstream.host = Some(host_of(&service.url));
                service.variable = upstream.env.clone().unwrap_or(service.variable);
            }
            services.push(service);
        }
        services.iter().try_for_each(|service| check_host(&service.url, &target.allow_hosts))?;
        Ok(Self(services))
    }

    pub fn for_proxy(&self) -> Vec<Route> {
        let route = |service: &Service| Route {
            name: service.name.clone(),
            listen: service.listen,
            target: origin_of(&service.url).to_owned(),
            tls: false,
        };
        self.0.iter().map(route).collect()
    }

    /// Each service with the URL that stands for its own.
    fn proxied(&self, proxy: &Proxy) -> impl Iterator<Item = (&Service, String)> {
        self.0.iter().zip(proxy.route_urls()).map(|(service, (_, origin))| {
            let path = service.url.strip_prefix(origin_of(&service.url)).unwrap_or_default();
            (service, origin + path.trim_end_matches('/'))
        })
    }

    pub fn variables(&self, proxy: &Proxy) -> Variables {
        self.proxied(proxy).map(|(service, url)| (service.variable.clone(), url)).collect()
    }

    /// Without that of the app, which may use it for something else.
    pub fn service_variables(&self, proxy: &Proxy) -> Variables {
        let others = self.proxied(proxy).filter(|(service, _)| service.name != APP);
        others.map(|(service, url)| (service.variable.clone(), url)).collect()
    }

    pub fn announce(&self, proxy: &Proxy) {
        for (Service { name, url, variable, .. }, proxied) in self.proxied(proxy) {
            let origin = origin_of(url);
            output::say(format_args!("Reach {name} ({origin}) through {variable}={proxied}"));
        }
    }
}

impl Service {
    fn parse(text: &str) -> Result<Self, Error> {
        let is_name = |name: &str| {
            !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c))
        };
        let (name, rest) =
            text.split_once('=').filter(|(name, _)| is_name(name)).ok_or(Error::BadService)?;
        let (url, listen) = match rest.rsplit_once('@') {
            Some((url, port)) => (url, port.parse().map_err(|_| Error::BadService)?),
            None => (rest, 0),
        };
        let url = parse_url(url).map_err(|cause| Error::Flag { flag: "--service", cause })?;
        Ok(Self { name: name.to_owned(), url, listen, variable: variable_name(&[name, "url"]) })
    }
}

/// A proxy must know the port of its app before that starts, since the app is given the other proxies' URLs.
fn settle_port(target: &mut Target) -> Result<(), Error> {
    let app = &mut target.app;
    if app.command.is_empty() {
        let is_open = target.url.as_ref().is_some_and(|url| url.contains(PORT));
        return if is_open { Err(Error::NothingToRecord) } else { Ok(()) };
    }
    let values = app.env.iter_mut().map(|(_, value)| value);
    let texts: Vec<_> =
        app.command.iter_mut().chain(values).filter(|text| text.contains(PORT)).collect();
    if texts.is_empty() && target.url.is_none() {
        return Err(Error::NothingToRecord);
    }
    let url = target.url.get_or_insert_with(|| format!("http://127.0.0.1:{PORT}"));
    let free = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).and_then(|probe| probe.local_addr());
    let port = free.map_err(RunnerError::NoFreePort)?.port().to_string();
    texts.into_iter().chain([url]).for_each(|text| *text = text.replace(PORT, &port));
    Ok(())
}
