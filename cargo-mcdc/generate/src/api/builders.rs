//! Finds the *builders*: the helpers of the tests that make text or bytes, such as a frame with its
//! checksum.
//!
//! Any user could pass what a builder gives. So a test that calls one is still a test of the public
//! API, even if the builder's own arguments are of private types.

use super::{Api, LeafType, Operation, OperationId, OperationKind};

impl Api<'_> {
    pub fn is_builder(&self, operation: &Operation) -> bool {
        operation.function().is_some_and(|it| it.is_test_code)
            && matches!(self.nodes[operation.output].leaf, Some(LeafType::Text | LeafType::Bytes))
    }

    pub(super) fn mark_builders(&mut self) {
        let builders = self.numbered().filter(|(_, it)| self.is_builder(it));
        let mut waiting: Vec<OperationId> = builders.map(|(id, _)| id).collect();
        while let Some(id) = waiting.pop() {
            if std::mem::replace(&mut self.operations[id as usize].builds_input, true) {
                continue;
            }
            let hidden =
                self.operation(id).inputs.iter().filter(|&&it| self.is_hidden(self.ty(it)));
            let producers = hidden.flat_map(|&node| &self.nodes[node].producers);
            waiting.extend(producers.filter(|&&it| self.is_constructor(self.operation(it))));
        }
    }

    /// Whether it writes a value as a test's author would, and does not parse or compute one.
    fn is_constructor(&self, operation: &Operation) -> bool {
        match &operation.kind {
            OperationKind::Function(function) => {
                let owner = function.path.rsplit_once("::").map(|(owner, _)| owner);
                owner == Some(self.ty(operation.output).path())
            }
            OperationKind::Borrow { mutable } => !mutable,
            OperationKind::Variant(_) | OperationKind::Build | OperationKind::List => true,
            _ => false,
        }
    }
}
