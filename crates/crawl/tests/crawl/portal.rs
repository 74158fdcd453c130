//! The practice portal, against its table of pages.

use practice_portal::{Flaws, PAGES, USERS};
use shakedown_runner::Runner;

use crate::support::{failing, listen, reached, run, runner, settings};

async fn portal() -> Runner {
    let (listener, url) = listen().await;
    tokio::spawn(practice_portal::serve(listener, Flaws::none()));
    runner(&practice_portal::config(&url)).await
}

/// The portal and the crawl each have their own names for a path's variables.
fn nameless(operation: &str) -> String {
    operation.split(['{', '}']).step_by(2).collect()
}

#[tokio::test]
async fn each_role_reaches_its_own_pages_and_the_inputs_replay() {
    let first = portal().await;
    let (crawled, findings) = run(&first, settings()).await;
    assert_eq!(findings, [""; 0]);
    let site = &crawled.site;
    let users = USERS.iter().map(|(name, _, admin)| (Some(*name), Some(*admin)));
    for (user, admin) in users.chain([(None, None)]) {
        let graph = site.graph(user).unwrap();
        let reached = Vec::from_iter(reached(graph).into_iter().map(nameless));
        let pages = PAGES
            .iter()
            .filter(|(page, role)| role.admits(admin) != reached.contains(&nameless(page)));
        assert_eq!(Vec::from_iter(pages.map(|(page, _)| *page)), [""; 0], "{user:?}");
        assert!(graph.complete);
        for (owner, secret) in
            [("alice", "customs desk"), ("bob", "My knee"), ("root", "directors retire")]
        {
            let shown = graph.states.iter().any(|state| state.page.text.contains(secret));
            assert_eq!(shown, user == Some(owner), "{user:?} and {secret}");
        }
    }
    let known = [&site.login, &site.logout, &site.signup].map(|own| own.as_deref().unwrap());
    assert_eq!(known, ["POST /login", "GET /logout", "POST /signup"]);

    let kept = site.account_forms.iter().filter_map(|form| form.steps.last()?.operation.as_deref());
    assert_eq!(Vec::from_iter(kept), ["POST /me/email"]);
    assert!(crawled.spared.contains_key("POST /me/email"));

    let chain = ["POST /expenses", "POST /expenses/{id}/confirm", "POST /expenses/{id}/payout"];
    assert!(crawled.scenarios.iter().any(|scenario| {
        let operations =
            Vec::from_iter(scenario.steps.iter().filter_map(|step| step.operation.as_deref()));
        operations.windows(chain.len()).any(|own| own == chain)
    }));
    assert_eq!(failing(&portal().await, &crawled.scenarios).await, [""; 0]);
}
