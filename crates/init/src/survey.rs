//! What the running app shows to a visitor without credentials.

use shakedown_model::{Api, Request};
use shakedown_runner::Runner;
use url::Url;

use crate::{form, probes, site};

#[derive(Default)]
pub(crate) struct Survey {
    /// Requests that were refused, each with its status.
    pub refused: Vec<(Request, u16)>,
    /// The schemes that `WWW-Authenticate` named, such as `Basic`.
    pub challenges: Vec<String>,
    /// The page with a login form.
    pub form: Option<Url>,
}

impl Survey {
    pub async fn of(runner: &Runner, api: Option<&Api>, start: Option<&Url>) -> Self {
        let mut survey = Self::default();
        for request in api.map_or_else(|| vec![Request::new("GET", "/")], probes) {
            let response = site::send(runner, request.clone(), None).await;
            let Some(response) = response.filter(site::refuses) else { continue };
            let challenges = response.headers.iter().filter(|(name, _)| name == "www-authenticate");
            survey.challenges.extend(challenges.flat_map(|(_, value)| schemes(value)));
            survey.refused.push((request, response.status));
        }
        // A form beside an API that is open to all belongs to something else, such as an admin site.
        if let Some(start) = start.filter(|_| api.is_none() || !survey.refused.is_empty()) {
            survey.form = form::find(runner, start).await;
        }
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
