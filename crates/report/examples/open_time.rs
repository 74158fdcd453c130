//! Reports a made-up run, and measures how long its HTML report takes to open in headless Chromium.
//!
//! `cargo run -p shakedown-report --example open_time -- [FINDINGS [OUT]]`; the report stays in `OUT`.

#[path = "../tests/report/support/chromium.rs"]
mod chromium;
#[path = "../tests/report/support/sample.rs"]
mod sample;

use std::error::Error;
use std::path::PathBuf;
use std::time::Instant;

use shakedown_model::{Events, Severity};
use shakedown_report::{Options, Reporter};

const OPENINGS: usize = 5;
/// Each answer is padded to this many bytes, since a real app says more than the sample does.
const ANSWER_SIZE: usize = 2000;

fn main() -> Result<(), Box<dyn Error>> {
    let mut arguments = std::env::args().skip(1);
    let count = arguments.next().map_or(Ok(1000), |count| count.parse())?;
    let scratch = tempfile::tempdir()?;
    let out = arguments.next().map_or_else(|| scratch.path().to_owned(), PathBuf::from);
    let page = std::path::absolute(out.join("report.html"))?;

    let mut findings = sample::findings(count);
    let runs = findings.iter_mut().flat_map(|finding| &mut finding.runs);
    for exchange in runs.flat_map(|run| &mut run.evidence) {
        exchange.body = format!("{:ANSWER_SIZE$}", exchange.body);
    }
    let reporter = Reporter::new(Options {
        out,
        fail_on: Severity::Medium,
        baseline: None,
        accepted: Vec::new(),
        verbose: false,
        har: None,
        replay: "shakedown replay".into(),
    })?;
    let (events, receiver) = Events::channel();
    let run = sample::run(sample::info(), &findings);
    std::thread::spawn(move || run.into_iter().for_each(|event| events.send(event)));
    let began = Instant::now();
    reporter.consume(receiver)?;
    let megabytes = page.metadata()?.len() as f64 / 1e6;
    println!(
        "\n{count} findings reported in {:.2?}; the page has {megabytes:.1} MB",
        began.elapsed()
    );

    for _ in 0..OPENINGS {
        let mut browser = chromium::Chromium::start();
        let milliseconds = browser.open(&page);
        let rows = browser.evaluate("document.querySelectorAll('.finding').length");
        println!(
            "a new browser painted the page, with {rows} findings, after {milliseconds:.0} ms"
        );
    }
    Ok(())
}
