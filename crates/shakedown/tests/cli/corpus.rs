//! Public documents: every operation is listed, and gets a request that is valid for it.

use std::path::PathBuf;

use serde_json::{Value, json};
use shakedown_model::api::{In, Parameter};
use shakedown_model::media::{self, Kind};
use shakedown_model::wire::{self, Piece};
use shakedown_model::{Api, Operation};
use shakedown_schema::{Direction, Validator};

use crate::stub::{Reply, Seen, Stub, pairs};
use crate::support::Project;

fn corpus(path: &str) -> String {
    PathBuf::from(std::env::var("SHAKEDOWN_CORPUS").unwrap()).join(path).display().to_string()
}

fn is_valid(api: &Api, schema: &Value, value: &Value) -> bool {
    Validator::new(schema, &api.definitions, Direction::Request).unwrap().is_valid(value)
}

/// Whether some reading of these texts, as a server might make it, satisfies the schema.
fn reads_as_valid(api: &Api, schema: &Value, texts: &[String]) -> bool {
    let typed = |text: &str| serde_json::from_str(text).unwrap_or_else(|_| Value::from(text));
    let items = || texts.iter().flat_map(|text| text.split([',', '|', '\t']));
    let readings = [
        texts[0].as_str().into(),
        typed(&texts[0]),
        items().map(typed).collect(),
        items().map(Value::from).collect(),
    ];
    readings.iter().any(|reading| is_valid(api, schema, reading))
}

/// The values of the template's variables, if the path fits it.
fn path_values<'a>(pieces: &[Piece<'a>], path: &str) -> Option<Vec<(&'a str, String)>> {
    match pieces.split_first() {
        None => path.is_empty().then(Vec::new),
        Some((Piece::Literal(text), rest)) => path_values(rest, path.strip_prefix(text)?),
        Some((Piece::Variable(name), rest)) => {
            (1..=path.find('/').unwrap_or(path.len())).find_map(|end| {
                Some(
                    [
                        vec![(*name, wire::decode(&path[..end]).into())],
                        path_values(rest, &path[end..])?,
                    ]
                    .concat(),
                )
            })
        }
    }
}

fn is_valid_request(api: &Api, operation: &Operation, seen: &Seen) -> bool {
    let path = seen.path().strip_prefix(operation.base_path.as_ref().unwrap_or(&api.base_path));
    let Some(variables) = path
        .filter(|_| seen.method == operation.method)
        .and_then(|path| path_values(&wire::pieces(&operation.template), path))
    else {
        return false;
    };
    let parameter_is_valid = |parameter: &Parameter| {
        let named = |pairs: Vec<(String, String)>| {
            pairs
                .into_iter()
                .filter(|(name, _)| *name == parameter.name)
                .map(|(_, value)| value)
                .collect()
        };
        let texts: Vec<String> = match parameter.location {
            In::Path => named(
                variables.iter().map(|(name, value)| (name.to_string(), value.clone())).collect(),
            ),
            In::Header => seen.header(&parameter.name).map(str::to_owned).into_iter().collect(),
            In::Cookie => {
                named(pairs(&seen.header("cookie").unwrap_or_default().replace("; ", "&")))
            }
            In::Query | In::QueryString => named(seen.query()),
        };
        if texts.is_empty() {
            !parameter.required
        } else {
            reads_as_valid(api, &parameter.schema, &texts)
        }
    };
    let body_is_valid = operation.body.as_ref().is_none_or(|body| {
        let Some(sent) = seen.header("content-type") else { return !body.required };
        body.content.iter().filter(|media| media::covers(&media.media_type, sent)).any(|media| {
            match media::kind(sent) {
                Kind::Json => serde_json::from_slice(&seen.body)
                    .is_ok_and(|value| is_valid(api, &media.schema, &value)),
                Kind::Form => {
                    let as_text = pairs(&seen.text())
                        .into_iter()
                        .map(|(name, text)| (name, Value::from(text)));
                    let typed = as_text.clone().map(|(name, text)| {
                        (name, serde_json::from_str(text.as_str().unwrap()).unwrap_or(text))
                    });
                    is_valid(api, &media.schema, &as_text.collect())
                        || is_valid(api, &media.schema, &typed.collect())
                }
                Kind::Multipart => {
                    let required = media.schema["required"].as_array().into_iter().flatten();
                    sent.contains("boundary=")
                        && required
                            .into_iter()
                            .all(|name| seen.text().contains(&format!("name={name}")))
                }
                _ => !seen.body.is_empty(),
            }
        })
    });
    body_is_valid && operation.parameters.iter().all(parameter_is_valid)
}

#[test]
#[ignore = "needs SHAKEDOWN_CORPUS"]
fn every_operation_is_listed_and_gets_a_valid_request() {
    for line in std::fs::read_to_string(corpus("openapi/expected.tsv")).unwrap().lines() {
        let (name, count) = line.split_once('\t').unwrap();
        let (project, file, count) =
            (Project::new(), corpus(&format!("openapi/{name}")), count.parse::<u64>().unwrap());
        assert_eq!(
            project.run(&["list", "operations", &file]).exits(0).out.lines().count() as u64,
            count,
            "{name}"
        );
        if count == 0 {
            continue;
        }
        let server = Stub::start(|_| Reply::empty(204));
        project
            .seeded(&["fuzz", &file, "--url", &server.url, "--disable", "all"], 1, 5 * count + 10)
            .exits(0);
        let api = shakedown_openapi::load(&file, &mut |path| std::fs::read(path)).unwrap().api;
        let seen = server.seen();
        let missed = api
            .operations
            .iter()
            .filter(|operation| !seen.iter().any(|seen| is_valid_request(&api, operation, seen)));
        assert_eq!(missed.map(Operation::name).collect::<Vec<_>>(), [""; 0], "{name}");
    }
}

/// What a case's server saw, and the findings, when it gave this answer to everything.
fn case(name: &str, status: u16, body: &'static str) -> (Vec<Seen>, Vec<String>) {
    let (project, server) =
        (Project::new(), Stub::start(move |_| Reply::raw(status, "application/json", body)));
    let ran = project.seeded(
        &[
            "fuzz",
            &corpus(&format!("cases/{name}")),
            "--url",
            &server.url,
            "--disable",
            "invalid-input-accepted",
        ],
        1,
        150,
    );
    assert!(ran.code == 0 && !ran.err.contains("warning"), "{name}: {ran:?}");
    (server.seen(), project.findings())
}

#[test]
#[ignore = "needs SHAKEDOWN_CORPUS"]
fn each_case_sends_what_its_comment_says() {
    let sent = |name| case(name, 204, "").0;
    let first = |name| sent(name).remove(0);
    assert_eq!(
        first("allof-readonly-required.yaml")
            .json()
            .as_object()
            .unwrap()
            .keys()
            .collect::<Vec<_>>(),
        ["colour"]
    );
    let parcels = sent("deep-object.yaml");
    assert!(
        parcels[0].param("weight[from]").is_some()
            && parcels.iter().any(|seen| seen.target.ends_with("from%5D=2&weight%5Bto%5D=9"))
    );
    let tiles = sent("discriminator-oneof-allof.yaml");
    for (shape, size) in [("Disc", "radius"), ("Square", "side")] {
        assert!(
            tiles.iter().any(|seen| seen.json()["shape"] == shape && seen.json()[size].is_i64())
        );
    }
    let meters = sent("path-item-ref-escaped.yaml");
    assert!(
        ["/readings", "/v2/meters/latest"]
            .iter()
            .all(|path| meters.iter().any(|seen| seen.target == *path))
    );
    assert!(
        sent("path-param-slash.yaml")
            .iter()
            .any(|seen| seen.target == "/branches/topic%2Fblue/head")
    );
    let town: Vec<char> =
        first("pattern-unicode-property.yaml").param("town").unwrap().chars().collect();
    assert!(
        town[0].is_uppercase()
            && (3..=9).contains(&town.len())
            && town.iter().all(|c| c.is_alphabetic())
    );
    assert!(
        sent("recursive-ref.yaml").iter().any(|seen| seen.json()["parent"]["label"].is_string())
    );
    assert_eq!(first("server-variables.yaml").target, "/depot/v3/crates");
    let scan = first("swagger2-multipart-file.yaml");
    assert!(scan.header("content-type").unwrap().starts_with("multipart/form-data; boundary="));
    assert!(
        scan.text().contains("name=\"caption\"\r\n")
            && scan.text().contains("name=\"scan\"; filename=")
    );
    let memo = first("vendor-json-media-type.yaml");
    assert!(
        memo.json()["title"].is_string()
            && memo.header("content-type") == Some("application/vnd.memo.v2+json; charset=utf-8")
    );
    let ticket = first("xml-body.yaml");
    assert!(
        ticket.header("content-type") == Some("application/xml")
            && ticket.text().contains("<ticket row=\"")
    );
    assert!(
        [json!("2031-03-09"), json!("2031-03-10")]
            .contains(&first("yaml-unquoted-date.yaml").json()["day"])
    );
}

#[test]
#[ignore = "needs SHAKEDOWN_CORPUS"]
fn each_case_judges_answers_as_its_comment_says() {
    let findings = |name, status, body| case(name, status, body).1.len();
    let (events, unschemed) = case("media-type-without-schema.yaml", 200, "[1]");
    assert!(unschemed.is_empty() && serde_json::from_slice::<Value>(&events[0].body).is_ok());
    let tides = [r#"{"tide":null}"#, r#"{"tide":"ebb"}"#, r#"{"tide":"null"}"#];
    assert_eq!(tides.map(|tide| findings("nullable-enum.yaml", 200, tide)), [0, 0, 1]);
    assert_eq!(
        ["\u{feff}{\"open\":true}", "\u{feff}{\"open\":1}"].map(|gate| findings(
            "utf8-bom.json",
            200,
            gate
        )),
        [0, 1]
    );
    assert_eq!(
        [200, 404, 409].map(|status| findings("yaml-unquoted-status.yaml", status, "")),
        [0, 0, 1]
    );
}
