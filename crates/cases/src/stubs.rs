//! Makes stubs of the calls that a service made.

use std::collections::HashSet;

use shakedown_model::scenario::Label;
use shakedown_model::stub::{Reply, Stub, Upstream};
use shakedown_model::{Param, media};
use shakedown_runner::Hazard;
use shakedown_traffic::message;

use crate::carried::carried;
use crate::login;
use crate::noise::is_reply_noise;
use crate::path::Template;
use crate::sites::{Seen, names_host, split_port};

/// The stub for an answered call. `varies` tells the values that differ from run to run.
fn stub(call: &Seen, upstreams: &[Upstream], varies: &dyn Fn(&str) -> bool) -> Option<Stub> {
    let (request, response) = (&call.recorded.request, call.recorded.response.as_ref()?);
    let is_meant = |upstream: &&Upstream| match &upstream.host {
        Some(host) => names_host(host, &call.host),
        None => split_port(&call.host).0.split('.').next() == Some(&upstream.name),
    };
    let is_login = login::attempt(&call.recorded, request, Hazard::None).is_some();
    let labels = [
        (is_login, Label::Login),
        (response.is_success() && login::token(response).is_some(), Label::TokenCreation),
        (carried(request).iter().any(|carried| carried.evident), Label::Token),
        (shakedown_init::says_logout(&request.path), Label::Logout),
        (response.status >= 500, Label::Crash),
    ];
    let headers = response.headers.iter().filter(|(name, _)| !is_reply_noise(name));
    let media_type = response.header("content-type").map(media::essence).unwrap_or_default();
    Some(Stub {
        oddity: None,
        invented: false,
        upstream: upstreams
            .iter()
            .find(is_meant)
            .map_or(&call.host, |upstream| &upstream.name)
            .clone(),
        method: request.method.clone(),
        path: Template::infer(&request.path, false, &|value, _| varies(value)).path,
        reply: Reply {
            status: response.status,
            headers: headers.map(|(name, value)| Param::new(name, value)).collect(),
            body: message::body(
                response.header("content-type").unwrap_or(&media_type),
                &response.body,
            ),
        },
        fault: None,
        calls: 1,
        labels: labels.into_iter().filter_map(|(holds, label)| holds.then_some(label)).collect(),
    })
}

/// One stub for each call, in their order. Calls of one operation that got the same reply in a row share theirs.
pub(crate) fn stubs<'a>(
    calls: impl Iterator<Item = &'a Seen>,
    upstreams: &[Upstream],
    varying: &HashSet<String>,
) -> Vec<Stub> {
    let mut stubs: Vec<Stub> = Vec::new();
    for new in calls.filter_map(|call| stub(call, upstreams, &|value| varying.contains(value))) {
        let same_route = |old: &&mut Stub| {
            (&old.upstream, &old.method, &old.path) == (&new.upstream, &new.method, &new.path)
        };
        match stubs.iter_mut().rev().find(same_route) {
            Some(old)
                if (old.reply.status, &old.reply.body) == (new.reply.status, &new.reply.body) =>
            {
                old.calls += 1
            }
            _ => stubs.push(new),
        }
    }
    stubs
}
