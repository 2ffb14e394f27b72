//! A function's signature, as rustc resolved it.

use super::debug_info::DebugInfo;
use super::ty::Ty;

#[derive(Clone, Debug)]
pub struct Signature {
    /// `()` for a free function.
    pub owner: Ty,
    pub inputs: Vec<Ty>,
    pub output: Ty,
    /// Set if the output is a future.
    pub awaited: Option<Ty>,
    /// Set if the output is an iterator.
    pub yielded: Option<Ty>,
}

impl Signature {
    /// Reads the answer to the query `number` from the debug information.
    pub fn noted(debug_info: &DebugInfo, number: usize) -> Option<Self> {
        let part = |name: &str| debug_info.noted.get(&(number, name.into())).cloned();
        let Ty::Tuple(inputs) = part("ParameterTypes")? else { return None };
        Some(Self {
            owner: part("SelfType")?,
            inputs,
            output: part("ReturnType")?,
            awaited: part("Awaited"),
            yielded: part("Yielded"),
        })
    }
}
