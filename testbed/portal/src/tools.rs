//! Small tools for members.

use crate::module::Module;

pub(crate) const MODULE: Module = Module::EMPTY;
