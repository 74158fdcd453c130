//! Offers the app a host of our own in each value that may say where it calls.

use serde_json::Value;
use shakedown_model::stub::CHOSEN_HOST;
use shakedown_oracle::probe::is_named;

use crate::genome::Call;
use crate::guide::gene::{Gene, genes};
use crate::surface::Surface;

const ADDRESSES: &str =
    "url uri host hostname domain link href callback webhook endpoint server site feed source";

pub fn host_of(upstream: &str) -> &str {
    upstream.rsplit_once(':').map_or(upstream, |(host, _)| host)
}

/// Variants for the fields that are named like an address.
pub fn by_name(surface: &Surface, call: &Call) -> Vec<Call> {
    let is_address = |name: &str, shape| {
        let shape = surface.shapes.get(shape);
        matches!(shape.format(), Some("uri" | "url" | "hostname"))
            || (is_named(name, ADDRESSES) && shape.allows(shakedown_model::JsonType::String))
    };
    let places = surface.places(call).into_iter().filter(|own| is_address(&own.name, own.shape));
    places.take(8).flat_map(|place| offers(call, &Gene::at(place.spot))).collect()
}

/// Variants for the fields that hold this host, or a part of it.
pub fn by_value(surface: &Surface, call: &Call, host: &str) -> Vec<Call> {
    let shares = |value: Value| {
        let text = value.as_str().unwrap_or_default().to_lowercase();
        text.len() > 3 && (text.contains(host) || host.contains(&text))
    };
    let genes = genes(surface, call)
        .into_iter()
        .filter(|gene| !gene.is_in_reply() && gene.get(call).is_some_and(shares));
    genes.take(4).flat_map(|gene| offers(call, &gene)).collect()
}

/// The last ends the host where the app appends a domain of its own.
fn offers(call: &Call, gene: &Gene) -> Vec<Call> {
    let forms = [
        format!("http://{CHOSEN_HOST}/"),
        format!("https://{CHOSEN_HOST}/"),
        CHOSEN_HOST.into(),
        format!("{CHOSEN_HOST}/"),
    ];
    forms.into_iter().filter_map(|form| gene.variant(call, form.into())).collect()
}
