//! The app and its document, as far as they can be reached.

use std::path::Path;

use shakedown_config::parse_url;
use shakedown_model::target::App;
use shakedown_model::{Api, Login, LoginKind, Target};
use shakedown_runner::{Runner, shown_url};
use url::Url;

use crate::document::is_url;
use crate::propose::{Proposal, proposals};
use crate::survey::Survey;
use crate::trial::Trial;
use crate::{InitError, Voice, discover, load_document, operations, site};

/// What the user has pointed at.
pub(crate) enum Pointer {
    Nothing,
    /// A file or a URL.
    Document(String),
    /// A URL that may be the app's, its document's or a viewer's.
    Page(String),
}

impl Pointer {
    pub fn of_argument(argument: Option<&str>, folder: &Path) -> Result<Self, InitError> {
        let Some(argument) = argument else {
            let found = discover::find_in_folder(folder);
            return Ok(
                found.map_or(Self::Nothing, |path| Self::Document(path.to_string_lossy().into()))
            );
        };
        let is_document = [".json", ".yaml", ".yml"].iter().any(|end| argument.ends_with(end));
        match parse_url(argument) {
            _ if Path::new(argument).is_file() => Ok(Self::Document(argument.to_owned())),
            _ if Path::new(argument).is_dir() => Self::of_argument(None, Path::new(argument)),
            Ok(url) if is_document => Ok(Self::Document(url)),
            Ok(url) => Ok(Self::Page(url)),
            Err(error) if argument.contains("://") || !is_document => Err(error.into()),
            Err(_) => Ok(Self::Document(argument.to_owned())),
        }
    }

    fn url(&self) -> Option<&str> {
        match self {
            Self::Document(url) | Self::Page(url) if is_url(url) => Some(url),
            _ => None,
        }
    }
}

/// `http://host:{port}` of `http://host:{port}/path`, which is no URL until the port is known.
pub fn origin_of(url: &str) -> &str {
    let after_scheme = url.find("://").map_or(0, |at| at + 3);
    let (_, rest) = url.split_at(after_scheme);
    url.split_at(after_scheme + rest.find(['/', '?', '#']).unwrap_or(rest.len())).0
}

/// Starts a runner that is never prepared, so it calls no hook. None if nothing says where the app is.
pub(crate) async fn connect(
    target: &Target,
    pointer: &Pointer,
) -> Result<Option<Runner>, InitError> {
    let mut visitor = target.clone();
    visitor.url = visitor.url.or(pointer.url().map(|url| origin_of(url).to_owned()));
    if visitor.url.is_none() && visitor.app.command.is_empty() {
        return Ok(None);
    }
    Ok(Some(Runner::start(visitor, Default::default()).await?))
}

#[derive(Default)]
pub(crate) struct Subject {
    /// The file or URL of the document.
    pub location: Option<String>,
    /// Empty without a document.
    pub api: Api,
    /// As [`Trial`] needs it; without a URL if the app is not reached.
    pub target: Target,
    pub survey: Survey,
    /// The user named the app, and not its document.
    is_named_as_site: bool,
}

impl Subject {
    /// The likeliest login first. An API's token seldom opens a site's pages, so there the form goes first; a trial
    /// passes it over if the API refuses its cookie.
    pub fn proposals(&self, base: &Url) -> Vec<Proposal> {
        let mut found = proposals(&self.api, &self.survey, base);
        let is_form =
            |own: &Proposal| self.survey.form.is_some() && own.login.kind == LoginKind::Form;
        found.sort_by_key(|own| !(self.is_named_as_site && is_form(own)));
        found
    }

    pub async fn examine(
        runner: Option<&Runner>,
        target: &Target,
        pointer: &Pointer,
        voice: &mut Voice<'_>,
    ) -> Result<Self, InitError> {
        let named = match (runner, pointer.url()) {
            (Some(runner), Some(url)) => {
                let url = runner.fill_port(url);
                runner.allow_origin(&url)?;
                Url::parse(&url).ok()
            }
            _ => None,
        };
        let own_url = runner.and_then(site::base_url);
        let page = named.clone().filter(|_| matches!(pointer, Pointer::Page(_)));
        let document = match (pointer, runner.zip(own_url.as_ref())) {
            (Pointer::Document(location), _) => Some(named.map_or(location.clone(), String::from)),
            (_, Some((_, own)))
                if page.as_ref().is_some_and(|page| page.origin() != own.origin()) =>
            {
                page.clone().map(String::from)
            }
            _ => None,
        };
        let found = match (document, runner.zip(page.as_ref().or(own_url.as_ref()))) {
            (Some(location), _) => {
                Some((location.clone(), load_document(runner, &location).await?))
            }
            (None, Some((runner, start))) => discover::find_from(runner, start).await,
            (None, None) => return Err(InitError::NoTarget),
        };

        let mut subject = Self::default();
        match found {
            Some((location, loaded)) => {
                let count = loaded.api.operations.len();
                let shown = shown_url(&location);
                let shown = if is_url(&location) { &shown } else { &location };
                voice.say(&format!("Document: {shown}, with {count} operations."));
                if let Some(first) = loaded.warnings.first() {
                    let (count, first) = (loaded.warnings.len(), first.to_string());
                    let first = first.replace(&location, shown);
                    voice.say(&format!("Warnings about it: {count}. The first: {first}"));
                }
                (subject.location, subject.api) = (Some(location), loaded.api);
            }
            None => voice.say("Document: none that a visitor can read at the usual paths."),
        }
        let named = page.as_ref().map(Url::as_str);
        subject.is_named_as_site =
            !matches!(pointer, Pointer::Document(_)) && named != subject.location.as_deref();
        if let Some((runner, own_url)) = runner.zip(own_url) {
            subject.visit(runner, target, &own_url, page.as_ref()).await;
        }
        Ok(subject)
    }

    async fn visit(&mut self, runner: &Runner, target: &Target, own_url: &Url, page: Option<&Url>) {
        let page = page.filter(|page| page.origin() == own_url.origin());
        let page_path = page.map_or("", site::base_path);
        let base_path = match (site::base_path(own_url), &self.location) {
            ("", Some(location)) => {
                discover::base_path_near(runner, location, &self.api, page_path).await
            }
            ("", None) => page_path.to_owned(),
            (given, _) => given.to_owned(),
        };
        runner.default_base_path(&base_path);
        let api = self.location.is_some().then_some(&self.api);
        let start = if api.is_some() { own_url.clone() } else { page.unwrap_or(own_url).clone() };
        self.survey = Survey::of(runner, api, &start).await;
        let app = App { directory: target.app.directory.clone(), ..App::default() };
        self.target = Target { url: Some(runner.url()), app, ..target.clone() };
    }

    /// Whether anything but a guess at an operation's purpose says that credentials matter.
    pub fn asks_for_credentials(&self, login: &Login) -> bool {
        !self.survey.refused.is_empty()
            || !self.api.security_schemes.is_empty()
            || (self.survey.form.is_some() && self.location.is_none())
            || operations::says_login(&login.path)
    }

    pub fn trial<'a>(&'a self, runner: Option<&'a Runner>) -> Option<Trial<'a>> {
        let reset = operations::reset(&self.api).map(|operation| operation.name());
        runner.map(|visitor| Trial { visitor, target: &self.target, survey: &self.survey, reset })
    }
}
