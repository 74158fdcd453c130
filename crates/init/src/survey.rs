//! What the running app shows to a visitor without credentials.

use shakedown_model::{Api, Request};
use shakedown_runner::Runner;
use url::Url;

use crate::{form, operations, probes, site};

#[derive(Default)]
pub(crate) struct Survey {
    /// Requests that were refused, each with its status.
    pub refused: Vec<(Request, u16)>,
    /// The schemes that `WWW-Authenticate` named, such as `Basic`.
    pub challenges: Vec<String>,
    /// The page with a login form.
    pub form: Option<Url>,
    /// The form is made by script, and was seen in a browser.
    pub is_scripted: bool,
}

impl Survey {
    pub async fn of(runner: &Runner, api: Option<&Api>, start: &Url) -> Self {
        let mut survey = Self::default();
        let mut redirected = Vec::new();
        for request in api.map_or_else(|| vec![Request::new("GET", "/")], probes) {
            let Some(response) = site::send(runner, request.clone(), None).await else { continue };
            if site::refuses(&response) {
                let challenges =
                    response.headers.iter().filter(|(name, _)| name == "www-authenticate");
                survey.challenges.extend(challenges.flat_map(|(_, value)| schemes(value)));
                survey.refused.push((request, response.status));
            } else if let Some(next) =
                response.header("location").and_then(|to| start.join(to).ok())
            {
                redirected.push((next, (request, response.status)));
            }
        }
        // A form beside an API that is open to all belongs to something else, such as an admin site.
        if api.is_none() || !survey.refused.is_empty() || !redirected.is_empty() {
            survey.form = form::find(runner, start).await;
            if survey.form.is_none() && api.is_none_or(|api| operations::logins(api).is_empty()) {
                survey.form = form::find_scripted(runner, start).await;
                survey.is_scripted = survey.form.is_some();
            }
        }
        let form = survey.form.as_ref().map(Url::path);
        redirected.retain(|(next, _)| Some(next.path()) == form);
        survey.refused.extend(redirected.into_iter().map(|(_, refused)| refused));
        survey
    }

    pub fn challenges_with(&self, scheme: &str) -> bool {
        self.challenges.iter().any(|own| own.eq_ignore_ascii_case(scheme))
    }
}

/// The schemes in `Bearer realm="a, b", Basic realm="c"`.
fn schemes(header: &str) -> Vec<String> {
    let unquoted: String = header.split('"').step_by(2).collect();
    let first_words = unquoted.split(',').filter_map(|part| part.split_whitespace().next());
    let is_scheme =
        |word: &&str| word.len() < 20 && word.chars().all(|c| c.is_ascii_alphanumeric());
    first_words.filter(is_scheme).map(str::to_owned).collect()
}
