//! Times the making of all mutants of 20 test cases of 300 events, and of ten times as many cases.
//!
//! `cargo run --release -p shakedown-mutate --example generation`

use std::time::{Duration, Instant};

use serde_json::json;
use shakedown_model::{
    Access, Body, Content, Extract, Param, Reply, Request, Scenario, Slot, Source, Step, Stub, User,
};
use shakedown_mutate::{Case, OPERATORS, Strategy, World, mutants};

/// Counted generously: each step is one event, although the paper counts its request, its answer and its calls apart.
const EVENTS: usize = 300;
const ROUNDS: usize = 5;

fn step(index: usize) -> Step {
    let mut request = match index % 3 {
        0 => Request::new("POST", "/loans").with_json(
            json!({ "purpose": "A new roof", "amount": index, "url": "https://hooks.invalid" }),
        ),
        1 => Request::new("GET", "/loans/{id}/documents"),
        _ => Request::new("POST", "/loans/{id}/payouts")
            .with_json(json!({ "one_time_code": "abc", "amount": 5 })),
    };
    if index.is_multiple_of(3) {
        let body = Body {
            media_type: "application/json".into(),
            content: Content::Json(json!({ "approved": true })),
        };
        let reply = Reply { status: 200, headers: Vec::new(), body: Some(body) };
        let stub = Stub {
            upstream: "credit".into(),
            method: "POST".into(),
            path: "/decisions".into(),
            reply,
            calls: 1,
            ..Stub::default()
        };
        return Step { stubs: vec![stub], ..Step::send(request, Some("alice")) };
    }
    request.path_params.push(Param::new("id", "1"));
    request.query.push(Param::new("file", "terms.txt"));
    let made = Source::Answer { step: index - index % 3, take: Extract::Json("/id".into()) };
    Step::send(request, Some("alice")).bind(Slot::Path("id".into()), made)
}

/// The best of a few rounds, and the number of mutants.
fn measure(cases: usize) -> (Duration, usize) {
    let user = |name: &str| User { name: name.into(), ..User::default() };
    let access = Access { users: vec![user("alice"), user("bob")], ..Access::default() };
    let world = World::new(access.clone());
    let round = |_| {
        let scenarios = vec![Scenario::of((0..EVENTS).map(step).collect()); cases];
        let started = Instant::now();
        let cases: Vec<Case> =
            scenarios.into_iter().map(|scenario| Case::new(scenario, &access)).collect();
        let made = mutants(&cases, &world, &OPERATORS, Strategy::All);
        (started.elapsed(), made.len())
    };
    (0..ROUNDS).map(round).min().unwrap_or_default()
}

fn main() {
    let [small, large] = [20, 200].map(|cases| {
        let (time, count) = measure(cases);
        println!(
            "{cases} test cases of {EVENTS} events: {count} mutants in {:.3} s",
            time.as_secs_f64()
        );
        time
    });
    println!("ten times the input took {:.1} times as long", large.div_duration_f64(small));
}
