//! Parses a target's page within bounds. The standard's algorithm takes quadratic time on deep nesting.

use std::time::{Duration, Instant};

use html5ever::driver::parse_document;
use html5ever::tendril::TendrilSink;
use scraper::{Html, HtmlTreeSink};

/// Browsers flatten what lies deeper.
const DEEPEST: usize = 512;
const MOST_NODES: usize = 300_000;
/// For what is slow without being deep or large.
const LONGEST: Duration = Duration::from_secs(2);
/// Only a tag with thousands of attributes takes this long for so many strides in a row that add no node. A busy
/// machine delays one stride here and there.
const STUCK: (Duration, usize) = (Duration::from_millis(2), 16);
/// The bounds are checked after so many bytes.
const STRIDE: usize = 1024;

/// The page up to where it passes a bound.
pub fn parse(mut text: &str) -> Html {
    let mut parser = parse_document(HtmlTreeSink::new(Html::new_document()), Default::default());
    let (began, mut size, mut stuck) = (Instant::now(), 0, 0);
    while !text.is_empty() && began.elapsed() < LONGEST && stuck < STUCK.1 {
        let stride_began = Instant::now();
        let (piece, rest) = text.split_at(text.ceil_char_boundary(STRIDE));
        parser.process(piece.into());
        let page = parser.tokenizer.sink.sink.0.borrow();
        let mut nodes = page.tree.nodes();
        let has_grown = std::mem::replace(&mut size, nodes.len()) < size;
        stuck = if has_grown || stride_began.elapsed() < STUCK.0 { 0 } else { stuck + 1 };
        let is_over = size > MOST_NODES
            || nodes.next_back().is_some_and(|last| last.ancestors().nth(DEEPEST).is_some());
        text = if is_over { "" } else { rest };
    }
    parser.finish()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_page_is_read_whole_and_a_deep_one_only_so_far() {
        let long = "<p class=é>Grüße &amp; <b>more</b>\r\n<script>a<b</script>".repeat(200);
        assert_eq!(parse(&long).html(), Html::parse_document(&long).html());
        let deep = parse(&format!("<title>kept</title>{}", "<div>".repeat(100_000)));
        assert!(deep.tree.nodes().len() < 2 * DEEPEST && deep.html().contains("kept"));
    }
}
