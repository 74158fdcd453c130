//! What engines may know of a user's credentials.

use serde_json::Value;
use shakedown_model::HeldCookie;

use crate::alter;
use crate::login::replica::LoginSteps;
use crate::login::token::claims;
use crate::session::Session;

/// What a user's login left them with.
#[derive(Clone, Default)]
pub struct Holdings {
    pub cookies: Vec<HeldCookie>,
    /// The cookies that the login form came with.
    pub before_login: Vec<HeldCookie>,
    /// A header or the query carries a credential.
    pub has_token: bool,
    /// Of the first credential that is a JWT.
    pub claims: Option<Value>,
    pub login: Option<LoginSteps>,
    jwt: Option<String>,
}

impl Holdings {
    pub(crate) fn of(session: &Session) -> Self {
        let jwt = session.tokens().into_iter().find(|token| claims(token).is_some());
        Self {
            cookies: session.held_cookies(),
            before_login: session.before_login.held(),
            has_token: session.query.is_some() || session.credential_headers().next().is_some(),
            claims: jwt.as_deref().and_then(claims),
            login: session.login_steps.as_deref().cloned(),
            jwt,
        }
    }

    /// Whether the user's JWT was signed with this key. Nothing is sent.
    pub fn is_signed_with(&self, key: &str) -> bool {
        self.jwt.as_ref().is_some_and(|jwt| alter::is_signed_with(jwt, key))
    }
}
