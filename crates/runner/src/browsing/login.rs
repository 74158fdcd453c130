//! The login kind `browser`: a page's form is filled, and its session is taken over for plain HTTP.

use std::sync::Mutex;

use cookie_store::RawCookie;
use shakedown_browser::{BrowserError, Exchange, LoginForm, Page, Resource};
use shakedown_model::access::is_secret_name;
use shakedown_model::{Login, LoginKind, Param, Secret, User};
use url::Url;

use super::relay::texts;
use super::shortcut;
use crate::context::Context;
use crate::error::{LoginError, RunnerError};
use crate::lock;
use crate::login::{self, LoggedIn, token};
use crate::scope::parse_url;
use crate::session::{Session, csrf_header};

/// What a page did when it logged in, and what it held afterwards.
pub(super) struct Observed {
    /// The request with the password, or else the last that wrote.
    pub call: Option<Exchange>,
    /// The headers with credentials that later calls to the app carried.
    pub headers: Vec<Param>,
    pub cookies: Vec<Param>,
    pub storage: Vec<Param>,
}

/// Names a user in a list for as long as it lives.
struct Listed<'a>(&'a Mutex<Vec<String>>, &'a str);

impl Drop for Listed<'_> {
    fn drop(&mut self) {
        let mut names = lock(self.0);
        if let Some(index) = names.iter().position(|name| name == self.1) {
            names.remove(index);
        }
    }
}

impl Context {
    /// A login of any kind.
    pub async fn log_in(&self, user: &User, login: &Login) -> Result<LoggedIn, RunnerError> {
        match login.kind {
            LoginKind::Browser => Box::pin(self.log_in_by_page(user, login)).await,
            _ => Box::pin(login::log_in(&self.link, user, login)).await,
        }
    }

    /// Only the first login needs the browser, if the page's own call works without it.
    async fn log_in_by_page(&self, user: &User, login: &Login) -> Result<LoggedIn, RunnerError> {
        let shortcuts = &self.browsing.shortcuts;
        let known = lock(shortcuts).iter().find(|(own, _)| own == login).map(|own| own.1.clone());
        if let Some(Some(shortcut)) = &known {
            return login::log_in(&self.link, user, shortcut).await;
        }
        let (page, exchanges) = self.page_after_login(user, login).await?;
        let app = parse_url(&self.link.url())?;
        let observed = observe(&page, exchanges, &app, user).await?;
        if known.is_none() {
            let mut done = None;
            if let Some(guess) = shortcut::guess(&self.link, &observed, user, login) {
                let tried = login::log_in(&self.link, user, &guess).await.ok();
                done = tried.filter(|done| shortcut::gives_as_much(&done.session, &observed));
            }
            lock(shortcuts).push((login.clone(), done.as_ref().map(|done| done.learnt.clone())));
            if let Some(done) = done {
                return Ok(done);
            }
        }
        self.take_over(&observed, &app, user, login)
    }

    /// A page on which the user has logged in, and the requests that this took.
    pub(super) async fn page_after_login(
        &self,
        user: &User,
        login: &Login,
    ) -> Result<(Page, Vec<Exchange>), RunnerError> {
        let page = self.blank_page(own_session(user)?).await?;
        let exchanges = self.fill_login(&page, user, login).await?;
        Ok((page, exchanges))
    }

    pub(super) async fn fill_login(
        &self,
        page: &Page,
        user: &User,
        login: &Login,
    ) -> Result<Vec<Exchange>, RunnerError> {
        let fail = |cause| RunnerError::Login { user: user.name.clone(), cause };
        let password = user.password.as_ref().map(Secret::expose);
        let password = password.ok_or_else(|| fail(LoginError::Missing("a password")))?;
        let mut form = LoginForm { username: user.login_name(), password, ..LoginForm::default() };
        let mut start = "/";
        // The fields and the path of another kind are those of its request, not of a page.
        if login.kind == LoginKind::Browser {
            form.username_field = login.username_field.as_deref();
            form.password_field = login.password_field.as_deref();
            form.fields
                .extend(login.fields.iter().map(|(name, own)| Param::new(name, own.expose())));
        }
        if matches!(login.kind, LoginKind::Browser | LoginKind::Form) {
            start = &login.path;
        }
        lock(&self.browsing.logging_in).push(user.login_name().to_owned());
        let _listed = Listed(&self.browsing.logging_in, user.login_name());
        let entered = async {
            if !page.has_login_form().await? {
                for url in self.link.places(start).unwrap_or_default() {
                    page.go_to(&url).await?;
                    if page.offers_login().await? {
                        break;
                    }
                }
            }
            page.log_in(&form).await
        };
        let (entered, exchanges) = (entered.await, page.take().exchanges);
        let call = login_call(&exchanges, password).map(|index| &exchanges[index]);
        let label = |own: &Exchange| self.link.label(&own.request.method, &own.url);
        let redactor = self.link.secrets.redactor();
        let unsent = exchanges.iter().rfind(|own| own.resource != Resource::Asset);
        let unsent = unsent.and_then(|own| own.answer.as_ref().err());
        let cause = match (entered, call.map(|call| (call, &call.answer))) {
            (Err(error), _) if error.is_fatal() => return Err(error.into()),
            _ if self.link.is_over() => return Err(self.link.why_over()),
            (_, Some((call, Ok(answer)))) if answer.status >= 400 => LoginError::Refused {
                request: label(call),
                status: answer.status,
                said: token::said(answer, &redactor),
            },
            (Ok(true), _) => return Ok(exchanges),
            _ if unsent.is_some() => LoginError::Page(unsent.cloned().unwrap_or_default()),
            (Ok(false), Some((call, _))) => LoginError::FormAgain { request: label(call) },
            (Ok(false), None) => LoginError::Page(
                "the form was filled, but the page sent nothing; check login.fields".to_owned(),
            ),
            (Err(BrowserError::NoElement(_)), _) => LoginError::NoForm {
                page: redactor.text(if start.is_empty() { "/" } else { start }),
            },
            (Err(error), _) => LoginError::Page(redactor.text(&error.to_string())),
        };
        Err(fail(cause))
    }

    /// The page's own session, as headers and cookies.
    fn take_over(
        &self,
        observed: &Observed,
        app: &Url,
        user: &User,
        login: &Login,
    ) -> Result<LoggedIn, RunnerError> {
        let (mut session, mut about) = (own_session(user)?, Vec::new());
        let answer = observed.call.as_ref().and_then(|call| call.answer.as_ref().ok());
        about.extend(answer.and_then(|answer| answer.json()).cloned());
        for header in &observed.headers {
            session.add_header(&header.name, &header.value, true)?;
        }
        session.token = observed.credential().map(|own| bare(&own.value).to_owned());
        if let Some((_, token)) = shortcut::unused_token(observed, login) {
            session.add_token(&token, &login.send)?;
        }
        if let Some(token) = session.token.clone() {
            about.extend(token::claims(&token));
            session.renew_at = login::renewal(&token, answer.and_then(|answer| answer.json()));
        }
        for Param { name, value, .. } in &observed.cookies {
            session.jar.store(&RawCookie::build((name, value)).path("/").build(), app);
        }
        if session.token.is_none() && session.jar.is_empty() {
            let cause =
                LoginError::Page("afterwards the page held no cookie and sent no token".into());
            return Err(RunnerError::Login { user: user.name.clone(), cause });
        }
        Ok(LoggedIn { session, learnt: login.clone(), about })
    }
}

impl Observed {
    /// The header that says who calls.
    pub fn credential(&self) -> Option<&Param> {
        let others = self.headers.iter().filter(|header| !is_against_csrf(&header.name));
        others.max_by_key(|header| header.name.eq_ignore_ascii_case("authorization"))
    }
}

/// A header's value without its scheme.
pub(super) fn bare(value: &str) -> &str {
    value.rsplit(' ').next().unwrap_or(value)
}

fn is_against_csrf(header: &str) -> bool {
    ["csrf", "xsrf", "verification"].iter().any(|word| header.to_lowercase().contains(word))
}

fn own_session(user: &User) -> Result<Session, RunnerError> {
    let mut session = Session { user: Some(user.name.clone()), ..Session::default() };
    session.add_headers(&user.headers)?;
    Ok(session)
}

fn login_call(exchanges: &[Exchange], password: &str) -> Option<usize> {
    let has_password =
        |own: &Exchange| texts(&own.request).iter().any(|(_, text)| text == password);
    let is_refused = |own: &Exchange| own.answer.as_ref().is_ok_and(|own| own.status >= 400);
    let issues = |own: &Exchange| own.answer.as_ref().is_ok_and(|own| token::locate(own).is_some());
    // A page may hash the password. Other writes, such as a token's refresh, may fail beside it.
    let writes = |own: &Exchange| !own.request.is_safe() && issues(own) && !is_refused(own);
    exchanges.iter().rposition(has_password).or_else(|| exchanges.iter().position(writes))
}

async fn observe(
    page: &Page,
    exchanges: Vec<Exchange>,
    app: &Url,
    user: &User,
) -> Result<Observed, BrowserError> {
    let password = user.password.as_ref().map(Secret::expose).unwrap_or_default();
    let index = login_call(&exchanges, password);
    let (cookies, storage) = (page.cookies(app).await?, page.storage().await?);
    let answer = index.and_then(|index| exchanges[index].answer.as_ref().ok());
    let issued = answer.map(|answer| answer.text().into_owned()).unwrap_or_default();
    let carries = |header: &&Param| {
        let name = header.name.to_lowercase();
        let token = bare(&header.value);
        let is_kept = issued.contains(token) || storage.iter().any(|own| own.value.contains(token));
        // The runner repeats such a cookie by itself, also after it has changed.
        let is_cookie =
            cookies.iter().any(|own| csrf_header(&own.name).is_some_and(|own| own == *name));
        !is_cookie
            && (is_secret_name(&name) || (name.starts_with("x-") && token.len() >= 16 && is_kept))
    };
    let mut headers: Vec<Param> = Vec::new();
    let later = exchanges.iter().skip(index.map_or(0, |index| index + 1));
    for call in later.filter(|own| own.url.origin() == app.origin()) {
        for header in call.request.headers.iter().filter(carries) {
            headers.retain(|own| !own.name.eq_ignore_ascii_case(&header.name));
            headers.push(header.clone());
        }
    }
    let call = index.map(|index| exchanges[index].clone());
    Ok(Observed { call, headers, cookies, storage })
}
