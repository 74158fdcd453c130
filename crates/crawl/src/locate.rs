//! Says where a value stands in a page, in a way that finds its successor at the next run.

use shakedown_model::Extract;

use crate::words::is_made_up;

const OCCURRENCES: usize = 8;
/// In bytes.
const LONGEST_CONTEXT: usize = 240;

/// The shortest text before the value that occurs nowhere earlier, and holds nothing that changes from run
/// to run: no made-up name, and no number but those that `lasts` accepts.
pub(crate) fn between(html: &str, value: &str, lasts: &dyn Fn(&str) -> bool) -> Option<Extract> {
    let stands_alone = |at: &usize| {
        let is_word = |c: char| c.is_alphanumeric();
        !html[..*at].ends_with(is_word) && !html[at + value.len()..].starts_with(is_word)
    };
    let places = html.match_indices(value).map(|(at, _)| at).filter(stands_alone);
    places.take(OCCURRENCES).filter(|_| !value.is_empty()).find_map(|at| {
        let after = html[at + value.len()..].chars().next().filter(|c| !value.contains(*c))?;
        let starts = html[..at].rmatch_indices(['<', ' ', '"', '\'']).map(|(start, _)| start);
        let mut contexts =
            starts.take_while(|start| at - start <= LONGEST_CONTEXT).map(|start| &html[start..at]);
        let before = contexts
            .find(|before| before.len() >= 6 && html.find(before) == Some(at - before.len()))?;
        let mut words = before.split(|c: char| !c.is_alphanumeric());
        let is_tag = |word: &str| word.len() == 2 && word.starts_with('h');
        let is_steady =
            words.all(|word| !word.contains(char::is_numeric) || is_tag(word) || lasts(word));
        (is_steady && !is_made_up(before))
            .then(|| Extract::Between { before: before.into(), after: after.into() })
    })
}

#[cfg(test)]
mod tests {
    use shakedown_model::Response;

    use super::*;

    #[test]
    fn the_place_of_a_new_id_holds_the_next_one() {
        let page = |id: u32| {
            format!(
                r#"<a href="/n/">All</a><a href="/n/1/">Old</a><p>Saved <a href="/n/{id}/">it</a>"#
            )
        };
        let take = between(&page(7), "7", &|_| false).unwrap();
        assert_eq!(Response::new(200, vec![], page(42)).extract(&take), Some("42".into()));
    }

    #[test]
    fn a_place_behind_other_new_rows_is_none() {
        let page = r#"<li><a href="/n/6">shkaaaaaaa</a><li><a href="/n/7">shkbbbbbbb</a><li><a href="/n/8">x</a>"#;
        assert_eq!(between(page, "8", &|_| false), None);
    }
}
