//! Path templates, with the router syntax that generators leave in them.

use serde_json::json;
use shakedown_model::api::{In, Parameter};

use super::parameters::{Declared, default_encoding};
use crate::lower::pattern;
use crate::source::{Node, Source};

#[derive(Default)]
struct Template {
    text: String,
    /// Each variable's name, and the regular expression that the router wants of it.
    variables: Vec<(String, Option<String>)>,
}

impl Template {
    fn push_variable(&mut self, name: &str, constraint: Option<&str>) {
        self.text.extend(["{", name, "}"]);
        if self.variables.iter().all(|(known, _)| known != name) {
            self.variables.push((name.to_owned(), constraint.map(str::to_owned)));
        }
    }
}

/// The inside of the braces that open `text`, and what follows them.
fn braced(text: &str) -> Option<(&str, &str)> {
    let inner = text.strip_prefix('{')?;
    let mut depth = 1_usize;
    let end = inner.find(|c| {
        depth = depth + usize::from(c == '{') - usize::from(c == '}');
        depth == 0
    })?;
    Some((&inner[..end], &inner[end + 1..]))
}

/// The name in `:id` or `<int:id>` at the start of `text`, and what follows it.
fn router_variable(text: &str) -> Option<(&str, &str)> {
    if let Some(rest) = text.strip_prefix(':') {
        let end = rest.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(rest.len());
        return Some(rest.split_at(end));
    }
    let (inner, after) = text.strip_prefix('<')?.split_once('>')?;
    Some((inner.rsplit(':').next()?, after))
}

fn parse(path: &str, is_declared: impl Fn(&str, In) -> bool) -> Template {
    let mut template = Template::default();
    let mut rest = path.trim();
    if !rest.starts_with('/') {
        template.text.push('/');
    }
    while let Some(first) = rest.chars().next().filter(|first| *first != '#') {
        if let Some((inner, after)) = braced(rest) {
            let (name, constraint) =
                inner.split_once(':').map_or((inner, None), |(n, c)| (n, Some(c)));
            let bare =
                name.trim_matches(|c| "+*?{} ".contains(c)).split('=').next().unwrap_or_default();
            let name =
                if is_declared(name, In::Path) { name } else { bare }.replace(['{', '}'], "");
            if template.text.contains('?') && is_declared(&name, In::Query) {
                // `?page={page}` repeats a query parameter.
                template.text.truncate(template.text.rfind(['?', '&']).map_or(0, |at| at + 1));
                rest = after.strip_prefix('&').unwrap_or(after);
                continue;
            }
            if !inner.starts_with(['?', '&']) && !name.is_empty() {
                template.push_variable(&name, constraint.map(str::trim));
            }
            rest = after;
        } else if let Some((name, after)) = router_variable(rest).filter(|(name, _)| {
            template.text.ends_with('/')
                && is_declared(name, In::Path)
                && !name.contains(['{', '}'])
        }) {
            template.push_variable(name, None);
            rest = after;
        } else {
            match first {
                '{' => template.text.push_str("%7B"),
                other => template.text.push(other),
            }
            rest = &rest[first.len_utf8()..];
        }
    }
    template.text.truncate(template.text.trim_end_matches(['?', '&']).len());
    template
}

/// The template of a path, after making the path parameters and its variables agree.
pub(super) fn reconcile<'a>(
    source: &mut Source<'a>,
    path: &str,
    operation: &Node<'a>,
    declared: &mut Declared<'a>,
) -> String {
    let parameters = &mut declared.parameters;
    let is = |parameter: &Parameter, name: &str, location| {
        parameter.location == location && parameter.name == name
    };
    let Template { text, variables } =
        parse(path, |name, location| parameters.iter().any(|(p, _)| is(p, name, location)));
    let is_stray = |parameter: &Parameter| {
        parameter.location == In::Path && variables.iter().all(|(name, _)| *name != parameter.name)
    };
    let mut missing = Vec::new();
    for (name, constraint) in &variables {
        if !parameters.iter().any(|(parameter, _)| is(parameter, name, In::Path)) {
            if let Some((parameter, node)) = parameters.iter_mut().find(|(p, _)| is_stray(p)) {
                let message =
                    format!("the path has no `{{{}}}`; this fills `{{{name}}}`", parameter.name);
                source.warn(node, message);
                parameter.name.clone_from(name);
            } else {
                missing.push(format!("`{{{name}}}`"));
                parameters.push((text_parameter(name), operation.clone()));
            }
        }
        // ASP.NET's `{id:int}` and `{id:min(1)}` are not regular expressions.
        let regex = constraint.as_ref().filter(|regex| {
            regex.contains(['[', '\\', '+', '*', '|']) && pattern::flaw(regex).is_none()
        });
        if let Some(regex) = regex
            && let Some((parameter, _)) = parameters.iter_mut().find(|(p, _)| is(p, name, In::Path))
            && let Some(schema) = parameter.schema.as_object_mut()
            && schema.get("type").is_some_and(|name| name == "string")
        {
            schema.entry("pattern").or_insert(format!("^(?:{regex})$").into());
        }
    }
    if !missing.is_empty() && !declared.lost_some {
        let names = missing.join(", ");
        source.warn(operation, format!("no path parameter describes {names}; any text is sent"));
    }
    for (parameter, node) in parameters.extract_if(.., |(parameter, _)| is_stray(parameter)) {
        source.warn(
            &node,
            format!("the path has no `{{{}}}`; the parameter is ignored", parameter.name),
        );
    }
    text
}

fn text_parameter(name: &str) -> Parameter {
    Parameter {
        name: name.to_owned(),
        location: In::Path,
        required: true,
        encoding: default_encoding(In::Path),
        schema: json!({"type": "string"}),
        examples: Vec::new(),
    }
}
