//! The envelope of stored files: readable JSON that starts with a `format` number.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// The format of scenario, finding and report files that this version writes.
pub const FORMAT: u32 = 1;

#[derive(Debug, thiserror::Error)]
pub enum StoredError {
    #[error("{0}; it is damaged, or Shakedown did not write it")]
    Malformed(#[from] serde_json::Error),
    #[error("it has format {0}, and this version reads up to {FORMAT}; upgrade Shakedown")]
    Newer(u32),
}

#[derive(Serialize)]
struct Envelope<'a, T> {
    format: u32,
    #[serde(flatten)]
    content: &'a T,
}

/// For large files that only Shakedown reads.
pub fn to_line<T: Serialize>(content: &T) -> String {
    serde_json::to_string(&Envelope { format: FORMAT, content }).unwrap_or_default() + "\n"
}

pub fn to_json<T: Serialize>(content: &T) -> String {
    // Stored types have only string keys, so serializing them cannot fail.
    serde_json::to_string_pretty(&Envelope { format: FORMAT, content }).unwrap_or_default() + "\n"
}

/// Reads a stored file, however an editor saved it since.
pub fn from_json<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, StoredError> {
    #[derive(Deserialize)]
    struct Head {
        format: u32,
    }
    let text = crate::text::decode_file(bytes);
    match serde_json::from_str::<Head>(&text)?.format {
        newer if newer > FORMAT => Err(StoredError::Newer(newer)),
        _ => Ok(serde_json::from_str(&text)?),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Action, Body, Content, Fact, Fresh, Request, Scenario, Slot, Source, Step};
    use serde_json::json;

    #[test]
    fn a_scenario_survives_the_round_trip() {
        let mut upload = Request::new("PUT", "/file");
        upload.body =
            Some(Body { media_type: "image/png".into(), content: Content::Binary(vec![0, 255]) });
        let mut create = Step::send(
            Request::new("POST", "/a").with_json(json!({"n": u64::MAX, "z": null})),
            Some("al"),
        )
        .bind(Slot::Json("/id".into()), Source::Fresh(Fresh::Uuid));
        create.expect = vec![Fact::SUCCESS, Fact::NotJson {}];
        let null = Step::send(Request::new("POST", "/a").with_json(json!(null)), None);
        let scenario = Scenario::of(vec![
            create,
            null,
            Step::send(upload, None),
            Step::new(Action::Logout {}),
        ]);
        assert_eq!(from_json::<Scenario>(to_json(&scenario).as_bytes()).unwrap(), scenario);
    }

    #[test]
    fn a_newer_format_is_refused_by_name() {
        let error = from_json::<Scenario>(br#"{"format": 99, "steps": 1}"#).unwrap_err();
        assert!(error.to_string().contains("upgrade Shakedown"));
    }
}
