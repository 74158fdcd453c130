//! A team's own relations: checking them, and running them.

mod check;
mod portal;
mod vocabulary;

use shakedown_model::{Param, Request, Scenario, Step};

use crate::support::{Project, Ran};

/// A step that opens a path with this query, as a browser would.
fn visit(user: Option<&str>, path: &str, query: &[(&str, &str)]) -> Step {
    let query = query.iter().map(|(name, value)| Param::new(*name, *value)).collect();
    Step { follow: true, ..Step::send(Request { query, ..Request::new("GET", path) }, user) }
}

/// Runs the relations whose names start with `own_` on these source inputs.
fn relate(project: &Project, relations: &str, inputs: Vec<Vec<Step>>) -> Ran {
    std::fs::create_dir_all(project.path("inputs")).unwrap();
    for (index, steps) in inputs.into_iter().enumerate() {
        let (_, text) = shakedown_report::scenario_file(&Scenario::of(steps));
        project.write(&format!("inputs/{index}.json"), text);
    }
    project.write("own.smrl", relations);
    let arguments = "relate inputs --relations own.smrl --disable all --enable own_*";
    project.seeded(&Vec::from_iter(arguments.split(' ')), 1, 2000)
}
