use serde_json::json;
use shakedown_browser::{Browser, BrowserError, DialogAnswer, Locator, LoginForm, Resource};
use shakedown_model::request::PartData;
use shakedown_model::{Content, Param, Slot};

use crate::{answer, html, showing, site, url};

pub async fn forms_are_filled_and_sent(browser: &Browser) {
    let form = r#"<form method=post action="/save?x=1" enctype=multipart/form-data>
        <input name=title value=old><input name=day type=date><input name=on type=checkbox>
        <select name=size><option value=s>Small<option value=l>Large</select>
        <input name=file type=file><div style="height: 3000px"></div><button>Save</button></form>"#;
    let network = site(move |path| match path {
        "/save" => answer(303, &[("location", "/done"), ("set-cookie", "sid=a%3Db; HttpOnly")], ""),
        "/done" => html("<title>Saved é</title><script>localStorage.k = 'v'</script>"),
        _ => html(form),
    });
    let page = browser.open(network.clone()).await.unwrap();
    page.go_to(&url("/")).await.unwrap();
    let entries = [("title", "né 'w'"), ("day", "2030-01-02"), ("on", "true"), ("size", "Large")];
    for (name, text) in entries {
        page.fill(&Locator::Name(name.into()), text).await.unwrap();
    }
    page.upload(&Locator::css("[type=file]"), "a.png", "image/png", &[0, 255]).await.unwrap();
    let missing = page.click(&Locator::Id("none".into())).await.unwrap_err();
    assert_eq!(missing, BrowserError::NoElement("element id=none".into()));
    page.take();
    page.click(&Locator::XPath("//button".into())).await.unwrap();
    page.settle().await.unwrap();

    let mut sent = page.take().exchanges;
    sent.retain(|exchange| exchange.resource == Resource::Document);
    let [post, landing] = &sent[..] else { panic!("{sent:#?}") };
    let values = entries.map(|(name, _)| post.request.get(&Slot::Field(name.into())).unwrap());
    assert_eq!(json!(values), json!(["né 'w'", "2030-01-02", "on", "l"]));
    let Content::Multipart(parts) = &post.request.body.as_ref().unwrap().content else { panic!() };
    assert_eq!(parts[4].data, PartData::Binary(vec![0, 255]));
    assert_eq!(landing.request.cookies, [Param::new("sid", "a%3Db")]);
    assert_eq!(page.snapshot().await.unwrap().title, "Saved é");
    assert_eq!(page.cookies(&url("/")).await.unwrap(), landing.request.cookies);
    assert_eq!(page.storage().await.unwrap(), [Param::new("k", "v")]);

    let other = browser.open(network).await.unwrap();
    other.go_to(&url("/")).await.unwrap();
    assert_eq!(other.cookies(&url("/")).await.unwrap(), []);
    assert_eq!(other.storage().await.unwrap(), []);
}

pub async fn settling_waits_for_work_but_not_for_loops(browser: &Browser) {
    let body = r#"<p id=clock></p><script>
        (function tick() { clock.textContent = Date.now(); setTimeout(tick, 100); })();
        setTimeout(async () => {
            await fetch('/first');
            await fetch('/second', { method: 'DELETE' }).catch(() => document.title = 'held');
        }, 300);
        </script>"#;
    let page = browser.open(site(move |_| html(body))).await.unwrap();
    page.hold_back(|request| request.method == "DELETE");
    page.go_to(&url("/")).await.unwrap();
    assert_eq!(page.evaluate("document.title").await.unwrap(), "held");
    let calls = page.take().exchanges.into_iter().filter(|own| own.resource == Resource::Call);
    let calls = Vec::from_iter(calls.map(|call| (call.request.path, call.answer.is_ok())));
    assert_eq!(calls, [("/first".to_owned(), true), ("/second".to_owned(), false)]);
}

pub async fn dialogs_popups_and_downloads_are_noted(browser: &Browser) {
    let network = site(|path| match path {
        "/file" => answer(200, &[("content-disposition", "attachment; filename=a.csv")], "1,2"),
        "/popup" => html("<title>Popup</title><iframe src=/frame></iframe>"),
        "/frame" => html("<p>Framed</p>"),
        _ => html(
            r#"<button onclick="document.title = confirm('Sure?')">Ask</button>
            <a href=/popup target=_blank>Open</a> <a href=/file>Get</a>"#,
        ),
    });
    let page = browser.open(network).await.unwrap();
    page.go_to(&url("/")).await.unwrap();
    for (answer, title) in [(Some(DialogAnswer::Dismiss), "false"), (None, "true")] {
        page.answer_next_dialog(answer);
        page.click(&Locator::css("button")).await.unwrap();
        assert_eq!(page.evaluate("document.title").await.unwrap(), title);
    }
    for link in ["Get", "Open"] {
        page.click(&Locator::LinkText(link.into())).await.unwrap();
        page.settle().await.unwrap();
    }
    assert!(page.choose_window(&page.windows()[1]));
    page.settle().await.unwrap();
    page.enter_frame(&Locator::css("iframe")).await.unwrap();
    assert_eq!(page.evaluate("document.body.innerText").await.unwrap(), "Framed");
    page.close_popups();
    assert_eq!(page.url().await.unwrap(), url("/"));
    let seen = page.take();
    assert_eq!(Vec::from_iter(seen.dialogs.iter().map(|own| &own.message)), ["Sure?", "Sure?"]);
    assert_eq!(seen.downloads, ["a.csv"]);
    assert_eq!(seen.popups, [url("/popup").as_str()]);
}

pub async fn a_login_over_two_pages_is_found_behind_its_button(browser: &Browser) {
    let body = r#"<input type=email name=newsletter><button>Sign in with Other</button>
        <button onclick=askName()>Sign in</button><div id=host></div><script>
        const box = host.attachShadow({ mode: 'open' });
        function ask(html, then) {
            box.innerHTML = `<div>${html}<button>Show</button><button>Continue</button></div>`;
            box.querySelector('button + button').onclick = () => then(box.querySelector('input').value);
        }
        const askName = () => ask('<input autocomplete=username>', name =>
            ask('<input type=password>', password => {
                if (password === 'right') document.body.textContent = `Hello ${name}`;
            }));
        </script>"#;
    let page = showing(browser, body).await;
    let form = LoginForm { username: "ann", password: "right", ..LoginForm::default() };
    assert_eq!(page.log_in(&form).await, Ok(true));
    assert_eq!(page.evaluate("document.body.innerText").await.unwrap(), "Hello ann");
    assert_eq!(page.offers_login().await, Ok(false));
}
