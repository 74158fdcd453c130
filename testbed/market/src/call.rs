//! What a handler works with, and who is calling.

use axum::http::StatusCode;

use crate::flaws::Flaws;
use crate::input::Input;
use crate::reply::Failure;
use crate::store::{Session, Store};

pub struct Call<'a> {
    pub input: &'a Input,
    pub store: &'a mut Store,
    pub flaws: &'a Flaws,
}

#[derive(Clone, Copy)]
pub struct Caller {
    pub id: i64,
    pub session_id: i64,
    pub admin: bool,
}

impl Call<'_> {
    /// Requires a login, and spends one use of its token.
    pub fn user(&mut self) -> Result<Caller, Failure> {
        let message = "The bearer token is missing, wrong or expired";
        self.authenticate().ok_or_else(|| Failure::new(StatusCode::UNAUTHORIZED, message))
    }

    pub fn admin(&mut self) -> Result<Caller, Failure> {
        let caller = self.user()?;
        caller.admin.then_some(caller).ok_or_else(|| Failure::forbidden("Only for admins"))
    }

    fn authenticate(&mut self) -> Option<Caller> {
        let token = self.input.bearer_token()?;
        let session = self.store.sessions.get_mut(Session::id_in(token)?)?;
        if session.token() != token {
            return None;
        }
        session.uses_left = session.uses_left.checked_sub(1)?;
        let user = self.store.users.get(session.user_id)?;
        Some(Caller { id: user.id, session_id: session.id, admin: user.admin })
    }
}

impl Caller {
    pub fn acts_for(self, user_id: i64) -> bool {
        self.admin || self.id == user_id
    }

    pub fn must_act_for(self, user_id: i64) -> Result<(), Failure> {
        self.acts_for(user_id).then_some(()).ok_or_else(|| Failure::forbidden("This is not yours"))
    }
}
