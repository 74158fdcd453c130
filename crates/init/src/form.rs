//! Finds the site's login form.

use scraper::ElementRef;
use shakedown_runner::Runner;
use url::Url;

use crate::operations::says_login;
use crate::site::{self, Page};

const USUAL_PATHS: [&str; 10] = [
    "login",
    "signin",
    "users/sign_in",
    "accounts/login/",
    "auth/login",
    "user/login",
    "Account/Login",
    "Identity/Account/Login",
    "login.php",
    "admin/login/",
];

/// The page with the form: the start page or where it leads, a page that it links to, or a usual one.
pub(crate) async fn find(runner: &Runner, start: &Url) -> Option<Url> {
    let mut places = Vec::new();
    if let Some(page) = site::get(runner, start.clone(), None).await.filter(Page::is_html) {
        if has_login_form(&page) {
            return Some(page.url);
        }
        places = login_links(&page);
    }
    let folder = start.join(&format!("{}/", site::base_path(start))).ok()?;
    places.extend(USUAL_PATHS.iter().filter_map(|path| folder.join(path).ok()));
    for place in places {
        if let Some(page) = site::get(runner, place, None).await.filter(has_login_form) {
            return Some(page.url);
        }
    }
    None
}

/// The page that shows the form in a browser, or that has the button which leads to it.
pub(crate) async fn find_scripted(runner: &Runner, start: &Url) -> Option<Url> {
    runner.has_browser().ok()?;
    let shell = site::get(runner, start.clone(), None).await.filter(Page::is_html)?;
    named(shakedown_model::html::parse(&shell.response.text()).root_element(), "script").next()?;
    let page = runner.open_page(None).await.ok()?;
    page.go_to(&shell.url).await.ok()?;
    page.offers_login().await.ok()?.then_some(())?;
    page.url().await.ok().filter(|url| url.origin() == shell.url.origin())
}

fn named<'a>(root: ElementRef<'a>, tag: &'a str) -> impl Iterator<Item = ElementRef<'a>> {
    root.descendent_elements().filter(move |element| element.value().name() == tag)
}

/// A form with two password fields signs up or changes the password.
fn has_login_form(page: &Page) -> bool {
    let is_password = |input: &ElementRef<'_>| {
        input.attr("type").is_some_and(|kind| kind.eq_ignore_ascii_case("password"))
            && input.attr("name").is_some()
    };
    let logs_in = |form| named(form, "input").filter(is_password).count() == 1;
    page.is_html()
        && named(shakedown_model::html::parse(&page.response.text()).root_element(), "form")
            .any(logs_in)
}

fn login_links(page: &Page) -> Vec<Url> {
    let html = shakedown_model::html::parse(&page.response.text());
    let links = named(html.root_element(), "a").filter_map(|link| {
        let target = link.attr("href")?;
        let fits = says_login(target) || says_login(&link.text().collect::<String>());
        page.url.join(target).ok().filter(|_| fits)
    });
    links.take(3).collect()
}
