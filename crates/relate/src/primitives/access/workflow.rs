//! Calls with a step left out, or sent twice.

use shakedown_model::{Binding, Source};

use crate::call::is_write;
use crate::host::*;

pub(super) fn earlier_writes(call: &Call) -> Vec<String> {
    let earlier = call.scenario.steps[..call.last()].iter();
    earlier.filter(|step| is_write(step)).filter_map(|step| step.operation.clone()).collect()
}

/// What a later step took from a dropped one, it takes from the page on which that one was offered.
pub(super) fn skipping(call: &Call, operation: &str) -> Call {
    let goes = |index: usize| {
        index < call.last() && call.scenario.steps[index].operation.as_deref() == Some(operation)
    };
    call.edit_scenario(|scenario| {
        for dropped in (0..call.last()).rev().filter(|index| goes(*index)) {
            let Some(page) = scenario.needs(dropped).max() else { continue };
            for binding in scenario.steps.iter_mut().flat_map(|step| &mut step.bindings) {
                match &mut binding.from {
                    Source::Answer { step, .. } if *step == dropped => *step = page,
                    Source::Sent { step, slot } if *step == dropped => {
                        let own = call.scenario.steps[dropped]
                            .bindings
                            .iter()
                            .find(|own| own.into == *slot);
                        own.into_iter().for_each(|own| binding.from = own.from.clone());
                    }
                    _ => {}
                }
            }
        }
        *scenario = scenario.retain(|index| !goes(index));
    })
}

pub(super) fn repeated(call: &Call) -> Call {
    let (first, mut again) = (call.last(), call.step().clone());
    for binding in &mut again.bindings {
        *binding = Binding::new(
            binding.into.clone(),
            Source::Sent { step: first, slot: binding.into.clone() },
        );
    }
    call.edit_scenario(|scenario| scenario.steps.push(again))
}
