//! The layout, and the pieces that pages are made of.

use crate::call::Call;
use crate::module::{MODULES, PAGES, Role};
use crate::reply::Reply;
use crate::sessions;

const TIPS: [&str; 5] = [
    "The canteen serves soup until two.",
    "Lock your screen when you step away.",
    "Bicycles can now be parked in the basement, next to the lifts.",
    "Plants on the third floor need a volunteer.",
    "Book meeting rooms a day ahead.",
];

const STYLE: &str = "body{font:16px/1.5 system-ui;margin:0 auto;max-width:52rem;padding:1rem}\
    nav a{margin-right:.8rem}aside{background:#eef;padding:.4rem .8rem}label{display:block}\
    form{margin:1rem 0}.error{color:#a00}";

pub fn escape(text: &str) -> String {
    text.replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;")
        .replace('\'', "&#39;")
}

pub fn link(href: &str, text: &str) -> String {
    format!("<a href=\"{}\">{}</a>", escape(href), escape(text))
}

pub fn input(label: &str, name: &str, kind: &str, value: &str) -> String {
    let control = format!("<input type=\"{kind}\" name=\"{name}\" value=\"{}\">", escape(value));
    if kind == "hidden" { control } else { format!("<label>{label} {control}</label>") }
}

pub fn textarea(label: &str, name: &str, value: &str) -> String {
    format!("<label>{label} <textarea name=\"{name}\">{}</textarea></label>", escape(value))
}

pub fn paragraph(text: &str) -> String {
    format!("<p>{}</p>", escape(text))
}

/// The items are HTML.
pub fn list(items: impl IntoIterator<Item = String>) -> String {
    let items: String = items.into_iter().map(|item| format!("<li>{item}</li>")).collect();
    format!("<ul>{items}</ul>")
}

impl Call<'_> {
    /// The title is text, and the body is HTML. The banner differs on each page that is served.
    pub fn page(&mut self, title: &str, body: &str) -> Reply {
        let serial = self.serial();
        let tip = TIPS[(serial.wrapping_mul(2_654_435_761) >> 7) as usize % TIPS.len()];
        let who = self.user().map(|user| format!("Signed in as {}", escape(&user.name)));
        let (title, menu, who) = (escape(title), self.menu(), who.unwrap_or_default());
        let page = format!(
            "<!doctype html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\
             <title>{title} - Harbour Portal</title><style>{STYLE}</style></head>\n\
             <body><header><nav>{menu}</nav><small>{who}</small></header>\n\
             <aside class=\"banner\">{tip}</aside>\n<main><h1>{title}</h1>\n{body}\n</main>\n\
             <footer><small>Request {serial}</small></footer></body></html>\n"
        );
        Reply::bytes(200, "text/html; charset=utf-8", page)
    }

    fn menu(&self) -> String {
        let admin = self.caller.as_ref().map(|user| user.admin);
        let offered = |path: &str| {
            let page = PAGES.iter().find(|(page, _)| page.strip_prefix("GET ") == Some(path));
            page.map_or(Role::Member, |(_, role)| *role).admits(admin)
        };
        let entries = MODULES.iter().flat_map(|module| module.menu);
        entries.filter(|(path, _)| offered(path)).map(|(path, text)| link(path, text)).collect()
    }

    /// A form that posts the CSRF token with the controls.
    pub fn form(&mut self, action: &str, controls: &str, button: &str) -> String {
        self.form_with("", action, controls, button)
    }

    pub fn upload_form(&mut self, action: &str, controls: &str, button: &str) -> String {
        self.form_with(" enctype=\"multipart/form-data\"", action, controls, button)
    }

    fn form_with(&mut self, more: &str, action: &str, controls: &str, button: &str) -> String {
        let token = input("", "csrf", "hidden", &sessions::csrf_token(self));
        format!(
            "<form method=\"post\" action=\"{}\"{more}>{token}{controls}<button>{button}</button></form>",
            escape(action)
        )
    }

    /// A soft 404: its status says that all is well.
    pub fn not_found(&mut self) -> Reply {
        if self.is_api() {
            return self.refuse(404, "There is no such thing");
        }
        let body = format!("<p>We could not find <code>{}</code>.</p>", escape(&self.path));
        self.page("Nothing here", &body)
    }
}
