//! Filling the form with which a page asks for a name and a password.

use std::time::Duration;

use serde_json::{Value, json};
use shakedown_model::Param;

use crate::{BrowserError, Locator, Page};

/// A button that opens the form, a page for the name, a page for the password, and one to spare.
const MOST_PAGES: usize = 4;
/// Some pages show or leave the form only after a pause that settling does not wait for.
const PAUSES: [u64; 4] = [100, 300, 600, 1000];
const SCRIPT: &str = include_str!("../assets/login.js");

#[derive(Clone, Default)]
pub struct LoginForm<'a> {
    pub username: &'a str,
    pub password: &'a str,
    /// A field's name or id, or a CSS selector. Default: the likeliest field.
    pub username_field: Option<&'a str>,
    pub password_field: Option<&'a str>,
    /// Further fields, named likewise.
    pub fields: Vec<Param>,
}

impl LoginForm<'_> {
    /// An expression for what the page shows of the form.
    fn survey(&self) -> String {
        format!("({})({})", SCRIPT.trim_end().trim_end_matches(';'), self.hints())
    }

    fn hints(&self) -> Value {
        json!({"username": self.username_field, "password": self.password_field})
    }

    fn part(&self, name: &str) -> Locator {
        Locator::Script(format!("{}.{name}", self.survey()))
    }
}

impl Page {
    /// Whether the page shows exactly one field for a password.
    pub async fn has_login_form(&self) -> Result<bool, BrowserError> {
        self.shows(&LoginForm::default(), "password").await
    }

    /// Whether the page shows the form, or a link or button that leads to it.
    pub async fn offers_login(&self) -> Result<bool, BrowserError> {
        let parts = [("password", false), ("opener", false)];
        Ok(self.first_shown(&LoginForm::default(), &parts).await?.is_some())
    }

    /// Finds the form, also behind a button or spread over two pages, fills it and sends it. False if
    /// the page still asks for the password afterwards.
    pub async fn log_in(&self, form: &LoginForm<'_>) -> Result<bool, BrowserError> {
        let (mut has_opened, mut has_named) = (false, false);
        for _ in 0..MOST_PAGES {
            let mut pauses = PAUSES.iter();
            let part = loop {
                let parts = [("password", false), ("username", has_named), ("opener", has_opened)];
                if let Some(part) = self.first_shown(form, &parts).await? {
                    break part;
                }
                self.pause(*pauses.next().ok_or_else(no_form)?).await?;
            };
            if part == "opener" {
                has_opened = true;
                self.click(&form.part(part)).await?;
                self.settle().await?;
                continue;
            }
            has_named = true;
            self.submit(form, part).await?;
            if part == "password" {
                return self.leaves(form).await;
            }
        }
        Err(no_form())
    }

    async fn first_shown(
        &self,
        form: &LoginForm<'_>,
        parts: &[(&'static str, bool)],
    ) -> Result<Option<&'static str>, BrowserError> {
        for (part, is_done) in parts {
            if !is_done && self.shows(form, part).await? {
                return Ok(Some(part));
            }
        }
        Ok(None)
    }

    /// Fills what is shown, and sends it from the field `last`.
    async fn submit(&self, form: &LoginForm<'_>, last: &str) -> Result<(), BrowserError> {
        let further = form.fields.iter().map(|field| {
            let named = format!("__shakedown.field({})", Value::from(field.name.as_str()));
            (Locator::Script(named), field.value.as_str())
        });
        let own = [(form.part("username"), form.username), (form.part("password"), form.password)];
        for (field, text) in Vec::from_iter(further.chain(own)) {
            match self.fill(&field, text).await {
                Ok(()) | Err(BrowserError::NoElement(_)) => {}
                Err(error) => return Err(error),
            }
        }
        // The page may enable its button only once it has checked the fields.
        self.settle().await?;
        if self.shows(form, "button").await? {
            self.click(&form.part("button")).await?;
        } else {
            self.on_element(&form.part(last), "element.focus()").await?;
            self.press("Enter").await?;
        }
        self.settle().await
    }

    async fn leaves(&self, form: &LoginForm<'_>) -> Result<bool, BrowserError> {
        let mut pauses = PAUSES.iter();
        while self.shows(form, "password").await? {
            let Some(pause) = pauses.next() else { return Ok(false) };
            self.pause(*pause).await?;
        }
        Ok(true)
    }

    async fn pause(&self, milliseconds: u64) -> Result<(), BrowserError> {
        tokio::time::sleep(Duration::from_millis(milliseconds)).await;
        self.settle().await
    }

    async fn shows(&self, form: &LoginForm<'_>, part: &str) -> Result<bool, BrowserError> {
        Ok(self.evaluate(&format!("Boolean({}.{part})", form.survey())).await? == true)
    }
}

fn no_form() -> BrowserError {
    BrowserError::NoElement("login form".into())
}
