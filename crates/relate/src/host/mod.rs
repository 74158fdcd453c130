//! What the interpreter runs against, and all that a primitive needs to import.

mod bridge;
mod context;
mod memory;
mod proof;
mod values;

pub(crate) use shakedown_smrl::Value;

pub(crate) use self::bridge::Bridge;
pub(crate) use self::context::{Cx, Stage, Views};
pub(crate) use self::memory::{Memory, Slots};
pub(crate) use self::proof::Accusation;
pub(crate) use self::values::{Args, Fault, Native, Thing, give, thing, value};
pub(crate) use crate::answer::{Answer, Run, Sign};
pub(crate) use crate::call::Call;
pub(crate) use crate::parameter::Parameter;
pub(crate) use crate::world::{User, World};
