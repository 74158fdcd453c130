//! The logins that ask the server: JSON, form and OAuth 2.

use serde_json::{Map, Value};
use shakedown_model::{
    Body, Content, LoginKind, Param, Request, Response, Secret, Slot, pointer, wire,
};
use url::Url;

use super::page::Page;
use super::{Attempt, token};
use crate::error::{LoginError, RunnerError};
use crate::link::{Call, MOST_REDIRECTS, redirect};
use crate::session::{basic, csrf_header};

/// Whether a login went through at a URL, or else the status that says it is not there.
type Found = Result<Result<(), u16>, RunnerError>;

impl Attempt<'_> {
    pub(super) async fn exchange(&mut self) -> Result<(), RunnerError> {
        if self.login.path.is_empty() {
            return Err(self.fail(LoginError::Missing("login.path")));
        }
        let mut missing = None;
        for url in self.link.places(&self.login.path)? {
            let found = match self.login.kind {
                LoginKind::Form => self.form(&url).await?,
                LoginKind::Oauth2 => self.oauth2(&url).await?,
                _ => self.json(&url).await?,
            };
            let Err(status) = found else {
                self.done.learnt.path = self.link.relative(&url);
                return Ok(());
            };
            missing.get_or_insert(LoginError::NoSuchPath {
                request: self.link.label(&self.login.method, &url),
                status,
            });
        }
        Err(self.fail(missing.unwrap_or(LoginError::Missing("login.path"))))
    }

    async fn send(&self, url: &Url, request: &Request) -> Result<Response, RunnerError> {
        let label = self.link.label(&request.method, url);
        let call = Call {
            session: Some(&self.sender),
            jar: Some(&self.jar),
            operation: Some(&label),
            confidential: true,
            limits: self.link.patient_limits(),
            ..self.link.call(request)
        };
        self.link.send_to(url, call).await
    }

    /// Follows redirects as far as they stay in scope, and gives the last URL and its answer.
    async fn follow(
        &self,
        url: &Url,
        request: &Request,
        answer: Response,
    ) -> Result<(Url, Response), RunnerError> {
        let (mut url, mut request, mut answer) = (url.clone(), request.clone(), answer);
        for _ in 0..MOST_REDIRECTS {
            let Some(next) =
                redirect(&url, &answer).filter(|next| self.link.scope.peer(next).is_ok())
            else {
                break;
            };
            if !matches!(answer.status, 307 | 308) {
                request = page_request();
            }
            answer = self.send(&next, &request).await?;
            url = next;
        }
        Ok((url, answer))
    }

    /// Sends the credentials. Frameworks redirect to the path with a slash, or refuse a first try that
    /// lacks the CSRF cookie which the refusal sets.
    async fn submit(&self, url: &Url, request: &Request) -> Result<Response, RunnerError> {
        let has_csrf = || self.jar.all().iter().any(|cookie| csrf_header(&cookie.name).is_some());
        let had_csrf = has_csrf();
        let answer = self.send(url, request).await?;
        match redirect(url, &answer).filter(|next| self.link.scope.peer(next).is_ok()) {
            Some(next) if matches!(answer.status, 301 | 307 | 308) => {
                self.send(&next, request).await
            }
            _ if matches!(answer.status, 403 | 419) && !had_csrf && has_csrf() => {
                self.send(url, request).await
            }
            _ => Ok(answer),
        }
    }

    fn field_names(&self) -> [&str; 2] {
        let (name, password) = (&self.login.username_field, &self.login.password_field);
        [name.as_deref().unwrap_or("username"), password.as_deref().unwrap_or("password")]
    }

    fn session_cookies(&self) -> Vec<Param> {
        let mut cookies = self.jar.all();
        cookies.retain(|cookie| csrf_header(&cookie.name).is_none() && !cookie.value.is_empty());
        cookies
    }

    /// Judges the answer to the credentials. `proven` says that something other than a token shows success.
    fn conclude(&mut self, url: &Url, answer: &Response, proven: bool) -> Found {
        let (request, status) = (self.link.label(&self.login.method, url), answer.status);
        let said = |attempt: &Self| token::said(answer, &attempt.link.secrets.redactor());
        match status {
            // Some apps answer 404 to a name that they do not know, and then say so.
            404 | 405 if !said(self).0.to_lowercase().contains("user") => Ok(Err(status)),
            400.. => Err(self.fail(LoginError::Refused { request, status, said: said(self) })),
            _ if self.take_token(answer)? || (proven && !token::reports_failure(answer)) => {
                Ok(Ok(()))
            }
            _ => Err(self.fail(LoginError::NoCredentials { request, status, said: said(self) })),
        }
    }

    async fn json(&mut self, url: &Url) -> Found {
        let mut body = Value::Object(Map::new());
        let credentials =
            self.field_names().into_iter().zip([self.user.login_name(), self.password()?]);
        let further = self.login.fields.iter().map(|(name, value)| (name.as_str(), value.expose()));
        for (name, value) in credentials.chain(further) {
            let at = if name.starts_with('/') { name.to_owned() } else { pointer::child("", name) };
            pointer::set(&mut body, &at, value.into());
        }
        let mut request = Request::new(&self.login.method, "").with_json(body);
        request.headers.push(Param::new("Accept", "application/json, */*"));
        let answer = self.submit(url, &request).await?;
        let sent_back = redirect(url, &answer).is_some_and(|next| next.path() == url.path());
        let found = self.conclude(url, &answer, !sent_back && !self.session_cookies().is_empty());
        self.note_steps(None, url, &request);
        found
    }

    /// A request with these fields, then `own` and the configured ones over them.
    fn form_request(&self, fields: Vec<Param>, own: &[(&str, &str)]) -> Request {
        let mut request = Request::new(&self.login.method, "");
        let media_type = "application/x-www-form-urlencoded".to_owned();
        request.body = Some(Body { media_type, content: Content::Form(fields) });
        let slot = if request.is_safe() { Slot::Query } else { Slot::Field };
        let further = self.login.fields.iter().map(|(name, value)| (name.as_str(), value.expose()));
        for (name, value) in own.iter().copied().chain(further) {
            request.set(&slot(name.to_owned()), value.into());
        }
        request
    }

    async fn oauth2(&mut self, url: &Url) -> Found {
        let (login, user) = (self.login, self.user);
        let mut client_id = login.client_id.as_deref();
        let mut secret = login.client_secret.as_ref().map(Secret::expose);
        let [name_field, password_field] = self.field_names();
        let mut fields = match &user.password {
            Some(password) => {
                vec![
                    ("grant_type", "password"),
                    (name_field, user.login_name()),
                    (password_field, password.expose()),
                ]
            }
            None => {
                client_id = client_id.or(Some(user.login_name()));
                secret = secret.or(user.token.as_ref().map(Secret::expose));
                vec![("grant_type", "client_credentials")]
            }
        };
        fields.extend(login.scope.as_deref().map(|scope| ("scope", scope)));
        fields.extend(client_id.map(|id| ("client_id", id)));
        let mut without_secret = self.form_request(Vec::new(), &fields);
        fields.extend(secret.map(|secret| ("client_secret", secret)));
        let mut request = self.form_request(Vec::new(), &fields);
        let accept = Param::new("Accept", "application/json");
        request.headers.push(accept.clone());
        let mut answer = self.submit(url, &request).await?;
        // Servers take the client's secret in the body or as Basic, and many only one of the two.
        if let Some(id) = client_id
            && matches!(answer.status, 400 | 401 | 403)
            && !answer.text().contains("invalid_grant")
            && (secret.is_some()
                || answer.header("www-authenticate").is_some_and(|how| how.starts_with("Basic")))
        {
            let header = basic(&wire::encode(id), &wire::encode(secret.unwrap_or_default()));
            self.link.secrets.keep(&header);
            without_secret.headers.extend([accept, Param::new("Authorization", header)]);
            answer = self.submit(url, &without_secret).await?;
        }
        let found = self.conclude(url, &answer, false);
        self.note_steps(None, url, &request);
        found
    }

    async fn form(&mut self, url: &Url) -> Found {
        let first = self.send(url, &page_request()).await?;
        let (page_url, shown) = self.follow(url, &page_request(), first).await?;
        let page = Page::read(&shown.text(), &page_url);
        let form = page.forms.first();
        let [name_field, password_field] = self.field_names().map(str::to_owned);
        let name_field = form
            .and_then(|form| form.username_field.clone())
            .filter(|_| self.login.username_field.is_none())
            .unwrap_or(name_field);
        let password_field = form
            .map(|form| form.password_field.clone())
            .filter(|_| self.login.password_field.is_none())
            .unwrap_or(password_field);
        let action = form.map_or(url, |form| &form.action);
        let fields = form.map(|form| form.fields.clone()).unwrap_or_default();
        let own = [
            (name_field.as_str(), self.user.login_name()),
            (password_field.as_str(), self.password()?),
        ];
        let mut request = self.form_request(fields, &own);
        let origin = page_url.origin().ascii_serialization();
        request.headers.extend([
            Param::new("Referer", [&origin, page_url.path()].concat()),
            Param::new("Origin", origin),
        ]);
        request.headers.extend(page.csrf.iter().map(|(name, token)| Param::new(name, token)));

        let before = self.session_cookies();
        self.done.session.before_login = self.jar.clone();
        let answer = self.submit(action, &request).await?;
        let (landing_url, landing) = self.follow(action, &request, answer.clone()).await?;
        let after = Page::read(&landing.text(), &landing_url);
        let asks_again = after.forms.iter().any(|again| {
            again.passwords == 1
                && (again.action.path() == action.path() || again.username_field.is_some())
        });
        if asks_again && !after.offers_logout {
            return Err(self.fail(LoginError::FormAgain {
                request: self.link.label(&request.method, action),
            }));
        }
        // PHP and others keep the cookie of the login page, so a new one cannot be demanded.
        let cookies = self.session_cookies();
        let moved_on =
            (form.is_some() && redirect(action, &answer).is_some()) || after.offers_logout;
        let has_session = cookies.iter().any(|cookie| moved_on || !before.contains(cookie));
        let sent_back = landing.status == 401
            || landing_url.query().is_some_and(|query| query.contains("error"));
        if let Some((name, token)) = &after.csrf {
            // A page may name a header that HTTP cannot carry; the app's answers will then show the lack.
            let _ = self.done.session.add_header(name, token, true);
        }
        self.done.session.landing = Some(landing_url);
        self.done.learnt.username_field = Some(name_field);
        self.done.learnt.password_field = Some(password_field);
        let found = self.conclude(action, &answer, has_session && !sent_back);
        self.note_steps(Some((&page_url, &shown)), action, &request);
        found
    }
}

fn page_request() -> Request {
    Request {
        headers: vec![Param::new("Accept", "text/html, */*;q=0.8")],
        ..Request::new("GET", "")
    }
}
