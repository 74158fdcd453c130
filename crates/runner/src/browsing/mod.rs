//! The run's browser: pages whose every request goes through the link, and logins made in them.

mod login;
mod relay;
mod shortcut;

use std::sync::{Arc, Mutex, OnceLock, Weak};

use shakedown_browser::{Browser, BrowserError, Page, Settings};
use shakedown_model::{Login, LoginKind, Response, Target};

use self::relay::Relay;
use crate::context::Context;
use crate::error::LoginError;
use crate::members::Member;
use crate::scope::parse_url;
use crate::session::Session;
use crate::{Runner, RunnerError};

pub(crate) struct Browsing {
    pub browser: Browser,
    /// What a page sends its requests through. A page must not keep the app alive.
    context: OnceLock<Weak<Context>>,
    /// For a configured login, the HTTP login that its page makes; none if that cannot be repeated.
    shortcuts: Mutex<Vec<(Login, Option<Login>)>>,
    /// The login names of those whose form is being filled.
    logging_in: Mutex<Vec<String>>,
}

impl Browsing {
    pub fn new(target: &Target) -> Self {
        let timeout = Settings::default().timeout.max(target.timeout.saturating_mul(2));
        Self {
            browser: Browser::new(Settings { program: target.chromium.clone(), timeout }),
            context: OnceLock::new(),
            shortcuts: Mutex::default(),
            logging_in: Mutex::default(),
        }
    }

    pub fn attach(&self, context: &Arc<Context>) {
        self.context.get_or_init(|| Arc::downgrade(context));
    }
}

impl Runner {
    /// Whether Chromium is installed. It is started only for the first page.
    pub fn has_browser(&self) -> Result<(), BrowserError> {
        self.0.browsing.browser.program().map(drop)
    }

    /// A page with cookies and storage of its own. The visitor's is blank. A user's has a session that
    /// nobody else uses, and shows the start page or the page that the login led to.
    pub async fn open_page(&self, user: Option<&str>) -> Result<Page, RunnerError> {
        self.until_stopped(async {
            match user {
                Some(user) => self.0.page_of(self.0.member_for_page(user)?).await,
                None => self.0.blank_page(Session::default()).await,
            }
        })
        .await
    }

    /// Fills the login form: the one that the page shows, or else the one on the login's page.
    pub async fn log_in_page(&self, page: &Page, user: &str) -> Result<(), RunnerError> {
        let Member { user, login, .. } = self.0.member_for_page(user)?;
        self.until_stopped(self.0.fill_login(page, user, login)).await.map(drop)
    }

    /// Whether a marker in an answer runs as script; see [`Browser::runs_script`]. `target` is the path,
    /// from the origin's root, and the query that gave the answer. Nothing is sent to the app.
    pub async fn runs_script(
        &self,
        target: &str,
        answer: &Response,
        marker: &str,
    ) -> Result<bool, BrowserError> {
        let origin = self.0.link.base().map(|base| base.peer.origin.clone()).unwrap_or_default();
        let url = parse_url(&format!("{origin}/{}", target.trim_start_matches('/')))
            .map_err(|error| BrowserError::NotLoaded(error.to_string()))?;
        let shown = self.0.browsing.browser.runs_script(&url, answer, marker);
        let stopped = || Err(BrowserError::NotLoaded(RunnerError::Stopped.to_string()));
        self.0.link.options.stop.unless_stopped(Box::pin(shown)).await.unwrap_or_else(stopped)
    }
}

impl Context {
    fn member_for_page(&self, user: &str) -> Result<&Member, RunnerError> {
        let cause = LoginError::Missing("this user");
        self.member(user).ok_or_else(|| RunnerError::Login { user: user.to_owned(), cause })
    }

    /// `session` has what goes with each request, unless the page sends its own.
    async fn blank_page(&self, session: Session) -> Result<Page, RunnerError> {
        let context = self.browsing.context.get().cloned().unwrap_or_default();
        Ok(self.browsing.browser.open(Relay::network(context, session)).await?)
    }

    async fn page_of(&self, member: &Member) -> Result<Page, RunnerError> {
        let Member { user, login, .. } = member;
        if login.kind == LoginKind::Browser {
            return Ok(self.page_after_login(user, login).await?.0);
        }
        let mut session = self.open_session(member).await?;
        let mut cookies = std::mem::take(&mut session.jar).all();
        cookies.append(&mut session.cookies);
        let (page, start) = (self.blank_page(session).await?, parse_url(&self.link.url())?);
        page.set_cookies(&start, &cookies).await?;
        let entered = async {
            page.go_to(&start).await?;
            // A page that keeps its token in its own storage does not know of the session.
            if user.password.is_some()
                && login.kind != LoginKind::Form
                && page.offers_login().await?
            {
                self.fill_login(&page, user, login).await?;
            }
            Ok(())
        };
        match entered.await {
            Err(RunnerError::Browser(error)) if error.is_fatal() => return Err(error.into()),
            // The session holds all the same.
            _ => drop(page.take()),
        }
        Ok(page)
    }
}
