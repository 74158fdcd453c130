//! The syntax of a Web Fuzzing Commons auth file.

use std::path::Path;

use serde::Deserialize;
use serde_json::Value;
use shakedown_model::{pointer, text};

use crate::InitError;

// Values are read as strings, not through `Value`, so that `password: 007` keeps its spelling.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct File {
    auth: Vec<Entry>,
    auth_template: Option<Entry>,
}

/// Declares tables whose absent keys are filled from the same table of the template.
macro_rules! tables {
    ($($name:ident { $($(#[$attribute:meta])* $field:ident: $kind:ty),* })*) => {$(
        #[derive(Clone, Default, Deserialize)]
        #[serde(rename_all = "camelCase")]
        pub(super) struct $name {
            $($(#[$attribute])* pub $field: Option<$kind>),*
        }

        impl Inherit for $name {
            fn inherit(&mut self, template: &Self) {
                $(match (&mut self.$field, &template.$field) {
                    (Some(own), Some(other)) => own.inherit(other),
                    (own @ None, other) => own.clone_from(other),
                    (Some(_), None) => {}
                })*
            }
        }
    )*};
}

trait Inherit {
    fn inherit(&mut self, _template: &Self) {}
}

impl Inherit for String {}
impl Inherit for bool {}
impl<T> Inherit for Vec<T> {}

// `extractFromField`, `httpHeaderName` and `headerPrefix` are the spellings of older files.
tables! {
    Entry {
        name: String,
        require_mock_handling: bool,
        fixed_headers: Vec<Header>,
        login_endpoint_auth: Call,
        create_users: Call
    }
    Call {
        endpoint: String,
        #[serde(rename = "externalEndpointURL")] external_url: String,
        verb: String,
        content_type: String,
        payload_raw: String,
        payload_user_pwd: UserPassword,
        headers: Vec<Header>,
        token: Token
    }
    UserPassword { username: String, password: String, username_field: String, password_field: String }
    Token {
        extract_from: String,
        #[serde(alias = "extractFromField")] extract_selector: String,
        send_in: String,
        #[serde(alias = "httpHeaderName")] send_name: String,
        send_template: String,
        header_prefix: String
    }
}

#[derive(Clone, Deserialize)]
pub(super) struct Header {
    pub name: String,
    pub value: String,
}

const KNOWN_KEYS: &str = "$schema schemaVersion auth authTemplate name value requireMockHandling fixedHeaders \
    loginEndpointAuth createUsers endpoint externalEndpointURL verb contentType payloadRaw payloadUserPwd \
    headers token expectCookies username password usernameField passwordField extractFrom extractSelector \
    sendIn sendName sendTemplate extractFromField httpHeaderName headerPrefix generators placeHolder \
    minLength maxLength prefix postfix";

/// The entries with the template applied, and the pointers of the keys that mean nothing here.
pub(super) fn read(path: &Path) -> Result<(Vec<Entry>, Vec<String>), InitError> {
    let bytes =
        std::fs::read(path).map_err(|cause| InitError::Read { path: path.into(), cause })?;
    let source = text::decode_file(&bytes);
    // The parser's own message quotes the file, passwords included.
    let at = |error: serde_saphyr::Error| error.location().map_or(1, |location| location.line());
    let tree: Value = serde_saphyr::from_str(&source)
        .map_err(|error| InitError::AuthSyntax { path: path.into(), line: at(error) })?;
    let mut file: File = serde_saphyr::from_str(&source)
        .map_err(|error| InitError::AuthShape { path: path.into(), line: at(error) })?;
    if let Some(template) = &file.auth_template {
        file.auth.iter_mut().for_each(|entry| entry.inherit(template));
    }
    let mut unknown: Vec<String> = Vec::new();
    pointer::walk(&tree, &mut |at, _| {
        let known = |key: String| {
            key.parse::<usize>().is_ok() || KNOWN_KEYS.split(' ').any(|own| own == key)
        };
        let reported = unknown.last().is_some_and(|parent| pointer::within(at, parent));
        if !reported && !pointer::keys(at).next_back().is_none_or(known) {
            unknown.push(at.to_owned());
        }
    });
    Ok((file.auth, unknown))
}
