//! XML documents that refer to an external entity.

use shakedown_model::Content;

use crate::host::*;

/// The most elements of one document that get the entity, each in a copy of its own.
const ELEMENTS: usize = 4;

/// A call's body if it is XML, and else nothing.
pub(super) fn body(call: &Call) -> &str {
    let body = call.step().request().and_then(|request| request.body.as_ref());
    match body.filter(|body| body.media_type.contains("xml")).map(|body| &body.content) {
        Some(Content::Text(text)) => text,
        _ => "",
    }
}

pub(super) fn with_body(call: &Call, xml: &str) -> Call {
    call.edit_request(|request| {
        request.body.iter_mut().for_each(|body| body.content = Content::Text(xml.into()));
    })
}

/// Copies of a document that declare an entity and use it as the text of one element.
pub(super) fn with_entity(xml: &str, address: &str) -> Vec<String> {
    let is_root = |at: &usize| xml[at + 1..].starts_with(|c: char| c.is_alphabetic() || c == '_');
    let Some(root) = xml.match_indices('<').map(|(at, _)| at).find(is_root) else {
        return Vec::new();
    };
    let elements = &xml[root..];
    let name = elements[1..].split(|c: char| c.is_whitespace() || "/>".contains(c)).next();
    let declaration =
        format!("<!DOCTYPE {} [<!ENTITY probe SYSTEM \"{address}\">]>", name.unwrap_or_default());
    let leaves = elements.match_indices("</").filter_map(|(end, _)| {
        let (tag, _) = elements[..end].rsplit_once('>')?;
        let is_opening = !tag.ends_with('/') && !tag.rsplit_once('<')?.1.starts_with(['/', '!']);
        is_opening.then(|| format!("{declaration}{tag}>&probe;{}", &elements[end..]))
    });
    leaves.take(ELEMENTS).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_copy_has_the_entity_in_one_leaf() {
        let copies = with_entity("<?xml version=\"1.0\"?><a x=\"1\"><b>1</b><c/><d></d></a>", "u");
        let declared = |body: &str| {
            format!("<!DOCTYPE a [<!ENTITY probe SYSTEM \"u\">]><a x=\"1\">{body}</a>")
        };
        assert_eq!(
            copies,
            ["<b>&probe;</b><c/><d></d>", "<b>1</b><c/><d>&probe;</d>"].map(declared)
        );
        assert!(with_entity("a < b </", "u").is_empty());
    }
}
