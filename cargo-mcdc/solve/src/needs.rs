//! Says in words what must happen for a missing vector, where no input value can bring it about.

use crate::request::AdviceRequest;
use mcdc_run::site::Kind;
use mcdc_system::wording::one_line;
use serde::{Deserialize, Serialize};

/// Such as `write!(f, "-")` and `must fail`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct MustHappen {
    pub code: String,
    pub event: String,
    /// A sentence must say so, or "`None` must match" would read as its opposite.
    pub is_pattern: bool,
}

impl MustHappen {
    pub(crate) fn new(request: &AdviceRequest, index: usize, value: bool) -> Self {
        let condition = &request.site.conditions[index];
        let can_match = condition.is_check || condition.text.starts_with("let ");
        let (code, if_true, if_false) = match request.site.kind {
            Kind::Try => (request.tried(), "must succeed", "must fail"),
            Kind::For => (&*condition.text, "must have another item", "must run out of items"),
            _ if can_match => (&*condition.text, "must match", "must not match"),
            _ => (&*condition.text, "must be true", "must be false"),
        };
        Self {
            code: one_line(&mcdc_source::without_comments(code)),
            event: if value { if_true } else { if_false }.into(),
            is_pattern: condition.is_check,
        }
    }
}
