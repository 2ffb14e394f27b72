//! Describes the values that the code under test gives back, so that a test can assert them.

use crate::cast::cast;
use crate::protocol::{ObservedValue, Traits};
use crate::recorder::unrecorded;
use crate::Value;
use std::any::{Any, TypeId};
use std::collections::HashMap;
use std::fmt::{self, Debug, Display, Write};
use std::marker::PhantomData;
use std::panic::{self, AssertUnwindSafe};

/// Limits on a described value, since nobody would review an assertion on a larger one.
const MAX_TEXT: usize = 2000;
const MAX_PARTS: usize = 64;
const MAX_DEPTH: usize = 12;

/// A value's variant and its fields or items.
pub type Parts<'a> = (u32, Vec<&'a dyn Any>);
type FormatFn = fn(&dyn Any, &mut fmt::Formatter<'_>) -> fmt::Result;
type DestructureFn = fn(&dyn Any) -> Parts<'_>;

pub fn fields<'a>(variant: u32, all: &[&'a dyn Any]) -> Parts<'a> {
    (variant, all.to_vec())
}

pub fn items<T: Any>(mut all: &[T]) -> Parts<'_> {
    let mut parts = fields(0, &[]);
    // An iterator would be compiled anew for each type.
    while let [first, rest @ ..] = all {
        parts.1.push(first);
        all = rest;
    }
    parts
}

/// Asks whether `T` has a trait: where it has not, method lookup falls through to [`TraitAbsent`].
pub struct TraitCheck<T>(PhantomData<T>);

impl<T> TraitCheck<T> {
    pub const NEW: Self = Self(PhantomData);
}

impl<T: Debug + 'static> TraitCheck<T> {
    pub fn debug(&self) -> Option<FormatFn> {
        Some(|any, out| T::fmt(cast(any), out))
    }
}

impl<T: Display + 'static> TraitCheck<T> {
    pub fn display(&self) -> Option<FormatFn> {
        Some(|any, out| T::fmt(cast(any), out))
    }
}

impl<T: PartialEq> TraitCheck<T> {
    pub fn partial_eq(&self) -> bool {
        true
    }
}

impl<T: Copy> TraitCheck<T> {
    pub fn copy(&self) -> bool {
        true
    }
}

impl<T: Default> TraitCheck<T> {
    pub fn default_value(&self) -> T {
        T::default()
    }
}

pub trait TraitAbsent<T> {
    fn default_value(&self) -> T {
        panic::resume_unwind(Box::new(()))
    }

    fn debug(&self) -> Option<FormatFn> {
        None
    }

    fn display(&self) -> Option<FormatFn> {
        None
    }

    fn partial_eq(&self) -> bool {
        false
    }

    fn copy(&self) -> bool {
        false
    }
}

impl<T> TraitAbsent<T> for TraitCheck<T> {}

#[derive(Default)]
struct Inspector {
    debug: Option<FormatFn>,
    display: Option<FormatFn>,
    open: Option<DestructureFn>,
}

#[derive(Default)]
pub struct Inspectors {
    by_type: HashMap<TypeId, Inspector>,
    pub(crate) traits: Vec<Traits>,
}

impl Inspectors {
    pub fn add_traits(
        &mut self,
        (node, id): (u32, TypeId),
        debug: Option<FormatFn>,
        display: Option<FormatFn>,
        partial_eq: bool,
        copy: bool,
    ) {
        let inspector = self.by_type.entry(id).or_default();
        (inspector.debug, inspector.display) = (debug, display);
        let (debug, display) = (debug.is_some(), display.is_some());
        self.traits.push(Traits { node, debug, display, partial_eq, copy });
    }

    pub fn add_destructurer(&mut self, id: TypeId, open: DestructureFn) {
        self.by_type.entry(id).or_default().open = Some(open);
    }

    /// Describes `value`. Formatting runs the user's code, which must not count as coverage.
    pub(crate) fn observe(&self, value: &dyn Any) -> ObservedValue {
        unrecorded(|| self.observe_within(value, MAX_DEPTH))
    }

    fn observe_within(&self, value: &dyn Any, depth: usize) -> ObservedValue {
        let mut seen = ObservedValue { plain: Value::read(value), ..ObservedValue::default() };
        let Some(inspector) = self.by_type.get(&value.type_id()) else { return seen };
        seen.debug = inspector.debug.and_then(|format| text(value, format));
        seen.display = inspector.display.and_then(|format| text(value, format));
        let opened = inspector.open.map(|open| open(value));
        if let Some((variant, parts)) = opened.filter(|it| depth > 0 && it.1.len() <= MAX_PARTS) {
            seen.variant = Some(variant);
            seen.parts =
                parts.into_iter().map(|part| self.observe_within(part, depth - 1)).collect();
        }
        seen
    }
}

struct BoundedText(String);

impl Write for BoundedText {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0.push_str(text);
        if self.0.len() > MAX_TEXT {
            Err(fmt::Error)
        } else {
            Ok(())
        }
    }
}

struct Formatted<'a>(&'a dyn Any, FormatFn);

impl fmt::Display for Formatted<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        (self.1)(self.0, out)
    }
}

fn text(value: &dyn Any, format: FormatFn) -> Option<String> {
    let mut out = BoundedText(String::new());
    let write = AssertUnwindSafe(|| write!(out, "{}", Formatted(value, format)));
    panic::catch_unwind(write).ok()?.ok()?;
    Some(out.0)
}
