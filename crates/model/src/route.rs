//! Whether a path fits a template.

use crate::wire::{self, Piece};

/// Segment by segment, however either side escapes its characters.
pub fn path_matches(template: &str, path: &str) -> bool {
    let [mut expected, mut actual] =
        [template, path].map(|text| text.strip_prefix('/').unwrap_or(text).split('/'));
    expected.all(|template| actual.next().is_some_and(|segment| segment_matches(template, segment)))
        && actual.next().is_none()
}

/// A variable stands for at least one character.
fn segment_matches(template: &str, segment: &str) -> bool {
    let segment = wire::decode(segment);
    let pieces = wire::pieces(template);
    let mut rest = segment.as_ref();
    for (index, piece) in pieces.iter().enumerate() {
        let after = match piece {
            Piece::Variable(_) => rest.strip_prefix(|_| true),
            Piece::Literal(text) if index == 0 => rest.strip_prefix(&*wire::decode(text)),
            Piece::Literal(text) if index + 1 == pieces.len() => {
                return rest.ends_with(&*wire::decode(text));
            }
            Piece::Literal(text) => rest.split_once(&*wire::decode(text)).map(|(_, after)| after),
        };
        let Some(after) = after else { return false };
        rest = after;
    }
    rest.is_empty() || matches!(pieces.last(), Some(Piece::Variable(_)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_variable_stays_within_its_segment() {
        for (template, path, expected) in [
            ("/a/{id}", "/a/7", true),
            ("/a/{id}", "/a/x%2Fy", true),
            ("/a/{id}", "/a/", false),
            ("/a/{id}", "/a/7/b", false),
            ("/a/{id}/b", "/a/7", false),
            ("/a", "/a/", false),
            ("/a", "/ab", false),
            ("", "/", true),
            ("/{from}-{to}.json", "/EUR-USD.json.json", true),
            ("/{from}-{to}.json", "/EUR-.json", false),
            ("/v{n}/a@b c", "/v2/a%40b%20c", true),
            ("/%7Bid%7D", "/7", false),
        ] {
            assert_eq!(path_matches(template, path), expected, "{template} on {path}");
        }
    }
}
