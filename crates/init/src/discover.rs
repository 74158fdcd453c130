//! Finds an API's document, and the base path that its operations answer under.

use std::collections::{HashSet, VecDeque};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;
use shakedown_model::Api;
use shakedown_openapi::Loaded;
use shakedown_runner::Runner;
use url::Url;

use crate::operations::says_action;
use crate::site::{self, Page};
use crate::{load_document, probes};

/// Tried in every folder.
const COMMON: [&str; 4] = ["openapi.json", "swagger.json", "openapi.yaml", "__api__"];

/// Tried under the base path and the origin. Some are viewers, which name the document.
const BY_FRAMEWORK: [&str; 36] = [
    // Spring, Quarkus and MicroProfile
    "v3/api-docs",
    "v2/api-docs",
    "api-docs",
    "swagger-resources",
    "q/openapi",
    "openapi",
    // ASP.NET
    "swagger/v1/swagger.json",
    "openapi/v1.json",
    "swagger/docs/v1",
    // Django, Flask and Litestar
    "api/schema/",
    "schema/",
    "apispec_1.json",
    "schema/openapi.json",
    // NestJS, Fastify, hapi and Hono
    "api-json",
    "docs-json",
    "api/docs-json",
    "documentation/json",
    "docs/json",
    "api-docs.json",
    "doc",
    // Rails, Laravel, API Platform and swaggo
    "api-docs/v1/swagger.yaml",
    "api/swagger_doc",
    "docs/api.json",
    "api/docs.jsonopenapi",
    "swagger/doc.json",
    // Plain files
    "openapi.yml",
    "swagger.yaml",
    ".well-known/openapi.json",
    // Viewers
    "docs",
    "api/docs",
    "swagger",
    "swagger-ui/index.html",
    "swagger-ui.html",
    "redoc",
    "api/documentation",
    "api",
];

const API_FOLDERS: [&str; 6] = ["/api", "/v1", "/api/v1", "/v2", "/api/v2", "/api/v3"];

/// How many URLs that viewers name are followed in all.
const MAX_LINKS: usize = 24;

/// The URL and the content of the first document with operations, at the usual paths of the target.
/// It looks as a visitor, and then as the first user.
pub async fn find_document(runner: &Runner) -> Option<(String, Loaded)> {
    find_from(runner, &site::base_url(runner)?).await
}

/// `start` may be the document itself, a viewer, or any page of the app.
pub async fn find_document_from(runner: &Runner, start: &str) -> Option<(String, Loaded)> {
    find_from(runner, &Url::parse(start).ok()?).await
}

pub(crate) async fn find_from(runner: &Runner, start: &Url) -> Option<(String, Loaded)> {
    match search(runner, start, None).await {
        None => search(runner, start, Some(&runner.access().users.first()?.name)).await,
        found => found,
    }
}

async fn search(runner: &Runner, start: &Url, user: Option<&str>) -> Option<(String, Loaded)> {
    let mut folders = vec![site::base_path(start).to_owned()];
    if let Some(landing) = site::get(runner, start.clone(), user).await {
        let is_folder = !landing.is_html() || landing.url.path().ends_with('/');
        folders.extend(is_folder.then(|| site::base_path(&landing.url).to_owned()));
    }
    folders.push(String::new());
    let under = |folder: &str, names: &[&str]| -> Vec<Url> {
        names.iter().filter_map(|name| start.join(&format!("{folder}/{name}")).ok()).collect()
    };
    let mut places = vec![start.clone()];
    places.extend(folders.iter().flat_map(|folder| under(folder, &COMMON)));
    places.extend(folders.iter().flat_map(|folder| under(folder, &BY_FRAMEWORK)));
    places.extend(API_FOLDERS.iter().flat_map(|folder| under(folder, &COMMON)));

    // Each place with the viewer that led to it.
    let mut queue: VecDeque<(Url, Option<Url>)> =
        places.into_iter().map(|url| (url, None)).collect();
    let mut asked = HashSet::new();
    let mut links_left = MAX_LINKS;
    while let Some((url, viewer)) = queue.pop_front().filter(|_| !runner.is_over()) {
        if !asked.insert(url.clone()) {
            continue;
        }
        let Some(page) = site::get(runner, url, user).await else { continue };
        // Going on with a wrong password could lock the account.
        if user.is_some() && page.response.status == 401 {
            break;
        }
        if !page.response.is_success() {
            continue;
        }
        let text = page.response.text();
        if is_document(&text)
            && let Ok(loaded) = load_document(Some(runner), page.url.as_str()).await
            && !loaded.api.operations.is_empty()
        {
            return Some((page.url.into(), loaded));
        }
        let follows = viewer.is_some() || is_viewer(&page, &text);
        let viewer = viewer.filter(|_| !page.is_html()).unwrap_or(page.url.clone());
        let mut links = if follows { named_urls(&text, &viewer) } else { Vec::new() };
        links.retain(|link| !asked.contains(link));
        links.truncate(links_left.min(6));
        links_left -= links.len();
        links.into_iter().rev().for_each(|link| queue.push_front((link, Some(viewer.clone()))));
    }
    None
}

fn matcher(pattern: &str) -> Option<Regex> {
    Regex::new(pattern).ok()
}

pub(crate) fn is_document(text: &str) -> bool {
    static VERSION: LazyLock<Option<Regex>> =
        LazyLock::new(|| matcher(r#"\b(openapi|swagger)["']?\s*:\s*["']?[23]"#));
    !text.trim_start().starts_with('<')
        && VERSION.as_ref().is_some_and(|version| version.is_match(text))
}

/// Whether a visitor or the first user gets a page here that is more than a viewer of the API's document.
pub async fn is_site(runner: &Runner, url: &str) -> bool {
    let (Ok(url), access) = (Url::parse(url), runner.access()) else { return false };
    for user in [None].into_iter().chain(access.users.first().map(|user| Some(&*user.name))) {
        let page = site::get(runner, url.clone(), user).await;
        if let Some(page) = page.filter(|page| page.is_html() && page.response.is_success()) {
            let text = page.response.text();
            return !is_viewer(&page, &text) || text.contains("<a ") || text.contains("<form");
        }
    }
    false
}

fn is_viewer(page: &Page, text: &str) -> bool {
    let text = text.to_lowercase();
    let names = ["swagger", "redoc", "rapi-doc", "api-reference", "elements-api"];
    let is_index = page.url.path().ends_with("/swagger-resources");
    (page.is_html() || is_index) && names.iter().any(|name| text.contains(name))
}

/// The URLs at the viewer's origin that its page, its start-up script or its configuration names.
fn named_urls(text: &str, viewer: &Url) -> Vec<Url> {
    static NAMED: LazyLock<Option<Regex>> = LazyLock::new(|| {
        matcher(concat!(
            r#"(?i)(?:(?:url|location)["']?\s*[:=]|Redoc\.init\(|\bfetch\()\s*["'`]([^"'`\s<>]+)["'`]"#,
            r#"|src=["']([^"']*(?:swagger-initializer|swagger-ui-init|index)\.js)["']"#,
        ))
    });
    let found = NAMED.iter().flat_map(|named| named.captures_iter(text));
    let written = found.filter_map(|found| found.get(1).or(found.get(2)));
    written
        .map(|url| url.as_str().replace("\\/", "/").replace("\\u002D", "-").replace("&amp;", "&"))
        .filter(|url| url.ends_with(".js") || !(url.contains("redirect") || says_action(url)))
        .filter_map(|url| viewer.join(&url).ok())
        .filter(|url| url.origin() == viewer.origin())
        .collect()
}

/// The base path under which the API answers: the document's own, unless its operations are missing there and
/// present in a folder of the document's URL or a usual one, as when an app is mounted under a prefix that it does not know.
pub async fn find_base_path(runner: &Runner, location: &str, api: &Api) -> String {
    base_path_near(runner, location, api, "").await
}

/// The first candidate under which the most probes meet an operation. `hint` is a further candidate.
pub(crate) async fn base_path_near(
    runner: &Runner,
    location: &str,
    api: &Api,
    hint: &str,
) -> String {
    let document = Url::parse(location).ok().filter(|url| url.has_host());
    let path = document.as_ref().map_or("", Url::path);
    let folders = path.rmatch_indices('/').filter_map(|(end, _)| path.get(..end));
    let candidates: indexmap::IndexSet<_> = std::iter::once(api.base_path.as_str())
        .chain(folders)
        .chain([hint, ""])
        .chain(API_FOLDERS)
        .collect();
    let mut requests = probes(api);
    requests
        .retain(|request| request.base.is_none() && request.path != "/" && candidates.len() > 1);
    requests.truncate(4);
    let mut best = (0, candidates.first().copied().unwrap_or_default());
    for candidate in candidates {
        let mut met = 0;
        for mut request in requests.iter().cloned() {
            request.base = Some(candidate.to_owned());
            let response = site::send(runner, request, None).await;
            // A single-page app answers every path with its page.
            let is_page = |response: &_| site::is_html(response) && !site::refuses(response);
            met += usize::from(
                response.is_some_and(|response| response.status != 404 && !is_page(&response)),
            );
        }
        if met > best.0 {
            best = (met, candidate);
        }
        if met * 2 > requests.len() {
            break;
        }
    }
    best.1.to_owned()
}

/// A document in a project's folder or where projects keep one. Files that are named like one come first.
pub(crate) fn find_in_folder(root: &Path) -> Option<PathBuf> {
    const FOLDERS: [&str; 11] = [
        "",
        "docs",
        "doc",
        "api",
        "openapi",
        "spec",
        "swagger",
        "swagger/v1",
        "public",
        "src/main/resources",
        "src/main/resources/static",
    ];
    let entries =
        FOLDERS.iter().filter_map(|folder| root.join(folder).read_dir().ok()).flatten().flatten();
    let mut files: Vec<_> = entries
        .filter(|entry| {
            entry.path().metadata().is_ok_and(|file| file.is_file() && file.len() < 64 << 20)
        })
        .map(|entry| entry.path())
        .filter(|path| {
            path.extension().is_some_and(|end| end == "json" || end == "yaml" || end == "yml")
        })
        .collect();
    files.sort_by_cached_key(|path| {
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        (
            !name.contains("openapi") && !name.contains("swagger"),
            path.components().count(),
            path.clone(),
        )
    });
    files.into_iter().take(200).find(|path| {
        let text = shakedown_model::text::decode_file(&std::fs::read(path).unwrap_or_default());
        is_document(&text) && text.contains("paths")
    })
}
