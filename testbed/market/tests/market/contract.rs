//! Judges answers by the document that the market serves.

use serde_json::{Value, json};

use crate::client::{Answer, Client};

pub struct Contract(Value);

impl Contract {
    pub async fn of(client: &Client) -> Self {
        let mut document = client.call("GET /openapi.json").await.json();
        lower_nullable(&mut document);
        Self(document)
    }

    /// Each operation's name, such as `GET /shops/{id}`, and its description.
    pub fn operations(&self) -> Vec<(String, &Value)> {
        let mut operations = Vec::new();
        for (path, item) in self.0["paths"].as_object().expect("paths") {
            let methods = item.as_object().expect("a path item").iter();
            for (method, operation) in methods.filter(|(key, _)| *key != "parameters") {
                operations.push((format!("{} {path}", method.to_uppercase()), operation));
            }
        }
        operations
    }

    /// The operation that drew an answer.
    pub fn operation(&self, answer: &Answer) -> (String, &Value) {
        let sent: Vec<&str> =
            answer.line.split('?').next().unwrap_or_default().split('/').collect();
        let fits = |name: &str| {
            name.split('/').count() == sent.len()
                && name
                    .split('/')
                    .zip(&sent)
                    .all(|(own, sent)| own == *sent || own.starts_with('{'))
        };
        self.operations().into_iter().find(|(name, _)| fits(name)).expect("a documented operation")
    }

    /// The check that an answer fails, if any.
    pub fn breach(&self, answer: &Answer) -> Option<&'static str> {
        let Some(mut response) =
            self.operation(answer).1["responses"].get(answer.status.to_string())
        else {
            return Some("undocumented-status");
        };
        if let Some(reference) = response["$ref"].as_str() {
            response = self.0.pointer(reference.trim_start_matches('#')).expect("a response");
        }
        let schema = match answer.header("content-type") {
            _ if answer.status == 500 => return Some("server-error"),
            None if response.get("content").is_none() && answer.text.is_empty() => return None,
            media_type => &response["content"][media_type.unwrap_or_default()]["schema"],
        };
        if schema.is_null() {
            return Some("undocumented-media-type");
        }
        (!self.allows(schema, &answer.json())).then_some("response-schema")
    }

    pub fn allows(&self, schema: &Value, value: &Value) -> bool {
        let whole = json!({ "allOf": [schema], "components": self.0["components"] });
        let options = jsonschema::draft4::options().should_validate_formats(true);
        options.build(&whole).expect("a valid schema").is_valid(value)
    }
}

fn lower_nullable(value: &mut Value) {
    if value["nullable"] == true {
        value["type"] = json!([value["type"], "null"]);
    }
    value.as_object_mut().into_iter().flat_map(|map| map.values_mut()).for_each(lower_nullable);
}
