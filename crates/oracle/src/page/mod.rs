//! Pages without their noise, and when two of them are the same.

mod distance;
mod noise;
mod reduce;

use shakedown_model::Response;
use shakedown_model::site::Page;

pub use self::distance::similar;
pub use self::noise::{BadSelector, PageNoise};
pub use self::reduce::{download_name, is_html, markup};

/// The published thresholds: of the markup, which also separates a crawl's states, and of the text.
pub const SAME_MARKUP: f64 = 0.95;
pub const SAME_TEXT: f64 = 0.70;

/// An answer as page equality sees it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct View {
    pub page: Page,
    /// Without the noise. Empty if the answer is no HTML, or if only the page was stored.
    pub html: String,
}

impl From<Page> for View {
    fn from(page: Page) -> Self {
        Self { page, html: String::new() }
    }
}

impl View {
    pub fn of(response: &Response, noise: &PageNoise) -> Self {
        reduce::view(response, noise)
    }

    /// The published page equality: the markup is 95% alike or the text 70%, and downloads have one name.
    /// It is lenient: two short pages in one large layout are equal.
    pub fn equals(&self, other: &Self) -> bool {
        let has_markup = !self.html.is_empty() && !other.html.is_empty();
        same_page(&self.page, &other.page)
            || (has_markup
                && self.page.download == other.page.download
                && similar(&self.html, &other.html, SAME_MARKUP))
    }
}

/// Page equality for stored pages, which have no markup.
pub fn same_page(first: &Page, second: &Page) -> bool {
    first.download == second.download && similar(&first.text, &second.text, SAME_TEXT)
}

/// The strict test: one structure, and text that differs by at most 5%.
pub fn same_state(first: &Page, second: &Page) -> bool {
    first.shape == second.shape
        && first.download == second.download
        && similar(&first.text, &second.text, SAME_MARKUP)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn html(body: &str) -> Response {
        let headers = vec![("content-type".to_owned(), "text/html".to_owned())];
        Response::new(200, headers, format!("<title>Shop</title><body>{body}"))
    }

    fn page(body: &str) -> Page {
        PageNoise::default().page(&html(body))
    }

    #[test]
    fn a_page_is_its_visible_text_and_its_structure() {
        let list =
            page("<h1>To<b>ols</b></h1><script>x()</script><ul><li>saw<li>awl</ul><input value=3>");
        assert_eq!((list.title.as_str(), list.text.as_str()), ("Shop", "Tools saw awl 3"));
        assert_eq!(page("<ul><li>a</ul>").shape, page("<ul><li>b<li>c<li>d</ul>").shape);
        assert_ne!(page("<input name=a>").shape, page("<input name=b>").shape);
        assert_eq!(page("<input type=hidden name=t value=secret>").text, "");
    }

    #[test]
    fn what_changes_between_two_loads_is_learnt_and_nothing_else() {
        let with = |advert: &str, text: &str| {
            html(&format!("<div><p class='ad x:y'>{advert}</p><p>{text}</p></div>"))
        };
        let mut noise = PageNoise::default();
        let learnt = noise.changes(&with("Buy <b>hats</b>", "Hello"), &with("Boots!", "Hello"));
        assert_eq!(learnt, ["body > div > p.ad"]);
        assert!(noise.add(&learnt[0]).unwrap());
        assert_eq!(noise.page(&with("Gloves", "Goodbye")).text, "Goodbye");
        assert!(noise.changes(&with("a", "b"), &with("c", "b")).is_empty());
        assert!(noise.add("p[").unwrap_err().to_string().contains("`p[`"));
    }

    #[test]
    fn equality_takes_either_threshold_and_minds_downloads() {
        let view = |body: &str| View::of(&html(body), &PageNoise::default());
        let layout = "<div class='a wide column of the layout'></div>".repeat(20);
        assert!(view(&format!("{layout}yes")).equals(&view(&format!("{layout}no"))));
        assert!(view("<p>Your order has shipped").equals(&view("<h1>Your order was shipped</h1>")));
        assert!(!view("<p>Your order has shipped").equals(&view("<p>Access denied")));
        let file = |name: &str| {
            let header =
                ("content-disposition".to_owned(), format!("attachment; filename=\"{name}\""));
            View::of(&Response::new(200, vec![header], "a,b"), &PageNoise::default())
        };
        assert!(file("a.csv").equals(&file("a.csv")) && !file("a.csv").equals(&file("b.csv")));
    }

    #[test]
    fn deep_nesting_does_not_overflow_the_stack() {
        let (first, second) =
            (html(&("<span>".repeat(20_000) + "a")), html(&("<span>".repeat(20_000) + "b")));
        let noise = PageNoise::default();
        assert!(View::of(&first, &noise).equals(&View::of(&second, &noise)));
        assert!(noise.changes(&first, &second).is_empty());
    }
}
