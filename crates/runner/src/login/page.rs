//! What an HTML page offers for logging in.

use scraper::ElementRef;
use shakedown_model::Param;
use url::Url;

#[derive(Default)]
pub(super) struct Page {
    /// The forms that ask for a password, the likeliest login form first.
    pub forms: Vec<Form>,
    /// The header and the token that the page's scripts would send against CSRF.
    pub csrf: Option<(String, String)>,
    pub offers_logout: bool,
}

pub(super) struct Form {
    pub action: Url,
    /// What a browser would send, apart from the name and the password.
    pub fields: Vec<Param>,
    pub username_field: Option<String>,
    pub password_field: String,
    /// More than one makes it a form for signing up or for changing the password.
    pub passwords: usize,
}

fn named<'a>(root: ElementRef<'a>, tags: &[&str]) -> impl Iterator<Item = ElementRef<'a>> {
    root.descendent_elements().filter(move |element| tags.contains(&element.value().name()))
}

impl Page {
    pub fn read(html: &str, url: &Url) -> Self {
        let document = shakedown_model::html::parse(html);
        let root = document.root_element();
        let base = named(root, &["base"]).find_map(|base| url.join(base.attr("href")?).ok());
        let mut forms: Vec<Form> = named(root, &["form"])
            .filter_map(|form| Form::read(form, url, base.as_ref().unwrap_or(url)))
            .collect();
        let signs_up = |form: &Form| {
            ["regist", "signup", "sign_up", "sign-up"]
                .iter()
                .any(|word| form.action.path().contains(word))
        };
        forms.sort_by_key(|form| (form.passwords, signs_up(form), form.username_field.is_none()));
        let meta = |names: &[&str]| {
            let mut metas = named(root, &["meta"]);
            Some(
                metas
                    .find(|meta| names.contains(&meta.attr("name").unwrap_or_default()))?
                    .attr("content")?
                    .to_owned(),
            )
        };
        let csrf = meta(&["csrf-token", "_csrf"])
            .map(|token| (meta(&["_csrf_header"]).unwrap_or("X-CSRF-Token".into()), token));
        let mut targets = named(root, &["a", "form"])
            .filter_map(|link| link.attr("href").or(link.attr("action")));
        let offers_logout = targets.any(|target| {
            let target = target.to_lowercase().replace(['-', '_'], "");
            target.contains("logout") || target.contains("signout")
        });
        Self { forms, csrf, offers_logout }
    }
}

impl Form {
    fn read(form: ElementRef<'_>, page: &Url, base: &Url) -> Option<Self> {
        let (mut fields, mut passwords, mut typed) = (Vec::new(), Vec::new(), Vec::new());
        let mut pressed = false;
        for control in named(form, &["input", "button", "select", "textarea"]) {
            let Some(name) = control.attr("name").filter(|_| control.attr("disabled").is_none())
            else {
                continue;
            };
            let tag = control.value().name();
            let default_kind = if tag == "button" { "submit" } else { "text" };
            let mut value = control.attr("value").unwrap_or_default().to_owned();
            match (tag, control.attr("type").unwrap_or(default_kind).to_lowercase().as_str()) {
                ("select", _) => {
                    let option = named(control, &["option"])
                        .min_by_key(|option| option.attr("selected").is_none());
                    let Some(option) = option else { continue };
                    value =
                        option.attr("value").map_or_else(|| option.text().collect(), str::to_owned);
                }
                ("textarea", _) => value = control.text().collect(),
                (_, "password") => passwords.push(name),
                (_, "text" | "email" | "tel") => {
                    let hints = [name, control.attr("autocomplete").unwrap_or_default()]
                        .concat()
                        .to_lowercase();
                    let hinted = ["user", "login", "mail", "account"]
                        .iter()
                        .any(|word| hints.contains(word));
                    typed.push(((hinted, passwords.is_empty()), name));
                }
                (_, "checkbox" | "radio") if control.attr("checked").is_none() => continue,
                (_, "checkbox" | "radio") => {
                    value = control.attr("value").unwrap_or("on").to_owned()
                }
                (_, "submit") if !pressed => pressed = true,
                (_, "submit" | "button" | "reset" | "file" | "image") => continue,
                _ => {}
            }
            fields.push(Param::new(name, value));
        }
        let action = form.attr("action").map(str::trim).filter(|action| !action.is_empty());
        Some(Self {
            action: action
                .and_then(|action| base.join(action).ok())
                .unwrap_or_else(|| page.clone()),
            fields,
            username_field: typed
                .into_iter()
                .max_by_key(|(likeliness, _)| *likeliness)
                .map(|(_, name)| name.to_owned()),
            password_field: (*passwords.first()?).to_owned(),
            passwords: passwords.len(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_login_form_is_filled_as_a_browser_would() {
        let html = r#"<form action=/search><input name=q></form>
            <form action=/join><input name=n><input type=password name=a><input type=password name=b></form>
            <form action="in?x=1"><input type=hidden name=t value="a&amp;b"><input name=realm><input name=j_user>
            <input type=PASSWORD name=pw><input type=checkbox name=stay><input name=off disabled>
            <select name=l><option>de<option selected value=en>English</select>
            <button name=go value=1></button><button name=cancel></button></form>"#;
        let page = Page::read(html, &Url::parse("http://localhost/auth/page").unwrap());
        let form = &page.forms[0];
        assert_eq!(form.action.as_str(), "http://localhost/auth/in?x=1");
        assert_eq!(
            (form.username_field.as_deref(), form.password_field.as_str()),
            (Some("j_user"), "pw")
        );
        assert_eq!(
            shakedown_model::wire::form(&form.fields),
            "t=a%26b&realm=&j_user=&pw=&l=en&go=1"
        );
    }
}
