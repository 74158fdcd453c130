//! All that a handler has: the request, the caller, and the portal's state.

use std::any::{Any, TypeId};
use std::collections::HashMap;
use std::fs::File;
use std::io::Write;
use std::ops::Deref;

use serde_json::json;
use xxhash_rust::xxh3::xxh3_128;

use crate::flaws::{Flaws, Planted};
use crate::html::escape;
use crate::input::Input;
use crate::reply::Reply;
use crate::sessions;
use crate::store::{Store, User};

/// The clock starts here, in seconds since 1970, and only its hook moves it.
pub const EPOCH: i64 = 1_767_225_600;

/// One value of each type, made when it is first asked for.
#[derive(Default)]
pub struct Shelf(HashMap<TypeId, Box<dyn Any + Send>>);

impl Shelf {
    fn get<T: Any + Default + Send>(&mut self) -> &mut T {
        let value = self.0.entry(TypeId::of::<T>()).or_insert_with(|| Box::new(T::default()));
        value.downcast_mut().expect("a value is kept under its own type")
    }
}

/// What a reset leaves alone.
pub struct Process {
    pub flaws: Flaws,
    pub log: Option<File>,
    /// How far the clock has been moved, in seconds.
    pub shift: i64,
    pub counter: u64,
    pub shelf: Shelf,
}

pub struct Call<'a> {
    pub input: &'a Input,
    pub store: &'a mut Store,
    pub process: &'a mut Process,
    pub caller: Option<User>,
    /// The caller is known by a token, not by a cookie.
    pub by_bearer: bool,
    /// The id in the session cookie that came, or in the one that is being set.
    pub session: Option<String>,
    pub new_cookies: Vec<String>,
}

impl Deref for Call<'_> {
    type Target = Input;

    fn deref(&self) -> &Input {
        self.input
    }
}

impl Call<'_> {
    pub fn has(&self, flaw: &Planted) -> bool {
        self.process.flaws.has(flaw)
    }

    pub fn user(&self) -> Option<User> {
        self.caller.clone()
    }

    pub fn member(&mut self) -> Result<User, Reply> {
        self.user().ok_or_else(|| match self.is_api() {
            true => self.refuse(401, "Log in first"),
            false => Reply::redirect("/login"),
        })
    }

    pub fn admin(&mut self) -> Result<User, Reply> {
        let user = self.member()?;
        if user.admin { Ok(user) } else { Err(self.refuse(403, "This is for administrators")) }
    }

    /// Another site can send neither a bearer token nor a JSON body, so those need no token.
    pub fn check_csrf(&mut self) -> Result<(), Reply> {
        if self.by_bearer
            || !self.json.is_null()
            || self.field("csrf") == sessions::csrf_token(self)
        {
            return Ok(());
        }
        Err(self.refuse(403, "The form has expired. Reload the page and try again"))
    }

    /// A field that must be filled, and of a sensible length.
    pub fn required(&mut self, name: &str) -> Result<String, Reply> {
        let value = self.field(name);
        let is_text = self.json.is_null() || self.json[name].is_string();
        match value.chars().count() {
            1..=200 if is_text && !value.trim().is_empty() => Ok(value),
            _ => Err(self.refuse(400, &format!("{name} must be text of 1 to 200 characters"))),
        }
    }

    /// JSON under `/api`, and a page elsewhere.
    pub fn refuse(&mut self, status: u16, why: &str) -> Reply {
        if self.is_api() {
            return Reply::json(status, json!({ "error": why }));
        }
        self.page("Sorry", &format!("<p class=\"error\">{}.</p>", escape(why))).with_status(status)
    }

    pub fn set_cookie(&mut self, cookie: &str) {
        self.new_cookies.push(cookie.into());
    }

    /// A module's own data, which a reset drops.
    pub fn state<T: Any + Default + Send>(&mut self) -> &mut T {
        self.store.shelf.get()
    }

    /// A module's own data that outlives a reset.
    pub fn lasting<T: Any + Default + Send>(&mut self) -> &mut T {
        self.process.shelf.get()
    }

    pub fn now(&self) -> i64 {
        EPOCH.saturating_add(self.process.shift)
    }

    pub fn log(&mut self, line: &str) {
        if let Some(file) = &mut self.process.log {
            // A full disk is no reason to refuse a request.
            let _ = file.write_all(format!("{line}\n").as_bytes());
        }
    }

    /// A number that no earlier call has given.
    pub fn serial(&mut self) -> u64 {
        self.process.counter += 1;
        self.process.counter
    }

    /// 32 hexadecimal digits that look random, and are the same in each run.
    pub fn token(&mut self) -> String {
        digest(&self.serial().to_string())
    }
}

pub fn digest(text: &str) -> String {
    format!("{:032x}", xxh3_128(text.as_bytes()))
}
