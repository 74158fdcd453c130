//! Builds a [`Config`] from the checked file. `at` is always a JSON pointer into that file.

use std::path::{Path, PathBuf};
use std::time::Duration;

use shakedown_model::filter::{Filter, Pattern};
use shakedown_model::stub;
use shakedown_model::target::{App, Hook, Tls};
use shakedown_model::{Target, Upstream, Warning, pointer};

use crate::check::{Origin, Origins, key_name};
use crate::source::Source;
use crate::values::{self, ValueError};
use crate::{Accepted, Config, ConfigError, file};

pub(crate) struct Lower<'a> {
    source: &'a Source<'a>,
    origins: Origins,
    env: &'a dyn Fn(&str) -> Option<String>,
    warnings: Vec<Warning>,
}

impl<'a> Lower<'a> {
    pub fn new(
        source: &'a Source<'a>,
        origins: Origins,
        env: &'a dyn Fn(&str) -> Option<String>,
    ) -> Self {
        Self { source, origins, env, warnings: Vec::new() }
    }

    pub fn config(mut self, file: file::File) -> Result<Config, ConfigError> {
        let defaults = Target::default();
        let target = Target {
            url: self.read("/url", file.url, values::base_url)?,
            allow_hosts: file.allow_hosts,
            access: self.access(file.login, file.users, file.headers)?,
            filter: Filter {
                include: self.patterns("/include", &file.include)?,
                exclude: self.patterns("/exclude", &file.exclude)?,
            },
            agent: self.agent(
                file.agent,
                file.app.packages.clone(),
                file.database.unwrap_or_default().writable,
            )?,
            app: self.app(file.app)?,
            origins: self.upstream_origins(&file.upstreams)?,
            upstreams: self.upstreams(file.upstreams)?,
            authority: None,
            tls: self.tls(file.tls)?,
            http2: file.http2,
            timeout: self.duration("/timeout", file.timeout)?.unwrap_or(defaults.timeout),
            max_body_bytes: self
                .read("/max_body_size", file.max_body_size, values::parse_size)?
                .unwrap_or(defaults.max_body_bytes),
            rate: file.rate,
            chromium: filled(file.chromium)
                .map(|name| if name.contains('/') { self.resolve(&name) } else { name.into() }),
        };
        let accepted = file.accept.into_iter().enumerate();
        Ok(Config {
            target,
            openapi: self.read("/openapi", file.openapi, |text| self.document(text))?,
            out: self.path(file.out),
            budget: self.duration("/budget", file.budget)?,
            max_requests: file.max_requests,
            seed: file.seed,
            workers: file.workers,
            fail_on: file.fail_on.and_then(|name| name.parse().ok()),
            baseline: self.path(file.baseline),
            enable: file.enable,
            disable: file.disable,
            cleanup: file.cleanup.unwrap_or(true),
            crawl: self.crawl(file.crawl),
            relate: self.relate(file.relate)?,
            accepted: accepted
                .map(|(index, entry)| self.accepted(&format!("/accept/{index}"), entry))
                .collect::<Result<_, _>>()?,
            warnings: self.warnings,
        })
    }

    /// Of the value, or of the nearest table around it if the file leaves it out.
    pub fn origin(&self, at: &str) -> Origin {
        std::iter::successors(Some(at), |at| pointer::split_last(at).map(|(parent, _)| parent))
            .find_map(|at| self.origins.get(at).cloned())
            .unwrap_or_default()
    }

    pub fn error(&self, at: &str, problem: &str, fix: &str) -> ConfigError {
        self.source.error(&self.origin(at).span, problem, fix)
    }

    pub fn warn(&mut self, at: &str, message: &str) {
        self.warnings.push(self.source.warning(&self.origin(at).span, message));
    }

    pub fn bad_value(&self, at: &str, error: ValueError) -> ConfigError {
        let (problem, fix) = error.parts();
        self.error(at, &format!("{} is {problem}", key_name(at)), fix)
    }

    /// Reads an optional value. An empty one, as from `${VAR:-}`, counts as absent.
    pub fn read<T>(
        &self,
        at: &str,
        text: Option<String>,
        read: impl Fn(&str) -> Result<T, ValueError>,
    ) -> Result<Option<T>, ConfigError> {
        let value = filled(text).map(|text| read(&text));
        value.transpose().map_err(|error| self.bad_value(at, error))
    }

    fn duration(&self, at: &str, text: Option<String>) -> Result<Option<Duration>, ConfigError> {
        self.read(at, text, values::parse_duration)
    }

    fn folder(&self) -> &Path {
        self.source.path.parent().unwrap_or(Path::new(""))
    }

    fn resolve(&self, path: &str) -> PathBuf {
        let at_home = |rest| Some(Path::new(&(self.env)("HOME")?).join(rest));
        path.strip_prefix("~/").and_then(at_home).unwrap_or_else(|| self.folder().join(path))
    }

    pub fn path(&self, text: Option<String>) -> Option<PathBuf> {
        filled(text).map(|path| self.resolve(&path))
    }

    fn document(&self, location: &str) -> Result<String, ValueError> {
        match values::parse_url(location) {
            Err(_) if !location.contains("://") => {
                Ok(self.resolve(location).to_string_lossy().into_owned())
            }
            url => url,
        }
    }

    fn pattern(&self, at: &str, text: &str) -> Result<Pattern, ConfigError> {
        text.parse().map_err(|_| {
            let fix = "write a method and a path, such as \"DELETE /tenants/*\" or \"* /admin/*\"";
            self.error(at, &format!("{} needs an operation pattern here", key_name(at)), fix)
        })
    }

    fn patterns(&self, at: &str, texts: &[String]) -> Result<Vec<Pattern>, ConfigError> {
        let texts = texts.iter().enumerate();
        texts.map(|(index, text)| self.pattern(&format!("{at}/{index}"), text)).collect()
    }

    fn app(&self, app: file::App) -> Result<App, ConfigError> {
        let folder = Some(self.folder()).filter(|folder| !folder.as_os_str().is_empty());
        Ok(App {
            command: app.command,
            env: app.env.into_iter().collect(),
            directory: self.path(app.directory).or(Some(folder.unwrap_or(Path::new(".")).into())),
            start_timeout: self
                .duration("/app/start_timeout", app.start_timeout)?
                .unwrap_or(App::default().start_timeout),
            reset: self.hook("/app/reset", app.reset)?,
            clock: self.clock(app.clock)?,
            logs: app.logs.into_iter().filter_map(|log| self.path(Some(log))).collect(),
            files: self.path(app.files),
        })
    }

    fn clock(&self, hook: Option<file::Hook>) -> Result<Option<Vec<String>>, ConfigError> {
        match self.hook("/app/clock", hook)? {
            None => Ok(None),
            Some(Hook::Command(words)) if words.iter().any(|word| word.contains("{seconds}")) => {
                Ok(Some(words))
            }
            Some(_) => Err(self.error(
                "/app/clock",
                "`app.clock` needs a command that takes {seconds}",
                "write { command = [\"./shift-clock\", \"{seconds}\"] }",
            )),
        }
    }

    fn upstream_origins(
        &self,
        entries: &[file::Upstream],
    ) -> Result<Vec<stub::Origins>, ConfigError> {
        let lower = |(index, entry): (usize, &file::Upstream)| {
            let at = |key: &str| format!("/upstreams/{index}/{key}");
            let selection = match entry.harvest_selection.as_deref().map(str::trim) {
                Some("exact") => stub::Selection::Exact,
                None | Some("closest") => stub::Selection::Closest,
                Some("random") => stub::Selection::Random,
                Some(_) => {
                    let fix = "write \"exact\", \"closest\" or \"random\"";
                    return Err(self.error(
                        &at("harvest_selection"),
                        "there is no such selection",
                        fix,
                    ));
                }
            };
            Ok(stub::Origins {
                upstream: entry.name.trim().to_owned(),
                openapi: self
                    .read(&at("openapi"), entry.openapi.clone(), |text| self.document(text))?,
                harvest: self.read(&at("harvest"), entry.harvest.clone(), values::base_url)?,
                methods: entry
                    .harvest_methods
                    .iter()
                    .map(|own| own.trim().to_uppercase())
                    .collect(),
                selection,
            })
        };
        entries.iter().enumerate().map(lower).collect()
    }

    fn upstreams(&self, entries: Vec<file::Upstream>) -> Result<Vec<Upstream>, ConfigError> {
        let mut upstreams: Vec<Upstream> = Vec::new();
        for (index, entry) in entries.into_iter().enumerate() {
            let new = Upstream {
                name: entry.name.trim().to_owned(),
                env: filled(entry.env),
                host: filled(entry.host),
                port: entry.port,
                tls: entry.tls,
            };
            let refuse = |key: &str, problem: &str, fix: &str| {
                Err(self.error(&format!("/upstreams/{index}/{key}"), problem, fix))
            };
            let shared = upstreams.iter().find_map(|old| {
                let keys = [
                    ("name", old.name == new.name),
                    ("env", new.env.is_some() && old.env == new.env),
                    ("host", new.host.is_some() && old.host == new.host),
                    ("port", new.port.is_some() && old.port == new.port),
                ];
                keys.into_iter().find_map(|(key, same)| same.then_some(key))
            });
            if let Some(key) = shared {
                return refuse(key, &format!("two upstreams have this {key}"), "give each its own");
            }
            if new.name.is_empty() {
                return refuse("name", "the name is empty", "write one such as \"rates\"");
            }
            if new.env.as_ref().is_some_and(|name| name.contains(['=', '\0', ' ', '/'])) {
                let fix = "write only the name, such as \"RATES_URL\"";
                return refuse("env", "this is not the name of a variable", fix);
            }
            if new.env.is_none() && new.host.is_none() && new.port.is_none() {
                let fix = "add env = \"RATES_URL\", host = \"rates.test:443\" or port = 9001";
                return refuse("name", "nothing leads the app to this upstream's mock", fix);
            }
            upstreams.push(new);
        }
        Ok(upstreams)
    }

    fn hook(&self, at: &str, hook: Option<file::Hook>) -> Result<Option<Hook>, ConfigError> {
        let Some(hook) = hook else { return Ok(None) };
        let request = self.read(&format!("{at}/request"), hook.request, values::endpoint)?;
        match (request, hook.command.is_empty()) {
            (Some(endpoint), true) => Ok(Some(Hook::Request(endpoint))),
            (None, false) => Ok(Some(Hook::Command(hook.command))),
            _ => Err(self.error(
                at,
                &format!("{} needs either a request or a command", key_name(at)),
                "write { request = \"POST /path\" } or { command = [\"program\"] }",
            )),
        }
    }

    fn tls(&self, tls: file::Tls) -> Result<Tls, ConfigError> {
        let tls = Tls {
            ca: self.path(tls.ca),
            client_certificate: self.path(tls.client_certificate),
            client_key: self.path(tls.client_key),
            insecure: tls.insecure,
            expired_certificate: self.path(tls.expired_certificate),
            plain_url: self.read("/tls/plain_url", tls.plain_url, values::base_url)?,
        };
        if tls.plain_url.as_ref().is_some_and(|url| !url.starts_with("http://")) {
            let fix = "write plain_url = \"http://HOST:PORT\"";
            return Err(self.error("/tls/plain_url", "this URL is not plain HTTP", fix));
        }
        if tls.client_key.is_some() && tls.client_certificate.is_none() {
            let fix = "add client_certificate = \"client.pem\"";
            return Err(self.error("/tls/client_key", "this key has no certificate", fix));
        }
        Ok(tls)
    }

    fn accepted(&self, at: &str, entry: file::Accept) -> Result<Accepted, ConfigError> {
        let (id, check) = (filled(entry.id).map(|id| id.to_lowercase()), filled(entry.check));
        if id.is_none() && check.is_none() {
            let fix =
                "add the finding's id = \"...\" or its check = \"...\", as the report gives them";
            return Err(self.error(at, "this entry does not say what it accepts", fix));
        }
        let reason = filled(Some(entry.reason)).ok_or_else(|| {
            let fix = "say why the finding is accepted; the reports show it";
            self.error(&format!("{at}/reason"), "the reason is empty", fix)
        })?;
        let operation = entry.operation.map(|text| self.pattern(&format!("{at}/operation"), &text));
        Ok(Accepted { id, check, operation: operation.transpose()?, reason })
    }
}

/// The text without outer space, unless nothing is left.
pub(crate) fn filled(text: Option<String>) -> Option<String> {
    text.map(|text| text.trim().to_owned()).filter(|text| !text.is_empty())
}
