//! The protocol, against scripted agents.
#![allow(clippy::unwrap_used)]

use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use shakedown_agent::{AgentError, Ask, Atlas, Connection};
use shakedown_model::coverage::Ratio;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpListener;

/// An agent that gives these answers in turn, and then hangs up.
async fn connect(atlas: &Arc<Mutex<Atlas>>, answers: Vec<Value>) -> Connection {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap();
    tokio::spawn(async move {
        let mut stream = BufReader::new(listener.accept().await.unwrap().0);
        for answer in answers {
            stream.read_line(&mut String::new()).await.unwrap();
            stream.write_all(format!("{answer}\n").as_bytes()).await.unwrap();
        }
    });
    Connection::open(address, "secret", &[], None, atlas.clone()).await.unwrap()
}

fn hello(first: usize) -> Value {
    let targets = json!([
        ["line", 4],
        ["branch", 4, 0, "true"],
        ["branch", 4, 0, "false"],
        ["line", 5],
        ["line", 5]
    ]);
    json!({"protocol": 1, "units": [{"name": "A", "file": "A.java", "first": first, "targets": targets}], "startup": [first]})
}

#[tokio::test]
async fn instances_that_number_their_targets_differently_share_one_coverage() {
    let atlas = Arc::default();
    let first = json!({"covered": [1, 3], "near": [[2, 0.5, 7, 8]]});
    let mut one = connect(&atlas, vec![hello(0), first]).await;
    let second = json!({"covered": [101, 104], "near": [[102, 0.25], [103, 0.1]], "last": 104});
    let mut other = connect(&atlas, vec![hello(100), second]).await;

    let sensed = one.take(Ask::default()).await.unwrap().sensed;
    assert_eq!(
        (&sensed.fresh, &sensed.near[0].wish.as_ref().unwrap().wanted),
        (&vec![1, 3], &json!(8))
    );
    let sensed = other.take(Ask { last_line: true, ..Ask::default() }).await.unwrap().sensed;
    assert_eq!((sensed.fresh, sensed.last.unwrap().line), (vec![4], 5));
    assert_eq!(Vec::from_iter(sensed.near.iter().map(|own| own.target)), [2]);

    let totals = atlas.lock().unwrap().totals();
    assert_eq!((totals.lines, totals.startup_lines), (Ratio { covered: 2, total: 2 }, 1));
    assert_eq!(totals.branches, Ratio { covered: 1, total: 2 });
}

#[tokio::test]
async fn what_is_unknown_is_passed_over_and_what_is_broken_is_an_error() {
    let odd = json!({"covered": [9_999_999], "near": [[77, 0.5]], "last": 77, "read": [["cookie", "a"]], "later": 1});
    let answers = vec![hello(0), odd, json!({"covered": "all"})];
    let mut connection = connect(&Arc::default(), answers).await;
    let sensed = connection.take(Ask { last_line: true, ..Ask::default() }).await.unwrap().sensed;
    assert!(sensed.fresh.is_empty() && sensed.near.is_empty() && sensed.last.is_none());
    for _ in ["malformed", "closed"] {
        assert!(matches!(connection.take(Ask::default()).await, Err(AgentError::Lost(_))));
    }
}
