//! Arithmetic, and the template and page languages that embed it.

/// Sums of products of whole numbers. As code, it also has the function `ord("a")`.
pub fn evaluate(text: &str, as_code: bool) -> Option<i64> {
    let factor = |text: &str| match text.trim().strip_prefix("ord(\"").filter(|_| as_code) {
        Some(rest) => rest.strip_suffix("\")")?.parse::<char>().ok().map(|c| u32::from(c).into()),
        None => text.trim().parse::<i64>().ok(),
    };
    text.split('+').try_fold(0_i64, |sum, term| {
        sum.checked_add(term.split('*').try_fold(1_i64, |all, own| all.checked_mul(factor(own)?))?)
    })
}

/// Replaces what stands between two delimiters by its value, or by nothing if it has none.
pub fn expand(mut text: &str, open: &str, close: &str) -> String {
    let mut expanded = String::new();
    while let Some((before, rest)) = text.split_once(open)
        && let Some((expression, after)) = rest.split_once(close)
    {
        expanded += before;
        expanded.extend(evaluate(expression, false).map(|value| value.to_string()));
        text = after;
    }
    expanded + text
}
