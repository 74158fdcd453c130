//! A call that the app makes, without what varies from one time to the next.

use shakedown_model::route::path_matches;
use shakedown_model::sensed::marker_number;
use shakedown_model::{UpstreamCall, wire};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Route {
    pub upstream: String,
    pub method: String,
    /// A template.
    pub path: String,
}

impl Route {
    /// `known` are the values that the app was given, by a request or by another reply.
    pub fn of(call: &UpstreamCall, known: &[String]) -> Self {
        let is_variable = |segment: &str| {
            let text = wire::decode(segment).to_lowercase();
            let digits = text.bytes().filter(u8::is_ascii_digit).count();
            let is_given = |own: &String| *own == text || (own.len() > 3 && text.contains(own));
            let is_odd =
                text.len() > 40 || text.contains(['{', '}', ' ']) || marker_number(&text).is_some();
            !text.is_empty()
                && (digits == text.len() || digits > 3 || is_odd || known.iter().any(is_given))
        };
        let mut count = 0;
        let segments = call.request.path.split('/').map(|segment| match is_variable(segment) {
            true => {
                count += 1;
                if count == 1 { "{id}".to_owned() } else { format!("{{id{count}}}") }
            }
            false => segment.to_owned(),
        });
        let path = Vec::from_iter(segments).join("/");
        Self { upstream: call.upstream.clone(), method: call.request.method.clone(), path }
    }

    pub fn takes(&self, call: &UpstreamCall) -> bool {
        (&self.upstream, &self.method) == (&call.upstream, &call.request.method)
            && path_matches(&self.path, &call.request.path)
    }
}

#[cfg(test)]
mod tests {
    use shakedown_model::Request;

    use super::*;

    #[test]
    fn ids_and_given_values_become_variables() {
        let call =
            |path| UpstreamCall { request: Request::new("GET", path), ..UpstreamCall::default() };
        let route = Route::of(&call("/v2/users/Kim%20Lee/orders/17/eur.json"), &["eur.".into()]);
        assert_eq!(route.path, "/v2/users/{id}/orders/{id2}/{id3}");
        assert!(
            route.takes(&call("/v2/users/a/orders/b/c"))
                && !route.takes(&call("/v3/users/a/orders/b/c"))
        );
    }
}
