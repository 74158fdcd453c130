//! Security schemes, and which of them an operation asks for.

use indexmap::IndexMap;
use shakedown_model::api::{In, SecurityScheme};
use shakedown_model::text::{singular, words};

use crate::source::{Node, Source};

type Schemes = IndexMap<String, SecurityScheme>;

/// `required` is the operation's list of security requirements.
pub(super) fn is_for_admins(operation: &Node<'_>, required: Option<&Node<'_>>) -> bool {
    let has =
        |text: &str, list: &[&str]| words(text).iter().any(|word| list.contains(&&*singular(word)));
    let names_admins = |text: &str| has(text, &["admin", "administrator"]);
    // A long sentence may be about one field, and "owner or admin" lets others in.
    let restricts = |text: &str| {
        text.split(['.', '\n']).any(|sentence| {
            names_admins(sentence)
                && has(sentence, &["only", "require", "required"])
                && !has(sentence, &["or", "and", "field"])
                && words(sentence).len() <= 8
        })
    };
    let has_scope = |alternative: &Node<'_>| {
        let mut scopes = alternative.members().flat_map(|(_, scopes)| scopes.items());
        scopes.any(|scope| scope.text().is_some_and(|own| names_admins(&own)))
    };
    let alternatives = required.map(Node::items).unwrap_or_default();
    let tags = operation.items_of("tags");
    (!alternatives.is_empty() && alternatives.iter().all(has_scope))
        || (!tags.is_empty()
            && tags.iter().all(|tag| tag.text().is_some_and(|own| names_admins(&own))))
        || ["summary", "description"].iter().filter_map(|key| operation.str(key)).any(restricts)
}

pub(super) fn schemes<'a>(source: &mut Source<'a>, root: &Node<'a>) -> Schemes {
    let mut declared = source.members_of(root, "securityDefinitions");
    if let Some(components) = source.object_of(root, "components") {
        declared.extend(source.members_of(&components, "securitySchemes"));
    }
    let mut schemes = Schemes::new();
    for (name, node) in declared {
        let scheme = source.object(&node).and_then(|node| {
            let scheme = scheme(&node);
            if scheme.is_none() {
                source.warn(
                    &node,
                    "this security scheme lacks a valid `type`, `scheme`, `in` or `name`",
                );
            }
            scheme
        });
        schemes.insert(name.to_owned(), scheme.unwrap_or(SecurityScheme::Other));
    }
    schemes
}

fn scheme(node: &Node<'_>) -> Option<SecurityScheme> {
    let word = |key: &str| node.str(key).map(str::to_ascii_lowercase);
    let kind = word("type")?;
    Some(match if kind == "http" { word("scheme")? } else { kind.clone() }.as_str() {
        "basic" => SecurityScheme::Basic,
        "bearer" => SecurityScheme::Bearer,
        "apikey" => {
            let location = match word("in")?.as_str() {
                "header" => In::Header,
                "query" => In::Query,
                "cookie" => In::Cookie,
                _ => return None,
            };
            SecurityScheme::ApiKey { location, name: node.text_of("name")? }
        }
        "oauth2" => {
            let token_url = |flow: &str, swagger_flow: &str| match node.get("flows") {
                Some(flows) => flows.get(flow)?.text_of("tokenUrl"),
                None => node.text_of("tokenUrl").filter(|_| node.str("flow") == Some(swagger_flow)),
            };
            SecurityScheme::OAuth2 {
                password_url: token_url("password", "password"),
                client_credentials_url: token_url("clientCredentials", "application"),
            }
        }
        "openidconnect" | "mutualtls" => SecurityScheme::Other,
        _ if kind == "http" => SecurityScheme::Other,
        _ => return None,
    })
}

/// The alternatives under a `security`. Where credentials are optional, one of them is empty.
pub(super) fn requirements<'a>(
    source: &mut Source<'a>,
    list: &Node<'a>,
    schemes: &Schemes,
) -> Vec<Vec<String>> {
    let mut alternatives = Vec::new();
    for entry in list.items() {
        let names: Vec<String> = match entry.value.as_str() {
            Some(name) => vec![name.to_owned()],
            None => match source.object(&entry) {
                Some(entry) => entry.members().map(|(name, _)| name.to_owned()).collect(),
                None => continue,
            },
        };
        if let Some(name) = names.iter().find(|name| !schemes.contains_key(*name)) {
            source.warn(&entry, format!("the security scheme `{name}` is not declared"));
        }
        alternatives.push(names);
    }
    if alternatives.iter().all(Vec::is_empty) { Vec::new() } else { alternatives }
}
