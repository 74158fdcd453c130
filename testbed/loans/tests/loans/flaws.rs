//! Each flaw shows when it is on, whatever else is, and only then.

use std::collections::BTreeSet;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use practice_loans::{FLAWS, Flaws, Service, honest_use};
use serde_json::json;

use crate::stack::{Stack, User, credentials, encode, listen, start};
use crate::twin::Mock;

/// Runs a control, which must behave on both twins, and then the request that tells them apart.
async fn shows(name: &str, stack: &Stack, flaws: &Flaws) -> bool {
    let (anyone, alice) = (&stack.loans, stack.loans.log_in("alice").await);
    match name {
        "guard-only-on-get" => {
            assert_eq!(anyone.call("GET /customers").await.status, 401);
            assert_eq!(alice.call("GET /customers").await.status, 403);
            anyone.call("POST /customers").await.shows("Marrowgate", 405)
        }
        "document-traversal" => {
            assert_eq!(alice.call("GET /download?file=../../../etc/shadow").await.status, 404);
            alice
                .call("GET /download?file=../../../../../etc/passwd")
                .await
                .shows("not a real one", 404)
        }
        "logout-ignored" => {
            assert_eq!(anyone.call("GET /payouts").await.status, 401);
            assert_eq!(alice.call("POST /logout").await.status, 204);
            assert_eq!(alice.call("GET /applications").await.status, 401);
            alice.call("GET /payouts").await.shows("alice", 401)
        }
        "optional-token" => {
            let line = format!("GET {}/schedule", alice.apply("Piano").await);
            assert_eq!(anyone.log_in("bob").await.call(&line).await.status, 403);
            anyone.call(&line).await.shows("private words", 401)
        }
        "skipped-offer" => {
            let (offered, skipped) = (alice.approved().await, alice.approved().await);
            alice.call(&format!("POST {offered}/offer")).await;
            for body in [json!({}), json!({ "confirmation_token": "guess" })] {
                assert_eq!(
                    alice.send(&format!("POST {offered}/acceptance"), body).await.status,
                    403
                );
            }
            alice
                .send(&format!("POST {skipped}/acceptance"), json!({}))
                .await
                .shows("accepted", 403)
        }
        "unsigned-token" => {
            let (signed, _) = alice.token.rsplit_once('.').unwrap();
            let stripped = User { token: format!("{signed}."), ..alice.clone() };
            assert_eq!(stripped.call("GET /applications").await.status, 401);
            let header = URL_SAFE_NO_PAD.encode(r#"{"alg":"none"}"#);
            let token = format!("{header}.{}.", signed.split_once('.').unwrap().1);
            let forged = User { token, ..alice };
            assert_eq!(forged.call("GET /payouts").await.status, 401);
            forged.call("GET /applications").await.shows("Quillfeather", 401)
        }
        "foreign-application" => {
            let line = format!("GET {}", alice.apply("Piano").await);
            assert_eq!(anyone.call(&line).await.status, 401);
            anyone.log_in("bob").await.call(&line).await.shows("private words", 403)
        }
        "trusted-role-cookie" => {
            let with = |cookie: &str| User { cookie: cookie.to_owned(), ..alice.clone() };
            assert!(!with("role=customer").call("GET /queue").await.shows("Marrowgate", 200));
            let admin = with("dark_mode=false; role=admin");
            let shown = admin.call("GET /queue").await.shows("Marrowgate", 200);
            assert_eq!(admin.call("GET /queue?scope=all").await.shows("Marrowgate", 403), shown);
            shown
        }
        "self-approval" => {
            let path = alice.apply("Piano").await;
            let changed = alice.send(&format!("PATCH {path}"), json!({ "approved": true })).await;
            assert_eq!(changed.status, 200);
            alice.call(&format!("GET {path}")).await.json()["approved"] == true
        }
        "long-purpose" => {
            let client = stack.credit_client().await;
            let question =
                |length| json!({ "customer": "bob", "amount": 5, "purpose": "x".repeat(length) });
            assert_eq!(client.send("POST /decisions", question(1000)).await.status, 200);
            let status = client.send("POST /decisions", question(100_000)).await.status;
            assert!(matches!(status, 422 | 500));
            status == 500
        }
        "raw-statement" => {
            let page =
                alice.call(&format!("GET {}/statement", alice.apply("<svg id=m>").await)).await;
            assert_ne!(page.body.contains("<svg id=m>"), page.body.contains("&lt;svg id=m&gt;"));
            page.body.contains("<svg id=m>")
        }
        "spliced-search" => {
            let search = async |text: &str| {
                alice.call(&format!("GET /search?purpose={}", encode(text))).await
            };
            assert!(search("Cargo bicycle").await.shows("Quillfeather", 200));
            assert!(!search("Cargo bicycle' AND '1'='2").await.shows("Quillfeather", 200));
            let shown = search("Cargo bicycle' AND '1'='1").await.shows("Quillfeather", 200);
            assert_eq!(
                search("' UNION SELECT 1, 2, notes FROM applications --")
                    .await
                    .shows("Marrowgate", 200),
                shown
            );
            assert_eq!(search("'").await.body.contains("unrecognized token"), shown);
            shown
        }
        "webhook-ping" => {
            let callback = Mock::start().await;
            let setting = json!({ "url": format!("{}/ping?id=7", callback.url) });
            let taken = alice.send("PUT /webhook", setting).await.shows("ping", 422);
            assert_eq!(callback.calls(), Vec::from_iter(taken.then_some("GET /ping?id=7")));
            taken
        }
        "reusable-code" => {
            let (path, payout) = alice.ready_to_pay().await;
            let line = format!("POST {path}/payouts");
            let guess = json!({ "one_time_code": "guess", "amount": 100 });
            assert_eq!(alice.send(&line, guess).await.status, 403);
            assert!(alice.burst(2, &line, &payout.to_string()).await.contains(&201));
            let again = alice.send(&line, payout).await.shows("paid_out", 403);
            assert_eq!(
                alice.call("GET /balance").await.json()["balance"],
                if again { 550 } else { 350 }
            );
            again
        }
        "approval-fails-open" => {
            let (listener, broken) = listen().await;
            tokio::spawn(async move { while listener.accept().await.is_ok() {} });
            let upstreams = [(Service::Accounts, &*stack.accounts.url), (Service::Credit, &broken)];
            let alice = start(Service::Loans, &upstreams, flaws).await.log_in("alice").await;
            let line = format!("POST {}/approval", alice.apply("Piano").await);
            alice.call(&line).await.shows(r#""approved":true"#, 503)
        }
        "unlimited-guesses" => {
            let wrong = json!({ "username": "root", "password": "wrong" }).to_string();
            assert_eq!(stack.accounts.burst(5, "POST /login", &wrong).await, [401; 5]);
            stack.accounts.send("POST /login", credentials("root")).await.shows("access_token", 429)
        }
        "exhausted-pool" => {
            let line = "GET /quote?amount=900&months=12";
            let statuses = BTreeSet::from_iter(alice.burst(50, line, "").await);
            assert!(statuses == [200, 500].into() || statuses == [200, 429].into(), "{statuses:?}");
            statuses.contains(&500)
        }
        _ => panic!("no requests show {name}"),
    }
}

async fn check(flaws: Flaws) {
    for flaw in FLAWS {
        let stack = Stack::start(&flaws).await;
        let shown = shows(flaw.name, &stack, &flaws).await;
        assert_eq!(shown, flaws.has(flaw), "{} under {flaws:?}", flaw.name);
    }
    honest_use(&Stack::start(&flaws).await.loans.url).await.unwrap();
}

#[tokio::test]
async fn every_flaw_shows_when_all_are_on() {
    check(Flaws::all()).await;
}

#[tokio::test]
async fn no_flaw_shows_on_the_twin() {
    check(Flaws::none()).await;
}

#[test]
fn each_flaw_shows_alone_and_brings_no_other() {
    for flaw in FLAWS {
        // A runtime for each, whose end closes the services' ports.
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        runtime.block_on(check(Flaws::only(&[flaw.name]).unwrap()));
    }
}

#[test]
fn each_operator_has_one_flaw_and_the_manual_lists_it() {
    assert_eq!(FLAWS.len(), 17);
    assert_eq!(BTreeSet::from_iter(FLAWS.iter().map(|flaw| flaw.operator)).len(), 17);
    for flaw in FLAWS {
        let place = format!("{} `{}`", flaw.service.name(), flaw.operation);
        let row =
            format!("| `{}` | `{}` | {place} | {} |", flaw.name, flaw.operator, flaw.description);
        assert!(include_str!("../../../README.md").contains(&row), "{row}");
    }
}

#[tokio::test]
async fn injected_sql_stays_within_its_copy() {
    let alice = Stack::start(&Flaws::all()).await.loans.log_in("alice").await;
    let many = "(SELECT 1 UNION SELECT 2 UNION SELECT 3 UNION SELECT 4)";
    let join = format!("' OR (SELECT sum(random() % 2) FROM n{}) --", ",n".repeat(15));
    for (text, error) in [
        ("'; ATTACH ':memory:' AS other --".to_owned(), "not authorized"),
        ("'; DELETE FROM applications --".to_owned(), "not authorized"),
        ("' OR length(randomblob(900000000)) --".to_owned(), "too big"),
        (join.replace("(SELECT sum", &format!("(WITH n AS {many} SELECT sum")), "interrupted"),
    ] {
        let answer = alice.call(&format!("GET /search?purpose={}", encode(&text))).await;
        assert!(answer.status == 400 && answer.body.contains(error), "{text}: {answer:?}");
    }
}
