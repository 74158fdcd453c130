//! Steps for requests whose sender is known, such as those of a crawled page.

use shakedown_model::recording::Recorded;
use shakedown_model::{Access, Scenario};

use super::Steps;
use crate::Options;
use crate::sites::{Seen, host_of};

/// One step for each exchange, with its ids and tokens bound to earlier answers. The steps carry no
/// credentials and name no user. Their paths start at the origin's root.
pub fn bind_trail<'r>(exchanges: impl IntoIterator<Item = &'r Recorded>) -> Scenario {
    let access = Access::default();
    let mut steps = Steps::new(Options {
        access: &access,
        api: None,
        base_path: "",
        services: &[],
        upstreams: &[],
    });
    steps.sessions.only = Some(Default::default());
    for recorded in exchanges {
        let seen =
            Seen { recorded: Recorded::default(), host: host_of(&recorded.origin), own: true };
        // Without users and with one service, there is no reason to leave a step out.
        let _ = steps.service(&seen, false).and_then(|service| steps.step(service, recorded, &[]));
    }
    let mut whole = Scenario::default();
    steps.end(&mut |scenario| whole.append(scenario));
    for request in whole.steps.iter_mut().filter_map(|step| step.request_mut()) {
        request.base = Some(String::new());
    }
    whole
}
