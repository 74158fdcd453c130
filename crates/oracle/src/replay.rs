//! Runs a stored finding again.

use std::time::Duration;

use shakedown_model::{Finding, Outcome, Skip, Trace};
use shakedown_runner::{Mode, Runner};

#[derive(Debug, PartialEq, Eq)]
pub enum Replayed {
    Shows,
    Fixed,
    /// The runs did not get as far as the decisive step, for this reason.
    Untested(String),
}

/// Runs each of the finding's runs in order, with the app to itself and after the reset hook, and judges them.
pub async fn replay(runner: &Runner, finding: &Finding, seed: u64) -> (Replayed, Vec<Trace>) {
    if finding.is_seen_inside() && !runner.sees_databases() {
        let reason = "only the agent can see it; start the app with `-- java ...`, or pass --agent";
        return (Replayed::Untested(reason.into()), Vec::new());
    }
    let stubs =
        finding.runs.iter().flat_map(|run| &run.scenario.steps).flat_map(|step| &step.stubs);
    if let Some(stub) =
        stubs.filter(|_| finding.engine == "fuzz").find(|stub| !runner.has_upstream(&stub.upstream))
    {
        let reason = format!(
            "it needs a mock of {}; start the app with `-- java ...`, pass --agent, or name it under [[upstreams]]",
            stub.upstream
        );
        return (Replayed::Untested(reason), Vec::new());
    }
    let alone = runner.exclusive().await;
    alone.reset().await;
    let timeout =
        Duration::try_from_secs_f64(finding.timeout).ok().filter(|limit| !limit.is_zero());
    let mut traces = Vec::new();
    for (run, offset) in finding.runs.iter().zip(0..) {
        let mode = Mode {
            seed: seed.wrapping_add(offset),
            fresh_sessions: true,
            timeout,
            ..Mode::default()
        };
        traces.push(alone.run(&run.scenario, mode).await);
    }
    (judge(finding, &traces), traces)
}

fn judge(finding: &Finding, traces: &[Trace]) -> Replayed {
    if finding.shows(traces) {
        return Replayed::Shows;
    }
    let steps = finding
        .decisive()
        .and_then(|decisive| traces.get(decisive.run)?.steps.get(..=decisive.step));
    let Some((decisive, earlier)) = steps.and_then(<[_]>::split_last) else {
        return Replayed::Untested("its verdict names a step that it does not have".into());
    };
    // A repair often refuses the write that used to set the flaw up.
    let refused = earlier.iter().any(|step| matches!(step.status(), Some(400 | 422)));
    match &decisive.outcome {
        Outcome::Skipped(Skip::Unbound) if refused => Replayed::Fixed,
        Outcome::Skipped(skip) => Replayed::Untested(skip.to_string()),
        Outcome::Failed(failure) => Replayed::Untested(failure.to_string()),
        Outcome::Answered(_) | Outcome::Done => Replayed::Fixed,
    }
}
