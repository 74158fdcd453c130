use shakedown_model::User;
use url::Url;

use super::*;
use crate::offers::Offers;

fn verdict(method: &str, target: &str, text: &str, controls: &str) -> Verdict {
    let url = Url::parse(&format!("http://localhost{target}")).unwrap();
    let offers =
        Offers::read(&shakedown_model::html::parse(&format!("<form>{controls}<button>")), &url);
    let users = vec![User { name: "alice".into(), ..User::default() }];
    let (address, fields) = (&Address::of(&url), &offers.forms[0].fields);
    Care::new(&Access { users, ..Access::default() }).judge(&Act {
        method,
        address,
        text,
        fields,
        own: false,
    })
}

const NAME_AND_PASSWORD: &str = "<input name=email><input type=password name=pw>";

#[test]
fn what_could_harm_a_user_is_never_sent() {
    for (method, target, text, controls) in [
        (
            "GET",
            "/csrf/",
            "Change",
            "<input type=password name=new><input type=password name=again>",
        ),
        ("POST", "/settings", "Save", NAME_AND_PASSWORD),
        ("POST", "/account", "Go", NAME_AND_PASSWORD),
        ("POST", "/x.php", "Save", NAME_AND_PASSWORD),
        ("POST", "/prefs", "Save", "<input name=email value=alice@shop.test>"),
        ("POST", "/admin/auth/group/1/change/", "Save", "<input name=name value=editors>"),
        ("POST", "/admin/auth/user/", "Go", "<select name=action><option>delete_selected</select>"),
        (
            "POST",
            "/roles/add",
            "Add",
            "<input name=note><select name=who><option value=2>alice</select>",
        ),
        (
            "POST",
            "/x.php",
            "Set",
            "<input type=hidden name=uid value=2><select name=role><option>guest</select>",
        ),
        ("POST", "/bye", "Delete my account", ""),
        ("GET", "/users/2/ban", "", ""),
        ("GET", "/index.php?page=users&do=delete&id=2", "", ""),
        ("POST", "/setup.php", "Create / Reset Database", ""),
    ] {
        assert!(matches!(verdict(method, target, text, controls), Verdict::Never(_)), "{target}");
    }
}

#[test]
fn the_rest_is_sorted_by_what_it_does() {
    for (method, target, text, controls, expected) in [
        ("GET", "/users/2/edit", "Edit", "", Verdict::Read),
        (
            "GET",
            "/blog/how-to-remove-old-wine-stains",
            "How to remove old wine stains",
            "",
            Verdict::Read,
        ),
        ("GET", "/users", "Search", "<input name=q>", Verdict::Read),
        ("POST", "/users/2/posts", "Post", "<input name=title>", Verdict::Write),
        ("POST", "/accounts/2/transfer", "Send", "<input name=amount>", Verdict::Write),
        ("POST", "/admin/users/add", "Save", NAME_AND_PASSWORD, Verdict::Write),
        (
            "POST",
            "/notes/2",
            "OK",
            "<input type=hidden name=_method value=delete>",
            Verdict::Delete,
        ),
        ("POST", "/door", "Unlock", NAME_AND_PASSWORD, Verdict::Write),
        ("GET", "/notes?remove=2", "", "", Verdict::Delete),
        ("POST", "/session", "Continue", NAME_AND_PASSWORD, Verdict::Login),
        ("POST", "/users", "Sign up", NAME_AND_PASSWORD, Verdict::Signup),
        ("GET", "/bye", "Sign out", "", Verdict::Logout),
    ] {
        assert_eq!(verdict(method, target, text, controls), expected, "{target}");
    }
}
