//! Values that code often fails to expect, and damage that no value can express. None of them does harm.

use std::sync::LazyLock;

use serde_json::{Value, json};
use shakedown_model::{Body, Content, Param, Slot, Step, pointer};

/// The kind of place that an edge value is meant for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Text,
    Number,
    Time,
    /// Of the wrong type or shape for most places.
    Any,
}

pub struct EdgeValue {
    pub class: Class,
    pub value: Value,
    /// How often it breaks real code, compared with the others.
    pub prior: f64,
}

impl EdgeValue {
    /// A filter could read it as "everything".
    pub fn is_wildcard(&self) -> bool {
        matches!(self.value.as_str(), Some("*" | "%"))
    }
}

pub static EDGES: LazyLock<Vec<EdgeValue>> = LazyLock::new(|| {
    let nested = (0..40).fold(json!(1), |inner, _| json!({"a": inner}));
    let texts = |texts: &[&str]| texts.iter().copied().map(Value::from).collect::<Vec<_>>();
    let groups = [
        (
            Class::Text,
            3.0,
            texts(&[
                "",
                "a\0b",
                "'",
                "é€日😀é€日😀é€日😀é€日😀é€日😀é€日😀é€日😀",
                &"a".repeat(300),
            ]),
        ),
        (
            Class::Text,
            1.0,
            texts(&[
                " ", "\"", "%", "*", "\\", "(", "[", "{", "{{", "<", "a/b", "a.b", "a,b", "a:b",
                "-a", "_a", "a\nb", "%s%n", "İß", "²",
            ]),
        ),
        (
            Class::Text,
            1.0,
            texts(&[
                "null",
                "0",
                "-1",
                "NaN",
                "99999999999999999999",
                "{}",
                "[1]",
                "e30=",
                "W10=",
                &"ab".repeat(2500),
            ]),
        ),
        (Class::Number, 5.0, vec![json!(-1), json!(1_u64 << 63)]),
        (Class::Number, 4.0, vec![json!(0)]),
        (Class::Number, 2.5, vec![json!(i64::MAX), json!(1_u64 << 31)]),
        (
            Class::Number,
            1.0,
            vec![
                json!(1),
                json!(i32::MAX),
                json!(i32::MIN),
                json!(i64::MIN),
                json!(1_000_000_000_000_000_u64),
                json!(0.5),
                json!(1e308),
                json!(-1e308),
                json!(1e-9),
            ],
        ),
        (Class::Time, 5.0, texts(&["0001-01-01T00:00:00+14:00"])),
        (
            Class::Time,
            3.0,
            texts(&["9999-12-31T23:59:59-12:00", "0001-01-01T00:00:00Z", "9999-12-31T23:59:59Z"]),
        ),
        (
            Class::Time,
            1.5,
            texts(&[
                "2031-02-30",
                "2031-02-30T25:00:00Z",
                "2031-01-01T00:00:00",
                "0000-01-01",
                "9999-12-31",
                "1969-12-31T23:59:59Z",
            ]),
        ),
        (Class::Any, 5.0, vec![json!(null)]),
        (Class::Any, 2.5, vec![json!([]), json!({})]),
        (
            Class::Any,
            1.0,
            vec![
                json!("text"),
                json!(7),
                json!(true),
                json!([null]),
                json!([[]]),
                json!(["a", "a"]),
                json!({"": null}),
                json!({"a": {"b": []}}),
                nested,
            ],
        ),
    ];
    groups
        .into_iter()
        .flat_map(|(class, prior, values)| {
            values.into_iter().map(move |value| EdgeValue { class, value, prior })
        })
        .collect()
});

/// JSON that parsers read in different ways, and that no parsed value can hold.
pub const LITERALS: [&str; 4] = ["NaN", "1e999", "123456789012345678901234567890", "\"\\ud800\""];

#[derive(Clone, Debug, PartialEq)]
pub enum Raw {
    /// One of [`LITERALS`] in a place of the JSON body.
    Literal {
        at: String,
        literal: &'static str,
    },
    CutShort,
    EmptyBody,
    NotUtf8,
    DeepNesting,
    MediaType(&'static str),
    /// A parameter whose bytes are not UTF-8.
    BadEscape(Slot),
    /// A query parameter that the document does not have, or a second one of a name.
    ExtraQuery(Param),
}

impl Raw {
    pub fn apply(&self, step: &mut Step) {
        let Some(request) = step.request_mut() else { return };
        let replaced = match (self, &mut request.body) {
            (Self::ExtraQuery(param), _) => return request.query.push(param.clone()),
            (Self::BadEscape(slot), _) => {
                let params = if matches!(slot, Slot::Path(_)) {
                    &mut request.path_params
                } else {
                    &mut request.query
                };
                let name = slot.name();
                params
                    .iter_mut()
                    .filter(|param| param.name == name)
                    .for_each(|param| (param.value, param.encoded) = ("a%ff".into(), true));
                return step.bindings.retain(|binding| binding.into != *slot);
            }
            (Self::MediaType(media_type), Some(body)) => {
                return body.media_type = (*media_type).into();
            }
            (_, Some(body)) => self.content(body).map(|content| body.content = content),
            (_, None) => None,
        };
        if replaced.is_some() {
            step.bindings.retain(|binding| !matches!(binding.into, Slot::Json(_) | Slot::Field(_)));
        }
    }

    fn content(&self, body: &Body) -> Option<Content> {
        const MARK: &str = "\u{e000}";
        Some(match (self, &body.content) {
            (_, Content::Multipart(_)) => return None,
            (Self::EmptyBody, _) => Content::Text(String::new()),
            (Self::NotUtf8, _) => Content::Binary(b"{\"a\":\"\xff\xfe\"}".to_vec()),
            (Self::DeepNesting, _) => Content::Text("[".repeat(3000) + &"]".repeat(3000)),
            (Self::CutShort, Content::Json(_)) => Content::Text("{\"a\":".into()),
            (Self::CutShort, Content::Text(text)) => {
                Content::Text(text.chars().take(text.chars().count() / 2).collect())
            }
            (Self::Literal { at, literal }, Content::Json(root)) => {
                let mut root = root.clone();
                pointer::set(&mut root, at, MARK.into());
                Content::Text(root.to_string().replacen(&format!("\"{MARK}\""), literal, 1))
            }
            _ => return None,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use shakedown_model::{Fresh, Request, Source};

    #[test]
    fn a_literal_lands_in_its_place_and_ends_the_bodys_bindings() {
        let request = Request::new("POST", "/a").with_json(json!({"n": 1, "s": "x"}));
        let mut step =
            Step::send(request, None).bind(Slot::Json("/s".into()), Source::Fresh(Fresh::Uuid));
        Raw::Literal { at: "/n".into(), literal: "NaN" }.apply(&mut step);
        assert_eq!(
            step.request().unwrap().body.as_ref().unwrap().content,
            Content::Text(r#"{"n":NaN,"s":"x"}"#.into())
        );
        assert!(step.bindings.is_empty());
    }
}
