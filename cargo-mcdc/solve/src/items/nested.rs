//! Collects what is declared inside a function, and what makes its text unreliable.

use super::collect::Collector;
use super::macros::statement_macros;
use super::tokens::{has_active_attribute, is_inert};
use super::{Id, ScopeId};
use mcdc_source::Extent;
use syn::visit::Visit;

/// Words with which a macro can make a raw pointer to a variable, or write through one.
const POINTER_WORDS: [&str; 5] = ["addr_of", "addr_of_mut", "ptr", "raw", "unsafe"];

pub(super) struct Nested<'a, 'b> {
    pub collector: &'a mut Collector<'b>,
    pub function: Id,
    pub scope: ScopeId,
    pub rewritten: bool,
    pub has_pointers: bool,
}

impl Visit<'_> for Nested<'_, '_> {
    fn visit_block(&mut self, block: &syn::Block) {
        let outer = self.scope;
        let has_items = block.stmts.iter().any(|statement| matches!(statement, syn::Stmt::Item(_)));
        if has_items || statement_macros(block).next().is_some() {
            self.scope = self.collector.inner_scope(outer);
            if has_items {
                self.collector.cover(block.brace_token, self.scope);
            }
            let brace = Extent::of(block.brace_token.span.open()).start;
            self.collector.items.blocks.insert((self.function, brace), self.scope);
            for invocation in statement_macros(block) {
                self.collector.unexpanded(self.scope, invocation);
            }
        }
        syn::visit::visit_block(self, block);
        self.scope = outer;
    }

    fn visit_item(&mut self, item: &syn::Item) {
        self.collector.item(self.scope, item.clone());
    }

    fn visit_attribute(&mut self, attribute: &syn::Attribute) {
        self.rewritten |= !is_inert(attribute);
    }

    fn visit_macro(&mut self, invocation: &syn::Macro) {
        self.rewritten |= has_active_attribute(invocation.tokens.clone());
        let expansion = self.collector.items.macros.expansion(invocation);
        self.has_pointers |= POINTER_WORDS.iter().any(|word| expansion.has(word));
    }
}
