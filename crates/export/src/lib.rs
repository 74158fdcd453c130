//! Writes findings and scenarios as tests and commands.

use shakedown_model::{Access, Finding, Role, text, wire};

/// The curl commands that send the requests of a finding's follow-up run, with their sample values.
pub fn curl_command(finding: &Finding, _access: &Access, base_url: &str) -> String {
    let quote = |word: &str| format!("'{}'", text::inert(word).replace('\'', r"'\''"));
    let steps = finding.run(Role::FollowUp).into_iter().flat_map(|run| &run.scenario.steps);
    let lines = steps.filter_map(|step| step.request()).map(|request| {
        let url = format!("{}{}", base_url.trim_end_matches('/'), wire::target(request));
        let body = request.body.as_ref().map(wire::body).map(|(media_type, bytes)| {
            let header = quote(&format!("Content-Type: {media_type}"));
            format!(" -H {header} --data-raw {}", quote(&String::from_utf8_lossy(&bytes)))
        });
        format!(
            "curl -gi -X {} {}{}",
            quote(&request.method),
            quote(&url),
            body.unwrap_or_default()
        )
    });
    lines.collect::<Vec<_>>().join("\n")
}
