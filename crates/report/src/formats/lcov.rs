//! Coverage as an LCOV tracefile. The agent knows whether a line ran and not how often, so a count is 0 or 1.

use std::collections::BTreeMap;
use std::path::Path;

use shakedown_model::coverage::{Coverage, Ratio, Unit};
use shakedown_model::wire;

use super::repository::Repository;
use crate::wording::line;

pub fn render(coverage: &Coverage) -> String {
    let repository = Repository::around(Path::new("."));
    let mut files = BTreeMap::<&str, Vec<&Unit>>::new();
    for unit in &coverage.units {
        files.entry(&unit.file).or_default().push(unit);
    }
    let records = files
        .into_iter()
        .filter_map(|(file, units)| Some(record(&wire::decode(&repository.source(file)?), &units)));
    format!("TN:Shakedown\n{}", String::from_iter(records))
}

fn record(path: &str, units: &[&Unit]) -> String {
    let mut text = format!("SF:{}\n", line(path, 4000));
    let (mut lines, mut branches) = (BTreeMap::<u32, bool>::new(), Ratio::default());
    let decisions = units.iter().flat_map(|unit| &unit.decisions).filter(|own| own.line > 0);
    for (block, decision) in decisions.enumerate() {
        for (way, (_, taken)) in decision.ways.iter().enumerate() {
            let count = if decision.was_reached() { ["0", "1"][usize::from(*taken)] } else { "-" };
            text += &format!("BRDA:{},{block},{way},{count}\n", decision.line);
            branches.add(*taken);
        }
    }
    text += &format!("BRF:{}\nBRH:{}\n", branches.total, branches.covered);
    for (number, ran) in units.iter().flat_map(|unit| &unit.lines).filter(|own| own.0 > 0) {
        *lines.entry(*number).or_default() |= ran;
    }
    text.extend(lines.iter().map(|(number, ran)| format!("DA:{number},{}\n", u8::from(*ran))));
    let Ratio { covered, total } = Ratio::of(lines.into_values());
    text + &format!("LF:{total}\nLH:{covered}\nend_of_record\n")
}

#[cfg(test)]
mod tests {
    use shakedown_model::coverage::Decision;

    use super::*;

    #[test]
    fn the_classes_of_one_file_make_one_record() {
        let unit = |lines, taken: [bool; 2]| Unit {
            file: "a/B\n.java".into(),
            lines,
            decisions: vec![Decision {
                line: 3,
                ways: taken.map(|own| (String::new(), own)).into(),
            }],
            ..Unit::default()
        };
        let units = vec![
            unit(vec![(3, true), (9, false)], [true, false]),
            unit(vec![(3, false)], [false; 2]),
        ];
        let text = render(&Coverage { units, skipped: vec![] });
        assert!(text.lines().nth(1).is_some_and(|own| own.ends_with(".java")), "{text}");
        assert_eq!(
            Vec::from_iter(text.lines().skip(2)).join(" "),
            "BRDA:3,0,0,1 BRDA:3,0,1,0 BRDA:3,1,0,- BRDA:3,1,1,- BRF:4 BRH:1 DA:3,1 DA:9,0 LF:2 LH:1 end_of_record"
        );
    }
}
