//! A URL at the target, taken apart into its template, ids and query.

use shakedown_model::text::{singular, words};
use shakedown_model::{Param, Request, wire};
use url::{Position, Url};

use crate::words::{Words, is_keyword, is_made_up, is_token, listed};

/// Parameters that say where the visitor came from, and not which page is wanted.
const ASIDES: &str = "next return returnto returnurl redirect redirectto back backurl ref referer referrer \
    continue destination utm changelistfilter";

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Address {
    /// The path from the origin's root, and the query.
    pub target: String,
    /// The path, with `{name}` for each id.
    pub template: String,
    pub ids: Vec<Param>,
    pub query: Vec<Param>,
}

impl Address {
    pub fn of(url: &Url) -> Self {
        Self::among(url, &[])
    }

    /// The names of users count as ids, as in `/users/alice`.
    pub fn among(url: &Url, users: &[String]) -> Self {
        let segments: Vec<&str> = url.path().split('/').collect();
        let is_variable = |index: &usize| {
            let stem = split_extension(segments[*index]).0;
            let is_user = *index > 1 && users.iter().any(|user| user == stem);
            is_id(stem)
                || (is_user && Words::of(segments[index - 1]).has("user member profile people u"))
        };
        let variables: Vec<usize> = (0..segments.len()).filter(is_variable).collect();
        let mut written: Vec<String> =
            segments.iter().map(|own| own.replace('{', "%7B").replace('}', "%7D")).collect();
        let mut ids: Vec<Param> = Vec::new();
        for (number, &index) in variables.iter().enumerate() {
            let thing = words(segments[index.saturating_sub(1)]).pop();
            let by_thing = thing
                .filter(|thing| {
                    thing.bytes().all(|byte| byte.is_ascii_lowercase()) && !is_made_up(thing)
                })
                .map(|thing| format!("{}_id", singular(&thing)))
                .filter(|name| ids.iter().all(|own| own.name != *name));
            let name = match by_thing {
                _ if number + 1 == variables.len() => "id".to_owned(),
                Some(name) => name,
                None => format!("id{}", number + 1),
            };
            let (stem, extension) = split_extension(segments[index]);
            written[index] = format!("{{{name}}}{extension}");
            ids.push(param(name, stem));
        }
        let pairs = url.query().unwrap_or_default().split('&').filter(|pair| !pair.is_empty());
        let query = pairs.map(|pair| match pair.split_once('=') {
            Some((name, value)) => param(
                wire::decode(&name.replace('+', " ")).into_owned(),
                &value.replace('+', "%20"),
            ),
            None => Param { encoded: true, ..Param::new("", pair) },
        });
        let target = url[Position::BeforePath..Position::AfterQuery].to_owned();
        Self { target, template: written.join("/"), ids, query: query.collect() }
    }

    pub fn path(&self) -> &str {
        self.target.split('?').next().unwrap_or_default()
    }

    pub fn request(&self, method: &str) -> Request {
        Request {
            base: Some(String::new()),
            path_params: self.ids.clone(),
            query: self.query.clone(),
            // Several frameworks choose by it between a page and a document, or a login form and a 401.
            headers: vec![Param::new("Accept", "text/html, */*;q=0.8")],
            ..Request::new(method, &self.template)
        }
    }

    /// The parameters that choose the page, in one order.
    pub fn choices(&self) -> Vec<&Param> {
        let is_aside = |param: &&Param| is_token(&param.name) || Words::of(&param.name).has(ASIDES);
        let mut choices: Vec<&Param> = self.query.iter().filter(|param| !is_aside(param)).collect();
        choices.sort_by_key(|param| (&param.name, &param.value));
        choices
    }

    /// Equal for addresses of the same page.
    pub fn key(&self) -> String {
        let pairs =
            self.choices().into_iter().flat_map(|param| ["&", &param.name, "=", &param.value]);
        std::iter::once(self.path()).chain(pairs).collect()
    }

    /// Equal for addresses that differ only in their data.
    pub fn pattern(&self) -> String {
        let mut pattern = self.template.clone();
        for param in self.choices() {
            pattern.extend([
                "&",
                &param.name,
                "=",
                if is_keyword(&param.value) { &param.value } else { "" },
            ]);
        }
        pattern
    }

    /// The segments that are no ids.
    pub fn literals(&self) -> impl DoubleEndedIterator<Item = &str> {
        let segments = self.template.split('/').map(|segment| split_extension(segment).0);
        segments.filter(|segment| !segment.is_empty() && !segment.contains('{'))
    }

    /// The words that say what a request to it does: those at the end of the path, and in the query.
    pub fn verbs(&self) -> Words {
        let mut verbs = Words::default();
        self.literals().rev().take(2).for_each(|segment| verbs.add_brief(segment));
        for param in self.choices() {
            verbs.add_brief(&param.name);
            verbs.add_brief(if is_keyword(&param.value) { &param.value } else { "" });
        }
        verbs
    }
}

/// Bytes that are no UTF-8 stay as they were written.
fn param(name: String, written: &str) -> Param {
    match wire::decode(written) {
        decoded if decoded.contains(char::REPLACEMENT_CHARACTER) => {
            Param { encoded: true, ..Param::new(name, written) }
        }
        decoded => Param::new(name, decoded),
    }
}

fn split_extension(segment: &str) -> (&str, &str) {
    match segment.rfind('.').map(|dot| segment.split_at(dot)) {
        Some((stem, extension))
            if (3..=6).contains(&extension.len())
                && extension[1..].bytes().all(|byte| byte.is_ascii_alphabetic())
                && !stem.contains('@') =>
        {
            (stem, extension)
        }
        _ => (segment, ""),
    }
}

fn is_id(stem: &str) -> bool {
    let digits = wire::decode(stem).bytes().filter(u8::is_ascii_digit).count();
    let numbered =
        stem.rsplit_once(['-', '_']).is_some_and(|(_, last)| last.parse::<u64>().is_ok());
    let is_hash =
        stem.len() >= 8 && digits > 0 && stem.bytes().all(|byte| byte.is_ascii_hexdigit());
    let is_number = stem.trim_start_matches('-').starts_with(|c: char| c.is_ascii_digit())
        && !listed("2fa 3d", stem);
    is_number || digits >= 3 || numbered || is_hash || stem.contains('@') || is_made_up(stem)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn address(target: &str) -> Address {
        Address::among(&Url::parse(&format!("http://localhost{target}")).unwrap(), &["al".into()])
    }

    #[test]
    fn ids_become_variables_and_the_request_is_the_same() {
        for (target, template) in [
            ("/projects/7/files/12.pdf?v=a%20b&flag", "/projects/{project_id}/files/{id}.pdf"),
            ("/v2/oauth2/2fa/", "/v2/oauth2/2fa/"),
            ("/users/al/notes/shkabcdefg?q=%E9", "/users/{user_id}/notes/{id}"),
            ("/2024/05/", "/{id1}/{id}/"),
        ] {
            assert_eq!(address(target).template, template);
            assert_eq!(wire::target(&address(target).request("GET")), target);
        }
    }

    #[test]
    fn order_tokens_and_ways_back_make_no_other_page() {
        assert_eq!(address("/a?x=1&y=2").key(), address("/a?y=2&next=/b&_wpnonce=9f&x=1").key());
        assert_eq!(address("/a/1?do=edit&n=1").pattern(), address("/a/2?do=edit&n=2").pattern());
        assert_ne!(address("/a?do=edit").pattern(), address("/a?do=view").pattern());
    }
}
