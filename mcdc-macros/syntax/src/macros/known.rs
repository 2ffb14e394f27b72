//! The macros of the standard library, and of a few crates, whose behaviour we know.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Known {
    /// Evaluates its arguments as ordinary code, and never looks at their text.
    Evaluates,
    /// An assertion, whose arguments are by definition no decisions.
    Asserts,
    /// Its arguments are data, however much they look like code.
    Quotes,
    Matches,
    /// `try!`, the forerunner of `?`.
    Try,
    Include,
    /// `thread_local!` and `lazy_static!`, whose initialisers run when first used.
    LazyStatics,
    /// `cfg_if!` and `cfg_select!`.
    Selects,
    /// Evaluates its arguments at most once, in order, and only looks at their values.
    Logs,
}

impl Known {
    /// What the macro `name` of the crate `home` does.
    pub fn of(home: &str, name: &str) -> Option<Self> {
        match (home, name) {
            ("log" | "tracing" | "defmt", "trace" | "debug" | "info" | "warn" | "error") => {
                Some(Self::Logs)
            }
            ("std" | "core" | "alloc", _) => Self::named(name),
            _ => None,
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "format" | "format_args" | "print" | "println" | "eprint" | "eprintln" | "write"
            | "writeln" | "panic" | "unreachable" | "unimplemented" | "todo" | "vec" | "pin"
            | "ready" | "addr_of" | "addr_of_mut" => Self::Evaluates,
            "assert"
            | "assert_eq"
            | "assert_ne"
            | "assert_matches"
            | "debug_assert"
            | "debug_assert_eq"
            | "debug_assert_ne"
            | "debug_assert_matches"
            | "const_assert"
            | "const_assert_eq" => Self::Asserts,
            "stringify"
            | "concat"
            | "cfg"
            | "env"
            | "option_env"
            | "compile_error"
            | "include_str"
            | "include_bytes"
            | "quote"
            | "quote_spanned"
            | "parse_quote"
            | "parse_quote_spanned"
            | "Token" => Self::Quotes,
            "matches" => Self::Matches,
            "try" => Self::Try,
            "thread_local" | "lazy_static" => Self::LazyStatics,
            "include" => Self::Include,
            "cfg_if" | "cfg_select" => Self::Selects,
            _ => return None,
        })
    }
}
