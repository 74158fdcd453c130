//! Each flaw shows with its own switch, and with no other.

use practice_market::{FLAWS, Flaws, Planted};
use serde_json::json;
use tokio::net::TcpStream;

use crate::client::{Answer, Client};
use crate::contract::Contract;

/// Sends the requests that set a flaw off, and gives the last answer.
async fn provoke(alice: &Client, flaw: &str) -> Answer {
    match flaw {
        "quote-division" => alice.call("GET /products/1/quote?instalments=0").await,
        "initials-by-bytes" => alice.json("POST /shops", json!({ "name": "Chez Émile" })).await,
        "order-of-deleted-product" => {
            alice.order().await;
            assert_eq!(alice.call("GET /orders/5").await.status, 200);
            assert_eq!(alice.call("DELETE /products/1").await.status, 204);
            for unrelated in ["GET /orders", "GET /orders/1"] {
                assert_eq!(alice.call(unrelated).await.status, 200);
            }
            alice.call("GET /orders/5").await
        }
        "report-by-category" => {
            let query = json!({ "since": "2024-01-01", "group_by": "category" });
            alice.json("POST /reports", query).await
        }
        "name-of-wrong-type" => alice.json("PATCH /products/1", json!({ "name": 7 })).await,
        "sort-backtrace" => alice.call("GET /products?sort=price").await,
        "short-image-drop" => alice.upload("PUT /products/1/image", "").await,
        "full-tip-exit" => {
            let tip = |percent: u8| json!({ "tip_percent": percent });
            assert_eq!(alice.json("PATCH /orders/3", tip(100)).await.status, 409);
            alice.order().await;
            assert_eq!(alice.json("PATCH /orders/5", tip(99)).await.status, 200);
            alice.json("PATCH /orders/5", tip(100)).await
        }
        "percent-as-text" => alice.call("GET /coupons/LANTERN10").await,
        "category-without-tax" => alice.call("GET /categories").await,
        "late-cancel-status" => alice.call("POST /orders/1/cancellation").await,
        "html-not-found" => alice.call("GET /shops/99").await,
        "unchecked-max-uses" => {
            let coupon = json!({ "code": "NONE", "percent_off": 5, "max_uses": 0 });
            alice.json("POST /coupons", coupon).await
        }
        "deleted-review-lingers" => {
            assert_eq!(alice.call("DELETE /reviews/3").await.status, 204);
            assert_eq!(alice.call("GET /products/3/reviews").await.json()["total"], 0);
            alice.call("GET /reviews/3").await
        }
        other => panic!("no requests for {other}"),
    }
}

/// Every check that the flaw's requests fail on a market with these switches.
async fn failed_checks(flaw: &Planted, switches: Flaws) -> Vec<&'static str> {
    let alice = Client::start(switches).await;
    if flaw.name == "empty-page-hang" {
        assert!(!alice.hangs("GET /shops?per_page=1").await);
        return Vec::from_iter(alice.hangs("GET /shops?per_page=0").await.then_some("hang"));
    }
    let contract = Contract::of(&alice).await;
    let answer = provoke(&alice, flaw.name).await;
    assert_eq!(contract.operation(&answer).0, flaw.operation);
    if answer.status == 0 {
        let alive = TcpStream::connect(alice.address).await.is_ok();
        return vec![if alive { "dropped-connection" } else { "app-died" }];
    }
    let mut failed = Vec::from_iter(contract.breach(&answer));
    failed.extend(answer.text.contains(".rs:").then_some("stack-trace"));
    if answer.status < 300 && matches!(flaw.check, "invalid-input-accepted" | "deleted-resource") {
        failed.push(flaw.check);
    }
    failed
}

#[tokio::test]
async fn a_flaw_alone_fails_its_check_and_no_other() {
    for flaw in FLAWS {
        let failed = failed_checks(flaw, Flaws::only(&[flaw.name]).unwrap()).await;
        assert_eq!(failed, [flaw.check], "{}", flaw.name);
    }
}

#[tokio::test]
async fn no_flaw_hides_another() {
    for flaw in FLAWS {
        assert_eq!(failed_checks(flaw, Flaws::all()).await, [flaw.check], "{}", flaw.name);
    }
}

#[tokio::test]
async fn a_flaw_that_is_off_does_not_show() {
    for flaw in FLAWS {
        let others: Vec<&str> = FLAWS.iter().filter(|f| *f != flaw).map(|f| f.name).collect();
        for switches in [Flaws::none(), Flaws::only(&others).unwrap()] {
            assert_eq!(failed_checks(flaw, switches).await, [""; 0], "{}", flaw.name);
        }
    }
}

#[test]
fn the_readme_lists_every_flaw() {
    let readme = include_str!("../../../README.md");
    for Planted { name, check, operation, description } in FLAWS {
        let row = format!("| `{name}` | `{check}` | `{operation}` | {description} |");
        assert!(readme.contains(&row), "{row}");
    }
}
