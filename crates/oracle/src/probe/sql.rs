//! SQL injection: paired conditions that split, or a database error that a doubled quote cures.

use std::sync::LazyLock;

use regex::Regex;
use shakedown_model::{Fact, Response, pointer};

use super::{Bench, Honest, Probed, Spot, Verdict};
use crate::catalogue::Check;
use crate::claim::Claim;
use crate::signature::expression;

/// What the parsers of common databases say of a broken statement.
static COMPLAINT: LazyLock<Regex> = LazyLock::new(|| {
    expression(
        "(?i)unrecognized token|sqlite3?[ ._]?(error|exception|OperationalError)|error in your SQL syntax\
         |unterminated quoted string|syntax error at or near|unclosed quotation mark|incorrect syntax near\
         |quoted string not properly terminated|SQL command not properly ended|SQLSyntaxErrorException\
         |syntax error in SQL statement|bad SQL grammar|SQLSTATE.42|unterminated string literal at position\
         |SQL logic error|SQLITE_ERROR|PG::SyntaxError|QuerySyntaxException|ORA-0(?:1756|0933|0907)\
         |syntax error in (?:string in )?query expression",
    )
});

/// The two conditions of a pair have the same words, so that a search that reads them as words cannot split them.
const CONDITIONS: [&str; 2] = ["7301<7302", "7302<7301"];

/// It is false, so that a statement which takes it in changes no row that it would not have changed anyway.
pub const INNER_CONDITION: &str = "7031=7032";
/// What follows a value for the agent to see whether it gets out of its place: in quotes of either kind, or bare.
pub const INNER_PROBES: [&str; 3] =
    ["' AND 7031=7032 AND 'q'='q", "\" AND 7031=7032 AND \"q\"=\"q", " AND 7031=7032"];

/// The words in which an answer passes on a database's complaint about a broken statement.
pub fn error_text(answer: &Response) -> Option<String> {
    COMPLAINT.find(&answer.text()).map(|found| found.as_str().into())
}

fn complaint(answer: &Response) -> Option<Fact> {
    error_text(answer).map(Fact::BodyContains)
}

pub async fn probe(bench: &Bench<'_>, honest: &Honest, spot: &Spot) -> Probed {
    let send = |suffix: &str| bench.run(honest.with(spot.followed_by(&honest.step, suffix)));
    let claim = |detail: &str| {
        Claim::new(
            Check::SqlInjection,
            honest.operation(),
            spot,
            format!("runs its {spot} as SQL: {detail}"),
        )
    };
    let is_number =
        spot.get(&honest.step).is_some_and(|own| pointer::plain(&own).parse::<f64>().is_ok());
    // A write would store the conditions, or repeat its effect; it gets only the quotes.
    for quoted in
        [true, false].into_iter().filter(|quoted| honest.sent.is_safe() && (*quoted || is_number))
    {
        let [yes, no] = CONDITIONS.map(|condition| match quoted {
            true => format!("' AND {condition} AND 'q'<>'"),
            false => format!(" AND {condition}"),
        });
        let yes = send(&yes).await?;
        if honest.is_refusal(&yes.answer) {
            continue;
        }
        let no = send(&no).await?;
        if let Some(fact) =
            honest.evidence(&yes.answer, &no.answer).filter(|_| no.answer.status != 429)
        {
            return Ok(claim("with a true condition added it answers as before, and with a false one it does not")
                .source(honest.scenario.clone(), &fact)
                .contrast(no.scenario, yes.scenario, fact)
                .into());
        }
    }
    let lone = send("'").await?;
    let Some(fact) = complaint(&lone.answer).filter(|fact| !fact.holds_of(&honest.answer)) else {
        return Ok(Verdict::Pass);
    };
    let doubled = send("''").await?;
    if complaint(&doubled.answer).is_some() {
        return Ok(Verdict::Inconclusive);
    }
    Ok(claim("a lone quote draws a database error, and a doubled one does not")
        .contrast(doubled.scenario, lone.scenario, fact)
        .into())
}
