//! Finds a value in a page that came before, and says how to find its successor at the next run.

use shakedown_model::{Extract, Response};

/// How far to the left of a value the text that leads to it may reach, in characters.
const LONGEST_LEAD: usize = 60;
const MOST_PLACES: usize = 4;

/// The field or `meta` of the page that holds the value, by the name under which it was sent or a usual one.
pub(crate) fn field(page: &Response, name: &str, value: &str) -> Option<Extract> {
    let text = page.text();
    let names = [name, "csrf-token", "_csrf"]
        .into_iter()
        .filter(|name| !name.is_empty() && text.contains(name));
    // The value's first word is the same however the page escapes it.
    let word = value.split(|c: char| !c.is_ascii_alphanumeric()).max_by_key(|word| word.len())?;
    let mut takes =
        names.filter(|_| text.contains(word)).map(|name| Extract::HtmlField(name.to_owned()));
    takes.find(|take| page.extract(take).is_some_and(|found| found == value))
}

/// The shortest text around `lead` and the value whose first match in the page is the value. That text holds
/// no digits beyond those of `lead`, since they are other ids, and only what `is_stable` accepts.
pub(crate) fn between(
    page: &Response,
    lead: &str,
    value: &str,
    is_stable: &mut dyn FnMut(&str) -> bool,
) -> Option<Extract> {
    let text = page.text();
    let needle = [lead, value].concat();
    let in_word = |c: char| c.is_alphanumeric() || c == '-' || c == '_';
    let places = text.match_indices(&needle).filter(|(at, _)| {
        !text[at + needle.len()..].starts_with(in_word)
            && (!lead.is_empty() || !text[..*at].ends_with(in_word))
    });
    places.take(MOST_PLACES).find_map(|(at, _)| {
        let (start, end) = (at + lead.len(), at + needle.len());
        let after = text[end..].chars().next().filter(|c| !value.contains(*c))?;
        let wider =
            text[..at].char_indices().rev().take(LONGEST_LEAD).take_while(|(_, c)| !c.is_numeric());
        let starts = std::iter::once(at).chain(wider.map(|(index, _)| index));
        // A lead of a few characters is first only by luck.
        let mut leads = starts.map(|from| &text[from..start]).filter(|before| before.len() >= 10);
        let before = leads.find(|before| text.find(before) == Some(start - before.len()))?;
        is_stable(before)
            .then(|| Extract::Between { before: before.to_owned(), after: after.into() })
    })
}
