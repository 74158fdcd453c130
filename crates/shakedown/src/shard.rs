//! `--shard`: which share of the work is this process's, as the user or a job scheduler says.

use shakedown_model::Shard;
use shakedown_model::work::BadShard;

/// The variable with a job's index, the first index, and the variable with the number of jobs.
const SCHEDULERS: [(&str, u32, Option<&str>); 6] = [
    ("JOB_COMPLETION_INDEX", 0, None),
    (SLURM, 0, Some("SLURM_ARRAY_TASK_COUNT")),
    ("CI_NODE_INDEX", 1, Some("CI_NODE_TOTAL")),
    ("CIRCLE_NODE_INDEX", 0, Some("CIRCLE_NODE_TOTAL")),
    ("BUILDKITE_PARALLEL_JOB", 0, Some("BUILDKITE_PARALLEL_JOB_COUNT")),
    ("SYSTEM_JOBPOSITIONINPHASE", 1, Some("SYSTEM_TOTALJOBSINPHASE")),
];
const SLURM: &str = "SLURM_ARRAY_TASK_ID";

#[derive(Debug, thiserror::Error)]
pub enum ShardError {
    #[error("{0}, or `auto` inside a job array")]
    Form(#[from] BadShard),
    #[error(
        "no variable of Kubernetes, Slurm, GitLab, CircleCI, Buildkite or Azure gives this job's index; write it as I/N"
    )]
    NoIndex,
    #[error("{0} does not say how many jobs there are; write auto/N")]
    NoCount(&'static str),
    #[error(
        "{variable} is {value}, which is not the index of one of {count} shards; check the job's count"
    )]
    Beyond { variable: &'static str, value: u32, count: u32 },
}

pub fn parse(text: &str) -> Result<Shard, ShardError> {
    read(text, &crate::setup::environment)
}

fn read(text: &str, env: &dyn Fn(&str) -> Option<String>) -> Result<Shard, ShardError> {
    let told = match text.trim().strip_prefix("auto") {
        None => return Ok(text.parse()?),
        Some("") => None,
        Some(count) => Some(format!("1{count}").parse::<Shard>()?.count),
    };
    let number = |name: &str| env(name)?.trim().parse::<u32>().ok();
    let found = SCHEDULERS.into_iter().find_map(|own| Some((own, number(own.0)?)));
    let ((variable, mut first, counter), value) = found.ok_or(ShardError::NoIndex)?;
    if variable == SLURM {
        // An array may start at 0 or at 1, and a repeat of its failed jobs anywhere.
        first = number("SLURM_ARRAY_TASK_MIN").unwrap_or(1).min(1);
    }
    let count = told.or_else(|| number(counter?)).ok_or(ShardError::NoCount(variable))?;
    let shard = Shard::new(value.saturating_add(1) - first, count);
    shard.map_err(|_| ShardError::Beyond { variable, value, count })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(text: &str, variables: &str) -> String {
        let pairs = || variables.split(' ').filter_map(|pair| pair.split_once('='));
        let env = |name: &str| pairs().find(|own| own.0 == name).map(|own| own.1.to_owned());
        read(text, &env).map_or_else(|error| error.to_string(), |shard| shard.to_string())
    }

    #[test]
    fn each_scheduler_counts_in_its_own_way() {
        assert_eq!(check("auto/4", "JOB_COMPLETION_INDEX=0"), "1/4");
        assert_eq!(check("auto", "CI_NODE_INDEX=2 CI_NODE_TOTAL=3"), "2/3");
        for (first, shard) in [(0, "4/4"), (1, "3/4")] {
            let array = format!("{SLURM}=3 SLURM_ARRAY_TASK_MIN={first} SLURM_ARRAY_TASK_COUNT=4");
            assert_eq!(check("auto", &array), shard);
        }
        assert_eq!(check("2/5", "JOB_COMPLETION_INDEX=0"), "2/5");
    }

    #[test]
    fn an_index_that_is_missing_or_too_high_is_explained() {
        assert!(check("auto", "").contains("write it as I/N"));
        assert!(check("auto", "JOB_COMPLETION_INDEX=1").contains("write auto/N"));
        assert!(check("auto/4", "JOB_COMPLETION_INDEX=4").starts_with("JOB_COMPLETION_INDEX is 4"));
        assert!(check("0/4", "").contains("from 1 to N"));
    }
}
