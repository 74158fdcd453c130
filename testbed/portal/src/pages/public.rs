//! Pages that hold no flaw, only traps for crawlers and oracles.

use crate::call::Call;
use crate::html::{escape, input, link, list, paragraph};
use crate::module::{Module, Role};
use crate::reply::{Answer, Reply};

const NEWS_A_PAGE: usize = 5;

pub(crate) const MODULE: Module = Module {
    routes: &[
        ("GET /", home),
        ("GET /news", news),
        ("GET /calendar", calendar),
        ("GET /help", help),
        ("GET /tides", tides),
        ("GET /imprint", imprint),
        ("GET /sitemap.xml", sitemap),
    ],
    menu: &[("/", "Home"), ("/news", "News"), ("/calendar", "Calendar"), ("/help", "Help")],
    pages: &[
        ("GET /", Role::Visitor),
        ("GET /news", Role::Visitor),
        ("GET /help", Role::Visitor),
        ("GET /tides", Role::Visitor),
        ("GET /imprint", Role::Visitor),
        ("GET /calendar", Role::Member),
    ],
    ..Module::EMPTY
};

fn home(call: &mut Call) -> Answer {
    let body = format!(
        "<p>The intranet of the harbour's staff. Guests, please read the {}.</p>\
         <iframe src=\"/tides\" title=\"Tides\"></iframe>",
        link("/documents/5", "visitor rules")
    );
    Ok(call.page("Welcome", &body))
}

/// Only a frame leads here.
fn tides(_: &mut Call) -> Answer {
    let page = "<!doctype html><title>Tides</title><p>High water at 06:12 and 18:37.</p>";
    Ok(Reply::bytes(200, "text/html; charset=utf-8", page))
}

/// Only the sitemap leads here.
fn imprint(call: &mut Call) -> Answer {
    Ok(call.page("Imprint", "<address>Harbour Office, 1 Quay Street</address>"))
}

fn sitemap(call: &mut Call) -> Answer {
    let host = escape(&call.header("host").unwrap_or_default());
    let urls: String = ["/", "/news", "/help", "/imprint"]
        .map(|path| format!("<url><loc>http://{host}{path}</loc></url>"))
        .concat();
    let xml =
        format!("<urlset xmlns=\"http://www.sitemaps.org/schemas/sitemap/0.9\">{urls}</urlset>");
    Ok(Reply::bytes(200, "application/xml", xml))
}

fn news(call: &mut Call) -> Answer {
    let page: usize = call.query("page").parse().unwrap_or(1).clamp(1, 1000);
    let mut rest = call.store.news.rows().rev().skip((page - 1) * NEWS_A_PAGE);
    let mut body = list(rest.by_ref().take(NEWS_A_PAGE).map(|(_, text)| escape(text)));
    if page > 1 {
        body += &link(&format!("/news?page={}", page - 1), "Newer");
    }
    if rest.next().is_some() {
        body += &link(&format!("/news?page={}", page + 1), "Older");
    }
    drop(rest);
    Ok(call.page("News", &body))
}

/// Its links never end.
fn calendar(call: &mut Call) -> Answer {
    call.member()?;
    let month = call.query("month");
    let parsed = month.split_once('-').and_then(|(year, month)| {
        Some(i64::from(year.parse::<u16>().ok()?) * 12 + i64::from(month.parse::<u8>().ok()?) - 1)
    });
    let months = parsed.unwrap_or(2026 * 12);
    let name = |months: i64| format!("{}-{:02}", months.div_euclid(12), months.rem_euclid(12) + 1);
    let to = |months, text| link(&format!("/calendar?month={}", name(months)), text);
    let days: String = (1..=28).map(|day| format!("<td>{day}</td>")).collect();
    let body = format!(
        "<p>{} {}</p><table><tr>{days}</tr></table>",
        to(months - 1, "Previous month"),
        to(months + 1, "Next month")
    );
    Ok(call.page(&format!("Calendar {}", name(months)), &body))
}

/// Echoes the question, escaped.
fn help(call: &mut Call) -> Answer {
    let question = call.query("q");
    let mut body = format!(
        "<form action=\"/help\">{}<button>Ask</button></form>",
        input("Question", "q", "search", &question)
    );
    if !question.is_empty() {
        body += &paragraph(&format!("The handbook says nothing on \"{question}\"."));
    }
    Ok(call.page("Help", &body))
}
