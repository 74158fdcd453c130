//! The parts of white-box testing that can be switched off.

use std::str::FromStr;

/// A name from [`Heuristic::ALL`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Heuristic(&'static str);

impl Heuristic {
    pub const TAINT: Self = Self("taint");
    pub const COPYING: Self = Self("copying");
    pub const PARAMETERS: Self = Self("parameters");
    pub const BODIES: Self = Self("bodies");
    pub const UNTYPED_MAPS: Self = Self("untyped-maps");
    pub const HALT: Self = Self("halt");
    pub const DATABASE: Self = Self("database");
    pub const QUERIES: Self = Self("queries");
    pub const INSERTS: Self = Self("inserts");
    pub const ENTITIES: Self = Self("entities");
    pub const MOCKS: Self = Self("mocks");
    pub const RESETS: Self = Self("resets");

    /// Each name, with what it does.
    pub const ALL: [(&str, &str); 28] = [
        ("branches", "Measures how far each comparison of numbers is from going the other way"),
        ("strings", "The same for `equals`, `startsWith`, `endsWith`, `contains` and their kin"),
        ("switches", "Names the cases of a switch on a string or an enum"),
        ("equality", "Looks into `Objects.equals`, boxed values and Kotlin's `==`"),
        ("references", "Follows these calls through method references"),
        ("reflection", "Follows these calls through `Method.invoke`"),
        ("regex", "Learns the patterns that a text is matched against"),
        ("numbers", "Learns that a text is parsed as a number or a boolean"),
        ("dates", "Learns the layout of a date, and the dates that it is compared with"),
        ("collections", "Learns the elements of a collection that is searched"),
        ("maps", "Learns the keys of a map"),
        ("enums", "Learns the constants behind `Enum.valueOf`"),
        ("identifiers", "Learns that a text is a UUID, a URI, a URL, Base64 or an ObjectId"),
        ("validation", "Learns the rules of bean validation, through nested beans"),
        ("parameters", "Finds query parameters and headers that the document leaves out"),
        ("bodies", "Infers bodies and fields from the classes that JSON is parsed into"),
        ("untyped-maps", "Finds the keys and types in a body that is parsed as a map"),
        ("taint", "Sends markers, which are followed through libraries too"),
        ("copying", "Writes the other side of a comparison into the request at once"),
        ("sleep-cap", "Cuts each sleep to one second"),
        ("schedules", "Keeps `@Scheduled` and `@Schedule` tasks from running"),
        ("halt", "Ends work that outlives its scenario"),
        ("database", "Sees what the app sends to its databases; the next four need it"),
        ("queries", "Moves requests towards the rows that there are"),
        ("inserts", "Inserts the rows that a query asks for"),
        ("entities", "Keeps inserted rows to the constraints of the app's entities"),
        ("resets", "Puts written tables back between scenarios; without it, nothing is inserted"),
        (
            "mocks",
            "Stands in for the outside services that the app calls, and searches their answers",
        ),
    ];

    pub fn name(self) -> &'static str {
        self.0
    }
}

#[derive(Debug, thiserror::Error)]
#[error("there is no such heuristic; use {}", Heuristic::ALL.map(|(name, _)| name).join(", "))]
pub struct UnknownHeuristic;

impl FromStr for Heuristic {
    type Err = UnknownHeuristic;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let mut names = Self::ALL.into_iter().map(|(name, _)| name);
        names.find(|name| name.eq_ignore_ascii_case(text.trim())).map(Self).ok_or(UnknownHeuristic)
    }
}
