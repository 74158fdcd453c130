//! Base URLs and base paths.

use shakedown_model::wire::{self, Piece};

use crate::source::{Node, Source, location};

pub(super) fn of_document<'a>(source: &mut Source<'a>, root: &Node<'a>) -> Vec<String> {
    if root.has("servers") || !(root.has("host") || root.has("basePath")) {
        return listed(source, root);
    }
    let mut path = root.text_of("basePath").unwrap_or_default().trim_matches('/').to_owned();
    if let Some(node) = root.get("basePath").filter(|_| path.contains(['{', '}'])) {
        source.warn(&node, "a base path cannot have variables; their names are used as values");
        path.retain(|c| !matches!(c, '{' | '}'));
    }
    let own = location::web(&source.main.location);
    let own_host =
        own.as_ref().map(|url| url[url::Position::BeforeHost..url::Position::AfterPort].into());
    let Some(host) = root.text_of("host").filter(|host| !host.is_empty()).or(own_host) else {
        return vec![format!("/{path}")];
    };
    let host = host.rsplit("://").next().unwrap_or_default().trim_end_matches('/');
    let mut schemes: Vec<_> = root.items_of("schemes").iter().filter_map(Node::text).collect();
    if schemes.is_empty() {
        schemes.push(own.as_ref().map_or("http", |url| url.scheme()).to_owned());
    }
    let url = |scheme| format!("{scheme}://{host}/{path}").trim_end_matches('/').to_owned();
    schemes.into_iter().map(url).collect()
}

/// The URLs under the `servers` of a document, path or operation. In a local file, a relative one stays a path.
pub(super) fn listed<'a>(source: &mut Source<'a>, owner: &Node<'a>) -> Vec<String> {
    let own = location::web(&source.main.location);
    let mut urls = Vec::new();
    for server in owner.items_of("servers") {
        let Some(template) = server.str("url").or(server.value.as_str()) else {
            source.warn(&server, "this server has no `url`; it is ignored");
            continue;
        };
        let url = filled(source, &server, template.trim());
        let first = url.split('/').next().unwrap_or_default();
        let names_host = first == "localhost"
            || first.contains(':')
            || first
                .rsplit_once('.')
                .is_some_and(|(_, last)| last.starts_with(char::is_alphabetic))
            || first.parse::<std::net::Ipv4Addr>().is_ok();
        let url = match &own {
            _ if url.contains("://") => url,
            _ if names_host => format!("http://{url}"),
            Some(own) => {
                own.join(if url.is_empty() { "/" } else { &url }).map_or(url, String::from)
            }
            None if url.starts_with("//") => format!("http:{url}"),
            None => format!("/{}", url.trim_start_matches(['.', '/'])),
        };
        urls.push(if url == "/" { url } else { url.trim_end_matches('/').to_owned() });
    }
    urls
}

fn filled<'a>(source: &mut Source<'a>, server: &Node<'a>, template: &str) -> String {
    let mut url = String::new();
    for piece in wire::pieces(&template.replace("{{", "{").replace("}}", "}")) {
        let name = match piece {
            Piece::Literal(text) => {
                url.push_str(text);
                continue;
            }
            Piece::Variable(name) => name,
        };
        let value = server.get("variables").and_then(|all| all.get(name)).and_then(|variable| {
            variable.text_of("default").or_else(|| variable.items_of("enum").first()?.text())
        });
        if value.is_none() {
            source
                .warn(server, format!("the server variable `{name}` has no default; give it one"));
        }
        // An unknown start stands for the origin, which no request goes to anyway.
        let stand_in = if url.is_empty() { "" } else { name };
        url.push_str(value.as_deref().unwrap_or(stand_in));
    }
    url
}

/// The path of a base URL, without a trailing slash.
pub(super) fn base_path(url: &str) -> String {
    let rest = url.split_once("://").map_or(url, |(_, rest)| rest);
    let rest = rest.split(['?', '#']).next().unwrap_or_default();
    let segments = rest.split('/').skip(1).filter(|segment| !segment.is_empty());
    segments.map(|segment| format!("/{}", wire::encode_illegal(segment))).collect()
}
