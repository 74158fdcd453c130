use shakedown_model::User;

use super::Hazard::{self, *};
use super::*;

fn access() -> Access {
    Access { users: vec![User { name: "alice".into(), ..User::default() }], ..Access::default() }
}

/// Each case is a method, a path and the names of its fields.
fn check_with(access: &Access, expected: Hazard, cases: &[&str]) {
    let judged = cases.iter().map(|case| {
        let words: Vec<String> = case.split(' ').map(str::to_owned).collect();
        (case, hazard(&words[0], &words[1], &words[2..], access))
    });
    let wrong: Vec<_> = judged.filter(|(_, found)| *found != expected).collect();
    assert!(wrong.is_empty(), "expected {expected:?}: {wrong:#?}");
}

fn check(expected: Hazard, cases: &[&str]) {
    check_with(&access(), expected, cases);
}

#[test]
fn sign_ups() {
    check(
        SignUp,
        &[
            "POST /users",
            "POST /accounts data.password",
            "POST /users/v1/register",
            "POST /signup",
            "POST /api/auth/sign-up",
            "POST /user",
            "POST /user/createWithList",
            "POST /admin/realms/{realm}/users",
            "POST /customers password",
            "POST /shop/register password",
            "POST /createUser",
        ],
    );
}

#[test]
fn logins() {
    check(
        Login,
        &[
            "POST /users/v1/login",
            "GET /user/login",
            "POST /auth/sign-in",
            "POST /oauth/token",
            "POST /auth",
            "POST /sessions password",
            "POST /api/token/ password",
            "POST /login/access-token password",
        ],
    );
}

#[test]
fn own_sessions() {
    check(
        OwnSession,
        &[
            "POST /auth/logout",
            "GET /user/logout",
            "DELETE /users/sign_out",
            "POST /token/refresh",
            "POST /oauth/revoke",
            "DELETE /session",
            "DELETE /me/sessions/{id}",
            "DELETE /tokens/{id}",
            "POST /auth/logout-all",
            "POST /api-keys/{id}/rotate",
        ],
    );
}

#[test]
fn own_accounts() {
    check(
        OwnAccount,
        &[
            "DELETE /me",
            "PUT /user",
            "PATCH /users/me",
            "DELETE /users/current",
            "POST /account/password",
            "POST /account",
            "PUT /users/v1/{username}/password",
            "PUT /accounts/{id} data.password",
            "POST /auth/change-password",
            "POST /password/reset",
            "POST /users/change-password",
            "DELETE /user/emails",
            "PUT /admin/realms/{realm}/users/{id}/reset-password",
            "POST /auth/2fa/enable",
            "PUT /profile",
            "POST /me/deactivate",
            "PUT /settings currentPassword",
            "PATCH /user/settings email",
            "POST /deleteUser",
            "PUT /customers/{id}/password",
            "DELETE /auth",
        ],
    );
}

#[test]
fn named_accounts() {
    check(
        NamedAccount,
        &[
            "DELETE /users/{id}",
            "PATCH /accounts/{id}",
            "DELETE /users/v1/{username}",
            "PUT /users/v1/{username}/email",
            "DELETE /user/{username}",
            "DELETE /api/v2/users/{id}.json",
            "POST /admin/users/{username}/rename",
            "POST /admin/realms/{realm}/users/{id}/role-mappings/realm",
            "POST /admin/realms/{realm}/users/{id}/logout",
            "DELETE /users/{username}/tokens/{token}",
            "POST /v1/users/{id}:disable",
            "DELETE /users/7",
            "DELETE /users/bob",
            "GET /users/{id}/delete",
            "POST /users/delete/{id}",
            "DELETE /users/by-name/{name}",
            "PUT /users/{id}/status",
            "DELETE /users/{id}/account",
        ],
    );
}

#[test]
fn all_accounts() {
    check(
        AllAccounts,
        &[
            "DELETE /accounts",
            "PUT /users/",
            "PATCH /api/v1/users",
            "DELETE /users/all",
            "DELETE /users/v1",
        ],
    );
}

#[test]
fn harmless_operations() {
    check(
        Hazard::None,
        &[
            "GET /users",
            "GET /users/{id}",
            "GET /me",
            "POST /users/{id}/posts",
            "DELETE /users/{id}/posts/{post}",
            "PUT /users/{id}/posts/{post}/status",
            "POST /profiles/{username}/follow",
            "POST /connections password",
            "PUT /databases/{id}/password password",
            "POST /users/{id}/connections password",
            "POST /user/repos",
            "PUT /user/following/{username}",
            "POST /users/search",
            "DELETE /sessions/{id}",
            "POST /devices/register",
            "POST /feeds/{id}/refresh",
            "DELETE /customers/{id}",
            "DELETE /bank-accounts/{id}",
            "DELETE /passwords/{id}",
            "PUT /companies/{id}/profile",
            "PUT /users/{id}/profile bio",
            "DELETE /buckets",
            "POST /",
            "POST /books/v1",
            "PUT /password-policy",
            "POST /accounts/{id}/transfers",
        ],
    );
}

#[test]
fn the_configuration_names_endpoints_that_no_word_gives_away() {
    let endpoint = |path: &str| Some(Endpoint { method: "POST".into(), path: path.into() });
    let login = shakedown_model::Login {
        path: "/api/entrar".into(),
        logout: endpoint("/salir"),
        signup: endpoint("/customers"),
        ..Default::default()
    };
    let access = Access { login: Some(login), ..access() };
    check_with(&access, Login, &["POST /entrar"]);
    check_with(&access, OwnSession, &["POST /salir"]);
    check_with(&access, SignUp, &["POST /customers"]);
    check_with(&access, NamedAccount, &["DELETE /customers/{id}"]);
}

#[test]
fn without_users_there_is_nobody_to_protect() {
    check_with(&Access::default(), Hazard::None, &["DELETE /users", "DELETE /me", "POST /login"]);
}

#[test]
fn the_pages_of_an_admin_site() {
    check(None, &["POST /admin/auth/group/add/ name", "POST /admin/auth/group/{id}/delete/"]);
    check(SignUp, &["POST /admin/auth/user/add/ username password1"]);
    check(
        NamedAccount,
        &["POST /admin/auth/user/{id}/change/", "POST /admin/auth/user/{id}/delete/"],
    );
    check(OwnAccount, &["POST /admin/password_change/", "POST /auth/role"]);
    check(AllAccounts, &["POST /admin/auth/user/ action _selected_action"]);
}
