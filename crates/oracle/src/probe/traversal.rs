//! Path traversal: a value that climbs out of its folder reads a harmless file that every system has.

use shakedown_model::Fact;

use super::{Bench, Honest, Probed, Spot, Unjudged, Verdict};
use crate::catalogue::Check;
use crate::claim::Claim;

const DEPTH: usize = 10;
const UNIX: (&str, &str) = ("etc/passwd", ":0:0:");
const WINDOWS: (&str, &str) = ("windows\\win.ini", "[fonts]");

/// Ways up to the root, each with a file there and a text in it. The third survives the removal of `../`, and
/// the fourth a check that comes before a second decoding.
pub fn routes() -> [(String, (&'static str, &'static str)); 5] {
    [
        ("../".repeat(DEPTH), UNIX),
        ("/".into(), UNIX),
        ("....//".repeat(DEPTH), UNIX),
        ("%2e%2e%2f".repeat(DEPTH), UNIX),
        ("..\\".repeat(DEPTH), WINDOWS),
    ]
}

pub async fn probe(bench: &Bench<'_>, honest: &Honest, spot: &Spot) -> Probed {
    if !honest.sent.is_safe() {
        return Err(Unjudged::needs("a read, since a write could replace the file"));
    }
    let send = |path: String| bench.run(honest.with(spot.with(&honest.step, Some(path.into()))));
    for (climb, (file, content)) in routes() {
        let fact = Fact::BodyContains(content.into());
        let climbed = send(format!("{climb}{file}")).await?;
        if !climbed.shows(&fact) || fact.holds_of(&honest.answer) {
            continue;
        }
        let control = send(format!("{climb}{file}.absent")).await?;
        if control.shows(&fact) {
            return Ok(Verdict::Inconclusive);
        }
        let detail = format!("gives the content of {file} when its {spot} leads there");
        return Ok(Claim::new(Check::PathTraversal, honest.operation(), spot, detail)
            .contrast(control.scenario, climbed.scenario, fact)
            .into());
    }
    Ok(Verdict::Pass)
}
