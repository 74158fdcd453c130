//! The body modes of a Postman request.

use serde_json::{Value, json};
use shakedown_model::request::PartData;
use shakedown_model::{Body, Content, Param, Part, pointer};

use super::variables::Variables;
use super::{enabled, pairs};
use crate::collect::Collector;
use crate::json::{items, string};
use crate::message;

/// Stands for the content of a file that the collection names.
const FILE_CONTENT: &str = "Sample file";

/// `declared` is the request's own `Content-Type`.
pub(super) fn body(
    source: &Value,
    declared: Option<&str>,
    variables: &mut Variables,
    out: &mut Collector<'_>,
) -> Option<Body> {
    if source["disabled"] == true {
        return None;
    }
    let mut sample = || {
        out.note(
            "Files that the collection names are not read; uploads carry a short sample text.",
        );
        FILE_CONTENT.to_owned()
    };
    match source["mode"].as_str().unwrap_or("raw") {
        "raw" => {
            let by_language = match string(&source["options"]["raw"]["language"]) {
                "json" => "application/json",
                "xml" => "application/xml",
                "html" => "text/html",
                "javascript" => "application/javascript",
                _ => "",
            };
            let text = variables.fill_json(&pointer::plain(&source["raw"]));
            message::body(declared.unwrap_or(by_language), text.as_bytes())
        }
        "urlencoded" => match &source["urlencoded"] {
            Value::String(text) => {
                message::body("application/x-www-form-urlencoded", variables.fill(text).as_bytes())
            }
            list => message::form(
                pairs(list)
                    .map(|(key, value)| Param::new(variables.fill(&key), variables.fill(&value)))
                    .collect(),
            ),
        },
        "formdata" => {
            let part = |field: &Value| {
                let is_file = field["type"] == "file";
                Part {
                    name: variables.fill(string(&field["key"])),
                    filename: is_file.then(|| file_name(&field["src"])),
                    media_type: field["contentType"]
                        .as_str()
                        .filter(|own| !own.is_empty())
                        .map(str::to_owned),
                    data: PartData::Text(if is_file {
                        sample()
                    } else {
                        variables.fill(&pointer::plain(&field["value"]))
                    }),
                }
            };
            message::multipart_form(
                enabled(&source["formdata"])
                    .map(part)
                    .filter(|part| !part.name.is_empty())
                    .collect(),
            )
        }
        "file" => {
            let text = source["file"]["content"].as_str().map_or_else(sample, str::to_owned);
            message::body(declared.unwrap_or("application/octet-stream"), text.as_bytes())
        }
        "graphql" => {
            let graphql = &source["graphql"];
            let mut value = json!({"query": variables.fill(string(&graphql["query"]))});
            if let Ok(given) =
                serde_json::from_str(&variables.fill_json(&pointer::plain(&graphql["variables"])))
            {
                value["variables"] = given;
            }
            if let Some(name) = graphql["operationName"].as_str() {
                value["operationName"] = name.into();
            }
            Some(Body { media_type: "application/json".to_owned(), content: Content::Json(value) })
        }
        _ => None,
    }
}

/// Without the folders, which tell of the author's machine.
fn file_name(source: &Value) -> String {
    let path = string(items(source).first().unwrap_or(source));
    path.rsplit(['/', '\\'])
        .next()
        .filter(|name| !name.is_empty())
        .unwrap_or("sample.txt")
        .to_owned()
}
