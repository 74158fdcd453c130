//! The HTML pages.

use axum::response::{Html, IntoResponse};

use super::Loans;
use crate::flaws::RAW_STATEMENT;
use crate::web::call::{Call, TEXT};
use crate::web::reply::Outcome;

impl Loans {
    pub(super) fn statement(&self, call: &Call, id: &str) -> Outcome {
        let user = self.tokens.session(call)?.user;
        let application = self.store().readable(id, &user)?.clone();
        let show = if self.flaws.has(&RAW_STATEMENT) { str::to_owned } else { escape };
        let rows = [
            ("Customer", escape(&application.owner)),
            ("Purpose", show(&application.purpose)),
            ("Notes", show(&application.notes)),
            ("Status", application.status().to_owned()),
            ("Amount", application.amount.to_string()),
            ("Paid out", application.paid_out().to_string()),
        ];
        let rows = rows.map(|(term, value)| format!("<dt>{term}</dt><dd>{value}</dd>\n")).concat();
        page("Statement", &format!("<dl>\n{rows}</dl>"))
    }
}

/// Echoes the user's text, escaped, as a trap.
pub(super) fn help(call: &Call) -> Outcome {
    let topic = escape(call.query().text("topic", TEXT)?);
    page(
        "Help",
        &format!("<input name=\"topic\" value=\"{topic}\">\n<p>Ask your branch about {topic}.</p>"),
    )
}

fn page(title: &str, content: &str) -> Outcome {
    let head = format!("<!DOCTYPE html>\n<html lang=\"en\">\n<head><title>{title}</title></head>");
    Ok(Html(format!("{head}\n<body>\n<h1>{title}</h1>\n{content}\n</body>\n</html>\n"))
        .into_response())
}

fn escape(text: &str) -> String {
    let entities = [('&', "&amp;"), ('<', "&lt;"), ('>', "&gt;"), ('"', "&quot;"), ('\'', "&#39;")];
    entities.iter().fold(text.to_owned(), |text, (sign, entity)| text.replace(*sign, entity))
}
