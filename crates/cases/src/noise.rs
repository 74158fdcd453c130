//! What a client or a proxy adds to a message, and what a test can do without.

use shakedown_model::Request;

use crate::names::listed;

const REQUEST_HEADERS: &str = "user-agent referer origin accept-language accept-encoding accept-charset \
    cache-control pragma dnt te priority purpose upgrade-insecure-requests connection keep-alive host via \
    forwarded x-real-ip proxy-authorization proxy-connection if-modified-since if-unmodified-since if-range \
    traceparent tracestate baggage b3 sentry-trace newrelic postman-token x-client-data alt-used";
const REQUEST_PREFIXES: [&str; 8] = [
    ":",
    "access-control-",
    "sec-",
    "x-forwarded-",
    "x-b3-",
    "x-datadog-",
    "x-amzn-trace",
    "x-envoy-",
];
const REPLY_HEADERS: &str = "date server connection keep-alive content-type content-length content-encoding \
    transfer-encoding via vary age expires pragma cache-control alt-svc x-powered-by x-frame-options \
    x-xss-protection x-content-type-options strict-transport-security content-security-policy";
const TRACKERS: [&str; 12] = [
    "_ga", "_gid", "_gcl", "_fb", "_hj", "__utm", "_pk_", "ajs_", "amp_", "mp_", "__cf", "__stripe",
];

/// Takes out the headers that say nothing about the request, or that refer to the client's cache.
pub(crate) fn clean(request: &mut Request) {
    request.headers.retain(|header| {
        let name = header.name.to_ascii_lowercase();
        let idle = match name.as_str() {
            "accept" => header.value == "*/*",
            "if-none-match" => header.value != "*",
            _ => listed(REQUEST_HEADERS, &name),
        };
        !idle && !REQUEST_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
    });
    request.cookies.retain(|cookie| !is_tracker(&cookie.name));
}

pub(crate) fn is_tracker(cookie: &str) -> bool {
    TRACKERS.iter().any(|prefix| cookie.starts_with(prefix))
}

pub(crate) fn is_reply_noise(header: &str) -> bool {
    listed(REPLY_HEADERS, header) || header.starts_with(':')
}
