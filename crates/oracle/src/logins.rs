//! Logins of an app that asks an upstream: they need stubs wherever they happen.

use shakedown_model::{Action, Exchange, Finding, Step, Stub};

use crate::probe::insert_step;

/// Writes out the logins that the standing stubs served during the run, so that the finding replays alone.
pub(crate) fn spell_out(finding: &mut Finding, stubs: &[Stub]) {
    for (number, run) in finding.runs.iter_mut().enumerate().filter(|_| !stubs.is_empty()) {
        let mut known: Vec<String> = Vec::new();
        let mut index = 0;
        while let Some(step) = run.scenario.steps.get(index) {
            if let Some(user) = step.user.clone().filter(|user| !known.contains(user)) {
                if !matches!(step.action, Action::Login {}) {
                    let login = Step {
                        user: Some(user.clone()),
                        stubs: stubs.to_vec(),
                        ..Step::new(Action::Login {})
                    };
                    insert_step(&mut run.scenario, index, login);
                    run.evidence.insert(index.min(run.evidence.len()), Exchange::default());
                    let later = finding
                        .verdict
                        .iter_mut()
                        .filter(|own| own.run == number && own.step >= index);
                    later.for_each(|own| own.step += 1);
                }
                known.push(user);
            }
            index += 1;
        }
    }
}
