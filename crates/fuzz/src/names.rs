//! What the names in paths and bodies say about resources.

use shakedown_model::text::{singular, words};

/// A name as singular lower-case words: `workPools` and `work_pool` are the same.
pub type Noun = Vec<String>;

/// Last words that mark a value as the handle of something.
const HANDLES: [&str; 13] = [
    "id",
    "uuid",
    "guid",
    "uid",
    "pk",
    "key",
    "slug",
    "name",
    "code",
    "number",
    "sku",
    "ref",
    "identifier",
];
/// Members that only wrap the answer proper.
const ENVELOPES: [&str; 14] = [
    "data", "result", "item", "content", "value", "record", "entry", "element", "list", "payload",
    "response", "body", "row", "metadata",
];

pub fn noun(name: &str) -> Noun {
    words(name).iter().map(|word| singular(word).into_owned()).collect()
}

pub fn is_handle(word: &str) -> bool {
    HANDLES.contains(&word)
}

pub fn is_envelope(name: &[String]) -> bool {
    name.is_empty() || matches!(name, [only] if ENVELOPES.contains(&only.as_str()))
}

/// Whether a path segment is only a version or a mount point.
pub fn is_filler(segment: &str) -> bool {
    let digits = segment.trim_start_matches(['v', 'V']);
    segment.is_empty()
        || matches!(segment, "api" | "rest")
        || digits.starts_with(|c: char| c.is_ascii_digit())
}

/// Whether a field of this name probably has to be unique among its kind.
pub fn is_unique(name: &[String]) -> bool {
    match name {
        [.., last]
            if matches!(
                last.as_str(),
                "slug" | "email" | "username" | "login" | "title" | "sku" | "isbn" | "name"
            ) =>
        {
            true
        }
        [only] => is_handle(only),
        _ => false,
    }
}

/// How surely two nouns mean the same resource, from 0 to 1: `parent task run` is a `task run`, and less surely the reverse.
pub fn likeness(wanted: &[String], offered: &[String]) -> f64 {
    if wanted.is_empty() || offered.is_empty() {
        0.0
    } else if wanted == offered || wanted.concat() == offered.concat() {
        1.0
    } else if wanted.ends_with(offered) {
        0.6 + 0.1 * offered.len().min(3) as f64
    } else if offered.ends_with(wanted) {
        0.5
    } else {
        // Abbreviations and near spellings: `repo` and `repository`.
        let one_word = offered.len() == 1;
        let (wanted, offered) = (wanted.concat(), offered.concat());
        let abbreviates =
            one_word && wanted.len() >= 3 && wanted.len() <= 4 && offered.starts_with(&wanted);
        if abbreviates || strsim::sorensen_dice(&wanted, &offered) >= 0.85 { 0.45 } else { 0.0 }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_most_specific_noun_is_the_most_alike() {
        let score = |wanted, offered| likeness(&noun(wanted), &noun(offered));
        assert_eq!(score("workPool", "work_pools"), 1.0);
        assert!(score("parent_task_run", "task_runs") > score("parent_task_run", "runs"));
        assert!(score("org", "organizations") > 0.0);
        assert_eq!(score("flow", "flow_runs"), 0.0);
    }
}
