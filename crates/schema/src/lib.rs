//! Makes, changes and checks JSON values by the schemas of [`shakedown_model::Api`]. Nothing here does
//! I/O, and every choice comes from the [`Rng`] passed in.
//!
//! [`Shapes`] serves requests. It keeps each schema twice: as written, to judge values, and multiplied
//! out into alternatives, to build them. [`Validator`] is the exact judge, and explains what is wrong.
//!
//! Safety comes before validity: no value made here names a host that could exist, even where a pattern
//! admits nothing else. Only the values of an `enum` or `const` are used as the document gives them.
//!
//! ```
//! use rand::SeedableRng;
//! use serde_json::{Map, json};
//! use shakedown_schema::{Rng, Shapes, Style};
//!
//! let mut shapes = Shapes::new(&Map::new());
//! let age = shapes.compile(&json!({"type": "integer", "minimum": 18}));
//! let mut rng = Rng::seed_from_u64(7);
//! let mut value = shapes.generate(age, &Style::default(), &mut rng);
//! assert!(shapes.admits(age, &value));
//! assert!(shapes.violate(age, &mut value, false, &mut rng).is_some());
//! assert!(!shapes.admits(age, &value));
//! ```

mod check;
mod choices;
mod compile;
mod dice;
mod format;
mod fresh;
mod generate;
mod host;
mod limits;
mod mutate;
mod node;
mod number;
mod pattern;
mod prepare;
mod shape;
mod sites;
mod string;
mod validator;
mod violate;

pub use format::of_format;
pub use generate::Style;
pub use host::{defuse, reaches_out};
pub use pattern::of_pattern;
pub use prepare::Direction;
pub use shape::{Shape, ShapeId, Shapes};
pub use sites::Site;
pub use validator::{Breach, SchemaError, Validator};
pub use violate::{Rule, Violation};

/// Gives the same stream for a seed on every platform.
pub type Rng = rand_chacha::ChaCha8Rng;
