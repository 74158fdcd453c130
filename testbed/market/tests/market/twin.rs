//! The repaired twin keeps to its document.

use std::collections::BTreeSet;

use practice_market::Flaws;
use serde_json::{Value, json};

use crate::client::{Answer, Client, FORM, JSON, MULTIPART};
use crate::contract::Contract;

const SHIPMENT: &str = "carrier=post&tracking_code=T+1&insured=true";

fn card() -> Value {
    json!({ "method": "card", "card_number": "4000000000000002", "holder": "A" })
}

fn new_order() -> Value {
    let address = json!({ "street": "1 Quay", "city": "Porto", "country": "PT" });
    json!({ "product_id": 1, "quantity": 2, "coupon_code": "LANTERN10", "address": address })
}

fn new_product() -> Value {
    json!({ "name": "Top", "category": "toys", "price_cents": 1000, "tags": ["tin"] })
}

/// Uses every operation successfully.
async fn tour(alice: &Client) -> Vec<Answer> {
    let account = json!({ "username": "guest", "password": "long enough", "email": "g@a.invalid" });
    let mut answers = vec![alice.json("POST /auth/register", account.clone()).await];
    let guest = alice.log_in_with("guest", "long enough").await;
    let root = alice.log_in("root").await;
    let passwords = json!({ "current_password": "long enough", "new_password": "longer still" });
    answers.extend([
        alice.json("POST /auth/login", account).await,
        guest.json("PATCH /me", json!({ "newsletter": true })).await,
        guest.json("PUT /me/password", passwords).await,
        guest.call("DELETE /me").await,
        alice.json("POST /shops", json!({ "name": "é".repeat(60) })).await,
        alice.json("POST /shops/3/products", new_product()).await,
        alice.json("PATCH /products/5", json!({ "price_cents": 10_000_000 })).await,
        alice.upload("PUT /products/5/image", "GIF89a").await,
        alice.json("POST /products/5/reviews", json!({ "rating": 5 })).await,
        alice.json("POST /previews", json!({ "text": "" })).await,
        alice.json("POST /coupons", json!({ "code": "HALF", "percent_off": 50 })).await,
        alice.json("POST /orders", new_order()).await,
        alice.json("POST /orders", new_order()).await,
        alice.json("PATCH /orders/5", json!({ "note": "Ring twice" })).await,
        alice.json("POST /orders/5/payment", card()).await,
        alice.send("POST /orders/5/shipment", FORM, SHIPMENT).await,
        alice.json("POST /reports", json!({ "since": "2024-01-01", "group_by": "day" })).await,
        root.call("GET /users").await,
        root.call("DELETE /users/2").await,
        root.call("POST /auth/logout").await,
    ]);
    for line in [
        "POST /orders/6/cancellation",
        "GET /me",
        "GET /shops?page=2&per_page=2",
        "GET /shops/3",
        "GET /categories",
        "GET /products?q=o&category=toys&sort=newest",
        "GET /products/5",
        "GET /products/5/quote?quantity=100&instalments=7",
        "GET /products/5/reviews",
        "GET /reviews/5",
        "GET /coupons/HALF",
        "GET /orders",
        "GET /orders/5",
        "DELETE /coupons/HALF",
        "DELETE /reviews/5",
        "DELETE /products/5",
        "DELETE /shops/3",
        "POST /_reset",
    ] {
        answers.push(alice.call(line).await);
    }
    answers
}

#[tokio::test]
async fn every_operation_succeeds_as_documented() {
    let alice = Client::start(Flaws::none()).await;
    let contract = Contract::of(&alice).await;
    let mut unused: BTreeSet<String> = contract.operations().into_iter().map(|op| op.0).collect();
    for answer in tour(&alice).await {
        assert!(answer.status / 100 == 2 && contract.breach(&answer).is_none(), "{answer:?}");
        unused.remove(&contract.operation(&answer).0);
    }
    assert_eq!(unused, BTreeSet::new());
}

#[tokio::test]
async fn answers_repeat_on_a_new_instance_and_after_a_reset() {
    let alice = Client::start(Flaws::none()).await;
    let mut first = tour(&alice).await;
    assert_eq!(first, tour(&Client::start(Flaws::none()).await).await);
    let mut second = tour(&alice).await;
    for answers in [&mut first, &mut second] {
        answers.retain(|answer| answer.line != "POST /auth/login");
    }
    assert_eq!(first, second);
}

#[tokio::test]
async fn every_refusal_is_documented() {
    let alice = Client::start(Flaws::none()).await;
    let (contract, anonymous) = (Contract::of(&alice).await, alice.with_token(""));
    let (huge, long_query) = ("x".repeat(300_000), "x".repeat(70_000));
    for (name, operation) in contract.operations() {
        let with = |value: &str| name.replace("{id}", value).replace("{code}", value);
        let line = name.replace("{id}", "1").replace("{code}", "SHED10");
        let mut refusals = vec![
            (413, alice.send(&line, JSON, &huge).await),
            (414, alice.call(&format!("{line}?{long_query}")).await),
            (431, alice.send(&line, &"x\r\nX: x".repeat(200), "").await),
        ];
        if operation.get("security").is_none() {
            refusals.push((401, anonymous.call(&line).await));
        }
        let root = alice.log_in("root").await;
        if name.contains('{') {
            for odd in ["0", "-1", "1.0", "%FF", "%00", "..", "a%2Fb", "99999999999999999999"] {
                refusals.push((400, root.call(&with(odd)).await));
            }
            let empty = root.call(&with("")).await;
            refusals.push((if empty.status == 400 { 400 } else { 404 }, empty));
        }
        if let Some(content) = operation["requestBody"]["content"].as_object() {
            refusals.push((415, root.send(&line, "", "{}").await));
            refusals.push((415, root.send(&line, "text/plain", "{}").await));
            for (media_type, status) in [(JSON, 400), (MULTIPART, 400), (FORM, 422)] {
                if content.keys().any(|key| media_type.starts_with(key)) {
                    for body in ["", "{", "[]", "null"] {
                        refusals.push((status, root.send(&line, media_type, body).await));
                    }
                }
            }
        }
        for (status, answer) in refusals {
            assert_eq!((answer.status, contract.breach(&answer)), (status, None), "{name}");
        }
    }
    let answer = alice.call("PUT /shops").await;
    assert_eq!((answer.status, answer.header("allow")), (405, Some("GET,HEAD,POST")));
    assert_eq!(answer.json()["message"], "Method not allowed");
}

#[tokio::test]
async fn a_member_that_breaks_its_schema_is_refused_by_name() {
    let alice = Client::start(Flaws::none()).await;
    let contract = Contract::of(&alice).await;
    alice.order().await;
    let profile = json!({ "display_name": "A", "email": "a@b.invalid", "newsletter": true });
    let mut odd =
        vec![json!(null), json!(true), json!(1.5), json!({}), json!([""]), vec!["a"; 6].into()];
    odd.extend([-1, 0, 6, 91, 101, 1_001, 10_000_001].map(Value::from));
    odd.extend([0, 7, 61, 81, 129, 201, 501, 1_001].map(|length| "é".repeat(length).into()));
    for (line, valid) in [
        ("POST /auth/register", json!({ "username": "guest", "password": "long enough" })),
        ("PATCH /me", profile),
        ("POST /shops", json!({ "name": "A", "description": "B" })),
        ("POST /shops/1/products", new_product()),
        ("PATCH /products/1", json!({ "name": "A", "price_cents": 1, "tags": [] })),
        ("POST /products/1/reviews", json!({ "rating": 1, "text": "" })),
        ("POST /coupons", json!({ "code": "HALF", "percent_off": 50, "max_uses": 1 })),
        ("POST /orders", new_order()),
        ("PATCH /orders/5", json!({ "note": "", "tip_percent": 0 })),
        ("POST /orders/5/payment", card()),
    ] {
        for name in valid.as_object().unwrap().keys() {
            for value in &odd {
                let mut body = valid.clone();
                body[name] = value.clone();
                let answer = alice.json(line, body.clone()).await;
                let schema =
                    &contract.operation(&answer).1["requestBody"]["content"][JSON]["schema"];
                let named = answer.status == 422 && answer.text.contains(&format!(":\"{name}"));
                assert!(named || contract.allows(schema, &body), "{body} {answer:?}");
            }
        }
    }
}

#[tokio::test]
async fn users_are_kept_from_what_is_not_theirs() {
    let alice = Client::start(Flaws::none()).await;
    let (contract, bob) = (Contract::of(&alice).await, alice.log_in("bob").await);
    alice.order().await;
    for (status, line) in [
        (403, "GET /users"),
        (403, "DELETE /users/1"),
        (403, "DELETE /shops/1"),
        (403, "POST /shops/1/products"),
        (403, "PATCH /products/1"),
        (403, "DELETE /products/1"),
        (403, "PUT /products/1/image"),
        (403, "DELETE /reviews/3"),
        (403, "GET /coupons/LANTERN10"),
        (403, "DELETE /coupons/LANTERN10"),
        (403, "POST /orders/1/shipment"),
        (403, "POST /orders/3/payment"),
        (403, "PATCH /orders/3"),
        (404, "GET /orders/5"),
        (404, "POST /orders/5/cancellation"),
    ] {
        let answer = bob.json(line, json!({})).await;
        assert_eq!((answer.status, contract.breach(&answer)), (status, None), "{line}");
    }
    assert_eq!(bob.call("GET /orders").await.json()["total"], 4);
}

#[tokio::test]
async fn a_token_ends_with_its_uses_its_logout_or_its_user() {
    let alice = Client::start(Flaws::none()).await;
    for _ in 0..5_000 {
        assert_eq!(alice.call("GET /me").await.status, 200);
    }
    assert_eq!(alice.call("GET /me").await.status, 401);
    for ending in ["POST /auth/logout", "DELETE /me"] {
        let bob = alice.log_in("bob").await;
        assert_eq!(bob.with_token(&format!("{}0", bob.token)).call("GET /me").await.status, 401);
        assert_eq!((bob.call(ending).await.status, bob.call("GET /me").await.status), (204, 401));
    }
}

#[tokio::test]
async fn the_traps_keep_to_the_document() {
    let alice = Client::start(Flaws::none()).await;
    let contract = Contract::of(&alice).await;
    alice.order().await;
    let transfer = json!({ "method": "transfer", "iban": "XX0012345678901" });
    let trace = "Error: no wind\n    at fly (/opt/kite/wind.js:12:5)";
    let answers = [
        alice.json("POST /orders/5/payment", transfer).await,
        alice.json("POST /previews", json!({ "text": trace })).await,
        alice.call("DELETE /products/2").await,
        alice.call("GET /products/2").await,
        alice.call("DELETE /coupons/LANTERN10").await,
        alice.call("DELETE /coupons/LANTERN10").await,
    ];
    assert_eq!(answers.each_ref().map(|answer| answer.status), [503, 200, 204, 410, 204, 204]);
    assert!(answers.iter().all(|answer| contract.breach(answer).is_none()));
    assert_eq!(answers[0].header("retry-after"), Some("0"));
    assert_eq!(answers[1].json()["text"], trace);
}

#[tokio::test]
async fn errors_state_the_rules_that_the_document_leaves_out() {
    let alice = Client::start(Flaws::none()).await;
    let since = "2024-01-01";
    for (body, field, message) in [
        (json!({ "since": "x" }), "since", "must be a date like YYYY-MM-DD"),
        (json!({ "since": since }), "group_by", "is required"),
        (
            json!({ "since": since, "group_by": "x" }),
            "group_by",
            "must be one of: day, status, category",
        ),
    ] {
        let errors = &alice.json("POST /reports", body).await.json()["errors"];
        assert_eq!(*errors, json!([{ "field": field, "message": message }]));
    }
}
