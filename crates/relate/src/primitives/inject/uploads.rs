//! Uploading a file, and finding where the app put it.

use indexmap::IndexSet;
use shakedown_model::request::PartData;
use shakedown_model::{
    Content, Extract, Param, Request, Response, Scenario, Slot, Source, Step, wire,
};
use url::Url;

use crate::host::*;

/// The most addresses that are tried, and the most later pages on which they are looked for.
const ADDRESSES: usize = 3;
const PAGES: usize = 2;
/// Where apps keep uploads that they give no address for.
const USUAL_FOLDERS: [&str; 3] = ["/uploads/", "/files/", "/media/"];

/// The content may hold a callback's stand-in.
pub(super) fn with_file(file: &Parameter, name: &str, media_type: &str, content: &str) -> Call {
    let fill = |request: &mut Request, filename: Option<&str>| {
        let Some(Content::Multipart(parts)) = request.body.as_mut().map(|body| &mut body.content)
        else {
            return;
        };
        if let Some(part) = parts.iter_mut().find(|part| part.name == file.slot.name()) {
            (part.filename, part.media_type) =
                (filename.map(str::to_owned), Some(media_type.into()));
            if filename.is_none() {
                part.data = PartData::Text(String::new());
            }
        }
    };
    // Without a file name the part is a plain value, which `with` sets and binds.
    let filled =
        file.call.edit_request(|request| fill(request, None)).with(&file.slot, content.into());
    filled.edit_request(|request| fill(request, Some(name)))
}

/// The words of a body that have a slash, as it writes them.
fn paths(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|c: char| c.is_whitespace() || "\"'<>".contains(c));
    words.filter(|word| word.trim_matches('/').contains('/') && word.len() < 400)
}

/// The addresses in an answer that hold the file's name, or else those that an earlier answer lacked.
fn addresses(answer: &Response, name: &str, earlier: Option<&Response>) -> Vec<String> {
    let (text, earlier) = (answer.text(), earlier.map(Response::text));
    let all: IndexSet<&str> = answer.header("location").into_iter().chain(paths(&text)).collect();
    let stem = name.split('.').next().unwrap_or(name);
    let is_new = |path: &str| {
        let is_media_type = path.split('/').count() == 2 && !path.contains('.');
        !is_media_type && earlier.as_ref().is_some_and(|earlier| !earlier.contains(path))
    };
    let is_named = all.iter().any(|path| path.contains(stem));
    let found = all.into_iter().filter(|path| {
        if is_named {
            path.contains(name) || (path.contains(stem) && is_new(path))
        } else {
            is_new(path)
        }
    });
    found.take(ADDRESSES).map(str::to_owned).collect()
}

/// The address from which an answer came.
fn page_url(cx: &Cx<'_>, answer: &Answer) -> Option<Url> {
    let target = Url::parse(&cx.runner().url()).ok()?;
    let sent = answer.ran().request.as_ref()?;
    let base = sent.base.as_deref().unwrap_or(target.path()).trim_end_matches('/');
    let asked = format!("{base}{}", wire::target(sent));
    target.join(answer.ran().redirects.last().map_or(&asked, |last| &last.to)).ok()
}

/// The answer's run, and then a GET of an address in it, unless that is on another origin.
fn fetch(cx: &Cx<'_>, answer: &Answer, address: &str, name: &str) -> Option<Call> {
    let page = page_url(cx, answer)?;
    let url = page.join(&address.replace("\\/", "/").replace("&amp;", "&")).ok()?;
    if url.origin() != page.origin() {
        return None;
    }
    let query = url.query_pairs().map(|(name, value)| Param::new(name, value)).collect();
    let request = Request { base: Some(String::new()), query, ..Request::new("GET", url.path()) };
    let call = &answer.run.call;
    let mut step = Step { operation: None, ..Step::send(request, call.step().user.as_deref()) };
    if let Some(take) =
        chosen_name(answer.response()?, address).filter(|_| !address.ends_with(name))
        && let Some((folder, file)) = url.path().rsplit_once('/')
        && let Some(request) = step.request_mut()
    {
        request.path = format!("{folder}/{{file}}");
        request.path_params.push(Param::new("file", wire::decode(file)));
        step = step.bind(Slot::Path("file".into()), Source::Answer { step: answer.step, take });
    }
    Some(call.edit_scenario(|scenario: &mut Scenario| scenario.steps.push(step)))
}

/// How a replay finds the name that the app chose for the file.
fn chosen_name(answer: &Response, address: &str) -> Option<Extract> {
    let (folder, file) = address.rsplit_once('/').filter(|_| !address.contains(['?', '%']))?;
    let text = answer.text();
    let after = text.split_once(address).and_then(|(_, rest)| rest.chars().next());
    let between =
        Extract::Between { before: format!("{folder}/"), after: String::from_iter(after) };
    [Extract::LocationId, between]
        .into_iter()
        .find(|take| answer.extract(take).is_some_and(|own| own == file))
}

/// Calls that upload a file and then fetch it from where it may be.
pub(super) async fn fetches(cx: &Cx<'_>, upload: &Call, name: &str) -> Result<Vec<Call>, Fault> {
    let answer = cx.probe(upload).await?;
    if answer.ran().status().is_none_or(|status| status >= 400) {
        return Ok(Vec::new());
    }
    let honest = cx.world.calls.iter().find(|own| own.operation() == upload.operation());
    let found_in = |answer: &Answer, earlier: Option<&Call>| {
        let earlier = earlier.and_then(|call| call.seen.as_ref()?.response());
        let found = answer.response().map(|own| addresses(own, name, earlier)).unwrap_or_default();
        Vec::from_iter(found.iter().filter_map(|address| fetch(cx, answer, address, name)))
    };
    let mut found = found_in(&answer, honest);
    for view in cx.world.views(honest.unwrap_or(upload)).iter().take(PAGES) {
        if found.is_empty() {
            found = found_in(&cx.probe(&upload.then(view)).await?, Some(view));
        }
    }
    if found.is_empty() {
        found.extend(
            USUAL_FOLDERS
                .iter()
                .filter_map(|folder| fetch(cx, &answer, &format!("{folder}{name}"), name)),
        );
    }
    Ok(found)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn body(text: &str) -> Response {
        Response::new(200, vec![], text.to_owned())
    }

    #[test]
    fn a_file_is_found_by_its_name_or_as_a_new_address() {
        let earlier = body("<a href='/docs/a'>text/html</a>");
        let find = |text| addresses(&body(text), "sdab.php", Some(&earlier));
        assert_eq!(
            find("<a href='/docs/b'></a><pre>../up/sdab.php saved</pre>"),
            ["../up/sdab.php"]
        );
        assert_eq!(find(r#"{"a":"/docs/a","type":"image/gif","url":"/f/9c.php"}"#), ["/f/9c.php"]);
    }

    #[test]
    fn a_chosen_name_is_bound_only_where_a_replay_would_find_it() {
        let page = body(r#"<a href="/f/new"></a><a href="/f/old"></a>"#);
        let take = Extract::Between { before: "/f/".into(), after: "\"".into() };
        assert_eq!(chosen_name(&page, "/f/new"), Some(take));
        assert_eq!(chosen_name(&page, "/f/old"), None);
    }
}
