//! Text that tries to break out of each format, in every string that a target or its document controls.

use std::collections::BTreeSet;
use std::time::UNIX_EPOCH;

use pulldown_cmark::{Event as Md, Options, Parser, Tag, TagEnd};
use quick_xml::events::Event as Xml;
use serde_json::json;
use shakedown_model::event::{Inconclusive, Logged, Progress, RunInfo, Skipped, Status};
use shakedown_model::finding::Location;
use shakedown_model::*;
use shakedown_report::{Accepted, Baseline, read_run};

use crate::support::{Bench, Ran, names_in};

/// Each is short enough to survive every view's clipping.
pub const TEXTS: [&str; 9] = [
    "</script><script>window.ran=1</script><!--",
    "\"'><img src=x onerror=window.ran=1>]]>&amp;",
    "\u{1b}[2J\u{1b}]0;title\u{7}\u{9b}31m\r\u{8}",
    "\0\u{fffd}\u{fffe}\u{ffff}\u{202e}\u{2028}é",
    "${HOME} $(id) `id` {0} {{data}} {{script}} \\",
    "`` | a |\n```\n# head\n</details>\n/close",
    "@someone #12 www.a.invalid http://a.invalid",
    "[link](x) ![image](x) *b* ~~c~~ $x$ ../../up",
    "::error::x\n::stop-commands::y ##[group]",
];

fn finding(text: &str, id: String) -> Finding {
    let own = || text.to_owned();
    let params = vec![Param::new(text, text)];
    let request = Request {
        query: params.clone(),
        headers: params.clone(),
        cookies: params.clone(),
        ..Request::new(text, text)
    }
    .with_json(json!({text: text}));
    let answered = Exchange {
        request: Some(request.clone()),
        status: Some(500),
        headers: params,
        body: own(),
        ..Exchange::default()
    };
    let from = Source::Answer { step: 0, take: Extract::Json(own()) };
    let step = Step::send(request, Some(text)).bind(Slot::Query(own()), from);
    let run = |role, exchange| Run {
        role,
        scenario: Scenario { name: own(), ..Scenario::of(vec![step.clone()]) },
        evidence: vec![exchange],
    };
    Finding {
        id,
        check: own(),
        title: own(),
        severity: Severity::High,
        cwe: vec![79],
        owasp: Some(own()),
        operation: own(),
        engine: own(),
        cause: own(),
        detail: own(),
        why: own(),
        fix: own(),
        location: Some(Location { file: own(), line: 0 }),
        runs: vec![
            run(Role::Control, Exchange { problem: Some(own()), ..Exchange::default() }),
            run(Role::FollowUp, answered),
        ],
        verdict: vec![Assertion { run: 1, step: 0, fact: Fact::BodyContains(own()) }],
        timeout: 1.0,
    }
}

fn events(prefix: &str) -> Vec<Event> {
    let operations =
        TEXTS.map(|text| (text.to_owned(), Place { file: text.into(), ..Place::default() }));
    let info = RunInfo {
        url: format!("http://127.0.0.1/{}", TEXTS[2]),
        title: TEXTS.concat(),
        document: Some(TEXTS.concat()),
        operations: operations.to_vec(),
        ..RunInfo::default()
    };
    let mut events = vec![Event::Started(Box::new(info)), Event::Progress(Progress::default())];
    for (text, place) in operations {
        let (own, finding) = (|| text.clone(), finding(&text, format!("{prefix}{text}")));
        let exchange = finding.runs[1].evidence[0].clone();
        let request_headers = vec![(own(), own())];
        events.extend([
            Event::Warning(Warning { message: own(), place: Some(place) }),
            Event::Skipped(Skipped { check: own(), reason: own() }),
            Event::Inconclusive(Inconclusive {
                id: format!("suspect{text}"),
                check: own(),
                operation: own(),
                reason: own(),
            }),
            Event::NeverSucceeded { operation: own(), reason: own() },
            Event::Exchange(Box::new(Logged {
                started: UNIX_EPOCH,
                user: Some(own()),
                method: own(),
                url: own(),
                request_headers,
                exchange,
            })),
            Event::Scenario(Box::new(finding.runs[0].scenario.clone())),
            Event::Finding(Box::new(finding)),
        ]);
    }
    events.push(Event::Finished(Status::Complete));
    events
}

/// Each text is in a failing finding, in an accepted one, and in one that only the baseline has.
pub fn run() -> (Bench, Ran) {
    let mut bench = Bench::new();
    bench.feed(events("old"));
    bench.options.baseline = Some(Baseline::read(&bench.options.out).unwrap());
    bench.options.verbose = true;
    bench.options.har = Some(bench.path("run.har"));
    let mut events = events("");
    for (index, text) in TEXTS.iter().enumerate() {
        let id = format!("accepted{index}");
        events.insert(1, Event::Finding(Box::new(finding(text, id.clone()))));
        bench.options.accepted.push(Accepted {
            id: Some(id),
            reason: text.to_string(),
            ..Accepted::default()
        });
    }
    let ran = bench.feed(events);
    (bench, ran)
}

fn assert_printable(output: &str) {
    assert_eq!(output.chars().find(|c| text::is_unprintable(*c) && *c != '\n'), None);
}

#[test]
fn the_terminal_obeys_none_of_it() {
    let ran = run().1;
    assert_eq!(ran.verdict.unwrap().failing, TEXTS.len());
    for output in [ran.stdout, ran.stderr] {
        assert_printable(&output);
        assert!(output.contains("\\u{1b}[2J"));
        assert!(
            !output.contains("##[") && !output.lines().any(|line| line.trim().starts_with("::"))
        );
    }
}

#[test]
fn json_files_keep_it_exactly_and_inside_the_folder() {
    let bench = run().0;
    assert_eq!(names_in(bench.top.path()), ["out"]);
    assert_eq!(names_in(&bench.path("findings")).len(), 2 * TEXTS.len());
    let stored = read_run(&bench.options.out).unwrap();
    let har = bench.json("run.har");
    for (index, text) in TEXTS.into_iter().enumerate() {
        assert!(stored.findings.contains(&finding(text, text.into())));
        assert_eq!(stored.scenarios[index].name, text);
        assert_eq!(har["log"]["entries"][index]["response"]["content"]["text"], text);
    }
}

#[test]
fn sarif_has_no_links_placeholders_or_escaping_paths() {
    pointer::walk(&run().0.json("report.sarif"), &mut |at, value| {
        let text = value.as_str().unwrap_or_default();
        assert_printable(text);
        if at.ends_with("/text") || at.ends_with("/markdown") {
            assert!(!text.contains("{0}") && !text.replace("\\]", "").contains("]("), "{text}");
        } else if at.ends_with("/uri") {
            assert!(!text.starts_with('/') && !text.split('/').any(|part| part == ".."), "{text}");
        }
    });
}

#[test]
fn junit_is_well_formed_and_has_only_its_own_elements() {
    let xml = run().0.text("junit.xml");
    assert_printable(&xml);
    let mut reader = quick_xml::Reader::from_str(&xml);
    let mut elements = BTreeSet::new();
    loop {
        match reader.read_event().unwrap() {
            Xml::Start(element) | Xml::Empty(element) => {
                assert!(element.attributes().all(|attribute| attribute.is_ok()));
                elements.insert(String::from_utf8(element.name().0.to_vec()).unwrap());
            }
            Xml::Eof => break,
            other => assert!(!matches!(other, Xml::Comment(_) | Xml::CData(_))),
        }
    }
    assert_eq!(
        Vec::from_iter(elements),
        ["failure", "skipped", "system-out", "testcase", "testsuite", "testsuites"]
    );
}

#[test]
fn markdown_renders_it_as_text_and_mentions_nobody() {
    let summary = run().0.text("summary.md");
    assert_printable(&summary);
    let (mut prose, mut headings, mut in_code) = (String::new(), 0, false);
    for event in Parser::new_ext(&summary, Options::all() - Options::ENABLE_SMART_PUNCTUATION) {
        match event {
            Md::Start(Tag::CodeBlock(_)) => in_code = true,
            Md::End(TagEnd::CodeBlock) => in_code = false,
            Md::Start(Tag::Heading { .. }) => headings += 1,
            Md::Text(text) if !in_code => prose += &text,
            Md::Html(html) => {
                let own = ["<!-- Shakedown summary -->", "<details><summary>", "</details>\n"];
                assert!(own.iter().any(|start| html.starts_with(start)), "{html}");
            }
            Md::Start(Tag::Paragraph | Tag::List(None) | Tag::Item | Tag::Strong)
            | Md::Start(Tag::HtmlBlock | Tag::BlockQuote(None))
            | Md::Text(_)
            | Md::Code(_)
            | Md::End(_) => {}
            other => panic!("{other:?}"),
        }
    }
    assert_eq!(headings, 1 + TEXTS.len());
    assert!(!["@someone", "#12", "www.a", "://"].iter().any(|live| prose.contains(live)));
    let read = prose.replace('\u{2060}', "");
    assert!(TEXTS.iter().all(|text| read.contains(&*text::inert(text))));
}

#[test]
fn html_holds_it_only_as_data() {
    let page = run().0.text("report.html");
    assert_printable(&page);
    assert_eq!(page.matches("<script").count(), 2);
    assert!(!page.contains("<img") && !page.contains("<!--"));
}
