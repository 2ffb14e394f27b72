//! The code that no test should have to notice, and that so gets no mutation points.

use crate::macros::Callee;
use crate::walk::queries::macro_names;
use crate::walk::state::Walker;
use mcdc_source::Known;
use mcdc_source::tokens::last_segment;
use syn::{Expr, Stmt};

/// The functions that change only how fast the code is, or how much memory it takes.
const HINTS: [&str; 7] = [
    "reserve",
    "reserve_exact",
    "shrink_to",
    "shrink_to_fit",
    "spin_loop",
    "with_capacity",
    "yield_now",
];

pub fn is_hint(call: &Expr) -> bool {
    match call {
        Expr::MethodCall(call) => HINTS.iter().any(|it| call.method == it),
        Expr::Call(call) if let Expr::Path(function) = &*call.func => {
            HINTS.contains(&&*last_segment(&function.path))
        }
        _ => false,
    }
}

/// Whether the macro logs, asserts, or fails with a message.
pub fn is_diagnostic(walker: &Walker, call: &syn::Macro) -> bool {
    let callee = macro_names::callee(walker, &call.path);
    matches!(callee, Callee::Known(Known::Logs | Known::Diverges | Known::Asserts(_)))
        || ["eprint", "eprintln"].iter().any(|it| macro_names::is_standard(walker, call, it))
}

/// Whether the block does nothing else than such macros and hints do.
pub fn is_all_of(walker: &Walker, block: &syn::Block) -> bool {
    block.stmts.iter().all(|statement| match statement {
        Stmt::Macro(syn::StmtMacro { mac, .. })
        | Stmt::Expr(Expr::Macro(syn::ExprMacro { mac, .. }), _) => is_diagnostic(walker, mac),
        Stmt::Expr(call, Some(_)) => is_hint(call),
        _ => false,
    })
}
